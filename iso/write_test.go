package iso

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/rig"
)

// contents describes a tree in the form that rig.Write takes.
func contents(t testing.TB, fsys fs.FS) map[string]string {
	t.Helper()
	tree := map[string]string{}
	rig.Must(t, fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir():
			tree[name+"/"] = ""
		case entry.Type() == fs.ModeSymlink:
			tree[name], err = fs.ReadLink(fsys, name)
			tree[name] = "-> " + tree[name]
		default:
			var data []byte
			data, err = fs.ReadFile(fsys, name)
			tree[name] = string(data)
		}
		return err
	}))
	return tree
}

func open(t testing.TB, path string) *Image {
	t.Helper()
	image, err := Open(path)
	rig.Must(t, err)
	t.Cleanup(func() { image.Close() })
	return image
}

// written makes an image of files, and returns its path and the folder that it was made from.
func written(t testing.TB, files map[string]string) (path, folder string) {
	t.Helper()
	path, folder = filepath.Join(t.TempDir(), "new.iso"), t.TempDir()
	rig.Write(t, folder, files)
	rig.Must(t, Write(path, folder, "CDROM"))
	return path, folder
}

func sampleFiles() map[string]string {
	return map[string]string{
		".treeinfo":                         "[general]\n",
		"repodata/repomd.xml":               "<repomd/>",
		"libfoo_1:2.0~rc1+dfsg-1_amd64.deb": strings.Repeat("deb", 3000),
		"libfoo_1:2.0~rc2+dfsg-1_amd64.deb": strings.Repeat("x", sectorSize),
		"空 格.txt":                           "text",
		"empty":                             "",
		"hollow/":                           "",
		"a/b/c/d/e/f/g/h/i/j/deep":          "deep",
		strings.Repeat("n", maxWrittenName): "long",
		"a/b/up":                            "-> ../../repodata/repomd.xml",
		"stable":                            "-> repodata",
	}
}

func TestWriteReadsBackAndLeavesTheFolder(t *testing.T) {
	folder, path := t.TempDir(), filepath.Join(t.TempDir(), "new.iso")
	rig.Write(t, folder, sampleFiles())
	before := rig.Tree(t, folder)
	rig.Must(t, Write(path, folder, "CDROM"))
	if diff := cmp.Diff(before, rig.Tree(t, folder)); diff != "" {
		t.Errorf("the folder changed:\n%s", diff)
	}
	image := open(t, path)
	if diff := cmp.Diff(contents(t, os.DirFS(folder)), contents(t, image)); diff != "" {
		t.Error(diff)
	}
	if image.Label() != "CDROM" || image.Naming() != RockRidge {
		t.Errorf("label %q, naming %q", image.Label(), image.Naming())
	}
	rig.Must(t, fstest.TestFS(image, "repodata/repomd.xml", "empty"))
}
