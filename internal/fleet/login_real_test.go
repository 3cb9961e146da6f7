//go:build real

package fleet_test

import (
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

// loginCase is a node that gapready can log in to, and the subject of the failure that each KubeKey meets there.
type loginCase struct {
	name, user         string
	files              map[string]string
	version3, version4 string
}

func loginCases() []loginCase {
	const (
		sudoers = "Defaults !lecture\nroot ALL=(ALL) ALL\n"
		chinese = "export LC_ALL=C.UTF-8 LANGUAGE=zh_CN\n"
	)
	one := func(name, content string) map[string]string { return map[string]string{name: content} }
	return []loginCase{
		{name: "root", user: "root"},
		{name: "password", user: "ops"},
		{"requiretty-and-dash", "tty", nil, "", "ssh-shell"},
		{name: "lecture", user: "ops", files: one("etc/sudoers", "ops ALL=(ALL) ALL\n")},
		{name: "unresolved-host-name", user: "root", files: map[string]string{"etc/hosts": "", "etc/nsswitch.conf": "hosts: files\n"}},
		{name: "chinese-without-password", user: "root", files: one("root/.bashrc", chinese)},
		{name: "sudo-only-for-bash", user: "ops", files: one("etc/sudoers", sudoers+"ops ALL=(root) SETENV: /bin/bash\n")},
		{name: "interactive-greeting", user: "root", files: one("root/.bashrc", "case $- in *i*) echo hello;; esac\n")},
		{"no-sftp", "root", one("etc/ssh/sftp", ""), "ssh-sftp", "ssh-sftp"},
		{"absent-sftp-server", "ops", one("etc/ssh/sftp", "Subsystem sftp /absent\n"), "ssh-sftp", "ssh-sftp"},
		{"greeting", "ops", one("home/ops/.bashrc", "echo hello\n"), "ssh-output", "ssh-output"},
		{"blank-line", "root", map[string]string{"root/.bashrc": "echo\n", "etc/ssh/sftp": "Subsystem sftp /usr/lib/openssh/sftp-server\n"}, "ssh-output", "ssh-output"},
		{"stty", "root", one("root/.bashrc", "stty -ixon\n"), "", "ssh-output"},
		{"no-terminal", "root", one("etc/ssh/more", "PermitTTY no\n"), "ssh-terminal", "ssh-terminal"},
		{"no-terminal-for-ops", "ops", one("etc/ssh/more", "Match User ops\n  PermitTTY no\n"), "ssh-terminal", "ssh-terminal"},
		{"root-not-in-sudoers", "root", one("etc/sudoers", "Defaults !lecture\n"), "sudo-rights", "sudo-rights"},
		{"no-setenv", "ops", one("etc/sudoers", sudoers+"ops ALL=(ALL) NOSETENV: ALL\n"), "sudo-rights", "sudo-rights"},
		{"chinese", "ops", one("home/ops/.bashrc", chinese), "sudo-prompt", "sudo-prompt"},
		{"own-prompt", "ops", one("etc/sudoers", sudoers+"Defaults passprompt=\"Your word? \", timestamp_type=global\nops ALL=(ALL) ALL\n"), "sudo-prompt", "sudo-prompt"},
	}
}

// startForLogin starts a node on which the printed commands can reload sshd. The file etc/ssh/sftp replaces its Subsystem line.
func (l *lab) startForLogin(files map[string]string) node {
	n := l.start(with(with(ubuntu("18.04.4"), map[string]string{
		"opt/bin/systemctl": "#!/bin/sh\n[ \"$*\" = 'reload ssh' ] && kill -HUP 1\n", "opt/bin/sshd": "-> /usr/sbin/sshd", "opt/bin/visudo": "-> /usr/sbin/visudo",
		"opt/bin/usermod": "-> /usr/sbin/usermod",
	}), files))
	if line, replaced := files["etc/ssh/sftp"]; replaced {
		l.powerCut(n)
		rig.Write(l.t, n.root, map[string]string{"etc/ssh/sshd_config": strings.Replace(n.file("etc/ssh/sshd_config"), "Subsystem sftp internal-sftp\n", line, 1)})
		l.boot(&n)
	}
	return n
}

// loginFailures returns the subjects of each node's failed prerequisites.
func loginFailures(r report.Report) map[string]string {
	failures := map[string]string{}
	for _, finding := range open(r) {
		if finding.ID == report.NodeReachable {
			failures[finding.Node] += fmt.Sprint(finding.Evidence)
		} else if finding.ID == report.Prerequisites && finding.Status == report.Fail {
			failures[finding.Node] += finding.Subject
		}
	}
	return failures
}

func TestRealLoginsThatStopKubeKeyAndTheCommandsThatFixThem(t *testing.T) {
	l := newLabWithoutAnsible(t)
	rig.Write(t, l.home, map[string]string{"id": l.read("id")})
	version4 := "apiVersion: kubekey.kubesphere.io/v1\nkind: Inventory\nspec:\n  vars: {connector: {type: ssh, host: 127.0.0.1, private_key: id}}\n  hosts:\n"
	nodes := map[string]node{}
	var hosts []host
	want3, want4 := map[string]string{}, map[string]string{"tilde": "ssh-key-path"}
	for _, c := range loginCases() {
		n := l.startForLogin(c.files)
		nodes[c.name], want3[c.name], want4[c.name] = n, c.version3, c.version4
		hosts = append(hosts, host{c.name, n, c.user})
		version4 += fmt.Sprintf("    %s: {connector: {port: %d, user: %s, password: '%s'}}\n", c.name, n.port, c.user, map[string]string{"ops": password}[c.user])
	}
	l.hosts(hosts...)
	rig.Write(t, l.dir, map[string]string{"4.yaml": version4 + fmt.Sprintf("    tilde: {connector: {port: %d, private_key: \"~/id\"}}\n", nodes["root"].port)})

	var r report.Report
	for _, version := range []struct {
		file string
		want map[string]string
	}{{"config.yaml", want3}, {"4.yaml", want4}} {
		maps.DeleteFunc(version.want, func(_, subject string) bool { return subject == "" })
		r = l.report(1, "check", "--node-only", "-i", version.file)
		if diff := cmp.Diff(version.want, loginFailures(r)); diff != "" {
			t.Fatalf("%s (-want +got):\n%s", version.file, diff)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(want4)) {
		failure := finding(t, r, report.Prerequisites, name, want4[name])
		fix := exec.Command("sh", "-c", failure.Next)
		if failure.RunOn == report.OnNode {
			fix = exec.Command("ssh", "-F", "ssh_config", "-p", fmt.Sprint(nodes[name].port), "root@127.0.0.1", failure.Next)
		}
		fix.Dir = l.dir
		rig.Output(t, fix)
	}
	for _, file := range []string{"config.yaml", "4.yaml"} {
		if failures := loginFailures(l.report(nodesReady, "check", "--node-only", "-i", file)); len(failures) > 0 {
			t.Errorf("%s, after the printed commands: %q", file, failures)
		}
	}
}

func TestRealALoginThatKubeKeyCannotMakeIsAFailure(t *testing.T) {
	l := newLabWithoutAnsible(t)
	start := func(name, content string) node {
		return l.start(with(ubuntu("18.04.4"), map[string]string{name: content}))
	}
	expired := l.start(ubuntu("18.04.4"))
	rig.Write(t, expired.root, map[string]string{"etc/shadow": regexp.MustCompile(`(?m)^(ops:[^:]*):\d*`).ReplaceAllString(expired.file("etc/shadow"), "$1:0")})
	l.settle(expired.root)
	l.hosts(
		host{"expired", expired, "ops"},
		host{"no-passwords", start("etc/ssh/more", "PasswordAuthentication no\n"), "ops"},
		host{"no-sudo", start("etc/sudoers", "Defaults !lecture\nops ALL=(root) /usr/bin/true\n"), "ops"})
	r := l.report(1, "check", "--node-only", "-i", "config.yaml")
	for name, cause := range map[string]string{"expired": "expired", "no-passwords": "no login by password", "no-sudo": "`sudo -E` fails"} {
		if got := finding(t, r, report.NodeReachable, name, ""); got.Status != report.Fail || !strings.Contains(fmt.Sprint(got.Evidence), cause) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestRealAnRSAHostKeyWithOnlySHA1(t *testing.T) {
	l := newLabWithoutAnsible(t)
	private, public := l.newKey("rsa", "rsa")
	old := with(ubuntu("18.04.4"), map[string]string{"etc/ssh/host": private, "etc/ssh/more": "HostKeyAlgorithms ssh-rsa\n"})
	known, unknown := l.startUnknown(old), l.startUnknown(old)
	l.trust(known.port, public)
	l.hosts(host{"known", known, "root"}, host{"new", unknown, "ops"})
	expectNodes(t, l.check(nodesReady, "--accept-new-hosts", "--state-dir", "state"), map[string]string{"known": "18.04.4", "new": "18.04.4"})
}

func TestRealAPlainINIInventoryNeedsNoAnsible(t *testing.T) {
	l := newLabWithoutAnsible(t)
	const plain = "s3cr3t #1"
	n := l.rootOnly()
	asksInteractively := l.start(with(ubuntu("18.04.4"), map[string]string{"etc/ssh/more": "UsePAM yes\nPasswordAuthentication no\n"}))
	for _, n := range []node{n, asksInteractively} {
		hash := strings.TrimSpace(rig.Run(t, "openssl", "passwd", "-6", plain))
		rig.Write(t, n.root, map[string]string{"etc/shadow": "root:" + hash + ":1::::::\nops:" + hash + ":1::::::\n"})
		l.settle(n.root)
	}
	rig.Write(t, l.dir, map[string]string{"conf/hosts.ini": fmt.Sprintf(`[all]
master ansible_connection=local
node[1:2] %[1]s
pam %[2]s
keyed %[1]s ansible_user=root ansible_ssh_private_key_file=id
[kube-node]
node[1:2]
pam
[k8s-cluster:children]
kube-node
[k8s-cluster:vars]
ansible_user=ops
ansible_become_pass=%[3]s
`, n.vars(), asksInteractively.vars(), plain)})
	check := []string{"check", "--node-only", "-i", "conf/hosts.ini", "--ignore", "repo.sources", "--ignore", "package-manager", "--probe=false"}
	expectNodes(t, l.report(3, append(check, "--become")...), map[string]string{
		"master": `\d`, "node1": "18.04.4", "node2": "18.04.4", "pam": "18.04.4", "keyed": "18.04.4",
	})
	expectNodes(t, l.report(3, append(check, "--limit", "k8s-cluster:!node2")...), map[string]string{"node1": "$", "pam": "18.04.4"})
	l.expectNoTrace()

	rig.Write(t, l.dir, map[string]string{"conf/group_vars/all.yml": "ansible_port: 1\n"})
	l.run(2, strings.Join(check, " "), "needs Ansible: .*group_vars")
}
