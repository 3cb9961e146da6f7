//go:build real

package fleet_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/fleet"
	"github.com/gapready/gapready/internal/report"
)

// How a KubeKey config logs in to a node.
const (
	asRoot = "privateKeyPath: id"
	asOps  = "user: ops, password: '" + password + "'"
	asTTY  = "user: tty, privateKeyPath: id"
)

func (n node) as(name, login string) string {
	return fmt.Sprintf("  - {name: %s, address: 127.0.0.1, port: %d, %s}\n", name, n.port, login)
}

// kubeKey writes config.yaml.
func (l *lab) kubeKey(hosts ...string) {
	rig.Write(l.t, l.dir, map[string]string{
		"config.yaml": "apiVersion: kubekey.kubesphere.io/v1alpha2\nkind: Cluster\nspec:\n  hosts:\n" + strings.Join(hosts, ""),
	})
}

// host is a node under a name. Its user is root, ops or tty.
type host struct {
	name string
	node node
	user string
}

// hosts writes a list of hosts that works as root: a KubeKey config, or an inventory if the lab has Ansible.
func (l *lab) hosts(hosts ...host) {
	var entries, lines []string
	for _, h := range hosts {
		entries = append(entries, h.node.as(h.name, map[string]string{"root": asRoot, "ops": asOps, "tty": asTTY}[h.user]))
		login := map[string]string{"ops": byPassword + " ansible_become=true", "tty": "ansible_user=tty ansible_become=true"}[h.user]
		lines = append(lines, h.name+" "+h.node.vars()+" "+login)
	}
	l.kubeKey(entries...)
	if strings.Contains(l.path, "/usr/bin") {
		l.hostsFile = "conf/hosts.ini"
		l.inventory(lines...)
	}
}

// finding returns the finding of a node that has this ID and subject.
func finding(t *testing.T, r report.Report, id report.ID, node, subject string) report.Finding {
	t.Helper()
	i := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.ID == id && f.Node == node && f.Subject == subject })
	if i < 0 {
		t.Fatalf("%s has no finding %s:%s among %v", node, id, subject, open(r))
	}
	return r.Findings[i]
}

func (l *lab) check(exit int, flags ...string) report.Report {
	l.t.Helper()
	return l.report(exit, append([]string{"check", "--node-only", "-i", "config.yaml"}, flags...)...)
}

// useOwnKnownHosts makes Ansible's ssh read the file that gapready's own SSH reads.
func (l *lab) useOwnKnownHosts() {
	config := strings.Replace(l.read("ssh_config"), "known_hosts", l.home+"/.ssh/known_hosts", 1)
	rig.Write(l.t, l.dir, map[string]string{"ssh_config": config + "UpdateHostKeys no\n"})
}

func (l *lab) newKey(name, kind string) (private, public string) {
	rig.Run(l.t, "ssh-keygen", "-q", "-t", kind, "-N", "", "-f", l.dir+"/"+name)
	return l.read(name), l.read(name + ".pub")
}

func TestRealAKubeKeyConfigNeverGoesThroughAnsible(t *testing.T) {
	l := newLabWithoutAnsible(t)
	rig.Write(t, l.path, map[string]string{"ansible-playbook": "-> /usr/bin/false"})
	rootOnly := l.rootOnly()
	debris := l.start(withDebris(), "tmp", "var/tmp")
	changed := l.startUnknown(ubuntu("18.04.4"))
	l.trust(changed.port, l.read("id.pub"))
	l.kubeKey(
		debris.as("by-key", asRoot), rootOnly.as("by-password", asOps), rootOnly.as("requiretty", asTTY),
		node{port: closedPort(t)}.as("down", asRoot), rootOnly.as("wrong", "user: ops, password: s3cr3t-wrong"), changed.as("changed", asOps),
	)
	expectNodes(t, l.check(1), map[string]string{
		"by-key": "18.04.4", "by-password": "18.04.4", "requiretty": "18.04.4",
		"down": "unknown: .*connection refused", "wrong": "fail: permission denied", "changed": "unknown: .*has changed",
	})
	if log := l.logins(changed); strings.Contains(log, "password") || !strings.Contains(l.logins(rootOnly), "Failed password") {
		t.Errorf("sshd must log a password that it is sent, and this one must get none:\n%s", log)
	}
	l.expectNoTrace()
}

