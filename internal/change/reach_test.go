package change

import (
	"errors"
	"os"
	"testing"

	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/dev/rig"
)

func TestUndoWaitsForAFolderThatIsGone(t *testing.T) {
	for name, change := range map[string]func(site) plan.Change{
		"link":       func(s site) plan.Change { return plan.NewLink(s.at("bundle/Repos/a.iso"), "b.iso") },
		"new folder": func(s site) plan.Change { return plan.NewLink(s.at("bundle/new/er/a.iso"), "b.iso") },
		"file":       func(s site) plan.Change { return plan.NewFile(s.at("bundle/a.repo"), []byte("[a]"), 0o644) },
		"copy":       func(s site) plan.Change { return plan.Extract(s.at("bundle/files"), s.image("a.iso")) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, map[string]string{"bundle/Repos/b.iso": "b"})
			original := s.snapshot(t)
			s.mustApply(t, change(s))
			rig.Must(t, os.Rename(s.at("bundle"), s.at("renamed")))
			_, err := s.undo(t.Context())
			wantError(t, err, "no folder "+s.at("bundle"), "put it back")
			rig.Must(t, os.Rename(s.at("renamed"), s.at("bundle")))
			s.mustUndo(t)
			s.want(t, "after the second undo", original)
		})
	}
}

func TestUndoGivesUpAFolderThatIsGoneWhenToldTo(t *testing.T) {
	s := newSite(t, map[string]string{"bundle/": ""})
	s.mustApply(t, plan.NewLink(s.at("bundle/a.iso"), "b.iso"), plan.NewLink(s.at("other"), "b.iso"))
	rig.Must(t, os.RemoveAll(s.at("bundle")))
	s.mustUndo(t, s.at("bundle/a.iso"))
	s.wantFiles(t, nil)
}

func TestUndoSkipsNewFoldersThatWereRemovedWhole(t *testing.T) {
	s := newSite(t, nil)
	s.mustApply(t, plan.Extract(s.at("mnt/gapready/files"), s.image("a.iso")))
	rig.Must(t, os.RemoveAll(s.at("mnt")))
	s.mustUndo(t)
}

func TestOneOfTwoCopiesWithDifferentJournalsWinsWhole(t *testing.T) {
	for name, before := range map[string]map[string]string{"new folders": nil, "old folders": {"mnt/gapready/": ""}} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, before)
			original := s.snapshot(t)
			changes := []plan.Change{plan.Extract(s.at("mnt/gapready/files"), s.image("a.iso"))}
			first, err := Open(s.state())
			rig.Must(t, err)
			second, err := Open(t.TempDir())
			rig.Must(t, err)
			defer second.Close()
			var refusal error
			first.Progress = func(string, int64, int64) { _, refusal = second.Apply(t.Context(), "second", changes) }
			_, err = first.Apply(t.Context(), "first", changes)
			rig.Must(t, errors.Join(err, first.Close()))
			if !errors.Is(refusal, ErrLocked) {
				t.Errorf("the second run got %v", refusal)
			}
			s.wantFiles(t, with(nil, "mnt/gapready/files/", imageFiles()))
			s.mustUndo(t)
			s.want(t, "after undo", original)
		})
	}
}
