package change

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/dev/rig"
)

func TestUndoRefusesLaterEdits(t *testing.T) {
	write := func(name, content string) func(site) error {
		return func(s site) error { return os.WriteFile(s.at(name), []byte(content), 0o644) }
	}
	for _, test := range []struct {
		scenario    string
		edit        func(site) error
		path, found string
	}{
		{"files", write("etc/fstab", "a\r\nb\r\nC"), "etc/fstab", "a file of 7 bytes"},
		{"files", func(s site) error { return os.Chmod(s.at("etc/fstab"), 0o600) }, "etc/fstab", "mode rw-------"},
		{"files", func(s site) error { return os.Remove(s.at("etc/fstab")) }, "etc/fstab", "nothing"},
		{"files", write("etc/yum/repos/x.repo", "[y]"), "etc/yum/repos/x.repo", "a file of 3 bytes"},
		{"files", write("etc/yum/repos/own.repo", ""), "etc/yum/repos", "a file of 0 bytes"},
		{"links", func(s site) error {
			return errors.Join(os.Remove(s.at("仓库 1/7.6.iso")), os.Symlink("own", s.at("仓库 1/7.6.iso")))
		}, "仓库 1/7.6.iso", "a link to own"},
		{"links", func(s site) error { return os.Remove(s.at("仓库 1/gapready-1.7.9.iso.bak")) }, "仓库 1/gapready-1.7.9.iso.bak", "nothing"},
		{"nested backup", write("nested/older.repo", "NESTED"), "nested", "a file of 6 bytes"},
		{"extract over an older copy", write("mnt/repo/repodata/repomd.xml", "<REPOMD/>"), "mnt/repo", "a file of 9 bytes"},
		{"extract over an older copy", write("mnt/repo/empty/own.rpm", "x"), "mnt/repo", "a file of 1 byte"},
		{"cluster", write("cluster/two", strings.Replace(webhook, "30", "10", 1)), "/two", "but not the saved content"},
	} {
		t.Run(test.path, func(t *testing.T) {
			sc := scenarioNamed(test.scenario)
			s := newSite(t, sc.before)
			s.mustApply(t, sc.changes(s)...)
			rig.Must(t, test.edit(s))
			edited := s.snapshot(t)
			path := s.at(test.path)
			if sc.name == "cluster" {
				path = test.path
			}

			_, err := s.undo(t.Context())
			conflicts, _ := errors.AsType[Conflicts](err)
			if len(conflicts) != 1 || conflicts[0].Path != path || !strings.Contains(conflicts[0].Found, test.found) {
				t.Fatalf("got %v, want one conflict at %s that found %s", err, path, test.found)
			}
			s.want(t, "after a refused undo", edited)

			s.mustUndo(t, path)
			if name := "/" + test.path; s.snapshot(t)[name] != edited[name] {
				t.Errorf("%s was not left", name)
			}
			if s.mustUndo(t) != nil {
				t.Error("the run is still in effect")
			}
		})
	}
}

func TestLeaveKeepsTheFoldersAroundAPath(t *testing.T) {
	sc := scenarioNamed("files")
	s := newSite(t, sc.before)
	s.mustApply(t, sc.changes(s)...)
	if _, err := s.undo(t.Context(), s.at("etc/fstabb")); !errors.Is(err, ErrNotInRun) {
		t.Errorf("a mistyped path: %v", err)
	}
	rig.Must(t, os.Symlink("node/etc", string(s)+"/shortcut"))
	t.Chdir(string(s))
	wantOutcomes(t, s.mustUndo(t, "shortcut/yum/repos/x.repo").Steps, "undone applied applied applied undone")
	s.wantFiles(t, with(sc.before, "", map[string]string{"etc/yum/repos/x.repo": "[x]"}))
}

func TestUndoIgnoresTimesAndSkipsWhatIsBack(t *testing.T) {
	sc := scenarioNamed("files")
	s := newSite(t, sc.before)
	s.mustApply(t, sc.changes(s)...)
	rig.Must(t, errors.Join(os.RemoveAll(s.at("etc/yum")), os.Chtimes(s.at("etc/fstab"), time.Unix(1, 0), time.Unix(1, 0))))
	s.mustUndo(t)
	s.wantFiles(t, sc.before)
}

