package change

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/dev/rig"
)

// TestFaultAtEveryWrite shows that every half-made tree is told. This is about what is said of it.
func TestUnfinished(t *testing.T) {
	for _, c := range []struct {
		reached, state  string
		listed, undoing bool
	}{
		{"00000002", "done", false, false},
		{"00000002", "open", true, false},
		{"00000002", "undo", true, true},
		{"00000001", "open", true, false},
		{"00000000", "undo", false, false},
		{"00000002", "", false, false},
		{"00000001", "", true, false},
	} {
		s := newSite(t, nil)
		s.mustApply(t, plan.NewLink(s.at("a"), "x"), plan.NewLink(s.at("b"), "x"))
		s.mustApply(t, plan.NewLink(s.at("c"), "x"))
		data, err := os.ReadFile(entryPath(s.state(), 1))
		rig.Must(t, err)
		head := `"reached": "` + c.reached + `",`
		if c.state != "" {
			head += `"state": "` + c.state + `",`
		}
		data = regexp.MustCompile(`"reached": "00000002",\s*"state": "done",`).ReplaceAll(data, []byte(head))
		rig.Must(t, os.WriteFile(entryPath(s.state(), 1), data, 0o600))

		runs, err := Unfinished(s.state())
		rig.Must(t, err)
		if (len(runs) == 1) != c.listed {
			t.Fatalf("%s: %+v", head, runs)
		}
		if c.listed && (runs[0].Number != 1 || runs[0].Later != 1 || runs[0].Undoing != c.undoing) {
			t.Errorf("%s: %+v", head, runs[0])
		}
	}
}

func TestAPlanThatWasTakenBackLeavesItsRunWhole(t *testing.T) {
	s := newSite(t, nil)
	journal, err := Open(s.state())
	rig.Must(t, err)
	defer journal.Close()
	_, err = journal.Apply(t.Context(), "fix", []plan.Change{plan.NewLink(s.at("a"), "x")})
	rig.Must(t, err)
	_, err = journal.Apply(t.Context(), "fix", []plan.Change{plan.NewLink(s.at("b"), strings.Repeat("x", 5000))})
	wantError(t, err, "only the changes shown as applied")
	if runs, err := Unfinished(s.state()); err != nil || runs != nil {
		t.Errorf("got %+v, %v", runs, err)
	}
}

func TestARunInProgressIsToldFromOneThatStopped(t *testing.T) {
	s := newSite(t, nil)
	s.mustApply(t, plan.NewLink(s.at("a"), "x"))
	e, err := load(entryPath(s.state(), 1))
	rig.Must(t, err)
	rig.Must(t, e.enter(stateOpen))
	lock, err := os.Open(filepath.Join(s.state(), lockName))
	rig.Must(t, err)
	defer lock.Close()
	if runs, err := Unfinished(s.state()); err != nil || runs[0].Running {
		t.Fatalf("with no other process: %+v, %v", runs, err)
	}
	other := exec.CommandContext(t.Context(), "sleep", "600")
	other.Stdin = lock
	rig.Must(t, other.Start())
	t.Cleanup(func() { _ = other.Wait() })
	if runs, err := Unfinished(s.state()); err != nil || !runs[0].Running {
		t.Errorf("with another process: %+v, %v", runs, err)
	}
}

func TestAPasswordStaysInTheJournal(t *testing.T) {
	if got := withoutPasswords("gapready fix --repo 'http://ops:p@ss@10.0.0.1/a@b'"); got != "gapready fix --repo 'http://10.0.0.1/a@b'" {
		t.Error(got)
	}
}
