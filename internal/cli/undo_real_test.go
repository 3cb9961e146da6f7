//go:build real

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/dev/rig"
)

// signalled runs the real binary, and has strace send it a signal at the first of these system calls.
// Each sync is slowed, so that the signal is handled before the run ends.
func (r *repairable) signalled(signal, calls string, args []string) rig.Result {
	strace := []string{"-f", "-qq", "-o", os.DevNull, "-e", fmt.Sprintf("inject=%s:signal=%s:when=1", calls, signal)}
	if signal != "KILL" {
		strace = append(strace, "-e", "inject=fsync:delay_exit=100000")
	}
	return rig.Try(r, exec.Command("strace", append(append(strace, rig.Binary(r)), args...)...))
}

func TestRealSignals(t *testing.T) {
	r := newRepairable(t)
	for _, calls := range []string{"symlinkat", "renameat2", "pwrite64", "fchmod", "syncfs"} {
		if result := r.signalled("KILL", calls, r.fix); result.Exit != -1 {
			t.Fatalf("fix was not killed at %s: %+v", calls, result)
		}
		runText(t, 0, r.undo...).says("Undone.")
		r.is(r.original)
	}
	for _, signal := range []string{"INT", "TERM", "HUP"} {
		if result := r.signalled(signal, "symlinkat", r.fix); result.Exit != 4 || !strings.Contains(result.Stderr, "interrupted; nothing was changed") {
			t.Fatalf("SIG%s: %+v", signal, result)
		}
		r.is(r.original)
	}

	runText(t, 3, r.fix...)
	if result := r.signalled("KILL", "pwrite64", r.undo); result.Exit != -1 {
		t.Fatalf("undo was not killed: %+v", result)
	}
	if result := r.signalled("INT", "renameat2", r.undo); result.Exit != 4 || !strings.Contains(result.Stderr, "To go on from there") {
		t.Fatalf("SIGINT in undo: %+v", result)
	}
	runText(t, 0, r.undo...).says("Undone.")
	r.is(r.original)
}

// CentOS 7 has none of these system calls.
func TestRealFixAndUndoWithoutNewSystemCalls(t *testing.T) {
	r := newRepairable(t)
	strace := []string{"-f", "-qq", "-o", os.DevNull, "-e", "inject=renameat2,statx,openat2,faccessat2,copy_file_range:error=ENOSYS", rig.Binary(t)}
	if result := rig.Try(t, exec.Command("strace", append(strace, r.fix...)...)); result.Exit != 3 || !strings.Contains(result.Stdout, "applied  copy") {
		t.Fatalf("%+v", result)
	}
	rig.Run(t, "strace", append(strace, r.undo...)...)
	r.is(r.original)
}

func TestRealRefusalsWithoutRoot(t *testing.T) {
	output := rig.Kernel(t, `
		install `+words.Quote(rig.Binary(t))+` /usr/bin/gapready
		gapready demo --dir /srv/demo >/dev/null
		gapready undo --state-dir /srv/demo/state >/dev/null
		chmod -R a+rX /srv/demo
		install -d -o nobody /srv/home
		as_nobody() { setpriv --reuid=nobody --regid=nogroup --clear-groups env HOME=/srv/home /usr/bin/gapready "$@"; }
		fix=(fix /srv/demo/kubesphere-* --facts /srv/demo/master3.json)
		as_nobody "${fix[@]}" || echo "status $?"
		chown nobody /srv/demo/kubesphere-*/Repos
		as_nobody "${fix[@]}"
		test -f /srv/home/.local/state/gapready/000001.json
		flock /srv/home/.local/state/gapready/lock gapready undo --state-dir /srv/home/.local/state/gapready || echo "locked $?"
		as_nobody undo
	`)
	for _, want := range []string{"permission denied (run as root, or as its owner); nothing was changed\n", "status 4", "wait for flock (pid ", "locked 4", "Undone."} {
		if !strings.Contains(output, want) {
			t.Errorf("no %q in:\n%s", want, output)
		}
	}
}
