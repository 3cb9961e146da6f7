package change

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

const (
	schema = 1
	// maxEntrySize bounds one journal file. An extracted DVD takes 200 bytes for each of its files.
	maxEntrySize = 256 << 20
	// reachedDigits is fixed, so that the count can be overwritten in place: undo must work on a full disk.
	reachedDigits = 8
)

// runState is how far a run has come. Each has four letters, since it is overwritten in place like the count.
type runState string

const (
	stateOpen runState = "open"
	stateDone runState = "done"
	stateUndo runState = "undo"
)

// ErrBadJournal is the cause when a journal file is damaged, or was written by a later version.
const ErrBadJournal = words.Error("cannot use the journal file")

// entry is the record of one run.
type entry struct {
	path    string
	command string
	tag     string
	time    time.Time
	// earlier is what the run has made already, when it goes on with more changes. The file has one list and one count.
	earlier []plan.Change
	changes []plan.Change
	// reached counts the changes that may be in effect. All but the last of them are; the last is in doubt.
	reached int
	// state is empty in a file that version 0.1.0 wrote.
	state runState
	// reachedAt and stateAt are where in the file those two are.
	reachedAt, stateAt int
	// disks are the mount points that the changes lay under when they were made.
	disks []string
}

// stored is an entry as its file holds it. Paths and targets are escaped as in a Go string literal, so that names in GBK survive.
// Tag is the ID of the `fix -i` that the run was part of. Version 0.1.0 wrote no State, Disks or Tag.
type stored struct {
	Schema  int           `json:"schema"`
	Reached string        `json:"reached"`
	State   runState      `json:"state,omitempty"`
	Command string        `json:"command"`
	Time    time.Time     `json:"time"`
	Disks   []string      `json:"disks,omitempty"`
	Tag     string        `json:"tag,omitempty"`
	Changes []plan.Change `json:"changes"`
}

func (e *entry) formatReached(n int) string {
	return fmt.Sprintf("%0*d", reachedDigits, len(e.earlier)+n)
}

func (e *entry) encode() ([]byte, error) {
	file := stored{schema, e.formatReached(e.reached), e.state, e.command, e.time, recodeNames(e.disks, escape), e.tag, nil}
	for _, c := range slices.Concat(e.earlier, e.changes) {
		file.Changes = append(file.Changes, recodeChange(c, escape))
	}
	data, err := json.MarshalIndent(file, "", " ")
	if len(data) >= maxEntrySize {
		return nil, words.Errorf("%w: the limit is %s", textfile.ErrTooLarge, words.Size(maxEntrySize))
	}
	return append(data, '\n'), err
}

// save writes the whole entry, atomically.
func (e *entry) save() error {
	data, err := e.encode()
	if err == nil {
		err = rootfs.WriteFile(e.path, data, 0o600)
	}
	if err != nil {
		return e.unwritable(err)
	}
	e.reachedAt = findValue(data, "reached", e.formatReached(e.reached))
	e.stateAt = findValue(data, "state", string(e.state))
	return nil
}

// reach records a new count.
func (e *entry) reach(n int) error {
	if n == e.reached {
		return nil
	}
	return e.overwrite(e.reachedAt, e.formatReached(n), func() { e.reached = n })
}

// enter records a new state, in a file that has one.
func (e *entry) enter(next runState) error {
	if e.state == "" || e.state == next {
		return nil
	}
	return e.overwrite(e.stateAt, string(next), func() { e.state = next })
}

// overwrite replaces a value within the file's first sector, so the write is atomic.
// It calls written as soon as a reader would see the value, even if the sync then fails.
func (e *entry) overwrite(at int, value string, written func()) error {
	file, err := os.OpenFile(e.path, os.O_WRONLY, 0)
	if err != nil {
		return e.unwritable(err)
	}
	defer file.Close()
	if _, err := file.WriteAt([]byte(value), int64(at)); err != nil {
		return e.unwritable(err)
	}
	written()
	if err := file.Sync(); err != nil {
		return e.unwritable(err)
	}
	return nil
}

// discard strikes a plan that is in no part in effect from the record. If that fails, the count still tells the truth.
func (e *entry) discard() {
	if e.earlier == nil {
		_ = rootfs.Remove(e.path)
		return
	}
	e.changes = nil
	e.reached = 0
	e.state = stateDone
	_ = e.save()
}

