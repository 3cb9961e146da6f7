package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/demo"
	"github.com/gapready/gapready/internal/dev/rig"
)

// repairable is the demo's node and bundle. Its fix makes a link, folders, a copy and a file, and ends
// with 3 because the tree has no rpm database.
type repairable struct {
	testing.TB
	demo.Scene
	dir       string
	fix, undo []string
	original  map[string]string
}

func newRepairable(t testing.TB) *repairable {
	dir, state := t.TempDir(), filepath.Join(t.TempDir(), "state")
	scene, err := demo.Build(t.Context(), dir)
	rig.Must(t, err)
	return &repairable{
		t, scene, dir, []string{"fix", scene.Bundle, "--root", scene.Root, "--extract", "--state-dir", state},
		[]string{"undo", "--state-dir", state}, rig.Tree(t, dir),
	}
}

func (r *repairable) is(tree map[string]string) {
	r.Helper()
	if diff := cmp.Diff(tree, rig.Tree(r, r.dir)); diff != "" {
		r.Fatalf("the tree (-want +got):\n%s", diff)
	}
}

func TestUndoCommand(t *testing.T) {
	r := newRepairable(t)
	state, source := r.undo[2], filepath.Join(r.Root, "etc/yum.repos.d/gapready.repo")
	runText(t, 1, append(r.fix, "--dry-run")...)
	runText(t, 0, r.undo...).says("Nothing to undo")
	if _, err := os.Stat(state); err == nil {
		t.Error("a dry run or an idle undo made the journal's folder")
	}

	runText(t, 3, r.fix...)
	fixed := rig.Tree(t, r.dir)
	runText(t, 0, append(r.undo, "--dry-run")...).says("planned  remove " + source)
	runText(t, 2, append(r.undo, "--leave", "/etc/other")...).says("the run did not change it")
	other, err := change.Open(state)
	rig.Must(t, err)
	runText(t, 4, r.undo...).says("another run is changing this machine")
	rig.Must(t, other.Close())
	rig.Write(t, state, map[string]string{"000002.json": `{"schema": 2}`})
	runText(t, 2, r.undo...).says("000002.json: it has schema 2")
	rig.Must(t, os.Remove(state+"/000002.json"))
	r.is(fixed)

	runText(t, 0, r.undo...).says("undone   remove " + source)
	r.is(r.original)
	runText(t, 0, r.undo...).says("Nothing to undo")
}

func TestUndoSuggestsWhatToLeave(t *testing.T) {
	r := newRepairable(t)
	runText(t, 3, r.fix...)
	const own = "mnt/gapready/own\n\x1b[2J"
	rig.Write(t, r.Root, map[string]string{own: "mine"})
	edited := rig.Tree(t, r.dir)

	suggested := []string{"undo", "--leave", r.Root + "/mnt/gapready", "--state-dir", r.undo[2]}
	refusal := runText(t, 4, r.undo...).says(`own\x0a\x1b[2J`).says("gapready " + words.Command(suggested...) + "\n")
	if strings.Contains(refusal.Stderr, "\x1b") {
		t.Error("an escape sequence reached the terminal")
	}
	r.is(edited)

	runText(t, 0, suggested...).says("Undone, except")
	for _, name := range []string{own, "mnt/gapready", "mnt"} {
		rig.Must(t, os.Remove(filepath.Join(r.Root, name)))
	}
	r.is(r.original)
}

func TestUndoWaitsForARenamedBundle(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso77)
	before := rig.Tree(t, w.bundle)
	w.fix(0)
	rig.Must(t, os.Rename(w.bundle, w.bundle+".old"))
	runText(t, 4, "undo", "--state-dir", w.state).says("put it back and undo again")
	rig.Must(t, os.Rename(w.bundle+".old", w.bundle))
	runText(t, 0, "undo", "--state-dir", w.state)
	w.isStill(before)
}
