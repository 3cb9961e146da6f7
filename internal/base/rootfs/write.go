package rootfs

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// TempName is where the next content of a path is put together. It is beside the path, so that a rename
// is atomic; hidden from yum and apt; and always the same, so that what a crash left there can be found.
func TempName(path string) string {
	sum := sha256.Sum256([]byte(filepath.Base(path)))
	return filepath.Join(filepath.Dir(path), fmt.Sprintf(".gapready-%x~", sum[:8]))
}

// WriteFile puts a regular file in place of whatever file or link is at the path, with that mode whatever
// the umask. After a crash the path has either all of the new content or all of the old.
func WriteFile(path string, content []byte, mode fs.FileMode) error {
	temp := TempName(path)
	if err := Remove(temp); err != nil {
		return err
	}
	err := Create(temp, content, func() error { return os.Chmod(temp, mode) })
	if err == nil {
		err = Replace(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // the first error is the one to report
	}
	return err
}

// Create writes a new file that only its owner can read, lets finish set its attributes, and syncs it.
func Create(path string, content []byte, finish func() error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Write(content); err != nil {
		return err
	}
	if err := finish(); err != nil {
		return err
	}
	return file.Sync()
}

// Replace renames over whatever is at the new name, durably.
func Replace(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return syncParents(from, to)
}

// Move renames durably, and fails with fs.ErrExist rather than replace anything.
func Move(from, to string) error {
	err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
	if err == nil {
		return syncParents(from, to)
	}
	// Old kernels and NFS lack the flag, and old container runtimes forbid the call.
	unsupported := errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EPERM)
	if unsupported {
		_, err = os.Lstat(to)
		if errors.Is(err, fs.ErrNotExist) {
			return Replace(from, to)
		}
		if err == nil {
			err = unix.EEXIST
		}
	}
	return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
}

// Remove deletes a file, a link or an empty folder, durably. A path where nothing stands is no error.
func Remove(path string) error { return removeWith(os.Remove, path) }

// RemoveAll is Remove for a folder with all that it holds.
func RemoveAll(path string) error { return removeWith(os.RemoveAll, path) }

func removeWith(remove func(string) error, path string) error {
	// A read-only filesystem refuses even to remove what is not there.
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
		return nil
	}
	if err := remove(path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

func syncParents(from, to string) error {
	if err := SyncDir(filepath.Dir(to)); err != nil || filepath.Dir(from) == filepath.Dir(to) {
		return err
	}
	return SyncDir(filepath.Dir(from))
}

// SyncDir makes the names in a folder survive a power cut, on the filesystems that can.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
