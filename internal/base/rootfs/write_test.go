package rootfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
)

func TestWritesNeverGoThroughALinkOrOverAName(t *testing.T) {
	dir, want := t.TempDir(), t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	rig.Write(t, dir, map[string]string{"other": "kept", "file": "-> other", TempName("file"): "-> other", "folder/x": ""})
	rig.Write(t, want, map[string]string{"other": "kept", "moved": "new", "folder/x": ""})
	rig.Must(t, os.Chmod(filepath.Join(want, "moved"), 0o666))

	rig.Must(t, WriteFile(at("file"), []byte("new"), 0o666))
	if err := WriteFile(at("folder"), nil, 0o644); err == nil {
		t.Error("a folder was overwritten")
	}
	if err := Move(at("file"), at("other")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("moving onto a file: %v", err)
	}
	if err := Remove(at("folder")); err == nil {
		t.Error("a folder with a file in it was removed")
	}
	rig.Must(t, errors.Join(Move(at("file"), at("moved")), Remove(at("file")), RemoveAll(at("other/x"))))
	if diff := cmp.Diff(rig.Tree(t, want), rig.Tree(t, dir)); diff != "" {
		t.Error(diff)
	}
}
