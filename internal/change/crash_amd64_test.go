package change

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

func TestFaultAtEveryWrite(t *testing.T) {
	for _, sc := range scenarios() {
		t.Run(sc.name, func(t *testing.T) {
			s := newSite(t, sc.before)
			if os.Geteuid() == 0 && sc.name == "files" {
				rig.Must(t, os.Chown(s.at("etc/fstab"), 12, 34))
			}
			faultAtEveryWrite(t, s, sc, fault{}, fault{errno: syscall.ENOSPC}, fault{errno: syscall.ENOSPC, lasting: true})
		})
	}
}

// faultAtEveryWrite strikes a run, and then an undo, at each of its writes in turn, with each fault.
func faultAtEveryWrite(t *testing.T, s site, sc scenario, faults ...fault) {
	original := s.snapshot(t)
	s.mustApply(t, sc.changes(s)...)
	whole := s.snapshot(t)
	s.mustUndo(t)
	rig.Must(t, os.RemoveAll(s.state()))
	finish := func(when string) {
		t.Helper()
		tree := s.snapshot(t)
		isHalfDone := !maps.Equal(tree, original) && !maps.Equal(tree, whole)
		if runs, err := Unfinished(s.state()); err != nil || (isHalfDone && len(runs) != 1) {
			t.Fatalf("%s: the tree is half changed, and the unfinished runs are %v, %v", when, runs, err)
		}
		if _, err := s.undo(t.Context()); err != nil {
			t.Fatalf("%s: %v", when, err)
		}
		s.want(t, when, original)
		if again := s.mustUndo(t); again != nil {
			t.Fatalf("%s: the run is still in effect after undo", when)
		}
		rig.Must(t, os.RemoveAll(s.state()))
	}
	for _, f := range faults {
		var applyWrites, undoWrites int
		for f.at = 1; applyWrites == 0; f.at++ {
			when := fmt.Sprintf("apply with %v", f)
			end := f.run(t, "apply", s, sc.name)
			switch {
			case !end.struck:
				applyWrites = f.at - 1
			case f.errno == 0 && f.at%2 == 0:
				fault{at: 1 + f.at%9}.run(t, "undo", s, sc.name)
			case f.errno != 0 && !f.lasting && end.exit != 0:
				s.want(t, when+", before any undo", original)
			}
			finish(when)
		}
		for f.at = 1; undoWrites == 0; f.at++ {
			s.mustApply(t, sc.changes(s)...)
			if !f.run(t, "undo", s, sc.name).struck {
				undoWrites = f.at - 1
				s.want(t, "an undisturbed undo", original)
			}
			finish(fmt.Sprintf("undo with %v", f))
		}
		t.Logf("%d writes in apply, %d in undo", applyWrites, undoWrites)
	}
}

// A kill loses nothing that was written, but a power cut loses what was not synced.
func TestWritesAreSyncedInOrder(t *testing.T) {
	unsynced := regexp.MustCompile(`write( other)* rename|(rename|count) ($|[^s])|remove( other)* count`)
	for _, sc := range scenarios() {
		if sc.name == "cluster" {
			continue // the server does its own syncing
		}
		s := newSite(t, sc.before)
		for _, verb := range []string{"apply", "undo"} {
			writes := strings.Join(fault{}.run(t, verb, s, sc.name).writes, " ") + " "
			if !strings.Contains(writes, "rename") || unsynced.MatchString(writes) {
				t.Errorf("%s, %s: no sync in %q of: %s", sc.name, verb, unsynced.FindString(writes), writes)
			}
		}
	}
}