func TestRealWithoutAnsibleEveryHostHasItsReason(t *testing.T) {
	l := newLabWithoutAnsible(t)
	odd := func(name, content string) node {
		return l.start(with(ubuntu("18.04.4"), map[string]string{name: content}))
	}
	good := odd("home/ops/.bashrc", "echo 'Welcome {'; echo oops >&2\n")
	rig.Write(t, l.home, map[string]string{".ssh/id_rsa": l.read("id")})
	l.settle(l.home)
	l.newKey("stranger", "ed25519")
	rig.Run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "locked", "-f", l.dir+"/locked")
	noSudo := odd("etc/sudoers", "Defaults !lecture\ntty ALL=(ALL) ALL\n")
	l.kubeKey(
		good.as("noisy", asOps), good.as("default-key", "user: root"),
		good.as("stranger", "privateKeyPath: stranger"), good.as("locked", "privateKeyPath: locked"), good.as("absent", "privateKeyPath: ~/absent"),
		good.as("sudo-wrong", "user: ops, password: s3cr3t-wrong, privateKeyPath: id"),
		noSudo.as("no-sudoer", asOps), noSudo.as("sudo-asks", asTTY),
		l.start(ubuntu("18.04.4"), "tmp", "var/tmp", "root").as("noexec", asRoot),
		odd("opt/bin/uname", "#!/bin/sh\necho Linux aarch64\n").as("arm", asRoot),
		odd("root/.bashrc", "echo Please login as ubuntu; exit 0\n").as("cloud", asRoot),
		odd("home/ops/.bashrc", "echo 'typed "+password+"'; exit 1\n").as("echo", asOps),
	)
	rig.Write(t, good.root, map[string]string{"etc/keys/ops": l.read("id.pub")})
	l.settle(good.root)
	expectNodes(t, l.check(1, "--forks", "4"), map[string]string{
		"noisy": "18.04.4", "default-key": "18.04.4",
		"stranger": "fail: permission denied", "locked": "fail: .*passphrase", "absent": "fail: .*~/absent: no such file",
		"sudo-wrong": "fail: sudo does not accept", "no-sudoer": "fail: .*sudoers", "sudo-asks": "fail: sudo asks for a password",
		"noexec": "unknown: no folder", "arm": "unknown: .*needed at .*/gapready-linux-arm64$",
		"cloud": "fail: .*Please login as ubuntu", "echo": `fail: typed \*\*\*$`,
	})
	l.expectNoTrace()
}

func TestRealVersion4LogsInAsKubeKeyDoes(t *testing.T) {
	l := newLabWithoutAnsible(t)
	n := l.start(ubuntu("18.04.4"))
	rig.Write(t, l.home, map[string]string{".ssh/any-name": l.read("id")})
	l.settle(l.home)
	rig.Write(t, l.dir, map[string]string{"config.yaml": fmt.Sprintf(`apiVersion: kubekey.kubesphere.io/v1
kind: Inventory
spec:
  hosts:
    here: {connector: {type: local}}
    there: {connector: {type: ssh, host: 127.0.0.1, port: %d}}
`, n.port)})
	l.enter()
	result := l.gather(fleet.Request{Inventory: "config.yaml"}, nil)
	if len(result.Nodes) != 2 || result.Nodes[0].OS.ID == "" || result.Nodes[1].OS.Release != "18.04.4" {
		t.Errorf("got %+v and %+v", result.Nodes[0], result.Nodes[1])
	}
	l.expectNoTrace()
}

