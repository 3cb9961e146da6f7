//go:build real

package fleet_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

const (
	publicSource = "deb http://archive.ubuntu.com/ubuntu bionic main\n"
	// nodeJournal is the one thing that a run leaves on a node after its undo.
	nodeJournal = "/var/lib/gapready"
)

// withDebris is a node after an interrupted KubeKey run, whose own sources are public.
func withDebris() map[string]string {
	return with(ubuntu("18.04.4"), map[string]string{
		"etc/apt/sources.list.kubekey.bak":            publicSource,
		"etc/apt/sources.list.d.kubekey.bak/own.list": "deb http://mirror.corp/ubuntu bionic main\n",
		"etc/apt/sources.list.d/kubekey.list":         "deb [trusted=yes]  file:///tmp/kubekey/iso   /\n",
	})
}

// powerCut ends every process of a node.
func (l *lab) powerCut(n node) {
	n.stop()
	rig.WaitFor(l.t, "the node to be down", func() bool {
		conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", n.port))
		return err != nil || conn.Close() != nil
	})
}

// alone is a command that sees no other process: --clean refuses while an installer runs, as other tests' Ansible does.
func (l *lab) alone(args ...string) *exec.Cmd {
	cmd := l.command(args...)
	cmd.Path = "/usr/bin/unshare"
	cmd.Args = append([]string{"unshare", "--pid", "--fork", "--mount-proc"}, cmd.Args...)
	return cmd
}

// fields splits a command line, in which HOSTS stands for the lab's list of hosts.
func (l *lab) fields(line string) []string {
	return strings.Fields(strings.ReplaceAll(line, "HOSTS", l.hostsFile))
}

// run wants that exit code, and output that matches each pattern and never shows the password.
func (l *lab) run(exit int, line string, patterns ...string) string {
	l.t.Helper()
	result := rig.Try(l.t, l.alone(append(l.fields(line), "--state-dir", "state")...))
	output := result.Stdout + result.Stderr
	if result.Exit != exit || strings.Contains(output, "s3cr3t") {
		l.t.Fatalf("%s: exit code %d, want %d and no password:\n%s", line, result.Exit, exit, output)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(output) {
			l.t.Errorf("%s: want %q in:\n%s", line, pattern, output)
		}
	}
	return output
}

// difference is how a node's files differ from those that it settled with, apart from its journal.
func (l *lab) difference(n node) string {
	inJournal := func(name, _ string) bool { return strings.HasPrefix(name, nodeJournal) }
	before := maps.Clone(l.roots[n.root])
	now := rig.Tree(l.t, n.root)
	maps.DeleteFunc(before, inJournal)
	maps.DeleteFunc(now, inJournal)
	return cmp.Diff(before, now)
}

func (l *lab) expectRestored(nodes ...node) {
	l.t.Helper()
	for _, n := range nodes {
		if diff := l.difference(n); diff != "" {
			l.t.Errorf("the node on port %d is not as it was (-before +now):\n%s", n.port, diff)
		}
		l.settle(n.root)
	}
}

func (n node) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(n.root, name))
	return string(data)
}

// byHand runs gapready on a node, as someone who has logged in there.
func (l *lab) byHand(n node, line string) {
	binary, err := os.Open(rig.Binary(l.t))
	rig.Must(l.t, err)
	defer binary.Close()
	ssh := exec.Command("ssh", "-F", "ssh_config", "-p", fmt.Sprint(n.port), "root@127.0.0.1",
		"cat >/dev/gapready && chmod +x /dev/gapready && /dev/gapready "+line)
	ssh.Dir = l.dir
	ssh.Stdin = binary
	if result := rig.Try(l.t, ssh); result.Stderr != "" { // the exit code also tells of the Ansible that the node borrows and cannot run
		l.t.Fatalf("%s: %+v", line, result)
	}
}

// cure is for the hosts in HOSTS. Those of a lab's tests have no packages to check.
const cure = "fix --node-only -i HOSTS --clean --disable-online --strict=false"

