package gather

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/fstab"
	"github.com/gapready/gapready/internal/node/mounts"
)

// mountTables is every mount of a node, now and at boot.
type mountTables struct {
	active []facts.Mount
	boot   []fstab.Entry
	unread []string
}

func readMountTables(root rootfs.Root, into *facts.Mounts) mountTables {
	var tables mountTables
	n := nodeFiles{root, &tables.unread}
	into.Fstab = n.read(fstab.Path)
	tables.boot, into.FstabFlaw = fstab.Parse(into.Fstab.Data)
	if n.exceeds(fstab.Path, len(tables.boot), MaxFstabMounts, "mount") {
		tables.boot = nil
	}
	if root != rootfs.Live {
		return tables
	}
	all, err := mounts.List()
	if err != nil {
		tables.unread = append(tables.unread, err.Error())
	}
	for _, m := range all {
		if !m.Hidden {
			tables.active = append(tables.active, facts.Mount{Target: m.Target, Type: m.Type, Image: m.Image, Deleted: m.Deleted})
		}
	}
	return tables
}

func isDisc(m facts.Mount) bool { return m.Type == "iso9660" || m.Type == "udf" }

// describeMounts keeps the mounts that have to do with images or sources.
func describeMounts(ctx context.Context, root rootfs.Root, tables mountTables, system *facts.System) {
	found := &system.Mounts
	found.Unread = slices.Clone(tables.unread)
	n := nodeFiles{root, &found.Unread}
	found.Base = n.real(facts.MountBase)
	if system.Manager == deps.Apt {
		found.BaseDeniedToApt = aptUserOf(root).closedTo(root, found.Base)
	}
	discs := map[string]bool{}
	for _, m := range tables.active {
		discs[m.Target] = discs[m.Target] || isDisc(m)
	}
	for _, m := range tables.active {
		if discs[m.Target] || facts.Within(path.Dir(m.Target), found.Base) {
			found.Active = append(found.Active, m)
		}
	}
	for _, entry := range tables.boot {
		holdsSource := entry.Target != "/" && slices.ContainsFunc(system.Sources.Folders, func(f facts.Folder) bool {
			return facts.Within(f.Path, entry.Target) || facts.Within(f.Real, entry.Target)
		})
		if entry.Image == "" && !entry.Broken && !holdsSource {
			continue
		}
		line, err := inTime(ctx, func() (facts.BootMount, error) { return lookAtBootMount(root, entry) })
		if !n.ok(entry.Image, err) {
			continue
		}
		// The tree of a node that is not running lacks its other disks, so an image on one of them cannot be missed.
		if !system.Live && line.RealImage == "" && slices.ContainsFunc(tables.boot, func(disk fstab.Entry) bool {
			return disk.Target != "/" && !disk.Broken && facts.Within(entry.Image, disk.Target) && len(n.list(disk.Target)) == 0
		}) {
			line.RealImage = entry.Image
		}
		found.Boot = append(found.Boot, line)
	}
	if system.Live {
		found.WhyNoISO9660 = whyNoISO(nodeFiles{root, new([]string)})
	}
}

func lookAtBootMount(root rootfs.Root, entry fstab.Entry) (facts.BootMount, error) {
	n, line := nodeFiles{root: root}, facts.BootMount{Entry: entry}
	if entry.Image == "" {
		return line, nil
	}
	line.Target = n.real(entry.Target)
	_, err := root.Stat(entry.Image)
	if err == nil {
		line.RealImage = n.real(entry.Image)
	} else if !isAbsent(err) {
		return line, err
	}
	return line, nil
}

// whyNoISO does not go by /proc/filesystems alone: a module that is merely not loaded yet is absent from it too.
func whyNoISO(n nodeFiles) string {
	if filesystems := n.text("/proc/filesystems"); filesystems != "" && !slices.Contains(strings.Fields(filesystems), "iso9660") {
		release := strings.TrimSpace(n.text("/proc/sys/kernel/osrelease"))
		modules, err := n.root.Stat(path.Join("/lib/modules", release, "modules.dep"))
		switch {
		case isAbsent(err):
			return "it has no iso9660 filesystem, and /lib/modules has no modules for the running kernel " + release
		case err == nil && modules.Size() > 0 && !strings.Contains(n.text(path.Join("/lib/modules", release, "modules.dep")), "/isofs.ko"):
			return "it has no iso9660 filesystem, and no isofs module to load"
		case strings.TrimSpace(n.text("/proc/sys/kernel/modules_disabled")) == "1":
			return "the isofs module is not loaded, and kernel.modules_disabled forbids loading it"
		}
		if file := whereBarred(n); file != "" {
			return "the isofs module is not loaded, and " + file + " bars it"
		}
	}
	for _, device := range []string{"/dev/loop-control", "/dev/loop0"} {
		if _, err := n.root.Stat(device); !isAbsent(err) {
			return ""
		}
	}
	return "there are no loop devices in /dev"
}

// whereBarred finds the line with which hardening guides keep a filesystem from loading.
func whereBarred(n nodeFiles) string {
	for _, name := range slices.Concat(n.list("/etc/modprobe.d"), n.list("/run/modprobe.d"), n.list("/lib/modprobe.d")) {
		for line := range strings.Lines(n.text(name)) {
			fields := strings.Fields(line)
			if path.Ext(name) != ".conf" || len(fields) < 2 || fields[1] != "isofs" {
				continue
			}
			if fields[0] == "blacklist" || fields[0] == "install" && !strings.Contains(line, "modprobe") {
				return name
			}
		}
	}
	return ""
}
