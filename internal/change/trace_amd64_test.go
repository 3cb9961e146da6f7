package change

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/dev/rig"
)

// fault is what happens to a child at its nth system call that writes. The product has no hook for this:
// the child is traced, so no write can be forgotten.
type fault struct {
	at int
	// errno fails that call, and with lasting every later one too. Zero kills the child instead.
	errno   syscall.Errno
	lasting bool
}

// ending is how a traced child fared.
type ending struct {
	struck bool
	exit   int
	writes []string
}

// writeName names a system call that changes something, and returns "" for any other.
func writeName(pid int, regs *syscall.PtraceRegs) string {
	switch regs.Orig_rax {
	case unix.SYS_OPENAT:
		if regs.Rdx&unix.O_CREAT != 0 {
			return "create"
		}
	case unix.SYS_WRITE:
		// The Go runtime writes to an eventfd of its own.
		if file, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, regs.Rdi)); regs.Rdi > 2 && filepath.IsAbs(file) {
			return "write"
		}
	case unix.SYS_PWRITE64:
		return "count"
	case unix.SYS_FSYNC, unix.SYS_SYNCFS:
		return "sync"
	case unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2:
		return "rename"
	case unix.SYS_UNLINKAT:
		return "remove"
	case unix.SYS_MKDIRAT, unix.SYS_SYMLINKAT, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWNAT,
		unix.SYS_LSETXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_IOCTL, unix.SYS_MOUNT, unix.SYS_UMOUNT2:
		return "other"
	}
	return ""
}

func (f fault) run(t *testing.T, verb string, s site, scenario string) ending {
	t.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	pid := startTraced(t, "child", verb, string(s), scenario)
	var end ending
	entering, failing := true, false
	for signal := 0; ; {
		_ = syscall.PtraceSyscall(pid, signal) // fails once the child is killed
		status := waitFor(t, pid)
		if !status.Stopped() {
			end.exit = status.ExitStatus()
			return end
		}
		if signal = int(status.StopSignal()); signal != int(syscall.SIGTRAP|0x80) {
			continue
		}
		var regs syscall.PtraceRegs
		registers(t, syscall.PTRACE_GETREGS, pid, &regs)
		if failing {
			regs.Rax, failing = -uint64(f.errno), false
			registers(t, syscall.PTRACE_SETREGS, pid, &regs)
		} else if name := writeName(pid, &regs); entering && name != "" {
			end.writes = append(end.writes, name)
			if failing = len(end.writes) == f.at || end.struck && f.lasting; failing {
				end.struck = true
				f.strike(t, pid, &regs)
			}
		}
		signal, entering = 0, !entering
	}
}

func (f fault) strike(t *testing.T, pid int, regs *syscall.PtraceRegs) {
	regs.Orig_rax = unix.SYS_GETPID
	registers(t, syscall.PTRACE_SETREGS, pid, regs)
	if f.errno == 0 {
		rig.Must(t, syscall.Kill(pid, syscall.SIGKILL))
	}
}

// registers uses the older requests, since the guest kernel lacks those that package syscall sends.
func registers(t *testing.T, request uintptr, pid int, regs *syscall.PtraceRegs) {
	if _, _, errno := syscall.Syscall6(syscall.SYS_PTRACE, request, uintptr(pid), 0, uintptr(unsafe.Pointer(regs)), 0, 0); errno != 0 {
		t.Fatal(errno)
	}
}

func startTraced(t *testing.T, args ...string) int {
	self, err := os.Executable()
	rig.Must(t, err)
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	rig.Must(t, err)
	defer null.Close()
	pid, err := syscall.ForkExec(self, append([]string{self}, args...), &syscall.ProcAttr{
		Env: []string{"GOMAXPROCS=1"}, Files: []uintptr{null.Fd(), null.Fd(), null.Fd()}, Sys: &syscall.SysProcAttr{Ptrace: true},
	})
	if errors.Is(err, syscall.EPERM) {
		t.Skip("this machine does not allow ptrace")
	}
	rig.Must(t, err)
	waitFor(t, pid)
	rig.Must(t, syscall.PtraceSetOptions(pid, syscall.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL))
	return pid
}

func waitFor(t *testing.T, pid int) (status syscall.WaitStatus) {
	for {
		if _, err := syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			rig.Must(t, err)
			return status
		}
	}
}

func (f fault) String() string {
	if f.errno == 0 {
		return fmt.Sprintf("a kill at write %d", f.at)
	}
	return strings.TrimSuffix(fmt.Sprintf("%q at write %d, lasting: %t", f.errno, f.at, f.lasting), ", lasting: false")
}
