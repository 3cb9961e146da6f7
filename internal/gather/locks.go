package gather

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
)

func readPackageManager(root rootfs.Root, manager deps.Manager) facts.PackageManager {
	var found facts.PackageManager
	n := nodeFiles{root, &found.Unread}
	if manager == deps.Apt {
		found.Locks = heldLocks(n, "/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", "/var/lib/apt/lists/lock", "/var/cache/apt/archives/lock")
		found.HalfDone = halfDone(n)
		for _, name := range n.list("/var/lib/dpkg/updates") {
			if strings.Trim(path.Base(name), "0123456789") == "" {
				found.Unfinished = append(found.Unfinished, name)
			}
		}
		return found
	}
	found.Locks = append(
		pidLocks(n, "/var/run/yum.pid", "/run/yum.pid", "/var/lib/dnf/rpmdb_lock.pid", "/var/cache/dnf/metadata_lock.pid", "/var/cache/dnf/download_lock.pid"),
		heldLocks(n, "/var/lib/rpm/.rpm.lock", "/usr/lib/sysimage/rpm/.rpm.lock", "/run/dnf/rpmtransaction.lock")...)
	for _, name := range n.list("/var/lib/yum") {
		if strings.HasPrefix(path.Base(name), "transaction-all") && !strings.HasSuffix(name, "disabled") {
			found.Unfinished = append(found.Unfinished, name)
		}
	}
	return found
}

// pidLocks passes over a file whose process has ended: yum and dnf take those over.
func pidLocks(n nodeFiles, names ...string) []facts.Lock {
	var locks []facts.Lock
	for _, name := range n.distinct(names) {
		pid, err := strconv.ParseInt(strings.TrimSpace(n.text(name)), 10, 32)
		if err != nil || pid <= 0 {
			continue
		}
		holder, alive := process(n.root, int(pid))
		if n.root == rootfs.Live {
			// With hidepid, the processes of other users are not in /proc.
			alive = alive || errors.Is(unix.Kill(int(pid), 0), unix.EPERM) && !n.isFolder(fmt.Sprint("/proc/", pid))
		}
		if unchecked := !alive && !n.isFolder("/proc/1") && n.root != rootfs.Live; alive || unchecked {
			locks = append(locks, facts.Lock{Path: name, Holder: holder, Unchecked: unchecked})
		}
	}
	return locks
}

func heldLocks(n nodeFiles, names ...string) []facts.Lock {
	var locks []facts.Lock
	for _, name := range n.distinct(names) {
		pid, held, err := askForLock(n.root, name)
		if errors.Is(err, fs.ErrPermission) {
			pid, held, err = findInLockTable(n.root, name)
		}
		if n.ok(name, err) && held {
			holder, _ := process(rootfs.Live, max(pid, 0))
			locks = append(locks, facts.Lock{Path: name, Holder: holder})
		}
	}
	return locks
}

// askForLock asks the kernel who has a write lock on the file, and takes none.
func askForLock(root rootfs.Root, name string) (pid int, held bool, err error) {
	resolved, err := root.Resolve(name)
	if err != nil {
		return 0, false, err
	}
	file, err := rootfs.Open(resolved)
	if err != nil {
		return 0, false, err
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	err = unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock)
	return int(lock.Pid), lock.Type != unix.F_UNLCK, err
}

// findInLockTable serves a user who may not open the file. It goes by the inode alone, since on btrfs and
// overlayfs the table names another device than stat does.
func findInLockTable(root rootfs.Root, name string) (pid int, held bool, err error) {
	info, err := root.Stat(name)
	if err != nil {
		return 0, false, err
	}
	table, err := textfile.Read(rootfs.Live, "/proc/locks")
	if err != nil {
		return 0, false, syscall.EACCES
	}
	inode := fmt.Sprint(":", info.Sys().(*syscall.Stat_t).Ino)
	for line := range strings.Lines(table) {
		if f := strings.Fields(line); len(f) > 5 && f[1] != "FLOCK" && f[3] == "WRITE" && strings.HasSuffix(f[5], inode) {
			pid, _ = strconv.Atoi(f[4])
			return pid, true, nil
		}
	}
	return 0, false, nil
}

// halfDone leaves out pending triggers, which the next install runs by itself.
func halfDone(n nodeFiles) []facts.HalfDone {
	const status = "/var/lib/dpkg/status"
	data, err := textfile.ReadRaw(n.root, status, deps.MaxInstalledSize)
	n.ok(status, err)
	text, _ := textfile.Decode(data)
	var found []facts.HalfDone
	var name string
	for line := range strings.Lines(text) {
		if value, is := strings.CutPrefix(line, "Package:"); is {
			name = strings.TrimSpace(value)
		} else if value, is := strings.CutPrefix(line, "Status:"); is {
			for _, state := range []string{"reinstreq", "half-installed", "unpacked", "half-configured"} {
				if strings.Contains(value, state) {
					found = append(found, facts.HalfDone{Name: name, State: state})
					break
				}
			}
		}
	}
	return found
}
