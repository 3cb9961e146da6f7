package state

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/facts"
)

// This file reads what an administrator may have changed in the system's own files.

var securePathPattern = regexp.MustCompile(`(?m)^Defaults.*secure_path`)

// SetsSecurePath reports whether /etc/sudoers itself sets secure_path. It is nil if that cannot be read, as by all but root.
func SetsSecurePath(root rootfs.Root) *bool {
	sudoers, err := textfile.Read(root, "/etc/sudoers")
	if err != nil {
		return nil
	}
	return new(securePathPattern.MatchString(sudoers))
}

// lockedFiles returns those of the system's files that even root cannot change. Older kernels say EACCES for an immutable one.
func (r *reader) lockedFiles() []string {
	return slices.DeleteFunc(facts.SystemFiles(), func(name string) bool {
		err := unix.Access(r.here(name), unix.W_OK)
		return !errors.Is(err, unix.EPERM) && !errors.Is(err, unix.EROFS) && (!errors.Is(err, unix.EACCES) || os.Geteuid() != 0)
	})
}

// installUsers returns those of the accounts that installers add which exist already.
func (r *reader) installUsers() (users []string) {
	for line := range strings.Lines(r.files.Text("/etc/passwd")) {
		if name, _, _ := strings.Cut(line, ":"); name == facts.KubeUser || name == facts.EtcdUser {
			users = append(users, name)
		}
	}
	return users
}

// dropIns returns the additions to the runtimes' services that matter. They outlive the runtime, and apply to the next one.
func (r *reader) dropIns() (found []facts.DropIn) {
	for _, service := range []string{"containerd", "docker", "crio"} {
		for _, unit := range facts.UnitFiles(service)[:2] { // in /etc and /run: the others belong to a package
			for _, name := range r.files.List(unit + ".d") {
				dropIn := parseDropIn(r.files.Text(name))
				if dropIn.Service, dropIn.Path = service, name; strings.HasSuffix(name, ".conf") && (dropIn.Proxy != nil || dropIn.SetsCommand) {
					found = append(found, dropIn)
				}
			}
		}
	}
	return found
}

func parseDropIn(text string) (dropIn facts.DropIn) {
	var environment []string
	joined := strings.NewReplacer("\\\n", " ", "\\\r\n", " ").Replace(text) // a backslash continues a line
	for line := range strings.Lines(joined) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), "="); strings.TrimSpace(key) {
		case "Environment":
			environment = append(environment, strings.Fields(strings.NewReplacer(`"`, "", `'`, "").Replace(value))...)
		case "ExecStart":
			dropIn.SetsCommand = true
		}
	}
	dropIn.Proxy = proxyIn(environment)
	return dropIn
}
