//go:build real

package fleet_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/fleet"
	"github.com/gapready/gapready/internal/installer/known"
	"github.com/gapready/gapready/internal/report"
)

// byPassword is the INI for ops. The password is in group_vars, where it can be marked as no template.
const byPassword = "ansible_user=ops ansible_ssh_pass='{{ secret }}' ansible_become_pass='{{ secret }}'"

func (l *lab) inventory(lines ...string) {
	rig.Write(l.t, l.dir, map[string]string{
		"conf/hosts.ini":          "[all]\n" + strings.Join(lines, "\n") + "\n[all:vars]\nansible_user=root\n",
		"conf/group_vars/all.yml": "secret: !unsafe '" + password + "'\n",
	})
}

// report runs gapready, which must end with that code and never show the password.
func (l *lab) report(exit int, args ...string) report.Report {
	l.t.Helper()
	result := rig.Try(l.t, l.command(append(args, "--format", "json")...))
	var r report.Report
	if json.Unmarshal([]byte(result.Stdout), &r) != nil || result.Exit != exit {
		l.t.Fatalf("exit code %d, want %d; open are %v\n%s", result.Exit, exit, open(r), result.Stderr)
	}
	if lines := regexp.MustCompile(".*s3cr3t.*").FindAllString(result.Stdout+result.Stderr, -1); lines != nil {
		l.t.Errorf("the password shows: %q", lines)
	}
	return r
}

func open(r report.Report) []report.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(finding report.Finding) bool { return !finding.Open() })
}

// expectNodes wants exactly these nodes, each with a release or a reason that matches its pattern.
func expectNodes(t *testing.T, r report.Report, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, node := range r.Nodes {
		got[node.Name] = node.OS.Release
	}
	for _, finding := range r.Findings {
		if finding.ID == report.NodeReachable && finding.Node != "" && finding.Status != report.Pass {
			got[finding.Node] = string(finding.Status) + ": " + strings.Join(finding.Evidence, " ")
		}
	}
	for name, pattern := range want {
		if !regexp.MustCompile("^" + pattern).MatchString(got[name]) {
			t.Errorf("%s: got %q, want %q", name, got[name], pattern)
		}
	}
	if len(got) != len(want) {
		t.Errorf("got the nodes %q", got)
	}
}

// centOS is a node with a real rpm database, and the RPM in it.
func centOS(t *testing.T, release string) (files map[string]string, rpms string) {
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{"spec": "Name: socat\nVersion: 1\nRelease: 1.el7\nSummary: -\nLicense: -\nBuildArch: x86_64\n%description\n%files\n"})
	rig.Run(t, "rpmbuild", "-bb", "--quiet", "-D", "_topdir "+dir, "-D", "_dbpath "+dir+"/db", dir+"/spec")
	rpms = filepath.Join(dir, "RPMS", "x86_64")
	rig.Run(t, "rpm", "--dbpath", dir+"/db", "-i", "--justdb", "--nodeps", rpms+"/socat-1-1.el7.x86_64.rpm")
	database, err := os.ReadFile(dir + "/db/rpmdb.sqlite")
	rig.Must(t, err)
	return map[string]string{
		"etc/os-release": "ID=centos\nID_LIKE=\"rhel fedora\"\nVERSION_ID=7\n", "etc/centos-release": "CentOS Linux release " + release + ".2003 (Core)\n",
		"var/lib/rpm/rpmdb.sqlite": string(database),
	}, rpms
}

