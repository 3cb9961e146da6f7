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

// record is the controller's note of one run on the nodes. What was changed is in their own journals, under the ID.
type record struct {
	Schema    int       `json:"schema"`
	ID        string    `json:"id"`
	Command   string    `json:"command"`
	Time      time.Time `json:"time"`
	Inventory string    `json:"inventory"`
	// Bundle, JumpHost and Become are those of the run's Request, for Undo to reach the nodes in the same way.
	Bundle   string `json:"bundle,omitempty"`
	JumpHost string `json:"jump_host,omitempty"`
	Become   bool   `json:"become,omitempty"`
	// Nodes are those on which the run may still be in effect.
	Nodes map[string]nodeState `json:"nodes"`

	path string
}

// recordsDir has a lock of its own, since the controller may be one of the nodes, whose run takes the journal's.
func recordsDir(stateDir string) string { return filepath.Join(stateDir, "fleet") }

// inventoryKey is the same for every way to spell one inventory.
func inventoryKey(inventory string) string {
	path, err := filepath.Abs(inventory)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return inventory // a list of hosts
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

// loadRecords returns the records, newest first. One that cannot be read is never passed over for an older one.
func loadRecords(dir string) ([]*record, error) {
	files, err := recordFiles(dir)
	if err != nil {
		return nil, err
	}
	var records []*record
	for _, file := range slices.Backward(files) {
		loaded, err := loadRecord(file)
		if err != nil {
			return nil, words.Errorf("%w %s: %w", change.ErrBadJournal, file, words.Cause(err))
		}
		records = append(records, loaded)
	}
	return records, nil
}

func loadRecord(file string) (*record, error) {
	text, err := textfile.Read(rootfs.Live, file)
	if err != nil {
		return nil, err
	}
	loaded := &record{path: file}
	err = json.Unmarshal([]byte(text), loaded)
	switch {
	case loaded.Schema > recordSchema:
		return nil, words.Errorf("it has schema %d and this gapready reads up to %d; use the version that wrote it", loaded.Schema, recordSchema)
	case err != nil:
		return nil, words.Errorf("it is damaged: %w", err)
	case loaded.ID == "" || len(loaded.Nodes) == 0:
		return nil, words.Errorf("it is damaged: it lacks its id or its nodes")
	}
	return loaded, nil
}

// save writes the record, or removes it once the run is in effect nowhere.
func (r *record) save() error {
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
