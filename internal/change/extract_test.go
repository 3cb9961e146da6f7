package change

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/dev/rig"
)

// renamed is an image that lists some of its entries under other names, as a crafted one can.
type renamed struct {
	fstest.MapFS
	names map[string]string
}

type renamedEntry struct {
	fs.DirEntry
	name string
}

func (e renamedEntry) Name() string { return e.name }

func (r renamed) ReadDir(dir string) ([]fs.DirEntry, error) {
	if dir == "a" {
		dir = "b"
	}
	entries, err := r.MapFS.ReadDir(dir)
	for i, entry := range entries {
		if name, ok := r.names[entry.Name()]; ok {
			entries[i] = renamedEntry{entry, name}
		}
	}
	return entries, err
}

func TestNoNameOrLinkLeadsOutOfTheFolder(t *testing.T) {
	for name, want := range map[string]string{"..": "no file can have", "../outside/x": "no file can have", "a/x": "no file can have", "a": "file exists"} {
		for _, second := range []string{"b", "b/x"} {
			s := newSite(t, map[string]string{"outside/": ""})
			before := rig.Tree(t, s.at("outside"))
			image := renamed{fstest.MapFS{
				"a": {Mode: fs.ModeSymlink, Data: []byte("../outside")}, second: {Data: []byte("x")}, "outside": {},
			}, map[string]string{"b": name}}
			_, err := copyTree(t.Context(), openAnything{image}, s.at("copy"), func(_, _ int64) {})
			wantError(t, err, want)
			if diff := cmp.Diff(before, rig.Tree(t, s.at("outside"))); diff != "" {
				t.Errorf("%s: %s", name, diff)
			}
		}
	}
}

// openAnything gives content for every name, so that only the writing can fail.
type openAnything struct{ renamed }

func (o openAnything) Open(string) (fs.File, error) { return o.MapFS.Open("outside") }

func TestAFolderIsCopiedLikeAnImage(t *testing.T) {
	files := with(imageFiles(), "", map[string]string{gbk + "/" + gbk: "x"})
	source := with(nil, "source/", files)
	s := newSite(t, source)
	s.mustApply(t, plan.Extract(s.at("copy"), s.at("source")))
	s.wantFiles(t, with(source, "copy/", files))
	s.mustUndo(t)
	s.wantFiles(t, source)
}

func TestExtractedFilesAreReadableAndPlain(t *testing.T) {
	s := newSite(t, nil)
	_, err := copyTree(t.Context(), fstest.MapFS{
		"private": {Mode: fs.ModeDir | 0o700}, "private/su": {Mode: fs.ModeSetuid | 0o711, Data: []byte("x")},
		"device": {Mode: fs.ModeDevice | 0o666}, "passwd": {Mode: fs.ModeSymlink, Data: []byte("/etc/passwd")},
	}, s.at("copy"), func(_, _ int64) {})
	rig.Must(t, err)
	s.wantFiles(t, map[string]string{"copy/private/su": "x", "copy/passwd": "-> /etc/passwd"})
}