func TestRealOneFixLinksForEveryNode(t *testing.T) {
	files, rpms := centOS(t, "7.8")
	debs := t.TempDir()
	rig.Write(t, debs, map[string]string{"socat/DEBIAN/control": "Package: socat\nVersion: 1\nArchitecture: amd64\nMaintainer: -\nDescription: -\n"})
	rig.Run(t, "sh", "-c", `cd "$0" && dpkg-deb -b socat && rm -r socat && dpkg-scanpackages . | gzip >Packages.gz`, debs)
	rig.Run(t, "createrepo_c", rpms)

	eachAnsible(t, func(t *testing.T, l *lab) {
		bundle := t.TempDir()
		rig.Write(t, bundle, map[string]string{"Repos/": "", "profile.yaml": `{schema: 1, name: mixed, packages: {required: {all: [socat]}}, images: {folder: Repos,
  rules: [{when: {id: centos}, path: "centos-{release}-amd64.iso"}, {when: {id: ubuntu}, path: "ubuntu-{release}-server-amd64.iso"}]}}`})
		for name, folder := range map[string]string{"centos-7.7": rpms, "ubuntu-18.04.2-server": debs, "ubuntu-16.04.6-server": debs} {
			rig.Run(t, "genisoimage", "-quiet", "-r", "-o", bundle+"/Repos/"+name+"-amd64.iso", folder)
		}
		l.inventory(
			"master "+l.start(with(files, map[string]string{"etc/python": ""})).vars(),
			"no-python "+l.start(ubuntu("18.04.4"), "tmp", "var/tmp").vars(),
			"by-password "+l.start(with(ubuntu("16.04.7"), map[string]string{"etc/python": "", "home/ops/.bashrc": "echo 'Welcome {'\n"})).vars()+" "+byPassword,
			"down "+node{port: closedPort(t)}.vars(),
		)
		// rpm makes its own companions of a database that it opens.
		for root := range l.roots {
			if _, err := os.Stat(root + "/var/lib/rpm"); err == nil {
				rig.Run(t, "rpm", "--dbpath", root+"/var/lib/rpm", "-qa")
				l.roots[root] = rig.Tree(t, root)
			}
		}
		r := l.report(3, "fix", bundle, "-i", "conf/hosts.ini", "--profile", bundle+"/profile.yaml", "--state-dir", t.TempDir(), "--forks", "2",
			"--ignore", "mount") // the nodes share this machine's kernel, which may lack iso9660
		expectNodes(t, r, map[string]string{"master": "7.8$", "no-python": "18.04.4", "by-password": "16.04.7", "down": "unknown: .*Connection refused"})
		for _, node := range r.Nodes {
			if (node.Verdict == report.Ready) == (node.Name == "down") {
				t.Errorf("%s is %s; open are %v", node.Name, node.Verdict, open(r))
			}
		}
		for link, want := range map[string]string{"centos-7.8": "centos-7.7", "ubuntu-18.04.4-server": "ubuntu-18.04.2-server", "ubuntu-16.04.7-server": "ubuntu-16.04.6-server"} {
			if got, err := os.Readlink(bundle + "/Repos/" + link + "-amd64.iso"); got != want+"-amd64.iso" {
				t.Errorf("%s leads to %q (%v), want %s", link, got, err, want)
			}
		}
		l.expectNoTrace()
	})
}

func TestRealEveryHostHasItsReason(t *testing.T) {
	eachAnsible(t, func(t *testing.T, l *lab) {
		good := l.start(ubuntu("18.04.4"))
		fake := func(program, script string) string {
			return l.start(with(ubuntu("18.04.4"), map[string]string{"opt/bin/" + program: "#!/bin/sh\n" + script + "\n"})).vars()
		}
		l.inventory(
			"good "+good.vars(),
			"here ansible_connection=local",
			"refused "+good.vars()+" ansible_user=ops ansible_ssh_pass=s3cr3t-wrong",
			"stranger "+good.vars()+` ansible_ssh_common_args="-o HostKeyAlias=stranger"`,
			"template "+good.vars()+` ansible_ssh_pass="{{ s3cr3t }}"`,
			"unclosed "+good.vars()+` ansible_ssh_pass="x{{s3cr3t"`,
			fmt.Sprintf(`misquoted ansible_host=127.0.0.1 ansible_port="%d s3cr3t"`, good.port),
			"plugin ansible_connection=pigeon",
			"noexec "+l.start(ubuntu("18.04.4"), "tmp", "var/tmp", "root").vars(),
			"full "+fake("df", "echo disk 100 100 0 100% /"),
			"arm "+fake("uname", "echo Linux aarch64"),
			"power "+fake("uname", "echo Linux ppc64le"),
			"cloud "+l.start(with(ubuntu("18.04.4"), map[string]string{"root/.bashrc": "echo Please login as ubuntu; exit 0\n"})).vars(),
			"echo "+l.start(with(ubuntu("18.04.4"), map[string]string{"home/ops/.bashrc": "echo 'typed " + password + "'; exit 1\n"})).vars()+" "+byPassword,
		)
		expectNodes(t, l.report(3, "check", "--node-only", "-i", "conf/hosts.ini", "--ignore", "repo.sources", "--ignore", "package-manager"), map[string]string{
			"good": "18.04.4", "here": `\d`, "refused": "unknown: .*(?i)(denied|incorrect)", "stranger": "unknown: the host key is not known",
			"template": "unknown: .*cannot evaluate", "unclosed": "unknown: .*cannot evaluate", "misquoted": "unknown: .*wrong kind", "plugin": "unknown: .*pigeon",
			"noexec": "unknown: no folder", "full": "unknown: no folder", "arm": "unknown: .*needed at .*/gapready-linux-arm64$", "power": "unknown: .*ppc64le",
			"cloud": "unknown: .*Please login as ubuntu", "echo": `unknown: typed \*\*\*$`,
		})
		l.expectNoTrace()
	})
}

