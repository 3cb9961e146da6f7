//go:build real && amd64

package change

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/dev/rig"
)

// inGuest runs the calling test again under the guest kernel, and is true only there.
func inGuest(t *testing.T) bool {
	const variable = "GAPREADY_TEST_GUEST"
	if os.Getenv(variable) != "" {
		return true
	}
	t.Setenv("TIMEOUT", "1500") // starting hundreds of processes in the guest takes minutes on a busy machine
	self, err := os.Executable()
	rig.Must(t, err)
	output := rig.Kernel(t, words.Command("env", variable+"=1", "TMPDIR=/run", self, "-test.v", "-test.run", "^"+t.Name()+"$"))
	t.Log(output)
	if !strings.Contains(output, "--- PASS: "+t.Name()) || strings.Contains(output, "--- SKIP") {
		t.Error("the test did not run whole")
	}
	return false
}

func mountSite(t *testing.T) site {
	s := newSite(t, map[string]string{"stack/": ""})
	writeImage(t, s.image("b.iso"), map[string]string{"b.rpm": "b"})
	t.Cleanup(func() {
		for unix.Unmount(s.at("stack"), 0) == nil {
			continue
		}
		if loops := rig.Run(t, "losetup", "-a"); loops != "" {
			t.Errorf("loop devices were left: %s", loops)
		}
	})
	return s
}

func (s site) stackByHand(t *testing.T) {
	rig.Run(t, "mount", "-o", "loop,ro,noexec,norock,uid=12,mode=0440,dmode=0550,check=relaxed", s.image("a.iso"), s.at("stack"))
	rig.Run(t, "mount", "-o", "loop,ro,noatime", s.image("b.iso"), s.at("stack"))
}

func TestRealMountFaults(t *testing.T) {
	if !inGuest(t) {
		return
	}
	for _, sc := range mountScenarios() {
		t.Run(sc.name, func(t *testing.T) {
			s := mountSite(t)
			s.stackByHand(t)
			faultAtEveryWrite(t, s, sc, fault{}, fault{errno: unix.ENOSPC})
		})
	}
}

func TestRealMounts(t *testing.T) {
	if !inGuest(t) {
		return
	}
	for _, test := range []struct {
		name string
		run  func(*testing.T, site)
	}{
		{"repaired after a hand unmount", handUnmount},
		{"replaced image", replacedImage},
		{"busy or covered", busyOrCovered},
		{"from a mount to a copy", mountToCopy},
		{"kernel before 5.8", oldLoopInterface},
		{"not an ISO", notAnImage},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := mountSite(t)
			original := s.snapshot(t)
			test.run(t, s)
			s.want(t, "at the end", original)
		})
	}
}

func handUnmount(t *testing.T, s site) {
	at := s.at("mnt/a b")
	changes := []plan.Change{plan.NewLink(s.at("link.iso"), s.image("a.iso")), plan.Mount(at, s.at("link.iso"))}
	s.mustApply(t, changes...)
	if got := rig.Run(t, "findmnt", "-no", "FSTYPE,VFS-OPTIONS", at) + rig.Run(t, "cat", at+"/repodata/repomd.xml"); got != "iso9660 ro,nosuid,nodev,relatime\n<repomd/>" {
		t.Errorf("mounted: %q", got)
	}
	wantOutcomes(t, s.mustApply(t, changes...), "")
	// An installer mounts the same image itself, and mount(8) then shares our loop device.
	rig.Run(t, "mount", "-o", "loop", s.image("a.iso"), s.at("stack"))
	rig.Run(t, "umount", s.at("stack"), at)
	wantOutcomes(t, s.mustApply(t, changes...), "applied")
	s.mustUndo(t)
	s.mustUndo(t)
}

