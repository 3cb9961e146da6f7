//go:build real

package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/dev/rig"
)

// TestRealRepairs runs the scripts in testdata/kernel, each in a guest kernel of its own.
func TestRealRepairs(t *testing.T) {
	dir, images := rig.Source("internal", "cli", "testdata", "kernel"), t.TempDir()
	rig.Run(t, filepath.Join(dir, "make-images"), images)
	for _, name := range []string{"dnf", "apt", "remount", "signed-rpms", "signed-debs", "kubekey", "locks", "readonly"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			script, err := os.ReadFile(filepath.Join(dir, name+".sh"))
			rig.Must(t, err)
			rig.Kernel(t, "IMAGES="+words.Quote(images)+"\n. "+words.Quote(filepath.Join(dir, "lib.sh"))+"\n"+string(script))
		})
	}
}
