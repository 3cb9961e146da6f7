package pack

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
)

// ChecksumFile is the path of the file that is written beside an image. KubeKey's published images come with such a name.
func ChecksumFile(image string) string { return image + ".sha256sum.txt" }

// output is where the new image goes.
type output struct {
	image, checksumFile string
	approve             func(path string) error
}

// CheckOutput returns the error that Pack would give at once for this output.
func CheckOutput(path string) error {
	_, err := newOutput(path)
	return err
}

// newOutput finds at once what would otherwise stop the work at its end.
func newOutput(path string) (output, error) {
	out := output{image: path, checksumFile: ChecksumFile(path)}
	for _, name := range []string{out.image, out.checksumFile} {
		_, err := os.Lstat(name)
		if err == nil {
			return out, cannotWrite(name, fs.ErrExist)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return out, cannotWrite(name, err)
		}
	}
	dir, _ := filepath.Split(path)
	return out, cannotWrite(path, unix.Access(dir+".", unix.W_OK))
}

func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	return words.Errorf("cannot write %s: %w", path, err)
}

// write makes the image under a temporary name, checks it, and only then gives it its name.
func (o output) write(ctx context.Context, c *contents, progress Progress) (written, error) {
	// Claiming comes first, since it frees the room that a killed run took.
	temp, err := claim(rootfs.TempName(o.image))
	if err != nil {
		return written{}, cannotWrite(o.image, words.Cause(err))
	}
	defer temp.Close()
	image, err := o.fill(ctx, temp, c, progress)
	if err == nil {
		return image, nil
	}
	os.Remove(temp.Name())
	pathErr, hasPath := errors.AsType[*fs.PathError](err)
	aboutSource := hasPath && pathErr.Path != temp.Name()
	if !aboutSource {
		err = words.Cause(err)
	}
	return written{}, cannotWrite(o.image, err)
}

func (o output) fill(ctx context.Context, temp *os.File, c *contents, progress Progress) (written, error) {
	disk, err := rootfs.DiskOf(filepath.Dir(o.image))
	if err != nil {
		return written{}, err
	}
	if err := disk.CheckRoom(c.room(), 0); err != nil {
		return written{}, err
	}
	image, err := c.writeTo(ctx, temp, progress)
	if err != nil {
		return written{}, err
	}
	if o.approve != nil {
		if err := o.approve(temp.Name()); err != nil {
			return written{}, err
		}
	}
	if err := temp.Sync(); err != nil {
		return written{}, err
	}
	return image, o.publish(temp.Name(), image.sha256)
}

func (o output) publish(temp, sum string) error {
	if err := rootfs.Move(temp, o.image); err != nil {
		return err
	}
	err := rootfs.WriteFile(o.checksumFile, []byte(checksumLine(sum, filepath.Base(o.image))), 0o644)
	if err != nil {
		os.Remove(o.image)
	}
	return err
}

// checksumLine is what sha256sum prints. It marks a line whose name is escaped with a backslash.
func checksumLine(sum, name string) string {
	escaped := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`).Replace(name)
	if escaped != name {
		return `\` + sum + "  " + escaped + "\n"
	}
	return sum + "  " + name + "\n"
}

// claim creates the temporary file and locks it. One that is there unlocked is what a killed run left.
func claim(temp string) (*os.File, error) {
	if old, err := os.OpenFile(temp, os.O_RDWR|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0); err == nil {
		defer old.Close()
		if err := lock(old); err != nil {
			return nil, err
		}
		os.Remove(temp)
	}
	file, err := os.OpenFile(temp, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil, words.Errorf("%s is in the way", temp)
	}
	if err != nil {
		return nil, err
	}
	if err := lock(file); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// lock succeeds on a filesystem that has no locks.
func lock(file *os.File) error {
	if errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return words.Errorf("another gapready is writing it")
	}
	return nil
}
