package gather

import (
	"cmp"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"syscall"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/deb/aptconf"
	"github.com/gapready/gapready/internal/facts"
)

// aptUser is _apt, as whom apt reads even a local repository. The zero value is root, to whom nothing is closed.
type aptUser struct{ uid, gid uint64 }

// anyAptUser stands for _apt on any node, who owns nothing in an image.
var anyAptUser = aptUser{uid: 1}

func aptUserOf(root rootfs.Root) aptUser {
	conf, _ := aptconf.Read(root) // what it cannot read, readSources reports
	return aptUserIn(nodeFiles{root, new([]string)}, conf)
}

// aptUserIn falls back to root, as apt does, for a user that does not exist.
func aptUserIn(n nodeFiles, conf aptconf.Conf) aptUser {
	name := cmp.Or(conf.Settings["apt::sandbox::user"].Value, "_apt")
	for line := range strings.Lines(n.text("/etc/passwd")) {
		fields := strings.Split(line, ":")
		if len(fields) < 4 || fields[0] != name {
			continue
		}
		uid, badUID := strconv.ParseUint(fields[2], 10, 32)
		gid, badGID := strconv.ParseUint(fields[3], 10, 32)
		if badUID == nil && badGID == nil {
			return aptUser{uid, gid}
		}
	}
	return aptUser{}
}

// closedTo returns the highest folder on the way to name that the user may not enter, or else name if it is
// a file that they may not read. The "/" of a node is taken to be open.
func (u aptUser) closedTo(fsys fs.FS, name string) (closed string) {
	if u.uid == 0 {
		return ""
	}
	for ; name != "/"; name = path.Dir(name) {
		if info, err := fs.Stat(fsys, name); err == nil && !u.may(info) {
			closed = name
		}
		if name == "." {
			break
		}
	}
	return closed
}

// closedIndex is closedTo for a repository's Release and Packages files. The packages do not matter: dpkg reads them, as root.
func (u aptUser) closedIndex(fsys fs.FS, dir, suite string, resolve func(string) string) string {
	for _, name := range indexNames(fsys, dir, suite) {
		if _, err := fs.Stat(fsys, name); err == nil {
			if closed := u.closedTo(fsys, resolve(name)); closed != "" {
				return closed
			}
		}
	}
	return ""
}

// closedIn is closedIndex for every repository of an image that lies at dir.
func (u aptUser) closedIn(fsys fs.FS, dir string, repositories []facts.RepositorySource) string {
	for _, source := range repositories {
		if closed := u.closedIndex(fsys, path.Join(dir, source.Dir), source.Suite, path.Clean); closed != "" {
			return closed
		}
	}
	return ""
}

// may says whether the user may enter a folder, or read a file.
func (u aptUser) may(info fs.FileInfo) bool {
	mode := info.Mode()
	owner, known := info.Sys().(*syscall.Stat_t)
	switch {
	case known && uint64(owner.Uid) == u.uid:
		mode >>= 6
	case known && uint64(owner.Gid) == u.gid:
		mode >>= 3
	}
	if info.IsDir() {
		return mode&0o001 != 0
	}
	return mode&0o004 != 0
}
