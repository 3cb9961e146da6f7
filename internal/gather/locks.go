package gather

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deb"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/rpm/yumconf"
)

// The files that the kernel locks for a package manager, and those in which yum and dnf write their process ID.
var (
	aptLocks    = []string{"/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", "/var/lib/apt/lists/lock", "/var/cache/apt/archives/lock"}
	rpmLocks    = []string{"/var/lib/rpm/.rpm.lock", "/usr/lib/sysimage/rpm/.rpm.lock", "/run/dnf/rpmtransaction.lock", "/var/lib/dnf/system-repo.lock"}
	yumPidFiles = []string{"/var/run/yum.pid", "/run/yum.pid"}
	dnfPidFiles = []string{"/var/lib/dnf/rpmdb_lock.pid", "/var/cache/dnf/metadata_lock.pid", "/var/cache/dnf/download_lock.pid"}
)

func readPackageManager(root rootfs.Root, manager deps.Manager) facts.PackageManager {
	found := facts.PackageManager{FilesRead: true}
	n := nodeFiles{root, &found.Unread}
	if manager == deps.Apt {
		found.Locks = heldLocks(n, aptLocks)
		readDpkgStatus(n, &found)
		for _, name := range n.list("/var/lib/dpkg/updates") {
			if strings.Trim(path.Base(name), "0123456789") == "" {
				found.Unfinished = append(found.Unfinished, name)
			}
		}
		return found
	}
	found.Locks = append(pidLocks(n, slices.Concat(yumPidFiles, dnfPidFiles)), heldLocks(n, rpmLocks)...)
	if manager == deps.Dnf && !yumconf.IsDnf5(root) {
		found.BadLocks = badLocks(n)
	}
	for _, name := range n.list("/var/lib/yum") {
		if strings.HasPrefix(path.Base(name), "transaction-all") && !strings.HasSuffix(name, "disabled") {
			found.Unfinished = append(found.Unfinished, name)
		}
	}
	return found
}

// pidLocks returns the locks that PID files hold. A file whose process has ended is no lock: yum and dnf take it over.
func pidLocks(n nodeFiles, names []string) []facts.Lock {
	var locks []facts.Lock
	for _, name := range n.distinct(names) {
		pid, err := strconv.ParseInt(strings.TrimSpace(n.text(name)), 10, 32)
		if err != nil || pid <= 0 {
			continue
		}
		holder, alive := process(n.root, int(pid))
		switch {
		case alive, n.root == rootfs.Live && isHiddenProcess(n, int(pid)):
			locks = append(locks, facts.Lock{Path: name, Holder: holder})
		case n.root != rootfs.Live && !n.isFolder("/proc/1"):
			locks = append(locks, facts.Lock{Path: name, Holder: holder, Unchecked: true})
		}
	}
	return locks
}

// isHiddenProcess finds a process of another user, which the mount option hidepid keeps out of /proc.
func isHiddenProcess(n nodeFiles, pid int) bool {
	return errors.Is(unix.Kill(pid, 0), unix.EPERM) && !n.isFolder(fmt.Sprint("/proc/", pid))
}

func heldLocks(n nodeFiles, names []string) []facts.Lock {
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
		columns := strings.Fields(line)
		if len(columns) < 6 {
			continue
		}
		kind, access, holder, file := columns[1], columns[3], columns[4], columns[5]
		if kind != "FLOCK" && access == "WRITE" && strings.HasSuffix(file, inode) {
			pid, _ = strconv.Atoi(holder)
			return pid, true, nil
		}
	}
	return 0, false, nil
}

// badLocks returns the PID files that hold something other than a number, at which dnf's ProcessLock stops. yum deletes such a
// file.
func badLocks(n nodeFiles) []string {
	const readSize = 20
	var bad []string
	for _, name := range dnfPidFiles {
		data := n.read(name).Data
		start := string(data[:min(len(data), readSize)])
		if _, err := strconv.Atoi(strings.TrimSpace(start)); start != "" && errors.Is(err, strconv.ErrSyntax) {
			bad = append(bad, name)
		}
	}
	return bad
}

func readDpkgStatus(n nodeFiles, into *facts.PackageManager) {
	status, err := deb.ReadStatus(n.root)
	n.ok(deb.StatusFile, err)
	deb.HalfDone(status, func(name, state string) {
		into.HalfDone = append(into.HalfDone, facts.HalfDone{Name: name, State: state})
	})
	if line, cause := deb.StatusDamage(status); line > 0 {
		into.Damaged = &facts.Damage{Place: facts.Place{File: deb.StatusFile, Line: line}, Cause: cause}
	}
}