func replacedImage(t *testing.T, s site) {
	at, image := s.at("mnt"), s.image("a.iso")
	s.mustApply(t, plan.Mount(at, image))
	rig.Must(t, os.Rename(s.image("b.iso"), image))
	changes := []plan.Change{plan.Unmount(at, image), plan.Mount(at, image)}
	wantOutcomes(t, s.mustApply(t, append(changes, changes...)...), "applied applied")
	rig.Run(t, "test", "-f", at+"/b.rpm")
	steps := s.mustUndo(t).Steps
	wantOutcomes(t, steps, "undone applied")
	wantError(t, errors.New(steps[1].Note), "cannot be mounted again", "replaced")

	s.mustApply(t, plan.Mount(at, image))
	rig.Must(t, os.Remove(image))
	_, err := s.apply(t.Context(), plan.Unmount(at, image), plan.NewLink("/proc/link", "x"))
	wantError(t, err, "the changes were undone, except: unmount "+image)
	s.mustUndo(t)
	s.mustUndo(t)
}

func busyOrCovered(t *testing.T, s site) {
	at, image := s.at("mnt"), s.image("a.iso")
	s.mustApply(t, plan.Mount(at, image), plan.NewFile(s.at("x.repo"), nil, 0o644))
	mounted := s.snapshot(t)
	holder := exec.Command("sleep", "300")
	holder.Dir = at + "/repodata"
	rig.Must(t, holder.Start())
	named := fmt.Sprintf("busy, held by sleep (pid %d)", holder.Process.Pid)
	_, err := s.undo(t.Context())
	wantError(t, err, named)
	_, err = s.apply(t.Context(), plan.SetAside(s.at("x.repo")), plan.Unmount(at, image))
	wantError(t, err, named, "nothing was changed")
	s.want(t, "while busy", mounted)
	rig.Must(t, holder.Process.Kill())
	wantError(t, holder.Wait(), "killed")

	rig.Run(t, "mount", "-t", "tmpfs", "own", at)
	_, err = s.undo(t.Context())
	wantError(t, err, "but found a mount of "+image+", hidden under a mount of own")
	_, err = s.apply(t.Context(), plan.Unmount(at, image))
	wantError(t, err, "hidden under a mount of own")
	rig.Run(t, "umount", at)
	s.mustUndo(t)
}

func mountToCopy(t *testing.T, s site) {
	at, image := s.at("mnt"), s.image("a.iso")
	s.mustApply(t, plan.Mount(at, image))
	mounted := s.snapshot(t)
	s.mustApply(t, plan.Unmount(at, image), plan.SetAside(at), plan.Extract(at, image))
	rig.Must(t, os.Chmod(string(s), 0o755))
	rig.Run(t, "setpriv", "--reuid=_apt", "cat", at+"/latest.rpm")
	copied := s.snapshot(t)
	s.mustApply(t, plan.SetAside(at), plan.Mount(at, image))
	s.mustUndo(t)
	s.want(t, "back to the copy", copied)
	s.mustUndo(t)
	s.want(t, "back to the mount", mounted)
	s.mustUndo(t)
}

func oldLoopInterface(t *testing.T, s site) {
	image, err := os.Open(s.image("a.iso"))
	rig.Must(t, err)
	defer image.Close()
	device, err := os.Open(strings.TrimSpace(rig.Run(t, "losetup", "-f")))
	rig.Must(t, err)
	config := unix.LoopConfig{Fd: uint32(image.Fd()), Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR}}
	rig.Must(t, configureInTwoSteps(int(device.Fd()), &config))
	rig.Must(t, errors.Join(unix.Mount(device.Name(), s.at("stack"), "iso9660", unix.MS_RDONLY, ""), device.Close()))
	rig.Run(t, "test", "-f", s.at("stack/a.rpm"))
	rig.Must(t, unmount(s.at("stack")))
}

func notAnImage(t *testing.T, s site) {
	rig.Write(t, s.image(""), map[string]string{"page.iso": strings.Repeat("<html>", 20000)})
	_, err := s.apply(t.Context(), plan.Mount(s.at("mnt/x"), s.image("page.iso")))
	wantError(t, err, "does not recognise it as an iso9660 filesystem", "nothing was changed")
}

