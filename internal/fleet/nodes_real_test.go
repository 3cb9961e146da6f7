//go:build real

package fleet_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
)

// password is ops's on every node. It has what INI, YAML, Jinja and shells each make something of.
const password = `s3cr3t {{ 7*7 }} #x`

// nodesReady is the exit code of --node-only for healthy nodes. With no bundle, their packages are unchecked.
const nodesReady = 3

// lab is a controller's folders, and the nodes that it can reach. All of them listen on this machine's loopback.
type lab struct {
	t testing.TB
	// dir is the controller's working folder, with an ansible.cfg; home and temp are its HOME and TMPDIR.
	dir, home, temp string
	path            string
	roots           map[string]map[string]string
	// hostsFile is the file that hosts wrote.
	hostsFile string
}

// eachAnsible runs a test with the Ansible of KubeSphere 2, Debian's and a current one. Only Debian's has netaddr.
func eachAnsible(t *testing.T, test func(*testing.T, *lab)) {
	for name, bin := range map[string]string{
		"2.7": rig.CondaBin(t, "ansible-2.7"), "debian": "/usr/bin", "current": rig.CondaBin(t, "ansible-current"),
	} {
		t.Run(name, func(t *testing.T) { test(t, newLab(t, bin)) })
	}
}

func newLab(t testing.TB, bin string) *lab {
	if os.Geteuid() != 0 {
		t.Fatal("the nodes need namespaces and several users, so this test needs root")
	}
	rig.Binary(t)
	temp, err := os.MkdirTemp("/tmp", "lab") // short, as socket names must be
	rig.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(temp) })
	l := &lab{t, t.TempDir(), t.TempDir(), temp, bin + ":/usr/bin:/bin", map[string]map[string]string{}, "config.yaml"}
	for _, key := range []string{"id", "host"} {
		rig.Run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(l.dir, key))
	}
	// The relative paths work only if the user's configuration and working folder are honoured.
	rig.Write(t, l.dir, map[string]string{
		"ansible.cfg": "[defaults]\nlog_path = " + l.home + "/ansible.log\nstdout_callback = json\nretry_files_enabled = True\nforce_color = 1\n" +
			"[ssh_connection]\nssh_args = -F ssh_config -o ControlMaster=auto -o ControlPersist=30m\n",
		"ssh_config":  "UserKnownHostsFile known_hosts\nGlobalKnownHostsFile /dev/null\nIdentityFile id\nIdentitiesOnly yes\nIdentityAgent none\n",
		"known_hosts": "[127.0.0.1]:* " + l.read("host.pub"),
	})
	rig.Write(t, l.home, map[string]string{".ssh/known_hosts": ""})
	l.settle(l.home)
	return l
}

// newLabWithoutAnsible has no program at all on its PATH.
func newLabWithoutAnsible(t testing.TB) *lab {
	l := newLab(t, "")
	l.path = t.TempDir()
	return l
}

// eachTransport runs a test over gapready's own SSH, and through Ansible.
func eachTransport(t *testing.T, test func(*testing.T, *lab)) {
	t.Run("ssh", func(t *testing.T) { test(t, newLabWithoutAnsible(t)) })
	t.Run("ansible", func(t *testing.T) { test(t, newLab(t, "/usr/bin")) })
}

// settle takes a folder as it is now for how it must be in the end.
func (l *lab) settle(dir string) { l.roots[dir] = rig.Tree(l.t, dir) }

// trust adds a host key to the known_hosts that gapready's own SSH reads.
func (l *lab) trust(port int, key string) {
	file, err := os.OpenFile(l.home+"/.ssh/known_hosts", os.O_WRONLY|os.O_APPEND, 0)
	rig.Must(l.t, err)
	defer file.Close()
	_, err = fmt.Fprintf(file, "[127.0.0.1]:%d %s", port, key)
	rig.Must(l.t, err)
	l.settle(l.home)
}

func (l *lab) read(name string) string {
	data, err := os.ReadFile(filepath.Join(l.dir, name))
	rig.Must(l.t, err)
	return string(data)
}