func TestUndoRemovesBytecodeAndNothingElse(t *testing.T) {
	s := newSite(t, map[string]string{"site/": ""})
	s.mustApply(t, plan.NewFile(s.at("site/netaddr/__init__.py"), nil, 0o644), plan.NewFile(s.at("site/netaddr/ip/sets.py"), nil, 0o644))
	rig.Write(t, s.at("site/netaddr"), map[string]string{
		"__init__.pyc": "2", "ip/sets.pyo": "2", "__pycache__/__init__.cpython-311.pyc": "3", "ip/__pycache__/sets.cpython-36.opt-1.pyc": "3",
	})
	for _, own := range []string{"own.pyc", "__pycache__/own.cpython-311.pyc", "ip/__pycache__/sets.txt"} {
		rig.Write(t, s.at("site/netaddr"), map[string]string{own: "mine"})
		_, err := s.undo(t.Context())
		wantError(t, err, "expected nothing at "+s.at("site/netaddr/"+own))
		rig.Must(t, os.Remove(s.at("site/netaddr/"+own)))
	}
	s.mustUndo(t)
	s.wantFiles(t, map[string]string{"site/": ""})
}

func TestUndoWithoutAJournalCreatesNothing(t *testing.T) {
	s := newSite(t, nil)
	undoing := s.mustUndo(t)
	if state, _ := stat(s.state()); undoing != nil || state.Type != plan.Absent {
		t.Errorf("undid %v, and the journal's folder is %s", undoing, describe(state))
	}
}

type otherCluster struct{ folderCluster }

func (otherCluster) Identity(context.Context) (string, error) { return "elsewhere", nil }

func TestOnlyTheSameClusterIsTouched(t *testing.T) {
	sc := scenarioNamed("cluster")
	s := newSite(t, sc.before)
	s.mustApply(t, sc.changes(s)...)
	s.mustApply(t, plan.NewLink(s.at("link"), "x"))
	calls := 0
	options := UndoOptions{Connect: func(context.Context) (Cluster, error) {
		calls++
		return otherCluster{folderCluster(s.at("cluster"))}, nil
	}}
	if _, err := Undo(t.Context(), s.state(), options); err != nil || calls != 0 {
		t.Errorf("a run without a deletion: %v, after %d connections", err, calls)
	}
	_, err := Undo(t.Context(), s.state(), options)
	wantError(t, err, "belongs to cluster here", "elsewhere")
	s.wantFiles(t, sc.after)
}

// Whatever Prepare accepts must work, and runs must come undone in order.
func TestRandomRunsComeUndone(t *testing.T) {
	s := newSite(t, map[string]string{"a/a": "0", "a/b/a": "-> 0", "b": "0"})
	name := rapid.Map(rapid.StringMatching(`[abc](/[ab]){0,2}`), s.at)
	rapid.Check(t, func(rt *rapid.T) {
		var history []map[string]string
		for range 3 {
			var changes []plan.Change
			for range rapid.IntRange(1, 12).Draw(rt, "tries") {
				path, old, text := name.Draw(rt, "path"), fmt.Sprint(rapid.IntRange(0, 1).Draw(rt, "old")), fmt.Sprint(len(changes)%2)
				c := rapid.SampledFrom([]plan.Change{
					plan.NewLink(path, text), plan.Retarget(path, old, text), plan.NewFile(path, []byte(text), 0o600), plan.EditFile(path, []byte(old), []byte(text)),
					plan.SetAside(path), plan.SetAsideIn(path, name.Draw(rt, "in")), plan.Move(path, name.Draw(rt, "to")), plan.Extract(path, s.image("a.iso")),
				}).Draw(rt, "change")
				if _, err := Prepare(append(changes, c)); err == nil {
					changes = append(changes, c)
				}
			}
			if before := s.snapshot(t); len(s.mustApply(t, changes...)) > 0 {
				history = append(history, before)
			}
		}
		for ; len(history) > 0; history = history[:len(history)-1] {
			s.mustUndo(t)
			s.want(t, "after undo", history[len(history)-1])
		}
		rig.Must(t, os.RemoveAll(s.state()))
	})
}