func TestRealFixCuresEveryNodeAndUndoRestoresIt(t *testing.T) {
	eachTransport(t, func(t *testing.T, l *lab) {
		nodes := []node{l.start(withDebris()), l.start(withDebris()), l.start(withDebris())}
		l.hosts(host{"n1", nodes[0], "root"}, host{"n2", nodes[1], "ops"}, host{"n3", nodes[2], "tty"})
		l.run(1, cure+" --dry-run", `(?s)On n\[1-3\]:\n +planned .*sources.list`, "wait for --clean")
		l.expectNoTrace()

		var r report.Report
		rig.Must(t, json.Unmarshal([]byte(l.run(0, cure+" --format json")), &r))
		for i, n := range nodes {
			applied := slices.ContainsFunc(r.Changes, func(c report.Change) bool { return c.Node == r.Nodes[i].Name && c.State == plan.Applied })
			restored := n.file("etc/apt/sources.list.d/own.list") != ""
			if list := n.file("etc/apt/sources.list"); !applied || !restored || !strings.HasPrefix(list, "#") {
				t.Errorf("%s has the sources %q, after %v", r.Nodes[i].Name, list, r.Changes)
			}
		}
		l.run(0, "undo", `(?s)On n\[1-3\]:\n +undone .*\nUndone\.`)
		l.expectRestored(nodes...)
		l.run(0, "undo -i HOSTS", "Nothing to undo")
		l.expectNoTrace()
	})
}

func TestRealFixLeavesAHostWithoutARoleAlone(t *testing.T) {
	l := newLabWithoutAnsible(t)
	worker, spare := l.start(withDebris()), l.start(withDebris())
	version4 := "apiVersion: kubekey.kubesphere.io/v1\nkind: Inventory\nspec:\n  vars: {connector: {type: ssh, host: 127.0.0.1, private_key: id}}\n" +
		fmt.Sprintf("  hosts: {n1: {connector: {port: %d}}, spare: {connector: {port: %d}}}\n  groups: {kube_worker: {hosts: [n1]}}\n", worker.port, spare.port)
	l.kubeKey(worker.as("n1", asRoot), spare.as("spare", asRoot), "  roleGroups: {etcd: [n1], control-plane: [n1], worker: [n1]}\n")
	for _, config := range []string{l.read("config.yaml"), version4} {
		rig.Write(t, l.dir, map[string]string{"config.yaml": config})
		if output := l.run(0, cure+" --ignore leftovers --ignore repo.sources", "On n1:"); l.difference(worker) == "" || l.difference(spare) != "" {
			t.Errorf("want the worker repaired, and nothing else:\n%s", output)
		}
		l.run(0, "undo")
		l.expectRestored(worker, spare)
	}
}

// cable passes connections on to a node, for as long as it is not cut.
type cable struct {
	node
	cut atomic.Bool
	// sent counts the bytes that went to the node.
	sent atomic.Int64
}

func (l *lab) cableTo(n node) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(l.t, err)
	l.t.Cleanup(func() { _ = listener.Close() })
	c := &cable{node: node{port: listener.Addr().(*net.TCPAddr).Port}}
	l.trust(c.port, l.read("host.pub"))
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go c.carry(near, n)
		}
	}()
	return c
}

func (c *cable) Write(data []byte) (int, error) {
	c.sent.Add(int64(len(data)))
	return len(data), nil
}

func (c *cable) carry(near net.Conn, n node) {
	defer near.Close()
	far, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", n.port))
	if err != nil {
		return
	}
	defer far.Close()
	go func() {
		_, _ = io.Copy(io.MultiWriter(c, far), near)
		_ = far.Close()
	}()
	for !c.cut.Load() {
		_ = far.SetReadDeadline(time.Now().Add(2 * time.Millisecond))
		if _, err := io.Copy(near, far); !os.IsTimeout(err) {
			return
		}
	}
}

// withManySources takes long enough to repair for something to happen in the middle.
func withManySources() map[string]string {
	files := withDebris()
	for i := range 150 {
		files[fmt.Sprintf("etc/apt/sources.list.d.kubekey.bak/%d.list", i)] = publicSource
	}
	return files
}

// inTheMiddle calls act once a node has begun to change its files.
func inTheMiddle(t *testing.T, n node, act func()) {
	go func() {
		for t.Context().Err() == nil && n.file("etc/apt/sources.list") == "" {
			time.Sleep(time.Millisecond)
		}
		act()
	}()
}

func isLocked(n node) bool {
	lock, err := os.Open(n.root + nodeJournal + "/controller/lock")
	if err != nil {
		return false
	}
	defer lock.Close()
	return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil
}

