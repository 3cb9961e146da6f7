package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

// verdictIs requires a line of the text that starts so.
func (o *outcome) verdictIs(start string) *outcome {
	o.Helper()
	if !strings.Contains("\n"+o.Text, "\n"+start) {
		o.Errorf("no verdict %q in:\n%s", start, o.Text)
	}
	return o
}

// wholeKubeSphere is a bundle in which nothing is missing, and the facts of a tree.
func wholeKubeSphere(t *testing.T) *world {
	w := centOS78World(t)
	w.el7Image(iso78, each("docker-ce jq sshpass python-netaddr ceph-common glusterfs-client nfs-utils", "1-1.el7 x86_64")...)
	w.write(map[string]string{"scripts/install.sh": "", "scripts/os/centos.sh": ""})
	return w
}

// whatFactsCannotShow accepts what a world's facts files leave unchecked.
var whatFactsCannotShow = []string{"--ignore", "mount", "--ignore", "ansible.python", "--ignore", "ansible.netaddr"}

func TestOnlyReadyPrintsTheInstallCommand(t *testing.T) {
	w := wholeKubeSphere(t)
	for _, c := range []struct {
		name, verdict string
		flags         []string
		exit          int
		installs      bool
	}{
		{"unchecked", "Incomplete:", nil, 3, false},
		{"unchecked, and not strict", "Incomplete:", []string{"--strict=false"}, 0, false},
		{"failed, and not strict", "Not ready:", []string{"--strict=false", "--package", "absent"}, 1, false},
		{"the flags of older scripts", "Incomplete:", []string{"--probe", "--deep", "--strict"}, 3, false},
		{"unchecked, and ignored", "Ready, ignoring mount, ansible.python and ansible.netaddr.", whatFactsCannotShow, 0, true},
		{"failed, and ignored", "Ready, ignoring packages, mount,", append([]string{"--package", "absent", "--ignore", "packages"}, whatFactsCannotShow...), 0, true},
		{"not hashed", "Incomplete:", append([]string{"--deep=false"}, whatFactsCannotShow...), 3, false},
		{"only the node", "Node ready.", []string{"--node-only"}, 0, false},
	} {
		o := w.check(c.exit, c.flags...).verdictIs(c.verdict).verdictIs("Not covered: ")
		if o.Exit != c.exit || (o.Install != "") != c.installs || strings.Contains(o.Text, "./install.sh") != c.installs {
			t.Errorf("%s: exit code %d\n%s", c.name, o.Exit, o.Text)
		}
	}
}

func TestOneNodeIsAtBestNodeReady(t *testing.T) {
	n := ubuntuTree(t, nil)
	n.check(3).leavesOut(report.Packages)
	n.withImage(nobleISO, "socat 1 amd64")
	o := n.check(0, "--package", "socat").isReady().verdictIs("Node ready")
	if !o.NodeOnly || len(o.NotCovered) != 2 {
		t.Error(o.Stdout)
	}
	n.check(1, "--package", "absent", "--node-only").has(report.Packages, report.Fail, "absent")
}

func TestTheVerdictGivesTheDateOfTheOldestFacts(t *testing.T) {
	w := wholeKubeSphere(t)
	w.node("worker", centOS("7.8"), yum3, bash)
	stamp := func(node, date string) {
		data, err := os.ReadFile(filepath.Join(w.facts, node+".json"))
		rig.Must(t, err)
		rig.Write(t, w.facts, map[string]string{node + ".json": `{"taken": "` + date + `",` + string(data[1:])})
	}
	stamp("master3", "2026-03-02T08:00:00+08:00")
	if o := w.check(3); o.FactsTaken != "" {
		t.Errorf("one file has no date, but the facts are from %s", o.FactsTaken)
	}
	stamp("worker", "2026-05-01T00:00:00Z")
	if o := w.check(3); o.FactsTaken != "2026-03-02T00:00:00Z" || !regexp.MustCompile(`^Incomplete: .*\n.*2026-03-02`).MatchString(o.Text) {
		t.Error(o.Text)
	}

	var written struct{ Taken time.Time }
	rig.Must(t, json.Unmarshal([]byte(invoke(t, 0, "facts", "--root", ubuntuTree(t, nil).root).Stdout), &written))
	if written.Taken.IsZero() {
		t.Error("facts wrote no time")
	}
}

