package gather

import (
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/words"
)

// whyNoLink says what about its filesystem keeps even root from making a link at a path, if anything does.
func whyNoLink(path string) string {
	var disk unix.Statfs_t
	dir := filepath.Dir(path)
	for unix.Statfs(dir, &disk) != nil && dir != "/" {
		dir = filepath.Dir(dir) // fix makes the folders that are lacking
	}
	switch {
	case disk.Flags&unix.ST_RDONLY != 0:
		return words.Sprintf("%s is on a read-only filesystem", dir)
	case disk.Type == unix.MSDOS_SUPER_MAGIC || disk.Type == unix.EXFAT_SUPER_MAGIC:
		return words.Sprintf("%s is on a FAT filesystem, which has no symbolic links", dir)
	}
	return ""
}
