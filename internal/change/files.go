package change

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

const (
	labelXattr = "security.selinux"
	aclXattr   = "system.posix_acl_access"
	// maxXattrSize is the kernel's limit for a value, and for the list of names.
	maxXattrSize = 64 << 10
)

// replace has stage build something under a temporary name, and renames that over a path that is still as expected.
// What a failure or a crash leaves under the temporary name is removed when the change is taken back.
func replace(ctx context.Context, path string, expected plan.State, stage func(temp string) error) error {
	temp := rootfs.TempName(path)
	if err := rootfs.RemoveAll(temp); err != nil {
		return err
	}
	if err := stage(temp); err != nil {
		return err
	}
	if err := expect(ctx, path, expected); err != nil {
		return err
	}
	if expected.Type == plan.Absent {
		return rootfs.Move(temp, path)
	}
	return rootfs.Replace(temp, path)
}

// expect looks once more, because someone may have edited the path since the plan was judged.
func expect(ctx context.Context, path string, expected plan.State) error {
	found, err := observe(ctx, path, expected.Size)
	if err == nil && !same(expected, found) {
		return conflict(path, expected, found)
	}
	return err
}

// build makes a file, link or empty folder. One that inherits takes its owner and label from the state too.
func build(path string, state plan.State, inherits bool) error {
	finish := func() error {
		if inherits {
			if err := inherit(path, state); err != nil {
				return err
			}
		}
		if state.Type == plan.Link {
			return nil
		}
		return os.Chmod(path, state.Mode)
	}
	var err error
	switch state.Type {
	case plan.File:
		return rootfs.Create(path, state.Content, finish)
	case plan.Dir:
		err = os.Mkdir(path, 0o700)
	default:
		err = makeLink(state.Target, path)
	}
	if err != nil {
		return err
	}
	return finish()
}

func makeLink(target, path string) error {
	err := os.Symlink(target, path)
	refusedThoughWritable := errors.Is(err, unix.EPERM) && unix.Access(filepath.Dir(path), unix.W_OK) == nil
	if refusedThoughWritable || errors.Is(err, errors.ErrUnsupported) {
		return words.Errorf("this filesystem has no symbolic links (FAT, exFAT and Windows shares do not); use a Linux filesystem")
	}
	return err
}

func inherit(path string, state plan.State) error {
	made, err := stat(path)
	if err != nil {
		return err
	}
	if made.Owner != state.Owner {
		var uid, gid int
		_, err := fmt.Sscanf(state.Owner, "%d:%d", &uid, &gid)
		if err == nil {
			err = os.Lchown(path, uid, gid)
		}
		if err != nil {
			return words.Errorf("its owner %s cannot be kept: %w", state.Owner, words.Cause(err))
		}
	}
	given, err := readXattrs(path)
	if err != nil {
		return err
	}
	// A folder's default access list must not open up a file that had none.
	if given[aclXattr] != nil && state.Xattrs[aclXattr] == nil {
		if err := unix.Lremovexattr(path, aclXattr); err != nil {
			return err
		}
	}
	for name, value := range state.Xattrs {
		if have, ok := given[name]; ok && string(have) == string(value) {
			continue
		}
		if err := unix.Lsetxattr(path, name, value, 0); err != nil {
			return words.Errorf("its attribute %s cannot be kept: %w", name, err)
		}
	}
	return nil
}

// readXattrs leaves out the attributes that vouch for the old content, such as an IMA signature.
func readXattrs(path string) (map[string][]byte, error) {
	buffer := make([]byte, maxXattrSize)
	n, err := unix.Llistxattr(path, buffer)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var xattrs map[string][]byte
	for name := range strings.SplitSeq(string(buffer[:n]), "\x00") {
		if name != labelXattr && name != aclXattr && !strings.HasPrefix(name, "user.") {
			continue
		}
		n, err := unix.Lgetxattr(path, name, buffer)
		if err != nil {
			return nil, err
		}
		if xattrs == nil {
			xattrs = map[string][]byte{}
		}
		xattrs[name] = append([]byte{}, buffer[:n]...)
	}
	return xattrs, nil
}