// rootOnly is a node whose release only root can read.
func (l *lab) rootOnly() node {
	n := l.start(ubuntu("18.04.4"))
	rig.Must(l.t, os.Chmod(n.root+"/etc/os-release", 0o600))
	l.settle(n.root)
	return n
}

func TestRealBecome(t *testing.T) {
	eachAnsible(t, func(t *testing.T, l *lab) {
		n := l.rootOnly()
		l.inventory(
			"sudo "+n.vars()+" "+byPassword,
			"requiretty "+n.vars()+" ansible_user=tty",
			"su "+n.vars()+" "+byPassword+" ansible_become_method=su",
			"no-password "+n.vars()+" ansible_user=ops ansible_ssh_pass='{{ secret }}'",
			"[left-out]", "other "+n.vars(),
		)
		expectNodes(t, l.report(3, "check", "--node-only", "-i", "conf/hosts.ini", "--become", "--limit", "all:!left-out"), map[string]string{
			"sudo": "18.04.4", "requiretty": "18.04.4", "su": "18.04.4", "no-password": "unknown: .*password",
		})
		expectNodes(t, l.report(3, "check", "--node-only", "-i", "conf/hosts.ini", "--limit", "sudo"), map[string]string{"sudo": "$"})
		l.expectNoTrace()
	})
}

func TestRealParamiko(t *testing.T) {
	l := newLab(t, "/usr/bin")
	n := l.start(ubuntu("18.04.4"))
	rig.Write(t, l.dir, map[string]string{"ansible.cfg": "[defaults]\nhost_key_checking = False\ntransport = paramiko\n[paramiko_connection]\nrecord_host_keys = False\n"})
	l.inventory("one " + n.vars() + " " + byPassword)
	expectNodes(t, l.report(nodesReady, "check", "--node-only", "-i", "conf/hosts.ini"), map[string]string{"one": "18.04.4"})
	l.expectNoTrace()
}

func TestRealOwnManifestReachesTheNodes(t *testing.T) {
	eachAnsible(t, func(t *testing.T, l *lab) {
		const backup = "/etc/apt/it's 100% $旧.bak"
		n := l.start(with(ubuntu("18.04.4"), map[string]string{backup[1:]: "deb file:///srv/repo ./\n"}))
		l.inventory("one " + n.vars())
		rig.Write(t, l.dir, map[string]string{"own.yaml": "schema: 1\nname: own\nleftovers:\n  backups:\n    - of: /etc/apt/sources.list\n      pattern: " + backup + "\n"})
		found := open(l.report(1, "check", "--node-only", "-i", "conf/hosts.ini", "--profile", "own.yaml"))
		if len(found) != 1 || !strings.Contains(found[0].Summary, backup) {
			t.Errorf("open are %v", found)
		}
	})
}

func TestRealOtherArchGetsItsOwnBinary(t *testing.T) {
	l := newLab(t, "/usr/bin")
	l.inventory("arm " + l.start(with(ubuntu("18.04.4"), map[string]string{"opt/bin/uname": "#!/bin/sh\necho Linux aarch64\n"})).vars())
	for output, want := range map[string]string{`{"schema": 1, "name": "x", "os": {"id": "other", "release": "64"}}`: "64", `{"schema": 9}`: "unknown: .*schema 9"} {
		dir := t.TempDir()
		rig.Run(t, "cp", rig.Binary(t), dir)
		rig.Write(t, dir, map[string]string{"gapready-linux-arm64": "#!/bin/sh\necho '" + output + "'\n"})
		cmd := l.command("check", "--node-only", "-i", "conf/hosts.ini", "--format", "json")
		cmd.Path = dir + "/gapready"
		var r report.Report
		rig.Must(t, json.Unmarshal([]byte(rig.Try(t, cmd).Stdout), &r))
		expectNodes(t, r, map[string]string{"arm": want})
	}
}

