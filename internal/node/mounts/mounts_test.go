package mounts

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/moby/sys/mountinfo"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
)

func TestStackingOrderAndBackingFiles(t *testing.T) {
	sys := t.TempDir()
	rig.Write(t, sys, map[string]string{
		"dev/block/7:0/loop/backing_file": "/data/old one.iso (deleted)\n",
		"dev/block/7:1/loop/backing_file": "/data/new.iso\n",
	})
	table, err := mountinfo.GetMountsFromReader(strings.NewReader(`31 30 7:1 / /mnt/a\040b ro - iso9660 /dev/loop1 ro
20 1 8:1 / / rw - ext4 /dev/sda1 rw
30 20 7:0 / /mnt/a\040b ro - iso9660 /dev/loop0 ro
40 20 7:1 /Packages /srv/repo ro - iso9660 /dev/loop1 ro
41 20 0:9 / /srv rw - tmpfs tmpfs rw
`), nil)
	rig.Must(t, err)
	all := describe(table, sys)
	var got []string
	for _, m := range all {
		got = append(got, fmt.Sprintf("%s|%s|%s|deleted=%t|hidden=%t", m.Target, m.Image, m.Subfolder, m.Deleted, m.Hidden))
	}
	want := []string{
		"/|||deleted=false|hidden=false",
		"/mnt/a b|/data/old one.iso||deleted=true|hidden=false",
		"/mnt/a b|/data/new.iso||deleted=false|hidden=false",
		"/srv/repo|/data/new.iso|/Packages|deleted=false|hidden=true",
		"/srv|||deleted=false|hidden=false",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if stacked, hidden := len(At(all, "/mnt/a b")), len(At(all, "/srv/repo")); stacked != 2 || hidden != 0 {
		t.Errorf("At found %d stacked and %d hidden mounts, want 2 and 0", stacked, hidden)
	}
}

func TestListHasProc(t *testing.T) {
	all, err := List()
	rig.Must(t, err)
	if at := At(all, "/proc"); len(at) == 0 || at[len(at)-1].Type != "proc" {
		t.Errorf("at /proc: %+v", at)
	}
}

func TestHolders(t *testing.T) {
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{"held/file": "text", "hel/": ""})
	weHold := func(name string) bool {
		return slices.ContainsFunc(Holders(filepath.Join(dir, name)), func(p facts.Process) bool { return p.PID == os.Getpid() && p.Command != "" })
	}
	file, err := os.Open(filepath.Join(dir, "held/file"))
	rig.Must(t, err)
	if !weHold("held") || !weHold("held/file") || weHold("hel") {
		t.Error("an open file holds itself and its folder, and no other")
	}
	mapped, err := syscall.Mmap(int(file.Fd()), 0, 4, syscall.PROT_READ, syscall.MAP_SHARED)
	rig.Must(t, err)
	rig.Must(t, file.Close())
	if !weHold("held") {
		t.Error("a mapped file is not seen")
	}
	rig.Must(t, syscall.Munmap(mapped))
	if weHold("held") {
		t.Error("still held after closing")
	}
	t.Chdir(filepath.Join(dir, "held"))
	if !weHold("held") {
		t.Error("a working folder is not seen")
	}
}
