//go:build real

package deb

import (
	"os/exec"
	"testing"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/dev/rig"
)

func TestRealDpkgRefusesTheSameStatusFiles(t *testing.T) {
	for text, line := range statusFiles {
		dir := t.TempDir()
		rig.Write(t, dir, map[string]string{"status": text, "updates/": ""})
		result := rig.Try(t, exec.Command("dpkg", "--admindir", dir, "--log=/dev/null", "--get-selections"))
		if (result.Exit != 0) != (line > 0) {
			t.Errorf("%q: we stop at line %d; dpkg: %+v", text, line, result)
		}
	}
	own, err := ReadStatus(rootfs.Live)
	rig.Must(t, err)
	if line, cause := StatusDamage(own); line > 0 {
		t.Errorf("this machine's own status file, line %d: %s", line, cause)
	}
}
