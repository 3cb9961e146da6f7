package change

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/dev/rig"
)

func TestApplyThenUndo(t *testing.T) {
	for _, sc := range scenarios() {
		t.Run(sc.name, func(t *testing.T) {
			s := newSite(t, sc.before)
			original := s.snapshot(t)
			prepared, err := Prepare(append(sc.changes(s), sc.changes(s)...))
			rig.Must(t, err)
			s.want(t, "after Prepare", original)
			again, err := Prepare(prepared)
			rig.Must(t, err)
			if diff := cmp.Diff(prepared, again); diff != "" {
				t.Errorf("preparing twice: %s", diff)
			}

			umask := syscall.Umask(0o077)
			steps, err := s.apply(t.Context(), prepared...)
			syscall.Umask(umask)
			rig.Must(t, err)
			s.wantFiles(t, sc.after)
			wantOutcomes(t, steps, strings.Repeat("applied ", len(prepared)))

			whole := rig.Tree(t, string(s))
			dry, err := Undo(t.Context(), s.state(), UndoOptions{DryRun: true, Connect: s.connect})
			rig.Must(t, err)
			wantOutcomes(t, dry.Steps, strings.Repeat("planned ", len(prepared)))
			if diff := cmp.Diff(whole, rig.Tree(t, string(s))); diff != "" {
				t.Errorf("a dry run wrote: %s", diff)
			}

			wantOutcomes(t, s.mustUndo(t).Steps, strings.Repeat("undone ", len(prepared)))
			s.want(t, "after undo", original)
		})
	}
}

func wantOutcomes(t *testing.T, steps []plan.Step, want string) {
	t.Helper()
	var got string
	for _, step := range steps {
		got += string(step.Outcome) + " "
	}
	if strings.TrimSpace(got) != strings.TrimSpace(want) {
		t.Errorf("outcomes: got %q, want %q", got, want)
	}
}

func TestNothingToDoIsNotRecorded(t *testing.T) {
	s := newSite(t, map[string]string{"old": "x"})
	changes := []plan.Change{
		plan.NewLink(s.at("a/link"), "x"), plan.NewFile(s.at("file"), []byte("x"), 0o600), plan.Move(s.at("old"), s.at("new")),
		plan.SetAside(s.at("absent")), plan.Extract(s.at("copy"), s.image("a.iso")), plan.Unmount(s.at("a"), s.image("a.iso")),
	}
	s.mustApply(t, changes...)
	if steps := s.mustApply(t, changes...); len(steps) != 0 {
		t.Errorf("the second run did %v", steps)
	}
	files, err := filepath.Glob(s.state() + "/*.json")
	rig.Must(t, err)
	if len(files) != 1 {
		t.Fatalf("journal files: %v", files)
	}
	for path, mode := range map[string]fs.FileMode{files[0]: 0o600, s.state(): 0o700} {
		if state, _ := stat(path); state.Mode != mode {
			t.Errorf("%s has mode %v", path, state.Mode)
		}
	}
}

func TestPrepareRefuses(t *testing.T) {
	s := newSite(t, map[string]string{"file": "edited", "link": "-> other", "dir/x": "", "out": "-> /tmp", "loop": "-> loop"})
	rig.Must(t, unix.Mkfifo(s.at("pipe"), 0o600))
	for want, c := range map[string]plan.Change{
		"expected nothing but found a file of 6 bytes":     plan.NewLink(s.at("file"), "x"),
		"expected a link to old but found a link to other": plan.Retarget(s.at("link"), "old", "x"),
		"expected a file of 6 bytes (SHA-256 ":             plan.EditFile(s.at("file"), []byte("before"), []byte("x")),
		"found a link to other":                            plan.EditFile(s.at("link"), nil, []byte("x")),
		"found a pipe":                                     plan.EditFile(s.at("pipe"), nil, []byte("x")),
		"expected a folder but found a link to /tmp":       plan.NewFile(s.at("out/x"), nil, 0o644),
		"expected a folder but found a file":               plan.NewFile(s.at("file/x/y"), nil, 0o644),
		"expected nothing but found a folder":              plan.Extract(s.at("dir"), s.image("a.iso")),
		"not an ISO":                                       plan.Extract(s.at("new"), s.at("file")),
		"expected an ISO but found nothing":                plan.Mount(s.at("new"), s.at("link")),
		"form a loop":                                      plan.Mount(s.at("new"), s.at("loop")),
		"only the mount of an ISO":                         plan.Unmount("/proc", ""),
		"expected no mount but found a mount of proc":      plan.Mount("/proc", s.image("a.iso")),
		"expected nothing but found a link":                plan.Move(s.at("file"), s.at("link")),
		"it is not there":                                  plan.Move(s.at("a"), s.at("b")),
		"into itself":                                      plan.Move(s.at("dir"), s.at("dir/y")),
		"not a plain absolute path":                        plan.NewLink(s.at("dir")+"/../x", "y"),
		"is malformed":                                     plan.DeleteObject("here", "/x", []byte("{}")),
	} {
		_, err := Prepare([]plan.Change{c})
		wantError(t, err, "cannot "+c.String(), want)
	}
}

