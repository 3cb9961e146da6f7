package repo_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/repo"
)

// closedFS denies everything in one folder, as its mode would to a user other than root.
type closedFS struct {
	files  fs.FS
	closed string
}

func (c closedFS) Open(name string) (fs.File, error) {
	if strings.HasPrefix(name+"/", c.closed+"/") {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	return c.files.Open(name)
}

func TestHalfOfARepositoryDoesNotPassForAll(t *testing.T) {
	yum := fstest.MapFS{"BaseOS/repodata/repomd.xml": {}, "AppStream/repodata/repomd.xml": {}, "lost+found/x": {}}
	apt := fstest.MapFS{"dists/s/main/binary-amd64/Packages": {}, "dists/s/contrib/binary-amd64/Packages": {}}
	for _, c := range []struct {
		files  closedFS
		denied bool
	}{
		{closedFS{yum, "AppStream"}, true},
		{closedFS{yum, "AppStream/repodata"}, true},
		{closedFS{apt, "dists/s/contrib"}, true},
		{closedFS{apt, "dists"}, true},
		{closedFS{yum, "lost+found"}, false},
	} {
		if _, err := repo.Probe(c.files); errors.Is(err, fs.ErrPermission) != c.denied {
			t.Errorf("without %s: %v", c.files.closed, err)
		}
	}
}

func TestASearchThatWasCutShortSaysSo(t *testing.T) {
	tree := fstest.MapFS{"z/repodata/repomd.xml": {}}
	for i := range repo.MaxFolders {
		tree[fmt.Sprint(i)] = &fstest.MapFile{Mode: fs.ModeDir}
	}
	if _, err := repo.Probe(tree); !errors.Is(err, textfile.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
