package serve

import (
	"io/fs"

	"github.com/gapready/gapready/internal/carry"
)

// isCarried reports whether a folder is the one in which fix has put the files that an installer downloads.
func isCarried(files fs.FS) bool {
	_, err := fs.Stat(files, carry.ServedMark)
	return err == nil
}

// offerCarried offers every regular file in that folder. The installer has a checksum for each, so nothing is signed.
func offerCarried(files fs.FS) (*offer, error) {
	o := &offer{files: files, stored: map[string]bool{}}
	return o, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && name != carry.ServedMark {
			o.stored[name] = true
		}
		return err
	})
}

// HasPackages is false when the server offers carried files, and no package repository.
func (s *Server) HasPackages() bool { return s.source.offer.made != nil }