func TestAsideNames(t *testing.T) {
	long := strings.Repeat("长", 85)
	s := newSite(t, map[string]string{"a.list": "2", "gapready-1.a.list.bak": "1", long: "3"})
	s.mustApply(t, plan.SetAside(s.at("a.list")), plan.SetAside(s.at(long)))
	s.wantFiles(t, map[string]string{
		"gapready-1.a.list.bak": "1", "gapready-2.a.list.bak": "2", "gapready-1." + strings.Repeat("长", 66) + ".bak": "3",
	})
}

func TestEditKeepsModeOwnerAndAttributes(t *testing.T) {
	s := siteIn(t, t.TempDir(), map[string]string{"fstab": "old", "link": "-> old"})
	if os.Geteuid() == 0 {
		rig.Must(t, errors.Join(os.Chown(s.at("fstab"), 12, 34), os.Lchown(s.at("link"), 56, 78)))
	}
	rig.Must(t, os.Chmod(s.at("fstab"), 0o640|fs.ModeSetuid))
	xattrs := map[string][]byte{"user.note": []byte("kept"), labelXattr: []byte("system_u:object_r:etc_t:s0\x00")}
	for name, value := range xattrs {
		if err := unix.Setxattr(s.at("fstab"), name, value, 0); err != nil {
			t.Logf("%s cannot be set here: %v", name, err)
		}
	}
	attributes := func() string {
		file, _ := stat(s.at("fstab"))
		link, _ := stat(s.at("link"))
		text := fmt.Sprint(file.Mode, file.Owner, link.Owner)
		for _, name := range []string{"user.note", labelXattr} {
			value := make([]byte, 64)
			_, _ = unix.Getxattr(s.at("fstab"), name, value)
			text += string(value)
		}
		return text
	}
	want := attributes()
	s.mustApply(t, plan.EditFile(s.at("fstab"), []byte("old"), []byte("new")), plan.Retarget(s.at("link"), "old", "new"))
	edited := attributes()
	s.mustUndo(t)
	if restored := attributes(); edited != want || restored != want {
		t.Errorf("before: %q\nedited: %q\nrestored: %q", want, edited, restored)
	}
}

func TestEditKeepsTheAccessListAndGainsNone(t *testing.T) {
	// The kernel's form of user::rw-, user:12:r--, group::---, mask::r--, other::---.
	acl, err := hex.DecodeString("02000000" + "01000600ffffffff" + "020004000c000000" + "04000000ffffffff" + "10000400ffffffff" + "20000000ffffffff")
	rig.Must(t, err)
	s := siteIn(t, t.TempDir(), map[string]string{"shared": "old", "open/private": "old"})
	if err := unix.Setxattr(s.at("shared"), aclXattr, acl, 0); err != nil {
		t.Skipf("no access lists here: %v", err)
	}
	rig.Must(t, unix.Setxattr(s.at("open"), "system.posix_acl_default", acl, 0))
	s.mustApply(t, plan.EditFile(s.at("shared"), []byte("old"), nil), plan.EditFile(s.at("open/private"), []byte("old"), nil))
	for name, want := range map[string][]byte{"shared": acl, "open/private": nil} {
		got := make([]byte, 256)
		n, _ := unix.Getxattr(s.at(name), aclXattr, got)
		if got = got[:max(n, 0)]; string(got) != string(want) {
			t.Errorf("%s has the access list %x, want %x", name, got, want)
		}
	}
}

