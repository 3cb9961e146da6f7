package state

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/mounts"
)

var (
	// localTypes are the filesystems that answer at once.
	localTypes = []string{"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "overlay", "tmpfs", "rootfs", "vfat"}
	// busyFolders hold the mounts of the kernel and of containers. No installer writes to a mount below them.
	busyFolders = []string{"/proc/", "/sys/", "/dev/", "/run/", "/snap/", "/var/lib/kubelet/", "/var/lib/docker/", "/var/lib/containerd/"}
)

func (r *reader) disks() (disks []facts.Disk) {
	table, err := mounts.List()
	if err != nil {
		r.note(err)
	}
	for _, mount := range table {
		isBusy := slices.ContainsFunc(busyFolders, func(folder string) bool { return strings.HasPrefix(mount.Target, folder) })
		if isBusy || mount.Hidden {
			continue
		}
		disk := facts.Disk{Path: mount.Target, Type: mount.Type}
		var usage syscall.Statfs_t
		if slices.Contains(localTypes, mount.Type) && syscall.Statfs(mount.Target, &usage) == nil {
			disk.FreeMiB = new(min(int64(usage.Bavail)*usage.Bsize>>20, facts.AmpleMiB))
			disk.ReadOnly, disk.NoExec = usage.Flags&unix.ST_RDONLY != 0, usage.Flags&unix.ST_NOEXEC != 0
		}
		disks = append(disks, disk)
	}
	return disks
}

// links finds the data folders that were moved to another disk.
func (r *reader) links() map[string]string {
	links := map[string]string{}
	for _, folder := range []string{"/", "/var", "/var/lib", "/usr", "/usr/local"} {
		entries, _ := r.root.ReadDir(folder) // one that cannot be listed counts as having no link
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			if entry.Type() != fs.ModeSymlink {
				continue
			}
			target, err := r.root.ReadLink(name) // it is not followed, as it may lead to a dead mount
			if err != nil {
				continue
			}
			if !path.IsAbs(target) {
				target = path.Join(folder, target)
			}
			links[name] = path.Clean(target)
		}
	}
	return links
}
