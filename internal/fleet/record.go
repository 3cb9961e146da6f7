package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/ansible/inventory"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
)

const recordSchema = 1

// nodeState is what the controller knows of a run on one node.
type nodeState string

const (
	// stateSent is a node that was sent the run and gave no clear answer. Its journal may or may not have the run.
	stateSent nodeState = "sent"
	// stateChanged is a node whose journal has the run.
	stateChanged nodeState = "changed"
)

// Run is the controller's record of one run on the nodes. What was changed is in their own journals, under the ID.
// Records are stored: add fields, never change one.
type Run struct {
	Schema  int       `json:"schema"`
	ID      string    `json:"id"`
	Command string    `json:"command"`
	Time    time.Time `json:"time"`
	// After is the number of the last run in the controller's own journal when this one began. Version 0.2.0 left it out.
	After     *int   `json:"after,omitempty"`
	Inventory string `json:"inventory"`
	// These are from the run's Request, for Undo to reach the nodes in the same way.
	Dir               string   `json:"dir,omitempty"`
	Bundle            string   `json:"bundle,omitempty"`
	JumpHost          string   `json:"jump_host,omitempty"`
	Become            bool     `json:"become,omitempty"`
	Direct            bool     `json:"direct,omitempty"`
	ExtraVars         []string `json:"extra_vars,omitempty"`
	VaultPasswordFile string   `json:"vault_password_file,omitempty"`
	// Nodes are those on which the run may still be in effect.
	Nodes map[string]nodeState `json:"nodes"`

	path string
}

// ControllerTag marks, in the controller's journal, the changes that a run makes there. The controller may also be a node,
// whose changes have the ID itself.
func ControllerTag(id string) string { return id + "-controller" }

// HasOnController reports whether a run in the controller's journal is the controller's part of this one.
func (r *Run) HasOnController(local *change.Recorded) bool {
	if r.After == nil { // version 0.2.0 did not tag that part
		return local.Tag == "" && local.Command == r.Command && !local.Time.Before(r.Time)
	}
	return local.Tag == ControllerTag(r.ID)
}

// IsOlderThan reports whether a run in the controller's journal is a separate one that was made later.
func (r *Run) IsOlderThan(local *change.Recorded) bool {
	switch {
	case local.Tag == r.ID || r.HasOnController(local):
		return false
	case r.After == nil:
		return !local.Time.Before(r.Time)
	}
	return local.Number > *r.After
}

// InventoryIsGone reports whether the run's inventory is no longer at its path.
func (r *Run) InventoryIsGone() bool {
	_, err := os.Stat(r.Inventory)
	return errors.Is(err, fs.ErrNotExist) && !inventory.IsHostList(r.Inventory)
}

// File is the path of the record.
func (r *Run) File() string { return r.path }

// MadeWith returns the runs that were made with an inventory, followed by those that may have been before it was moved or copied.
func MadeWith(runs []*Run, name string) (made, others []*Run) {
	var moved []*Run
	given, err := textfile.Read(rootfs.Live, inventoryKey(name))
	for _, run := range runs {
		original, _ := textfile.Read(rootfs.Live, run.Inventory)
		switch {
		case run.Inventory == inventoryKey(name):
			made = append(made, run)
		case run.InventoryIsGone(), err == nil && given == original:
			moved = append(moved, run)
		default:
			others = append(others, run)
		}
	}
	return append(made, moved...), others
}

// recordsDir has a lock of its own, since the controller may be one of the nodes, whose run takes the journal's.
func recordsDir(stateDir string) string { return filepath.Join(stateDir, "fleet") }

// inventoryKey is the same for every way to spell one inventory.
func inventoryKey(name string) string {
	path, err := filepath.Abs(name)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return name // a list of hosts
	}
	return words.Printable(path) // JSON would alter a name that is not UTF-8
}

// recordFiles returns the records' paths, oldest first.
func recordFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, words.Errorf("cannot read the journal in %s: %w", dir, words.Cause(err))
	}
	var files []string
	for _, entry := range entries {
		if matches(`^\d{6}\.json$`, entry.Name()) {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files, nil
}

func nextRecordFile(dir string) (string, error) {
	files, err := recordFiles(dir)
	last := 0
	if len(files) > 0 {
		last, _ = strconv.Atoi(strings.TrimSuffix(filepath.Base(files[len(files)-1]), ".json"))
	}
	return filepath.Join(dir, fmt.Sprintf("%06d.json", last+1)), err
}

// LockRuns locks the records against other runs, until release is called. It makes no folder where there is no record.
func LockRuns(stateDir string) (release func(), err error) {
	if files, err := recordFiles(recordsDir(stateDir)); err != nil || len(files) == 0 {
		return func() {}, err
	}
	lock, err := change.Open(recordsDir(stateDir))
	if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// Runs returns the runs that may be in effect, newest first. One that cannot be read is never passed over for an older one.
func Runs(stateDir string) ([]*Run, error) {
	files, err := recordFiles(recordsDir(stateDir))
	if err != nil {
		return nil, err
	}
	var records []*Run
	for _, file := range slices.Backward(files) {
		loaded, err := loadRecord(file)
		if err != nil {
			return nil, words.Errorf("%w %s: %w", change.ErrBadJournal, file, words.Cause(err))
		}
		records = append(records, loaded)
	}
	return records, nil
}

func loadRecord(file string) (*Run, error) {
	text, err := textfile.Read(rootfs.Live, file)
	if err != nil {
		return nil, err
	}
	loaded := &Run{path: file}
	err = json.Unmarshal([]byte(text), loaded)
	switch {
	case loaded.Schema > recordSchema:
		return nil, words.Errorf("it has schema %d and this gapready reads up to %d; use the version that wrote it", loaded.Schema, recordSchema)
	case err != nil:
		return nil, words.Errorf("it is damaged: %w", err)
	case loaded.ID == "" || len(loaded.Nodes) == 0:
		return nil, words.Errorf("it is damaged: it has no id or no nodes")
	}
	return loaded, nil
}

// save writes the record, or removes it once the run is in effect nowhere.
func (r *Run) save() error {
	data, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return err
	}
	if len(r.Nodes) == 0 {
		err = rootfs.Remove(r.path)
	} else {
		err = rootfs.WriteFile(r.path, append(data, '\n'), 0o600)
	}
	if err != nil {
		return words.Errorf("cannot write the journal file %s: %w", r.path, words.Cause(err))
	}
	return nil
}