// countdown is a context that ends when it has been asked a number of times.
type countdown struct {
	context.Context
	left *int
}

func (c countdown) Err() error {
	if *c.left--; *c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestInterruptAtEveryMoment(t *testing.T) {
	for _, sc := range scenarios() {
		s := newSite(t, sc.before)
		original := s.snapshot(t)
		for n := 0; ; n++ {
			_, err := s.apply(countdown{t.Context(), new(n)}, sc.changes(s)...)
			if err == nil {
				break
			}
			wantError(t, err, "interrupted; nothing was changed")
			s.want(t, fmt.Sprintf("%s, interrupted at %d", sc.name, n), original)
			if numbers, _ := runNumbers(s.state()); numbers != nil {
				t.Fatalf("%s: a run that was taken back is recorded", sc.name)
			}
		}
		for n := 0; ; n++ {
			if _, err := s.undo(countdown{t.Context(), new(n)}); err == nil {
				break
			} else if !errors.Is(err, ErrInterrupted) {
				t.Fatal(err)
			}
		}
		s.want(t, sc.name+", after interrupted undos", original)
	}
}

func TestAnEditDuringTheRunIsKept(t *testing.T) {
	s := newSite(t, map[string]string{"fstab": "old"})
	journal, err := Open(s.state())
	rig.Must(t, err)
	defer journal.Close()
	var done, total int64
	journal.Progress = func(_ string, d, of int64) {
		done, total = d, of
		rig.Write(t, s.at(""), map[string]string{"fstab": "own"})
	}
	steps, err := journal.Apply(t.Context(), "fix", []plan.Change{
		plan.Extract(s.at("repo"), s.image("a.iso")), plan.EditFile(s.at("fstab"), []byte("old"), []byte("new")), plan.NewLink(s.at("l"), "x"),
	})
	wantError(t, err, "cannot edit "+s.at("fstab"), "but found a file of 3 bytes", "nothing was changed")
	wantOutcomes(t, steps, "undone failed planned")
	s.wantFiles(t, map[string]string{"fstab": "own"})
	if done != 9009 || total != 9009 {
		t.Errorf("progress ended at %d of %d", done, total)
	}
}

func TestPlansUnderOneLockAreOneRun(t *testing.T) {
	s := newSite(t, map[string]string{"old": "x"})
	journal, err := Open(s.state())
	rig.Must(t, err)
	for _, c := range []plan.Change{plan.Move(s.at("old"), s.at("new")), plan.EditFile(s.at("new"), []byte("x"), []byte("y"))} {
		_, err = journal.Apply(t.Context(), "fix", []plan.Change{c})
		rig.Must(t, err)
	}
	_, err = journal.Apply(countdown{t.Context(), new(1)}, "fix", []plan.Change{plan.NewLink(s.at("a"), "x"), plan.NewLink(s.at("b"), "x")})
	wantError(t, err, "interrupted; only the changes shown as applied")
	rig.Must(t, journal.Close())
	s.wantFiles(t, map[string]string{"new": "y"})
	wantOutcomes(t, s.mustUndo(t).Steps, "undone undone")
	s.wantFiles(t, map[string]string{"old": "x"})
}

func TestSecondRunIsRefusedByName(t *testing.T) {
	s := newSite(t, nil)
	s.mustApply(t, plan.NewLink(s.at("a"), "b"))
	first, err := Open(s.state())
	rig.Must(t, err)
	_, err = Open(s.state())
	wantError(t, err, ErrLocked.Error(), fmt.Sprintf("(pid %d)", os.Getpid()))
	if _, err := s.undo(t.Context()); !errors.Is(err, ErrLocked) {
		t.Errorf("undo under the lock: %v", err)
	}
	rig.Must(t, first.Close())
	s.mustUndo(t)
	s.wantFiles(t, nil)
}

func TestDefaultStateDir(t *testing.T) {
	t.Setenv("HOME", "/home/op")
	for xdg, want := range map[string]string{"/x": "/x/gapready", "relative": "/home/op/.local/state/gapready"} {
		t.Setenv("XDG_STATE_HOME", xdg)
		if os.Geteuid() == 0 {
			want = "/var/lib/gapready"
		}
		if got, err := DefaultStateDir(); got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
