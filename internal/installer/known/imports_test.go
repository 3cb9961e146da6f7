package known_test

import (
	"go/build"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

func TestOnlyTheListImportsAnInstaller(t *testing.T) {
	const installers = "github.com/gapready/gapready/internal/installer/"
	packages := 0
	rig.Must(t, fs.WalkDir(os.DirFS(rig.Source()), ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if dir == ".git" || strings.HasPrefix(dir, "internal/installer/") {
			return fs.SkipDir
		}
		pkg, _ := build.ImportDir(rig.Source(dir), 0) // a folder without Go has no imports
		packages += min(len(pkg.GoFiles), 1)
		for _, imported := range pkg.Imports {
			if name, isInstaller := strings.CutPrefix(imported, installers); isInstaller && name != "known" {
				t.Errorf("%s imports %s", dir, name)
			}
		}
		return nil
	}))
	if packages == 0 {
		t.Error("no package was looked at")
	}
}
