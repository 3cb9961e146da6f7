package rootfs

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/words"
)

// Disk is the filesystem that holds a folder, as it was when DiskOf looked.
type Disk struct {
	dir  string
	stat unix.Statfs_t
}

// DiskOf looks at the filesystem of a folder that exists.
func DiskOf(dir string) (Disk, error) {
	disk := Disk{dir: dir}
	err := unix.Statfs(dir, &disk.stat)
	return disk, err
}

// BlockSize is the unit in which files take up room.
func (d Disk) BlockSize() int64 { return max(d.stat.Frsize, 1) }

// CheckRoom refuses bytes or inodes that do not fit. A filesystem without limits reports none of either.
func (d Disk) CheckRoom(bytes int64, inodes int) error {
	free := int64(d.stat.Bavail) * d.BlockSize()
	if d.stat.Blocks > 0 && bytes > free {
		return words.Errorf("not enough free space: it needs %s, and %s has %s", words.Size(bytes), d.dir, words.Size(free))
	}
	if d.stat.Files > 0 && uint64(inodes) > d.stat.Ffree {
		return errors.New(words.Plural(inodes,
			"not enough free space: it needs %d inode, and %s has %d",
			"not enough free space: it needs %d inodes, and %s has %d", inodes, d.dir, d.stat.Ffree))
	}
	return nil
}
