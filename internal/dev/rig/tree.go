package rig

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Write makes files under dir. A name that ends in "/" is a folder, and a content that starts with "-> " is a link.
// A program is executable.
func Write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		switch target, isLink := strings.CutPrefix(content, "-> "); {
		case isLink:
			Must(t, os.Symlink(target, path))
		case strings.HasSuffix(name, "/"):
			Must(t, os.MkdirAll(path, 0o755))
		case strings.HasPrefix(content, elf.ELFMAG):
			Must(t, os.WriteFile(path, []byte(content), 0o755))
		default:
			Must(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
}

// Tree describes everything under dir by type, mode, owner, and link text or content, for comparing two states.
func Tree(t testing.TB, dir string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	Must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		var content string
		if info.Mode().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			content = fmt.Sprintf("%d bytes %x", len(data), sha256.Sum256(data))
		} else if info.Mode()&fs.ModeSymlink != 0 {
			content, err = os.Readlink(path)
		}
		owner := info.Sys().(*syscall.Stat_t)
		tree[strings.TrimPrefix(path, dir)] = fmt.Sprintf("%s %d:%d %s", info.Mode(), owner.Uid, owner.Gid, content)
		return err
	}))
	return tree
}