func TestRealAcceptedHostKeysAreRemembered(t *testing.T) {
	eachTransport(t, func(t *testing.T, l *lab) {
		l.useOwnKnownHosts()
		unknown := l.startUnknown(ubuntu("18.04.4"))
		changed := l.startUnknown(ubuntu("18.04.4"))
		l.trust(changed.port, l.read("id.pub"))
		l.hosts(host{"unknown", unknown, "ops"}, host{"changed", changed, "ops"}, host{"changed-by-key", changed, "root"})

		const notKnown, hasChanged = "unknown: .*not known.*--accept-new-hosts", "unknown: .*has changed.*ssh-keygen"
		want := map[string]string{"unknown": notKnown, "changed": hasChanged, "changed-by-key": hasChanged}
		if !strings.Contains(l.path, "/usr/bin") {
			want["unknown"] = "unknown: .*" + regexp.QuoteMeta(strings.Fields(rig.Run(t, "ssh-keygen", "-l", "-f", l.dir+"/host.pub"))[1])
		}
		check := []string{"check", "--node-only", "-i", l.hostsFile, "--state-dir", "the state"}
		r := l.report(3, check...)
		if log := l.logins(unknown); strings.Contains(log, "password") {
			t.Errorf("a host that is not known got a password:\n%s", log)
		}
		if strings.Contains(l.path, "/usr/bin") { // with a password, Ansible gives up before ssh can say more
			want["changed"] = "unknown: .*host key"
		}
		expectNodes(t, r, want)

		// The printed command works, and the flag is needed only once.
		want["unknown"] = "18.04.4"
		printed := exec.Command("/bin/sh", "-c", `gapready() { "$0" "$@" --format json; }; `+finding(t, r, report.NodeReachable, "unknown", "").Next, rig.Binary(t))
		printed.Dir, printed.Env = l.dir, l.env()
		if result := rig.Try(t, printed); json.Unmarshal([]byte(result.Stdout), &r) != nil {
			t.Fatalf("%s: %+v", printed, result)
		}
		expectNodes(t, r, want)
		expectNodes(t, l.report(3, check...), want)

		// Another machine takes the address.
		l.powerCut(unknown)
		rig.Write(t, unknown.root, map[string]string{"etc/ssh/host": l.read("id")})
		rig.Must(t, os.Truncate(unknown.log, 0))
		l.boot(&unknown)
		l.settle(unknown.root)
		l.report(4, "fix", "--node-only", "-i", l.hostsFile, "--state-dir", "the state", "--clean", "--accept-new-hosts")
		for _, n := range []node{unknown, changed} {
			if log := l.logins(n); strings.Contains(log, "password") || strings.Contains(log, "Accepted") {
				t.Errorf("a host with a changed key was logged in to:\n%s", log)
			}
		}

		// It was a reinstalled node after all.
		check = append(check, "--accept-new-hosts", "--limit", "unknown")
		_, forget, _ := strings.Cut(finding(t, l.report(3, check...), report.NodeReachable, "unknown", "").Evidence[0], "old key: ")
		rig.Run(t, "sh", "-c", forget)
		expectNodes(t, l.report(nodesReady, check...), map[string]string{"unknown": "18.04.4"})
		l.expectNoTrace()
	})
}

// Each is a known_hosts by which ssh lets the node in.
func TestRealKnownHostsAsSSHWritesThem(t *testing.T) {
	l := newLabWithoutAnsible(t)
	rsa, rsaPublic := l.newKey("rsa", "rsa")
	ecdsa, _ := l.newKey("ecdsa", "ecdsa")
	_, authority := l.newKey("authority", "ed25519")
	rig.Run(t, "ssh-keygen", "-q", "-s", l.dir+"/authority", "-h", "-I", "node", "-n", "127.0.0.1", l.dir+"/host.pub")
	n := l.startUnknown(with(ubuntu("18.04.4"), map[string]string{
		"etc/ssh/host-rsa": rsa, "etc/ssh/host-ecdsa": ecdsa, "etc/ssh/host-cert.pub": l.read("host-cert.pub"),
		"etc/ssh/more": "HostKey /etc/ssh/host-rsa\nHostKey /etc/ssh/host-ecdsa\nHostCertificate /etc/ssh/host-cert.pub\n",
	}))
	l.kubeKey(n.as("node", asRoot))
	name := fmt.Sprintf("[127.0.0.1]:%d ", n.port)
	own := name + l.read("host.pub")
	rig.Write(t, l.dir, map[string]string{"hashed": own})
	rig.Run(t, "ssh-keygen", "-H", "-f", l.dir+"/hashed")
	files := map[string]string{
		"hashed": l.read("hashed"), "only its RSA key": name + rsaPublic, "an authority": "@cert-authority " + name + authority,
		"among damaged lines": "old 1024 35 1234\nhalf ssh-rsa AAA\n" + own,
	}
	for form, text := range with(files, rig.Forms(own)) {
		t.Log(form)
		rig.Write(t, l.home, map[string]string{".ssh/known_hosts": text})
		expectNodes(t, l.check(nodesReady), map[string]string{"node": "18.04.4"})
	}
	rig.Write(t, l.home, map[string]string{".ssh/known_hosts": own + "@revoked " + own})
	expectNodes(t, l.check(3, "--accept-new-hosts", "--state-dir", "state"), map[string]string{"node": "unknown: .*revoked"})
}

