// Package offline keeps a test binary off the network. Fixtures name private addresses, and gapready contacts them by default.
//
// Importing it starts the binary again in a network namespace that has only loopback. Where no namespace can be made, no test runs.
// Package rig imports it. A test package that does not use rig imports it by itself.
package offline

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// outside is the environment variable that names the network namespace which the tests have left.
const outside = "GAPREADY_TEST_OUTSIDE"

func init() {
	if err := confine(); err != nil {
		fmt.Fprintf(os.Stderr, "cannot keep the tests off the network: %v\n"+
			"Allow network namespaces, or run the tests where there is only loopback (docker run --network none).\n", err)
		os.Exit(1)
	}
}

// confine returns only in a process that cannot reach the network, or with an error.
func confine() error {
	namespace, err := os.Readlink("/proc/self/ns/net")
	if err != nil {
		return err
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	left := os.Getenv(outside)
	hasLeft := left != "" && left != namespace
	if !hasLeft && slices.ContainsFunc(interfaces, leadsOut) {
		return restart(namespace)
	}
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Name == "lo" && i.Flags&net.FlagUp == 0 }) {
		return startLoopback()
	}
	return nil
}

func leadsOut(i net.Interface) bool {
	return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0
}

// restart runs this binary in a new network namespace, and exits as it does.
func restart(namespace string) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	// A proxy cannot be reached from there, and would take the requests that are meant for a test's own servers.
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.HasSuffix(strings.ToLower(name), "_proxy")
	})
	cmd := &exec.Cmd{
		Path: binary, Args: os.Args, Env: append(env, outside+"="+namespace),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL},
	}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		// The user stays who they are, and may only set up the new network.
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	}
	err = cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err == nil || exited {
		os.Exit(cmd.ProcessState.ExitCode())
	}
	return err
}

func startLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