func (e *entry) unwritable(err error) error {
	return words.Errorf("cannot write the journal file %s: %w", e.path, words.Cause(err))
}

// findValue returns the offset of a top-level key's text, if that is written plainly as value; or else -1.
func findValue(data []byte, key, value string) int {
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var raw json.RawMessage
		name, _ := decoder.Token()
		err = decoder.Decode(&raw)
		if name == key && string(raw) == `"`+value+`"` {
			return int(decoder.InputOffset()) - len(raw) + 1
		}
	}
	return -1
}

func load(path string) (*entry, error) {
	file, err := rootfs.Open(path)
	if err != nil {
		return nil, words.Errorf("cannot read the journal file %s: %w", path, explain(err))
	}
	defer file.Close()
	data, err := textfile.ReadAll(file, maxEntrySize)
	if err != nil {
		return nil, words.Errorf("%w %s: %w", ErrBadJournal, path, words.Cause(err))
	}
	e, err := decode(data)
	if err != nil {
		return nil, words.Errorf("%w %s: %w", ErrBadJournal, path, err)
	}
	e.path = path
	return e, nil
}

func decode(data []byte) (*entry, error) {
	var file stored
	// A later schema may give a field another type, and Unmarshal then still fills in the rest.
	err := json.Unmarshal(data, &file)
	if file.Schema > schema {
		return nil, words.Errorf("it has schema %d and this gapready reads up to %d; use the version that wrote it", file.Schema, schema)
	}
	var e *entry
	if err == nil {
		e, err = file.entry(data)
	}
	if err != nil {
		return nil, words.Errorf("it is damaged: %w", err)
	}
	return e, nil
}

func (s stored) entry(data []byte) (*entry, error) {
	if s.Schema != schema {
		return nil, words.Errorf("it has no schema number")
	}
	reached, err := strconv.Atoi(s.Reached)
	at := findValue(data, "reached", s.Reached)
	inRange := err == nil && 0 <= reached && reached <= len(s.Changes)
	inPlace := at >= 0 && len(s.Reached) == reachedDigits
	if !inRange || !inPlace {
		return nil, errors.New(words.Plural(len(s.Changes),
			"it has %d change but says that %q were reached", "it has %d changes but says that %q were reached", len(s.Changes), s.Reached))
	}
	e := &entry{command: s.Command, time: s.Time, tag: s.Tag, reached: reached, reachedAt: at, state: s.State}
	if s.State != "" {
		e.stateAt = findValue(data, "state", string(s.State))
	}
	if e.stateAt < 0 || !slices.Contains([]runState{"", stateOpen, stateDone, stateUndo}, s.State) {
		return nil, words.Errorf("it has the unknown state %q", s.State)
	}
	unescape := func(text string) string {
		name, bad := strconv.Unquote(`"` + text + `"`)
		if bad != nil {
			err = words.Errorf("the name %q is badly escaped", text)
		}
		return name
	}
	e.disks = recodeNames(s.Disks, unescape)
	for _, c := range s.Changes {
		c = recodeChange(c, unescape)
		if err == nil {
			err = checkPrepared(c)
		}
		if err != nil {
			return nil, err
		}
		e.changes = append(e.changes, c)
	}
	return e, nil
}

// escape keeps the bytes of a name that is not UTF-8, such as one in GBK. JSON alone would replace them.
func escape(name string) string {
	quoted := strconv.Quote(name)
	return quoted[1 : len(quoted)-1]
}

// recodeChange returns a copy with every name passed through recode.
func recodeChange(c plan.Change, recode func(string) string) plan.Change {
	return plan.Change{Kind: c.Kind, Path: recode(c.Path), Before: recodeState(c.Before, recode), After: recodeState(c.After, recode)}
}

func recodeState(s plan.State, recode func(string) string) plan.State {
	s.Target = recode(s.Target)
	if tree := s.Tree; tree != nil {
		s.Tree = make(map[string]plan.State, len(tree))
		for name, state := range tree {
			s.Tree[recode(name)] = recodeState(state, recode)
		}
	}
	if s.Mount != nil {
		mount := *s.Mount
		mount.Below = recodeNames(mount.Below, recode)
		s.Mount = &mount
	}
	return s
}

func recodeNames(names []string, recode func(string) string) []string {
	recoded := slices.Clone(names)
	for i, name := range names {
		recoded[i] = recode(name)
	}
	return recoded
}