func ubuntu(release string) map[string]string {
	return map[string]string{
		"etc/os-release":      fmt.Sprintf("ID=ubuntu\nID_LIKE=debian\nVERSION_ID=%q\nVERSION=\"%s LTS\"\n", release[:5], release),
		"var/lib/dpkg/status": "Package: base-files\nStatus: install ok installed\nVersion: 10\nArchitecture: amd64\n",
	}
}

func with(files map[string]string, more map[string]string) map[string]string {
	maps.Copy(files, more)
	return files
}

// node is a running rig.SSHNode.
type node struct {
	root string
	port int
	// log is the file to which sshd writes each login.
	log string
	// stop ends sshd and every process of the node, as a power cut would.
	stop func()
}

func (n node) machine() rig.SSHNode {
	return rig.SSHNode{Root: n.root, Address: "127.0.0.1:" + strconv.Itoa(n.port), Log: n.log}
}

func (n node) vars() string { return fmt.Sprintf("ansible_host=127.0.0.1 ansible_port=%d", n.port) }

func (l *lab) start(files map[string]string, noexec ...string) node {
	n := l.startUnknown(files, noexec...)
	l.trust(n.port, l.read("host.pub"))
	return n
}

// startUnknown is start for a node that is not in the known_hosts of the lab's home.
func (l *lab) startUnknown(files map[string]string, noexec ...string) node {
	t := l.t
	n := node{root: t.TempDir(), port: closedPort(t), log: filepath.Join(t.TempDir(), "log")}
	n.machine().Write(t, rig.Logins{HostKey: l.read("host"), AuthorizedKey: l.read("id.pub"), Password: password}, files)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("sshd on port %d:\n%s", n.port, l.logins(n))
		}
	})
	l.boot(&n, noexec...)
	l.settle(n.root)
	return n
}

func (l *lab) logins(n node) string {
	log, err := os.ReadFile(n.log)
	rig.Must(l.t, err)
	return string(log)
}

func (l *lab) boot(n *node, noexec ...string) { n.stop = n.machine().Boot(l.t, noexec...) }

// closedPort holds a port for this test without listening on it: connections are refused, unless an sshd takes it.
func closedPort(t testing.TB) int {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	rig.Must(t, err)
	t.Cleanup(func() { _ = syscall.Close(socket) })
	rig.Must(t, syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	rig.Must(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	address, err := syscall.Getsockname(socket)
	rig.Must(t, err)
	return address.(*syscall.SockaddrInet4).Port
}

func (l *lab) env() []string {
	return []string{"PATH=" + l.path, "HOME=" + l.home, "TMPDIR=" + l.temp}
}

// command has --node-only check for no installer, unless one is named. A KubeKey config would else bring KubeKey's demands.
func (l *lab) command(args ...string) *exec.Cmd {
	if slices.Contains(args, "--node-only") && !slices.Contains(args, "--profile") {
		args = append(slices.Clone(args), "--profile", "generic")
	}
	cmd := exec.Command(rig.Binary(l.t), args...)
	cmd.Dir, cmd.Env = l.dir, l.env()
	return cmd
}

// processes returns the command lines of what runs in the controller's working folder: Ansible, its workers and ssh.
func (l *lab) processes() []string {
	var lines []string
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		cwd, _ := os.Readlink(folder + "/cwd")
		line, _ := os.ReadFile(folder + "/cmdline")
		if (cwd == l.dir || bytes.Contains(line, []byte(l.temp))) && folder != "/proc/"+strconv.Itoa(os.Getpid()) {
			lines = append(lines, string(bytes.ReplaceAll(line, []byte{0}, []byte{' '})))
		}
	}
	return lines
}

// expectNoTrace wants every node and the home as they were, and no file or process left on the controller.
func (l *lab) expectNoTrace() {
	l.t.Helper()
	for root, before := range l.roots {
		if diff := cmp.Diff(before, rig.Tree(l.t, root)); diff != "" {
			l.t.Errorf("%s changed (-before +after):\n%s", root, diff)
		}
	}
	if tree := rig.Tree(l.t, l.temp); len(tree) > 1 {
		l.t.Errorf("left in %s: %v", l.temp, tree)
	}
	for end := time.Now().Add(10 * time.Second); len(l.processes()) > 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			l.t.Fatalf("still running: %q", l.processes())
		}
	}
}
