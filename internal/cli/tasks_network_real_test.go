//go:build real

package cli_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/osdetect"
)

const (
	controllerAddress = "10.0.0.5"
	nodePassword      = "s3cr3t"
)

// network is a controller, and node1 and node2 at 10.0.0.11 and 10.0.0.12. Each runs a real sshd. They are on the loopback of a
// network namespace of their own, so a page's addresses and paths hold as written, and nothing else can be reached.
type network struct {
	*testing.T
	keys   string
	logins rig.Logins
	// data is the controller's /data.
	data *world
	// guest, if it is set, takes the commands that start the machines, for rig.Kernel to run.
	guest *strings.Builder
}

func newNetwork(t *testing.T) *network {
	runtime.LockOSThread() // never unlocked: the thread, and with it the namespace, ends with the test
	rig.Must(t, syscall.Unshare(syscall.CLONE_NEWNET))
	rig.Run(t, "sh", "-c", "ip link set lo up && ip address add "+controllerAddress+"/24 dev lo")

	n := &network{T: t, keys: t.TempDir(), data: &world{TB: t, dir: t.TempDir()}}
	n.data.bundle = filepath.Join(n.data.dir, "data")
	rig.Write(t, n.data.dir, map[string]string{"data/": ""})
	for _, key := range []string{"id_rsa", "host"} {
		rig.Run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(n.keys, key))
	}
	n.logins = rig.Logins{HostKey: n.key("host"), AuthorizedKey: n.key("id_rsa.pub"), Password: nodePassword}
	rig.Write(t, n.keys, map[string]string{"known_hosts": "* " + n.key("host.pub")})
	return n
}

func (n *network) key(name string) string {
	data, err := os.ReadFile(filepath.Join(n.keys, name))
	rig.Must(n, err)
	return string(data)
}

func (n *network) ssh(address, script string) *exec.Cmd {
	return exec.CommandContext(n.Context(), "ssh", "-F", "none", "-o", "BatchMode=yes", "-o", "IdentityAgent=none",
		"-o", "UserKnownHostsFile="+n.keys+"/known_hosts", "-i", n.keys+"/id_rsa", "root@"+address, script)
}

// run runs a command of the setup on a machine.
func (n *network) run(address, script string) {
	if n.guest == nil {
		rig.Output(n, n.ssh(address, script))
	} else {
		fmt.Fprintln(n.guest, words.Command(n.ssh(address, script).Args...))
	}
}

// boot starts a machine. It shares this one's kernel, which may lack iso9660, so it is made to look like one that has it.
func (n *network) boot(name, address, root string, files map[string]string) {
	files = maps.Clone(files)
	files["etc/hosts"] = "127.0.0.1 localhost\n" + controllerAddress + " controller\n10.0.0.11 node1\n10.0.0.12 node2\n"
	files["etc/filesystems"] = "\tiso9660\n"
	node := rig.SSHNode{Root: root, Address: address + ":22", Log: filepath.Join(n.TempDir(), "log")}
	node.Write(n, n.logins, files)
	if n.guest != nil {
		fmt.Fprintf(n.guest, "busybox ip address add %s/24 dev lo\n'%s' '%s' >/dev/null 2>&1 &\n", address, rig.Source("testdata", "rigs", "sshd-node"), root)
		fmt.Fprintf(n.guest, "for _ in $(seq 600); do (: </dev/tcp/%s/22) 2>/dev/null && break; sleep 0.1; done\n", address)
		n.run(address, "hostname "+name+" && mknod /dev/loop-control c 10 237 && mknod /dev/loop0 b 7 0")
		return
	}
	rig.Run(n, "ip", "address", "replace", address+"/32", "dev", "lo")
	node.Boot(n)
	rig.Output(n, n.ssh(address, "hostname "+name+" && mkdir /dev/shm && touch /dev/loop-control && mount --bind /etc/filesystems /proc/filesystems"))
}

// nodes starts node1 and node2, with these files and these packages installed.
func (n *network) nodes(files map[string]string, family osdetect.Family, packages ...string) {
	if family == osdetect.RPM {
		files["var/lib/rpm/rpmdb.sqlite"] = n.rpmDatabase(packages)
	} else {
		files["var/lib/dpkg/status"] = statusFile(packages)
	}
	n.boot("node1", "10.0.0.11", n.TempDir(), files)
	n.boot("node2", "10.0.0.12", n.TempDir(), files)
}

func (n *network) rpmDatabase(packages []string) string {
	dir := n.TempDir()
	args := []string{"--dbpath", dir + "/db", "-i", "--justdb"}
	for _, p := range samplePackages(packages...) {
		name, data, err := pack.SampleFile(osdetect.RPM, p)
		rig.Must(n, err)
		rig.Write(n, dir, map[string]string{name: string(data)})
		args = append(args, filepath.Join(dir, name))
	}
	rig.Run(n, "rpm", args...)
	database, err := os.ReadFile(dir + "/db/rpmdb.sqlite")
	rig.Must(n, err)
	return string(database)
}

func statusFile(packages []string) string {
	var status strings.Builder
	for _, p := range samplePackages(packages...) {
		fmt.Fprintf(&status, "Package: %s\nStatus: install ok installed\nVersion: %s\nArchitecture: %s\n\n", p.Name, p.Version, p.Arch)
	}
	return status.String()
}

// controller starts the machine on which the commands are entered. Its root can log in to the nodes. It has Debian's Ansible.
func (n *network) controller(files map[string]string) {
	binary, err := os.ReadFile(rig.Binary(n))
	rig.Must(n, err)
	files["opt/bin/gapready"] = string(binary)
	files["root/.ssh/id_rsa"] = n.key("id_rsa")
	files["root/.ssh/known_hosts"] = n.key("known_hosts")
	n.boot("controller", controllerAddress, n.data.dir, files)
	n.run(controllerAddress, "chmod 600 .ssh/id_rsa")
}

func (n *network) controllerWithoutAnsible(files map[string]string) {
	n.controller(files)
	n.run(controllerAddress, `find /usr/bin -maxdepth 1 -type f -name 'ansible*' -exec mount --bind /dev/null {} \;`)
}