func TestRealUndoFinishesNodesThatWereLostInTheMiddle(t *testing.T) {
	eachTransport(t, func(t *testing.T, l *lab) {
		good, cutOff, crashed := l.start(withDebris()), l.start(withManySources()), l.start(withManySources())
		cable := l.cableTo(cutOff)
		l.hosts(host{"good", good, "root"}, host{"cut", cable.node, "ops"}, host{"crashed", crashed, "root"}, host{"down", node{port: closedPort(t)}, "root"})
		inTheMiddle(t, cutOff, func() { cable.cut.Store(true) })
		inTheMiddle(t, crashed, crashed.stop)
		l.run(4, cure, "On good:", `(?m)^ +cut: `, `(?m)^ +crashed: `, `(?m)^ +down: `, "undo --state-dir state")
		rig.WaitFor(t, "the lost nodes to come to rest", func() bool { return !isLocked(cutOff) && !isLocked(crashed) })
		if l.difference(good) == "" || l.difference(cutOff) == "" || l.difference(crashed) == "" {
			t.Fatal("a node was not changed")
		}

		// The node that was down all along has nothing to take back.
		if output := l.run(4, "undo", "On good:", `(?m)^ +cut: `, `(?m)^ +crashed: `); strings.Contains(output, "down:") {
			t.Error(output)
		}
		l.expectRestored(good)
		cable.cut.Store(false)
		l.boot(&crashed)
		if output := l.run(0, "undo -i HOSTS", "Undone"); strings.Contains(output, "good") {
			t.Error(output)
		}
		l.expectRestored(good, cutOff, crashed)
		l.expectNoTrace()
	})
}

func TestRealUndoNeverTakesBackARunMadeByHand(t *testing.T) {
	l := newLabWithoutAnsible(t)
	apart := l.start(with(ubuntu("18.04.4"), map[string]string{"etc/apt/sources.list": publicSource, "etc/apt/sources.list.d/kubekey.list": "deb file:///tmp/kubekey/iso /\n"}))
	builtOn, undone, edited := l.start(withDebris()), l.start(withDebris()), l.start(withDebris())
	l.kubeKey(apart.as("apart", asRoot), builtOn.as("built-on", asRoot), undone.as("undone", asRoot), edited.as("edited", asRoot))
	l.run(0, "fix --node-only -i config.yaml --clean --ignore repo.sources --strict=false")
	l.byHand(apart, "fix --node-only --disable-online")
	l.byHand(builtOn, "fix --node-only --disable-online")
	l.byHand(undone, "undo")
	rig.Write(t, edited.root, map[string]string{"etc/apt/sources.list": "# mine\n"})
	disabled := apart.file("etc/apt/sources.list")

	l.run(4, "undo -i config.yaml --dry-run", `On apart:\n +planned `)
	l.run(4, "undo -i config.yaml", `On apart:\n +undone `, "built-on: nothing was undone, because a later run", "--limit edited --leave /etc/apt/sources.list")
	if apart.file("etc/apt/sources.list.d/kubekey.list") == "" || apart.file("etc/apt/sources.list") != disabled || builtOn.file("etc/apt/sources.list") != disabled {
		t.Error("want our run undone on the one node, and the later runs in effect on both")
	}
	l.run(0, "undo -i config.yaml --limit edited --leave /etc/apt/sources.list", "still in effect on built-on")
	if edited.file("etc/apt/sources.list") != "# mine\n" || edited.file("etc/apt/sources.list.d/kubekey.list") == "" {
		t.Errorf("want the edit kept and the rest restored:\n%s", l.difference(edited))
	}
	l.byHand(apart, "undo")
	l.byHand(builtOn, "undo")
	l.run(0, "undo -i config.yaml", "On built-on:")
	l.expectRestored(apart, builtOn, undone)
}

func TestRealUndoTakesTheRunsInTurn(t *testing.T) {
	l := newLabWithoutAnsible(t)
	one, two := l.start(withDebris()), l.start(withDebris())
	l.kubeKey(one.as("one", asRoot), two.as("two", asRoot))
	l.run(1, "fix --node-only -i config.yaml", `fix .*--clean.* -i config.yaml`)
	l.run(0, "fix --node-only -i config.yaml --clean --ignore repo.sources --strict=false")
	cleaned := l.difference(two)
	l.run(0, "fix --node-only -i config.yaml --disable-online --limit two --strict=false")
	l.run(0, "fix --node-only -i config.yaml --clean --ignore repo.sources --strict=false") // with nothing to do, it is no run

	rig.Write(t, l.dir, map[string]string{"other.yaml": strings.ReplaceAll(l.read("config.yaml"), "name: ", "name: other-")})
	l.run(0, "undo -i other.yaml", "Nothing to undo", "in effect on the nodes of "+l.dir+"/config.yaml")
	l.run(0, "undo -i ./config.yaml", "--disable-online")
	if l.difference(two) != cleaned || l.difference(one) == "" {
		t.Fatalf("want only the newer run undone:\n%s", l.difference(two))
	}

	// The name now leads to another machine, which knows nothing of the run.
	l.kubeKey(one.as("one", asRoot), l.start(withDebris()).as("two", asRoot))
	l.run(4, "undo -i config.yaml", "two: its journal no longer has the run")
	l.kubeKey(one.as("one", asRoot))
	l.run(4, "undo -i config.yaml", "two: it is no longer in the inventory")
	l.kubeKey(two.as("two", asRoot))
	l.run(0, "undo -i config.yaml")
	l.expectRestored(one, two)
}