func TestRealCausesAreNamed(t *testing.T) {
	if !inGuest(t) {
		return
	}
	s := newSite(t, map[string]string{"read-only/": "", "no-links/": "", "small/": "", "few/": ""})
	rig.Run(t, "mount", "-t", "tmpfs", "-o", "ro", "none", s.at("read-only"))
	rig.Run(t, "mount", "-t", "tmpfs", "-o", "size=8k", "none", s.at("small"))
	rig.Run(t, "mount", "-t", "tmpfs", "-o", "nr_inodes=4", "none", s.at("few"))
	rig.Run(t, "sh", "-ec", `cd /usr/lib/uml/modules/*/kernel/fs
		for module in fat/fat fat/vfat nls/nls_cp437 nls/nls_iso8859-1; do [ ! -e $module.ko ] || busybox insmod $module.ko; done
		truncate -s 2M /run/fat; busybox mkdosfs /run/fat; mount -o loop /run/fat "$0"; busybox rmmod isofs`, s.at("no-links"))
	original := s.snapshot(t)
	for want, c := range map[string]plan.Change{
		"read-only file system":                 plan.NewLink(s.at("read-only/x"), "y"),
		"this filesystem has no symbolic links": plan.NewLink(s.at("no-links/new/x"), "y"),
		"the disk is full":                      plan.NewFile(s.at("small/x"), make([]byte, 9000), 0o644),
		"it needs 28 KiB, and ":                 plan.Extract(s.at("small/new/x"), s.image("a.iso")),
		"it needs 6 inodes":                     plan.Extract(s.at("few/x"), s.image("a.iso")),
		"cannot move it in one step":            plan.Move(s.at("first"), s.at("small/x")),
		"no iso9660 filesystem; " + "`gapready fix --extract` copies the files instead": plan.Mount(s.at("mnt/x"), s.image("a.iso")),
	} {
		_, err := s.apply(t.Context(), plan.NewLink(s.at("first"), "y"), c)
		t.Log(err)
		wantError(t, err, want)
		s.want(t, want, original)
	}
	rig.Run(t, "umount", s.at("read-only"), s.at("no-links"), s.at("small"), s.at("few"))
}

// The node and the journal share a filesystem that has room for one more block, or one more inode, each time.
func TestRealFullDisk(t *testing.T) {
	if !inGuest(t) {
		return
	}
	disk := t.TempDir()
	for _, sc := range scenarios() {
		for _, scarce := range []string{"size", "nr_inodes"} {
			rig.Must(t, unix.Mount("none", disk, "tmpfs", 0, ""))
			s := siteIn(t, disk, sc.before)
			original := s.snapshot(t)
			for room := uint64(0); ; room++ {
				leaveRoom(t, disk, scarce, room)
				_, err := s.apply(t.Context(), sc.changes(s)...)
				if err == nil {
					t.Logf("%s fits with %s +%d", sc.name, scarce, room)
					break
				}
				wantError(t, err, "space")
				s.want(t, err.Error(), original)
				rig.Must(t, os.RemoveAll(s.state()))
			}
			undoOnFullDisk(t, s, sc, scarce)
			s.want(t, sc.name, original)
			rig.Must(t, unix.Unmount(disk, 0))
		}
	}
}

// undoOnFullDisk allows more room only to an undo that has something to write back.
func undoOnFullDisk(t *testing.T, s site, sc scenario, scarce string) {
	for room := uint64(0); ; room++ {
		leaveRoom(t, string(s), scarce, room)
		_, err := s.undo(t.Context())
		if err == nil {
			return
		}
		if wantError(t, err, "the disk is full"); sc.name == "extract over an older copy" || room > 2 {
			t.Fatalf("%s, with %s +%d: %v", sc.name, scarce, room, err)
		}
	}
}

func leaveRoom(t *testing.T, disk, scarce string, room uint64) {
	var info unix.Statfs_t
	rig.Must(t, unix.Statfs(disk, &info))
	limit := info.Files - info.Ffree + room
	if scarce == "size" {
		limit = (info.Blocks - info.Bfree + room) * uint64(info.Bsize)
	}
	rig.Must(t, unix.Mount("", disk, "", unix.MS_REMOUNT, fmt.Sprintf("%s=%d", scarce, limit)))
}
