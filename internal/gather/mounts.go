package gather

import (
	"context"
	"path"
	"slices"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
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
	if len(tables.boot) > MaxFstabMounts {
		n.ok(fstab.Path, words.Errorf("the limit is %d mounts", MaxFstabMounts))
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

// describeMounts records the mounts that concern ISOs or package sources.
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
		matters := entry.Image != "" || entry.Broken || holdsSource
		if !matters {
			continue
		}
		line, err := stall.Do(ctx, func() (facts.BootMount, error) { return lookAtBootMount(root, entry) })
		if !n.ok(entry.Image, err) {
			continue
		}
		// The tree of a node that is not running lacks its other disks, so an image on one of them cannot be missed.
		if !system.Live && line.RealImage == "" && isOnAbsentDisk(n, entry.Image, tables.boot) {
			line.RealImage = entry.Image
		}
		found.Boot = append(found.Boot, line)
	}
	if system.Live {
		found.KernelLack, found.WhyNoISO9660 = whyNoISO9660(nodeFiles{root, new([]string)})
	}
}

// isOnAbsentDisk says whether a file would lie on a disk of fstab whose mount point is empty.
func isOnAbsentDisk(n nodeFiles, file string, disks []fstab.Entry) bool {
	for _, disk := range disks {
		if disk.Target == "/" || disk.Broken {
			continue
		}
		if facts.Within(file, disk.Target) && len(n.list(disk.Target)) == 0 {
			return true
		}
	}
	return false
}

func lookAtBootMount(root rootfs.Root, entry fstab.Entry) (facts.BootMount, error) {
	n := nodeFiles{root: root}
	line := facts.BootMount{Entry: entry}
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
