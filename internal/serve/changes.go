package serve

import (
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/osdetect"
)

// watchISO returns a test of whether an open ISO has been written to since it was as before says.
// One that was only renamed or replaced by another file can still be read whole.
func watchISO(file *os.File, before fs.FileInfo) (changed func() bool) {
	return func() bool {
		now, err := file.Stat()
		if err != nil || differ(before, now) {
			return true
		}
		if statusChanged(before) == statusChanged(now) {
			return false
		}
		// cp -p sets the time of the last write back, but not this one.
		named, err := os.Stat(file.Name())
		return err == nil && os.SameFile(named, now)
	}
}

func statusChanged(info fs.FileInfo) syscall.Timespec { return info.Sys().(*syscall.Stat_t).Ctim }

func differ(a, b fs.FileInfo) bool { return a.Size() != b.Size() || !a.ModTime().Equal(b.ModTime()) }

// watchIndexes returns a test of whether a folder has been indexed again, so that the signatures no longer fit it.
func watchIndexes(files fs.FS, info facts.RepositoryInfo) (changed func() bool) {
	before := map[string]fs.FileInfo{}
	for _, source := range info.Sources {
		names := []string{path.Join(source.Dir, "repodata/repomd.xml")}
		if info.Family == osdetect.Debian {
			names = repo.PackageLists(files, source)
		}
		for _, name := range names {
			before[name], _ = fs.Stat(files, name) // nil counts as a change
		}
	}
	return func() bool {
		for name, was := range before {
			if now, err := fs.Stat(files, name); err != nil || was == nil || differ(was, now) {
				return true
			}
		}
		return false
	}
}
