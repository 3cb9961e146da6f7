//go:build real

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/dev/rig"
)

// deadMounts runs a script in a mount namespace of its own. There, `dead DIR` mounts a FUSE filesystem
// whose server never answers, which is how a network mount behaves once its server is gone.
func deadMounts(t *testing.T, w *world, script string) rig.Result {
	const prelude = `dead() { mkdir -p "$1"; exec {fd}<>/dev/fuse; mount -ci -t fuse -o fd=$fd,rootmode=40000,user_id=0,group_id=0 dead "$1"; }
gapready() { timeout -s KILL 200 "$BINARY" "$@"; }
`
	cmd := exec.Command("unshare", "--mount", "bash", "-ec", prelude+script)
	cmd.Dir = w.dir
	cmd.Env = append(os.Environ(), "BINARY="+rig.Binary(t))
	return rig.Try(t, cmd)
}

func TestRealDeadMountIsUnknown(t *testing.T) {
	const check = "; gapready check bundle --facts facts"
	type scene struct {
		script, says string
		world        *world
	}
	scenes := []scene{
		{script: "dead bundle/nfs" + check, says: "nfs"},
		{script: "dead nfs; ln -s ../../nfs/a.iso bundle/Repos/centos-7.9-amd64.iso" + check, says: "centos-7.9-amd64.iso"},
		{script: "dead bundle/Repos" + check, says: "dead network mount"},
		{script: "dead bundle" + check, says: "cannot open the bundle"},
		{script: "dead nfs" + check + " --iso nfs/a.iso", says: "a.iso"},
		{script: "dead facts/workers" + check, says: "workers"},
		{script: "dead nfs; gapready check bundle -i nfs/hosts.ini", says: "nfs/hosts.ini"},
		{script: "dead nfs" + check + " -o nfs/report.html", says: "nfs/report.html"},
		{script: "dead nfs; gapready fix bundle --facts facts --state-dir nfs/state", says: "nfs/state"},
		{script: "dead nfs; gapready serve nfs/a.iso --listen 127.0.0.1:0 --state-dir state", says: "nfs/a.iso"},
		{script: "dead nfs; gapready fetch bundle --facts facts --from nfs/rpms -o new.iso", says: "nfs/rpms"},
		{script: "dead nfs; gapready pack -o nfs/new.iso bundle", says: "nfs/new.iso"},
		{script: "dead bundle/Repos/nfs; gapready pack -o new.iso bundle --lang en", says: "Repos/nfs"},
		{script: "dead nfs; gapready cluster --kubeconfig nfs/config", says: "nfs/config"},
		// This mount dies while the command runs.
		{script: "mkdir nfs; mkfifo pipe; gapready cluster --kubeconfig pipe -o nfs/r.json & exec 3>pipe; dead nfs; wait $!", says: "nfs/r.json"},
		{script: "mkfifo pipe; gapready check bundle --facts pipe", says: "pipe"},
		{script: "mkfifo pipe" + check + " --profile ./pipe", says: "pipe"},
	}
	for i := range scenes {
		scenes[i].world = centOS78World(t)
		scenes[i].world.el7Image(iso78)
	}
	// They only wait, so all can run at once.
	results := parallel.Map(len(scenes), scenes, func(s scene) rig.Result { return deadMounts(t, s.world, s.script) })
	for i, got := range results {
		output := got.Stdout + got.Stderr
		if got.Exit != 3 || !strings.Contains(output, scenes[i].says) || !strings.Contains(output, "no answer within") {
			t.Errorf("%s: exit code %d:\n%s", scenes[i].script, got.Exit, output)
		}
	}
}

func TestRealOneSignalEndsARunThatChangesNothing(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso78)
	lines := []string{
		"check bundle --facts PIPE", "fix bundle --facts PIPE --state-dir state", "check bundle --profile PIPE",
		"cluster --kubeconfig PIPE", // a library reads this one, and knows of no signal
	}
	parallel.Each(len(lines), lines, func(line string) {
		pipe := filepath.Join(t.TempDir(), "pipe")
		if err := syscall.Mkfifo(pipe, 0o600); err != nil {
			t.Error(err)
			return
		}
		cmd := exec.CommandContext(t.Context(), rig.Binary(t), strings.Fields(strings.Replace(line, "PIPE", pipe, 1))...)
		cmd.Dir = w.dir
		var stderr strings.Builder
		cmd.Stderr = &stderr
		if err := cmd.Start(); err != nil {
			t.Error(err)
			return
		}
		// Opening returns once gapready is reading the other end.
		silent, err := os.OpenFile(pipe, os.O_WRONLY, 0)
		if err != nil {
			t.Error(err)
			return
		}
		defer silent.Close()
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
		if stderr.String() != "gapready: interrupted\n" {
			t.Errorf("%s: %v: %s", line, cmd.ProcessState, &stderr)
		}
	})
}

func TestRealUndoWaitsForTheBundlesDisk(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso77)
	got := deadMounts(t, w, `
mkdir disk; mv bundle/Repos/* disk; touch bundle/Repos/stray; mount --bind disk bundle/Repos
gapready fix bundle --facts facts --state-dir state --strict=false
umount bundle/Repos
gapready undo --state-dir state || echo "exit $?"
mount --bind disk bundle/Repos
gapready undo --state-dir state`)
	_, err := os.Lstat(filepath.Join(w.dir, "disk", filepath.Base(iso78)))
	if got.Exit != 0 || !strings.Contains(got.Stdout, "exit 4") || !strings.Contains(got.Stderr, "no disk mounted") || err == nil {
		t.Errorf("the link: %v; %+v", err, got)
	}
}

func TestRealFixTellsItsChangesWhenItsReaderIsGone(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso77)
	reader, writer, err := os.Pipe()
	rig.Must(t, err)
	rig.Must(t, reader.Close())
	defer writer.Close()
	cmd := exec.Command(rig.Binary(t), "fix", w.bundle, "--facts", w.facts, "--state-dir", w.state)
	var stderr strings.Builder
	cmd.Stdout = writer
	cmd.Stderr = &stderr
	_ = cmd.Run()
	if cmd.ProcessState.ExitCode() != 4 || !strings.Contains(stderr.String(), "link "+w.path(iso78)) {
		t.Errorf("%v: %s", cmd.ProcessState, &stderr)
	}
}
