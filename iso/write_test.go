package iso

import (
	"bytes"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	diskfile "github.com/diskfs/go-diskfs/backend/file"
	"github.com/diskfs/go-diskfs/filesystem/iso9660"
	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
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

func TestWriteIsReadByGoDiskfs(t *testing.T) {
	files := map[string]string{"repodata/repomd.xml": "<repomd/>", "socat-1.7.3.2-2.el7.x86_64.rpm": strings.Repeat("rpm", 5000), "empty": ""}
	path, _ := written(t, files)
	storage, err := diskfile.OpenFromPath(path, true)
	rig.Must(t, err)
	defer storage.Close()
	second, err := iso9660.Read(storage, 0, 0, sectorSize)
	rig.Must(t, err)
	for name, want := range files {
		if got, err := second.ReadFile(name); err != nil || string(got) != want {
			t.Errorf("%s: %d bytes, %v", name, len(got), err)
		}
	}
}

func TestWriteIsReadableByAllWhateverTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	path, _ := written(t, map[string]string{"private/file": "x"})
	image := open(t, path)
	for name, want := range map[string]fs.FileMode{"private": 0o755, "private/file": 0o444} {
		if info, err := image.Stat(name); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", name, info.Mode(), err)
		}
	}
}

// Names of every length, in folders of every size, cross each sector boundary that the writer could get wrong.
func TestWriteAnyNames(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	name := func() string {
		const letters = "abAB01._-+ ~;%:"
		text := []byte("ab")
		for range random.IntN(maxWrittenName - 1) {
			text = append(text, letters[random.IntN(len(letters))])
		}
		return string(text)
	}
	for range 6 {
		files := map[string]string{}
		for i := range random.IntN(60) {
			files["d"+name()[1:]+"/"+name()] = strings.Repeat("x", i*100)
			files[name()] = name()
		}
		path, folder := written(t, files)
		if diff := cmp.Diff(contents(t, os.DirFS(folder)), contents(t, open(t, path))); diff != "" {
			t.Fatal(diff)
		}
	}
}

func text(content string) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }
}

func TestWriteRefusesBeforeTheFirstByte(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	for want, entries := range map[string][]Entry{
		"may not start with a dot":          {{Path: ".git/config"}},
		"at most 120 bytes":                 {{Path: strings.Repeat("n", 121)}},
		"more than 64 folders deep":         {{Path: strings.Repeat("d/", 64) + "file"}},
		"smaller than 4 GiB":                {{Path: "big", Size: 4 << 30}},
		"not a file, folder or link":        {{Path: "pipe", Mode: fs.ModeNamedPipe}},
		"would change when the ISO is read": {{Path: "l", Mode: fs.ModeSymlink, Target: "a//b"}},
		"not a path inside the ISO":         {{Path: "../out"}},
		`a\x00b in an ISO: it is not`:       {{Path: "a\x00b"}},
		"twice in an ISO: its name":         {{Path: "twice"}, {Path: "twice"}},
		"l/file in an ISO: its name":        {{Path: "l", Mode: fs.ModeSymlink, Target: "../.."}, {Path: "l/file"}},
		"a link's name and target":          {{Path: "l", Mode: fs.ModeSymlink, Target: strings.Repeat("long/", 200)}},
	} {
		var out bytes.Buffer
		if err := WriteEntries(&out, entries, ""); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("want %q, got %v after %d bytes", want, err, out.Len())
		}
	}
	if err := WriteEntries(io.Discard, nil, "光盘"); err == nil {
		t.Error("a label that is not ASCII was taken")
	}
	if left := rig.Tree(t, temp); len(left) != 1 {
		t.Errorf("left behind: %v", left)
	}
}

func TestWriteLinksUpToTheLimit(t *testing.T) {
	files := map[string]string{}
	for i, target := range []string{"/", "/abs/path", ".", "..", "./a/../b", strings.Repeat("t", 100), strings.Repeat("ab/", 25) + "c"} {
		files[strings.Repeat(string(rune('a'+i)), maxWrittenName-len(target)-strings.Count(target, "/"))] = "-> " + target
	}
	path, _ := written(t, files)
	if diff := cmp.Diff(files, contents(t, open(t, path))); diff != "" {
		t.Error(diff)
	}
}

func TestWriteNoticesAFileThatChanges(t *testing.T) {
	for _, content := range []string{"1234", "123456"} {
		err := WriteEntries(io.Discard, []Entry{{Path: "f", Size: 5, Open: text(content)}}, "")
		if err == nil || err.Error() != "f changed its size while it was copied" {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

func TestWriteNeitherOverwritesNorLeavesAFile(t *testing.T) {
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{"good/file": "x", "bad/.dot/": "", "old.iso": "precious"})
	before := rig.Tree(t, dir)
	for _, paths := range [][2]string{{"old.iso", "good"}, {"new.iso", "bad"}, {"new.iso", "absent"}, {"new.iso", "old.iso"}} {
		if err := Write(filepath.Join(dir, paths[0]), filepath.Join(dir, paths[1]), ""); err == nil {
			t.Errorf("%s of %s was written", paths[0], paths[1])
		}
	}
	if diff := cmp.Diff(before, rig.Tree(t, dir)); diff != "" {
		t.Error(diff)
	}
}