func TestRealEachNodeAddsTheServedSource(t *testing.T) {
	debs := t.TempDir()
	rig.Write(t, debs, map[string]string{"socat/DEBIAN/control": "Package: socat\nVersion: 1\nArchitecture: amd64\nMaintainer: -\nDescription: -\n"})
	rig.Run(t, "sh", "-c", `cd "$0" && dpkg-deb -b socat && rm -r socat && dpkg-scanpackages . | gzip >Packages.gz`, debs)
	server := httptest.NewServer(http.FileServer(http.Dir(debs)))
	defer server.Close()
	url := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	eachTransport(t, func(t *testing.T, l *lab) {
		near := l.start(with(ubuntu("18.04.4"), map[string]string{"etc/hosts": "127.0.0.1 node localhost\n", "etc/apt/sources.list.d/": ""}))
		// To this node the name leads to an address at which nothing listens.
		far := l.start(with(ubuntu("18.04.4"), map[string]string{"etc/hosts": "127.0.0.2 node localhost\n", "etc/apt/sources.list.d/": ""}))
		l.hosts(host{"near", near, "ops"}, host{"far", far, "root"})
		l.run(4, "fix --node-only -i HOSTS --package socat --allow-unauthenticated --add-source --repo "+url, `On near:\n +applied `, `(?m)^ +far: .*cannot use the repository`, "connection refused")
		if source := near.file("etc/apt/sources.list.d/gapready.list"); !strings.Contains(source, url) {
			t.Errorf("the source is %q", source)
		}
		l.expectRestored(far)
		l.run(0, "undo", "On near:")
		l.expectRestored(near, far)
	})
}

func TestRealAHostOutsideKubespraysGroupsIsLeftAlone(t *testing.T) {
	l := newLab(t, rig.CondaBin(t, "ansible-2.7"))
	online := with(ubuntu("22.04"), map[string]string{"etc/apt/sources.list": publicSource})
	worker, database := l.start(online), l.start(online)
	l.inventory("database "+database.vars(), "[kube_node]", "worker "+worker.vars())
	const fix = "fix --node-only --profile kubespray -i conf/hosts.ini --disable-online --ignore ansible.python --ignore ansible.netaddr --strict=false"
	l.run(0, fix, "On worker:")
	l.expectRestored(database)
	l.run(0, fix+" --limit database", "On database:")
}

func TestRealCleanWaitsForAnInstallerOnTheController(t *testing.T) {
	l := newLabWithoutAnsible(t)
	l.kubeKey(l.start(withDebris()).as("node", asRoot))
	rig.Write(t, l.dir, map[string]string{"kk": "-> /usr/bin/sleep"})
	cmd := l.alone(l.fields(cure + " --state-dir state")...)
	cmd.Args = slices.Insert(cmd.Args, slices.Index(cmd.Args, rig.Binary(t)), "/bin/sh", "-c", `./kk 600 & exec "$@"`, "sh")
	if result := rig.Try(t, cmd); result.Exit != 4 || !strings.Contains(result.Stderr, "the installer is running on this machine") {
		t.Errorf("got %+v", result)
	}
	l.expectNoTrace()
}

func TestRealOneNodesRefusalStopsNoOther(t *testing.T) {
	l := newLab(t, rig.CondaBin(t, "ansible-2.7"))
	good, locked, plain := l.start(withDebris()), l.start(with(withDebris(), map[string]string{nodeJournal + "/lock": ""})), l.start(withDebris())
	lock, err := os.Open(locked.root + nodeJournal + "/lock")
	rig.Must(t, err)
	defer lock.Close()
	rig.Must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	l.inventory("good "+good.vars(), "locked "+locked.vars(), "plain "+plain.vars()+" "+byPassword)
	l.run(4, "fix --node-only -i conf/hosts.ini --clean", "On good:", "locked: .*another run", "plain: .*--become")
	l.expectRestored(locked, plain)
	rig.Must(t, lock.Close())

	l.run(0, "fix --node-only -i conf/hosts.ini --clean --disable-online --become --limit plain --strict=false")
	l.run(0, "undo -i conf/hosts.ini", "On plain:")
	l.run(0, "undo -i conf/hosts.ini", "On good:")
	l.expectRestored(good, locked, plain)
	l.expectNoTrace()
}
