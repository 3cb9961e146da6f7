package change

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// observe reads what stands at a path, and hashes it if it is a file of at most hashUpTo bytes.
func observe(ctx context.Context, path string, hashUpTo int64) (plan.State, error) {
	state, err := stat(path)
	if err != nil || state.Type != plan.File || state.Size > hashUpTo {
		return state, err
	}
	file, err := rootfs.Open(path)
	if err != nil {
		return state, err
	}
	defer file.Close()
	state.SHA256, err = copyHashing(ctx, io.Discard, file)
	return state, err
}

// stat is observe without the hash.
func stat(path string) (plan.State, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return plan.State{Type: plan.Absent}, nil
	}
	if err != nil {
		return plan.State{}, err
	}
	owner := info.Sys().(*syscall.Stat_t)
	state := plan.State{Type: plan.Special, Mode: info.Mode() & modeBits, Owner: fmt.Sprintf("%d:%d", owner.Uid, owner.Gid)}
	switch info.Mode().Type() {
	case 0:
		state.Type = plan.File
		state.Size = info.Size()
	case fs.ModeDir:
		state.Type = plan.Dir
	case fs.ModeSymlink:
		state.Type = plan.Link
		state.Mode = 0
		state.Target, err = os.Readlink(path)
	}
	return state, err
}

// copyHashing copies until the end or an interrupt, and returns the SHA-256 of what it copied.
func copyHashing(ctx context.Context, to io.Writer, from io.Reader) (string, error) {
	const stretch = 8 << 20
	hash := sha256.New()
	for ctx.Err() == nil {
		n, err := io.Copy(io.MultiWriter(to, hash), io.LimitReader(from, stretch))
		if err != nil || n < stretch {
			return hex.EncodeToString(hash.Sum(nil)), err
		}
	}
	return "", ErrInterrupted
}

// measured adds the size and hash of a file's content.
func measured(s plan.State) plan.State {
	if s.Type == plan.File {
		sum := sha256.Sum256(s.Content)
		s.Size = int64(len(s.Content))
		s.SHA256 = hex.EncodeToString(sum[:])
	}
	return s
}

// same compares type, link text, content, mode and owner, as far as both states know them. Never times.
func same(a, b plan.State) bool {
	switch {
	case a.Type != b.Type, a.Type == plan.Link && a.Target != b.Target:
		return false
	case a.Type == plan.File && !sameContent(a, b):
		return false
	case a.Owner == "" || b.Owner == "":
		return true
	}
	return a.Owner == b.Owner && a.Mode == b.Mode
}

func sameContent(a, b plan.State) bool {
	if a.SHA256 == "" || b.SHA256 == "" {
		return a.Size == b.Size
	}
	return a.Size == b.Size && a.SHA256 == b.SHA256
}

// difference is same for a path with all that it holds. It returns the first thing that differs.
func difference(path string, expected, found plan.State) (first *Conflict, differs bool) {
	if !same(expected, found) {
		return conflict(path, expected, found), true
	}
	if found.Type == plan.Dir && found.Owner == "" {
		return nil, false // under a mount, where nothing can be seen
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(expected.Tree)), maps.Keys(found.Tree))
	slices.Sort(names)
	for _, name := range names {
		wanted := inside(expected, name)
		actual := inside(found, name)
		if !same(wanted, actual) {
			return &Conflict{path, words.Sprintf("%s at %s", describe(wanted), filepath.Join(path, name)), describe(actual)}, true
		}
	}
	return nil, false
}

func inside(s plan.State, name string) plan.State {
	if state, ok := s.Tree[name]; ok {
		return state
	}
	return plan.State{Type: plan.Absent}
}