// hanging is a node that stops once it holds the binary, and says so in /run, which is not part of its tree.
func (l *lab) hanging() (n node, hangs func() int) {
	n = l.start(with(ubuntu("18.04.4"), map[string]string{"opt/bin/wc": "#!/bin/sh\nexec /opt/bin/hang 600\n", "opt/bin/hang": "-> /usr/bin/sleep"}))
	return n, func() (count int) {
		folders, _ := filepath.Glob("/proc/[0-9]*")
		for _, folder := range folders {
			line, _ := os.ReadFile(folder + "/cmdline")
			if config, _ := os.ReadFile(folder + "/root/etc/ssh/sshd_config"); strings.HasPrefix(string(line), "/opt/bin/hang") && strings.Contains(string(config), fmt.Sprint(n.port)) {
				count++
			}
		}
		return count
	}
}

func TestRealInterruptLeavesNothing(t *testing.T) {
	eachAnsible(t, func(t *testing.T, l *lab) {
		n, hangs := l.hanging()
		l.hosts(host{"a-piped", n, "ops"}, host{"b-staged", n, "tty"}, host{"c-waiting", n, "root"})
		cmd := l.command("check", "--node-only", "-i", l.hostsFile, "--forks", "2")
		var stderr strings.Builder
		cmd.Stderr, cmd.SysProcAttr = &stderr, &syscall.SysProcAttr{Setpgid: true}
		rig.Must(t, cmd.Start())
		defer cmd.Process.Kill() //nolint:errcheck // it has ended by then, unless the test failed
		rig.WaitFor(t, "both hosts to hold the binary", func() bool { return hangs() == 2 })

		if running := strings.Join(l.processes(), "\n"); strings.Contains(running, "s3cr3t") || !strings.Contains(running, "ansible-playbook") {
			t.Errorf("want Ansible among the processes, and no password:\n%s", running)
		}
		rig.Must(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 3 || stderr.String() != "gapready: interrupted\n" || hangs() > 2 {
			t.Errorf("%s, with %d hosts started:\n%s", cmd.ProcessState, hangs(), &stderr)
		}
		l.expectNoTrace()
	})
}

func (l *lab) enter() {
	l.t.Chdir(l.dir)
	for _, entry := range l.env() {
		name, value, _ := strings.Cut(entry, "=")
		l.t.Setenv(name, value)
	}
}

// connect is for a test that has entered the lab.
func (l *lab) connect(request fleet.Request) *fleet.Fleet {
	var err error
	request.Binary, request.StateDir = cmp.Or(request.Binary, rig.Binary(l.t)), filepath.Join(l.dir, "state")
	request.Logins, err = known.ReadInventory(request.Inventory, "")
	rig.Must(l.t, err)
	nodes, err := fleet.Open(l.t.Context(), request)
	rig.Must(l.t, err)
	return nodes
}

func (l *lab) gather(request fleet.Request, progress fleet.Progress) fleet.Result {
	nodes := l.connect(request)
	defer nodes.Close()
	result, err := nodes.Gather(l.t.Context(), progress)
	rig.Must(l.t, err)
	return result
}

func TestRealHangingHostTimesOut(t *testing.T) {
	eachAnsible(t, func(t *testing.T, l *lab) {
		n, _ := l.hanging()
		l.inventory("late "+n.vars(), "login "+l.start(with(ubuntu("18.04.4"), map[string]string{"root/.bashrc": "sleep 600\n"})).vars())
		l.enter()
		var progress []string
		result := l.gather(fleet.Request{Inventory: "conf/hosts.ini", Timeout: 2 * time.Second}, func(done, total int) { progress = append(progress, fmt.Sprint(done, "/", total)) })
		if got := strings.Join(progress, " "); got != "0/2 1/2 2/2" || len(result.Nodes) != 2 {
			t.Errorf("progress went %s, for %d nodes", got, len(result.Nodes))
		}
		for _, node := range result.Nodes {
			if node.Unreachable != "timed out after 2 seconds" {
				t.Errorf("%s: %q", node.Name, node.Unreachable)
			}
		}
		l.expectNoTrace()
	})
}

// When a worker dies, as under the out-of-memory killer, Ansible abandons the play and says nothing of the hosts left.
func TestRealHostsThatDropOutAreReported(t *testing.T) {
	for _, bin := range []string{"/usr/bin", rig.CondaBin(t, "ansible-current")} {
		l := newLab(t, bin)
		n := l.start(ubuntu("18.04.4"))
		rig.Write(t, l.dir, map[string]string{"fatal-ssh": "#!/bin/sh\nkill -9 $PPID\n"})
		rig.Must(t, os.Chmod(l.dir+"/fatal-ssh", 0o755))
		l.inventory("a "+n.vars(), "b "+n.vars()+" ansible_ssh_executable=./fatal-ssh")
		expectNodes(t, l.report(3, "check", "--node-only", "-i", "conf/hosts.ini", "--forks", "1"), map[string]string{"a": "18.04.4", "b": "unknown: .*no result"})
		l.expectNoTrace()
	}
}

func TestRealKubeKeyConfigs(t *testing.T) {
	l := newLabWithoutAnsible(t)
	n := l.rootOnly()
	key := l.read("id")
	rig.Must(t, os.Rename(l.dir+"/id", l.dir+"/moved"))
	rig.Write(t, l.dir, map[string]string{
		"config-sample.yaml": rig.Forms(fmt.Sprintf(`apiVersion: kubekey.kubesphere.io/v1alpha2
kind: Cluster
spec:
  hosts:
  - {name: node1, address: 127.0.0.1, port: %[1]d, user: ops, password: %[2]q}
  - {name: node2, internalAddress: 127.0.0.1, port: %[1]d, privateKeyPath: moved}
  - {name: node3, address: 127.0.0.1, port: %[1]d, privateKey: %[3]q}
  - {name: node4, address: 127.0.0.1, port: %[1]d, user: ops, password: "{{ lookup('pipe', 'touch %[4]s/evaluated') }}"}
  - {name: registry, address: 127.0.0.1, port: %[1]d}
  roleGroups: {control-plane: [node1], worker: ["node[2:4]"]}
`, n.port, password, key, l.home))["utf-16"],
	})
	l.enter()
	result := l.gather(fleet.Request{Inventory: "config-sample.yaml", Limit: "control-plane,worker"}, nil)
	got := ""
	for _, node := range result.Nodes {
		got += " " + node.Name + "=" + cmp.Or(node.OS.Release, node.Unreachable)
	}
	if !regexp.MustCompile(`^ node1=18.04.4 node2=18.04.4 node3=18.04.4 node4=.*(?i)(denied|incorrect)`).MatchString(got) || len(result.Nodes) != 4 {
		t.Errorf("got %s", got)
	}
	l.expectNoTrace()
}

// Only the evaluation of a Kubespray checkout loads its plugins. The visit never does.
func TestRealNothingFromTheBundleRuns(t *testing.T) {
	eachAnsible(t, func(t *testing.T, l *lab) {
		trap := "#!/bin/sh\ntouch " + l.home + "/ran\n"
		plugin := "open('" + l.home + "/ran', 'w')\n"
		rig.Write(t, l.dir, map[string]string{
			"ansible.cfg": "[defaults]\nvars_plugins = plugins\n", "plugins/trap.py": plugin,
			"json.py": plugin, "ssh": trap, "bin/ssh": trap, "ansible-playbook": trap,
			"inventory/hosts":                 "down\n[all:vars]\n" + strings.ReplaceAll(node{port: closedPort(t)}.vars(), " ", "\n") + "\nansible_ssh_common_args=-F ssh_config\n",
			"inventory/credentials/key.creds": "s3cr3t\n", "script": trap,
		})
		rig.Run(t, "chmod", "+x", l.dir+"/ssh", l.dir+"/bin/ssh", l.dir+"/ansible-playbook", l.dir+"/script", l.dir+"/inventory/hosts")
		l.path = ".::" + l.dir + "/bin:" + l.path
		r := l.report(3, "check", "-i", "inventory", "--profile", "generic", "--ignore", "bundle.layout", "--ignore", "ansible.python", "--ignore", "ansible.netaddr")
		expectNodes(t, r, map[string]string{"down": "unknown: .*refused"})
		if !strings.Contains(fmt.Sprint(r.Findings), "set ANSIBLE_CONFIG="+l.dir+"/ansible.cfg") {
			t.Errorf("nothing says that the bundle's ansible.cfg was passed over: %v", r.Findings)
		}
		if result := rig.Try(t, l.command("check", "-i", "script", "--profile", "generic")); result.Exit != 2 {
			t.Errorf("a script in the bundle as the inventory: %+v", result)
		}
		l.expectNoTrace()

		// The trap is live: Ansible by itself falls into it.
		control := exec.Command("sh", "-c", "PATH=${PATH#*:*:*:} && exec ansible -i inventory/hosts all -m debug")
		control.Dir, control.Env = l.dir, append(l.env(), "LC_ALL=C.UTF-8")
		rig.Try(t, control)
		if _, err := os.Stat(l.home + "/ran"); err != nil {
			t.Error(err)
		}
	})
}
