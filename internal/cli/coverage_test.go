package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

// leavesOut requires an entry of unchecked, and returns it.
func (o *outcome) leavesOut(id report.ID) report.Unchecked {
	o.Helper()
	i := slices.IndexFunc(o.Unchecked, func(entry report.Unchecked) bool { return entry.ID == id })
	if i < 0 {
		o.Fatalf("%s is not unchecked in:\n%s", id, o.Text)
	}
	if !strings.Contains(o.Text, o.Unchecked[i].Next) || regexp.MustCompile(`(?m)^Ready[.,]`).MatchString(o.Text) {
		o.Errorf("the text hides that %s is unchecked:\n%s", id, o.Text)
	}
	return o.Unchecked[i]
}

func TestAWorkerWithoutTheBundleIsLedToItsProblem(t *testing.T) {
	n := ubuntuTree(t, map[string]string{"etc/hostname": "worker1\n"})
	n.image(nobleISO, "deb", "socat 1 amd64 base (= 0)")
	gap := n.check(0, "--profile", "kubespray").leavesOut(report.Packages)
	n.check(3, "--profile", "kubespray", "--strict")

	t.Chdir(t.TempDir())
	runText(t, 0, shellWords(t, gap.Next)[1:]...)
	if !strings.Contains(gap.Reason, "`gapready check BUNDLE --facts worker1.json`") {
		t.Fatal(gap.Reason)
	}
	runReport(t, 1, "check", n.bundle, "--facts", "worker1.json", "--package", "socat").has(report.Packages, report.Fail, "needs base")
}

func TestTheOtherHostsOfTheBundlesInventoryAreUnchecked(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso78)
	w.write(map[string]string{"conf/hosts.ini": "\ufeff[all]\r\nmaster3\r\nnode1 ansible_ssh_pass=hunter2\r\nnode2\r\n"})
	o := w.check(0)
	gap := o.leavesOut(report.OtherNodes)
	if want := []string{"gapready", "check", w.bundle, "-i", w.path("conf/hosts.ini")}; !slices.Equal(shellWords(t, gap.Next), want) {
		t.Errorf("next is %s", gap.Next)
	}
	if !strings.Contains(gap.Reason, "node1 and node2") || strings.Contains(o.Stdout+o.Text, "hunter2") {
		t.Error(o.Stdout)
	}
	w.node("node1", centOS("7.8"), yum3, bash)
	w.node("node2", centOS("7.8"), yum3, bash)
	if o = w.check(0); slices.ContainsFunc(o.Unchecked, func(entry report.Unchecked) bool { return entry.ID == report.OtherNodes }) {
		t.Error(o.Text)
	}
}

func TestTheControllerIsUncheckedWithFactsFiles(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso78)
	if gap := w.check(0).leavesOut(report.AnsibleNetaddr); !strings.HasSuffix(gap.Next, " --controller") || gap.RunOn != report.Here {
		t.Errorf("%+v", gap)
	}
	if o := w.check(3, "--strict"); o.Nodes[0].Verdict != report.Incomplete {
		t.Error(o.Stdout)
	}
	w.check(0, "--strict", "--ignore", "ansible.python", "--ignore", "ansible.netaddr", "--ignore", "mount")
}

func TestNoFormOfTheReportSaysABareReady(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso78)
	w.node("node1", centOS("7.8"), yum3, bash)
	t.Setenv("SOURCE_DATE_EPOCH", "86400")
	form := func(name string) *outcome {
		return runText(t, 3, "check", w.bundle, "--facts", w.facts, "--format", name)
	}
	form("yaml").says("unchecked:\n  - id: mount")
	page := form("html").says("<h2>Not checked</h2>").says("1970-01-02 00:00")
	for _, text := range []string{page.Stdout, form("text").Stdout} {
		text = regexp.MustCompile(`(?is)<style>.*</style>|gapready|/Test\w+`).ReplaceAllString(text, "")
		if bare := regexp.MustCompile(`(?i).{0,40}\bready\b.{0,40}`).FindString(text); bare != "" {
			t.Errorf("a bare ready: %s", bare)
		}
	}
}

func TestAFolderThatIsNoBundleSaysWhatToRunOnANode(t *testing.T) {
	n := ubuntuTree(t, nil)
	t.Chdir(n.bundle)
	n.scope = nil
	n.check(2).says("gapready check --node-only")
	n.image(nobleISO, "deb", "socat 1 amd64")
	if gap := n.check(0).leavesOut(report.Packages); gap.Next != "gapready check --node-only" {
		t.Errorf("%+v", gap)
	}
}

func TestEveryCommandSaysWhereToRunIt(t *testing.T) {
	w := newWorld(t)
	w.image(nobleISO, "deb", "socat 1 amd64")
	for _, name := range []string{"node1", "node2"} {
		system := ubuntu("24.04")
		system["etc/apt/sources.list"] = "deb http://archive.ubuntu.com/ubuntu noble main\n"
		w.node(name, system, "base 1 amd64")
	}
	o := w.check(1, "--profile", "kubespray")
	for _, finding := range o.Findings {
		if (finding.Next == "") != (finding.RunOn == "") || finding.ID == report.RepoSources && finding.RunOn != report.OnNode {
			t.Errorf("%s: %q is to be run on %q", finding.ID, finding.Next, finding.RunOn)
		}
	}
	if !regexp.MustCompile(`On node\[1-2\]:\n +gapready fix .* --disable-online .*\n`).MatchString(o.Text) {
		t.Error(o.Text)
	}
}

func TestMendingUTF16KeepsTheMode(t *testing.T) {
	text := "\xff\xfe" + strings.Join(strings.Split("deb http://10.0.0.1/ubuntu noble main\n", ""), "\x00") + "\x00"
	n := ubuntuTree(t, map[string]string{"etc/apt/sources.list": text})
	file := filepath.Join(n.root, "etc/apt/sources.list")
	rig.Must(t, os.Chmod(file, 0o600))
	for _, finding := range n.check(1).Findings {
		if finding.Open() {
			rig.Run(t, "sh", "-c", finding.Next)
		}
	}
	n.check(0)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v (%v)", info.Mode(), err)
	}
}

func TestHelpShowsSwitchesBare(t *testing.T) {
	if help := runText(t, 0, "fix", "--help").says("--strict ").Stdout; strings.Contains(help, "true|false") {
		t.Error(help)
	}
}

func TestAnEmptyInventoryHidesNoHost(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso78)
	w.write(map[string]string{"conf/hosts.ini": "\r\n"})
	if gap := w.check(0).leavesOut(report.OtherNodes); !strings.Contains(gap.Reason, "lists no hosts") {
		t.Error(gap.Reason)
	}
}
