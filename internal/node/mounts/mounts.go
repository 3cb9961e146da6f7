// Package mounts reads this machine's mount table, and finds the processes that hold a path. It changes nothing.
package mounts

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/gapready/gapready/internal/base/words"
)

// Mount is one line of the mount table.
type Mount struct {
	Target string `json:"target"`
	Source string `json:"source"`
	Type   string `json:"type"`
	// Subfolder is set for a bind mount that shows only this part of its filesystem.
	Subfolder string `json:"subfolder,omitempty"`
	// Image is the file behind a loop device, with its links resolved.
	Image string `json:"image,omitempty"`
	// Deleted says that the file was removed or replaced after it was mounted.
	Deleted bool `json:"deleted,omitempty"`
	// Hidden says that another mount covers a folder above Target, so that no path leads here.
	Hidden bool `json:"hidden,omitempty"`
	// Options are those of the mount, such as "ro" and "nosuid"; FSOptions are the filesystem's own.
	Options   []string `json:"options,omitempty"`
	FSOptions []string `json:"fsOptions,omitempty"`
}

// List returns every mount, each after the one that it sits on. Of several at one target, the last is on top.
func List() ([]Mount, error) {
	table, err := mountinfo.GetMounts(nil)
	if err != nil {
		return nil, words.Errorf("cannot read the mount table: %w", err)
	}
	return describe(table, "/sys"), nil
}

// At returns the mounts that are stacked at a target, the top one last.
func At(all []Mount, target string) []Mount {
	return slices.DeleteFunc(slices.Clone(all), func(m Mount) bool { return m.Target != target || m.Hidden })
}

// describe walks the tree of mounts, because the table's own order is that of their age, which a move upsets.
func describe(table []*mountinfo.Info, sys string) []Mount {
	type place struct {
		parent int
		target string
	}
	known := map[int]bool{}
	taken := map[place]bool{}
	children := map[int][]*mountinfo.Info{}
	for _, info := range table {
		known[info.ID] = true
		if info.Parent != info.ID {
			taken[place{info.Parent, info.Mountpoint}] = true
			children[info.Parent] = append(children[info.Parent], info)
		}
	}
	var list []Mount
	var visit func(info *mountinfo.Info, hidden bool)
	visit = func(info *mountinfo.Info, hidden bool) {
		// Paths start below a mount on "/" itself, so that one covers nothing.
		for above := path.Dir(info.Mountpoint); len(above) > 1; above = path.Dir(above) {
			hidden = hidden || taken[place{info.Parent, above}]
		}
		list = append(list, newMount(info, hidden, sys))
		for _, child := range children[info.ID] {
			visit(child, hidden)
		}
	}
	for _, info := range table {
		if !known[info.Parent] || info.Parent == info.ID {
			visit(info, false)
		}
	}
	return list
}

func newMount(info *mountinfo.Info, hidden bool, sys string) Mount {
	mount := Mount{
		Target: info.Mountpoint, Source: info.Source, Type: info.FSType, Hidden: hidden,
		Options: strings.Split(info.Options, ","), FSOptions: strings.Split(info.VFSOptions, ","),
	}
	if info.Root != "/" {
		mount.Subfolder = info.Root
	}
	// Only a real block device has a major number, and only a loop device has this file.
	if info.Major != 0 {
		name, err := os.ReadFile(fmt.Sprintf("%s/dev/block/%d:%d/loop/backing_file", sys, info.Major, info.Minor))
		if err == nil {
			mount.Image, mount.Deleted = strings.CutSuffix(strings.TrimSuffix(string(name), "\n"), deletedMark)
		}
	}
	return mount
}

// deletedMark is what the kernel adds to the name of an open file that is no longer there.
const deletedMark = " (deleted)"