func TestFactsThatAnotherToolRewroteAreStillRead(t *testing.T) {
	w := wholeKubeSphere(t)
	w.node("worker", centOS("7.9"), yum3, bash)
	data, err := os.ReadFile(filepath.Join(w.facts, "worker.json"))
	rig.Must(t, err)
	rig.Must(t, os.Remove(filepath.Join(w.facts, "worker.json")))
	var keys map[string]any
	rig.Must(t, json.Unmarshal(data, &keys))
	sorted, err := json.MarshalIndent(keys, "", "\t")
	rig.Must(t, err)
	forms := rig.Forms(string(sorted))
	delete(forms, "gbk comment") // JSON has no comments
	for form, text := range forms {
		rig.Write(t, w.facts, map[string]string{"rack2/worker.json": text})
		if nodes := w.check(1).Nodes; len(nodes) != 2 {
			t.Errorf("%s: the nodes are %v", form, nodes)
		}
	}
	rig.Write(t, w.facts, map[string]string{"rack2/worker.json": string(sorted[:40])})
	w.check(2).says("rack2/worker.json")
}

func TestTheFactsOfANodeThatIsDownReplaceItsOlderOnes(t *testing.T) {
	w := wholeKubeSphere(t)
	t.Setenv("PATH", "")
	port := deadAddress()[len("http://127.0.0.1:"):]
	rig.Write(t, w.dir, map[string]string{"hosts.ini": "master3 ansible_host=127.0.0.1 ansible_port=" + port + " ansible_ssh_pass=x\n"})
	runText(t, 3, "facts", "-i", filepath.Join(w.dir, "hosts.ini"), "-o", w.facts)
	if o := w.check(3, whatFactsCannotShow...).has(report.NodeReachable, report.Unknown, ""); o.FactsTaken == "" {
		t.Error(o.Text)
	}
}

func TestAFolderInsideABundleNamesTheBundle(t *testing.T) {
	w := wholeKubeSphere(t)
	for _, folder := range []string{"scripts", "scripts/os"} {
		t.Chdir(w.path(folder))
		runText(t, 2, "check").says("run this command in " + w.bundle + "\n")
	}
}

// ownInventories gives a bundle a profile with inventories, whose one node is down.
func ownInventories(t *testing.T, names ...string) *world {
	w := newWorld(t)
	w.image("dvd.iso", osdetect.RPM, "socat 1-1.el9 x86_64")
	w.write(map[string]string{"own.yaml": "schema: 1\nname: own\ninventories: [\"*.ini\"]\n"})
	for _, name := range names {
		w.write(map[string]string{name: "far ansible_host=127.0.0.1 ansible_ssh_pass=x ansible_port=" + deadAddress()[len("http://127.0.0.1:"):] + "\n"})
	}
	t.Setenv("PATH", "")
	t.Chdir(w.bundle)
	return w
}

func TestTheBundleNamesTheNodes(t *testing.T) {
	w := ownInventories(t, "a.ini")
	o := runReport(t, 3, "check", "--profile", "own.yaml", "--state-dir", w.state).has(report.NodeReachable, report.Unknown, "")
	if len(o.Nodes) != 1 || o.Nodes[0].Name != "far" {
		t.Errorf("the nodes are %v", o.Nodes)
	}
	if next := shellWords(t, o.leavesOut(report.NodeReachable).Next); slices.Contains(next, "-i") || slices.Contains(next, w.bundle) {
		t.Errorf("the printed command has more than it needs: %q", next)
	}
	w.write(map[string]string{"b.ini": "other\n"})
	runText(t, 2, "check", "--profile", "own.yaml").says("-i a.ini\n").says("-i b.ini\n")
}

func TestALimitNeedsHosts(t *testing.T) {
	ownInventories(t)
	runText(t, 2, "check", "--profile", "own.yaml", "--limit", "a").says("--limit")
}

func TestSecretVariablesAreNeitherPrintedNorStored(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso77)
	flags := []string{"-e", "ansible_password=hunter2", `--extra-vars={"repo": "http://u:hunter2@10.0.0.1"}`, "-e", "@vars.yml", "-e", "dns=1"}
	output := runText(t, 1, append([]string{"check", w.bundle, "--facts", w.facts}, flags...)...).says("-e @vars.yml -e dns=1").Stdout
	output += w.fix(0, flags...).Stdout + runText(t, 0, "undo", "--state-dir", w.state).Stdout
	if strings.Contains(output, "hunter2") {
		t.Error(output)
	}
}