func TestRealWithoutAnsibleAHangingHostTimesOut(t *testing.T) {
	l := newLabWithoutAnsible(t)
	n, _ := l.hanging()
	l.kubeKey(n.as("late", asRoot), l.start(with(ubuntu("18.04.4"), map[string]string{"root/.bashrc": "sleep 600\n"})).as("login", asRoot))
	l.enter()
	var progress []string
	result := l.gather(fleet.Request{Inventory: "config.yaml", Timeout: 2 * time.Second}, func(done, total int) { progress = append(progress, fmt.Sprint(done, "/", total)) })
	if got := strings.Join(progress, " "); got != "0/2 1/2 2/2" || len(result.Nodes) != 2 {
		t.Errorf("progress went %s, for %d nodes", got, len(result.Nodes))
	}
	for _, node := range result.Nodes {
		if node.Unreachable != "timed out after 2 seconds" {
			t.Errorf("%s: %q", node.Name, node.Unreachable)
		}
	}
}

func TestRealWithoutAnsibleAnInterruptLeavesNothing(t *testing.T) {
	l := newLabWithoutAnsible(t)
	n, hangs := l.hanging()
	l.kubeKey(n.as("a-piped", asOps), n.as("b-terminal", asTTY), n.as("c-waiting", asRoot))
	cmd := l.command("check", "--node-only", "-i", "config.yaml", "--forks", "2")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	rig.Must(t, cmd.Start())
	defer cmd.Process.Kill() //nolint:errcheck // it has ended by then, unless the test failed
	rig.WaitFor(t, "both hosts to hold the binary", func() bool { return hangs() == 2 })
	rig.Must(t, cmd.Process.Signal(syscall.SIGINT))
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != 3 || stderr.String() != "gapready: interrupted\n" || strings.Contains(l.logins(n), "for root") {
		t.Errorf("%s:\n%s", cmd.ProcessState, &stderr)
	}
	rig.WaitFor(t, "the node to have no file of ours", func() bool {
		files, err := os.ReadDir(n.root + "/tmp")
		return err == nil && len(files) == 0
	})
	l.expectNoTrace()
}

func TestRealLimitSelectsWhatAnsibleSelects(t *testing.T) {
	l := newLabWithoutAnsible(t)
	down := node{port: closedPort(t)}
	l.kubeKey(down.as("m1", asRoot), down.as("n1", asRoot), down.as("n2", asRoot), down.as("n10", asRoot), down.as("spare", asRoot),
		"  roleGroups: {etcd: [m1, n1], worker: ['n[1:2]', n10], registry: []}\n")
	rig.Write(t, l.dir, map[string]string{
		"hosts": "spare\n[etcd]\nm1\nn1\n[worker]\nn1\nn2\nn10\n[registry]\n", "retry": "n2\nspare\n",
	})
	limits := []string{"worker", "m1, n2", "etcd:&worker", "!etcd", "!n1:worker", "n?", "w*,registry", "~n1.*", "ungrouped", "all:!n*", "@retry"}
	control := exec.Command("sh", append([]string{"-c", `for limit; do ansible all -i hosts --list-hosts --limit "$limit"; done`, "sh"}, limits...)...)
	control.Dir = l.dir
	control.Env = append(l.env(), "PATH=/usr/bin:/bin", "LC_ALL=C.UTF-8", "ANSIBLE_FORCE_COLOR=0")
	lists := regexp.MustCompile(`hosts \(\d+\):`).Split(rig.Output(t, control), -1)[1:]
	for i, limit := range limits {
		var got []string
		for _, node := range l.check(3, "--limit", limit).Nodes {
			got = append(got, node.Name)
		}
		slices.Sort(got)
		if want := slices.Sorted(strings.FieldsSeq(lists[i])); !slices.Equal(got, want) {
			t.Errorf("--limit %s: got %q, want %q", limit, got, want)
		}
	}
}
