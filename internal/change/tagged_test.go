package change

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/dev/rig"
)

// taggedSite is a folder with the file "a", and a journal beside it.
type taggedSite struct {
	t          *testing.T
	dir, state string
}

func newTaggedSite(t *testing.T) taggedSite {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	rig.Must(t, err)
	rig.Write(t, dir, map[string]string{"a": "old"})
	return taggedSite{t, dir, filepath.Join(t.TempDir(), "state")}
}

func (s taggedSite) apply(tag string, changes ...plan.Change) {
	journal, err := Open(s.state)
	rig.Must(s.t, err)
	defer journal.Close()
	journal.Tag = tag
	_, err = journal.Apply(s.t.Context(), "run "+tag, changes)
	rig.Must(s.t, err)
}

func (s taggedSite) undo(tag string) (*Undoing, error) {
	return UndoTagged(s.t.Context(), s.state, tag, UndoOptions{})
}

func (s taggedSite) want(tree map[string]string) {
	s.t.Helper()
	if diff := cmp.Diff(tree, rig.Tree(s.t, s.dir)); diff != "" {
		s.t.Error(diff)
	}
}

func TestUndoTaggedLeavesEveryOtherRun(t *testing.T) {
	s := newTaggedSite(t)
	s.apply("earlier", plan.NewLink(s.dir+"/earlier", "a"))
	before := rig.Tree(t, s.dir)
	s.apply("ours", plan.EditFile(s.dir+"/a", []byte("old"), []byte("new")))
	s.apply("ours", plan.EditFile(s.dir+"/a", []byte("new"), []byte("sent again")))
	s.apply("", plan.NewLink(s.dir+"/by-hand", "a"))
	before["/by-hand"] = rig.Tree(t, s.dir)["/by-hand"]

	for _, steps := range []int{2, 0} {
		undoing, err := s.undo("ours")
		if err != nil || len(undoing.Steps) != steps {
			t.Fatalf("got %+v and %v, want %d steps", undoing, err, steps)
		}
		s.want(before)
	}
	if undoing, err := s.undo("never made"); undoing != nil || err != nil {
		t.Errorf("got %+v and %v", undoing, err)
	}
	s.want(before)
}

// Judged by the disk alone, the link is "as it was before the run", and the later run's undo would bring it back.
func TestUndoTaggedWaitsForALaterRunOnItsPaths(t *testing.T) {
	s := newTaggedSite(t)
	before := rig.Tree(t, s.dir)
	s.apply("ours", plan.NewLink(s.dir+"/link", "a"))
	s.apply("", plan.SetAside(s.dir+"/link"))
	after := rig.Tree(t, s.dir)
	if _, err := s.undo("ours"); err == nil || !strings.Contains(err.Error(), "a later run") {
		t.Fatalf("got %v", err)
	}
	s.want(after)

	_, err := Undo(t.Context(), s.state, UndoOptions{})
	rig.Must(t, err)
	_, err = s.undo("ours")
	rig.Must(t, err)
	s.want(before)
}

// A run that holds the lock may yet record its changes, so "no such run" would be false.
func TestUndoTaggedWaitsForARunThatHasRecordedNothingYet(t *testing.T) {
	s := newTaggedSite(t)
	if _, err := s.undo("ours"); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(s.state); err == nil {
		t.Error("undo made a journal")
	}
	journal, err := Open(s.state)
	rig.Must(t, err)
	defer journal.Close()
	if _, err := s.undo("ours"); !errors.Is(err, ErrLocked) {
		t.Errorf("got %v", err)
	}
}
