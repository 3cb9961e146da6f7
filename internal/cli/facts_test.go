package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

func TestFactsGiveTheSameVerdictElsewhere(t *testing.T) {
	w := newWorld(t)
	root := filepath.Join(w.dir, "root")
	rig.Write(t, root, ubuntu("22.04.3"))
	rig.Write(t, root, map[string]string{
		"etc/hostname":        "worker7\n",
		"var/lib/dpkg/status": "Package: libfoo\nStatus: install ok installed\nArchitecture: arm64\nVersion: 2\n",
	})
	w.image("ubuntu-22.04-debs-arm64.iso", osdetect.Debian, "foo 1 arm64 libfoo (= 1)", "libfoo 1 arm64")
	runText(t, 0, "facts", "--root", root, "-o", filepath.Join(w.facts, "worker7.json"))
	local := runReport(t, 1, "check", w.bundle, "--root", root, "--package", "foo")
	if diff := cmp.Diff(local.Nodes, w.check(1, "--package", "foo").Nodes); diff != "" || local.Nodes[0].Name != "worker7" {
		t.Errorf("%s (-root +facts):\n%s", local.Nodes[0].Name, diff)
	}
}

func TestFixMakesEveryLinkThatTheNodesNeed(t *testing.T) {
	w := newWorld(t)
	w.el7Image(iso77)
	for i, release := range []string{"7.7", "7.8", "7.8", "7.9"} {
		w.node(fmt.Sprint("node", i), centOS(release), yum3, bash)
	}
	if o := w.cures(map[string]string{iso78: "centos-7.7-amd64.iso", iso79: "centos-7.7-amd64.iso"}); len(o.Changes) != 2 {
		t.Errorf("changes: %v", o.Changes)
	}
}

func TestImageMustSuitEveryNodeThatWantsTheName(t *testing.T) {
	w := newWorld(t)
	w.blockedImage(iso79)
	w.el7Image(iso77)
	w.node("a", centOS("7.8"), yum3, "ebtables 1-1.el7 x86_64")
	w.check(1).chose(iso78, iso79)
	w.node("b", centOS("7.8"), yum3, bash)
	w.cures(map[string]string{iso78: "centos-7.7-amd64.iso"})
}

func TestOneImageForAllMakesMixedNodesUnknown(t *testing.T) {
	w := centOS78World(t)
	w.node("u", ubuntu("18.04.4"), "bash 4.4-1 amd64")
	w.el7Image(iso77)
	w.el7Image("new.iso")
	w.image("Repos/ubuntu-18.04.2-server-amd64.iso", osdetect.Debian, each(kubeSphereDebs, "1-1 amd64")...)
	o := w.fix(3, "--iso", w.path("new.iso")).has(report.ImageName, report.Unknown, "different ISOs")
	if o.Nodes[0].Image.Chosen != "new.iso" || o.Nodes[1].Image.Chosen != "Repos/ubuntu-18.04.2-server-amd64.iso" {
		t.Errorf("--iso must apply to the node that it suits alone: %+v", o.Nodes)
	}
}

func TestBadFactsAreRefusedByName(t *testing.T) {
	for cause, spoil := range map[string]func(string) string{
		"schema 2":            func(string) string { return `{"schema": 2, "name": {"host": "n"}}` },
		"damaged":             func(good string) string { return good[:len(good)/2] },
		"empty":               func(string) string { return "" },
		"not from":            func(string) string { return `{"schema": 1, "verdict": "ready"}` },
		"both for a node":     func(good string) string { return good },
		"has no series":       func(good string) string { return strings.Replace(good, `"series":"7"`, `"series":""`, 1) },
		"installed packages ": func(good string) string { return strings.Replace(good, `"installed":{`, `"installed":[],"x":{`, 1) },
	} {
		w := centOS78World(t)
		w.el7Image(iso77)
		good, err := os.ReadFile(filepath.Join(w.facts, "master3.json"))
		rig.Must(t, err)
		rig.Write(t, w.facts, map[string]string{"second": spoil(string(good)), "README": "Facts of the cluster\n"})
		w.leavesAlone(2).says("/second").says(cause)
	}
}

func TestEmptyFactsFolderIsNoVerdict(t *testing.T) {
	w := newWorld(t)
	w.el7Image(iso77)
	w.check(2).says("holds no facts file")
}

func TestTwoHundredNodesFitOnOneScreen(t *testing.T) {
	w := newWorld(t)
	w.el7Image(iso77, each("docker-ce jq sshpass python-netaddr ceph-common glusterfs-client nfs-utils", "1-1.el7 x86_64")...)
	for i := range 200 {
		w.node(fmt.Sprintf("worker%03d", i+1), centOS(fmt.Sprint("7.", 7+i/80)), yum3, bash)
	}
	o := runText(t, 1, "check", w.bundle, "--facts", w.facts).says("1. worker[081-160]: ")
	if lines := strings.Count(o.Stdout, "\n"); lines > 30 {
		t.Errorf("%d lines:\n%s", lines, o.Stdout)
	}
}

func TestFactsInFoldersBelowAreNotLeftOut(t *testing.T) {
	w := newWorld(t)
	w.node("master", centOS("7.8"))
	w.node("worker", centOS("7.8"))
	rig.Write(t, w.facts, map[string]string{"workers/tmp/settings.json": `{"other": 1}`})
	rig.Must(t, os.Rename(filepath.Join(w.facts, "worker.json"), filepath.Join(w.facts, "workers", "tmp", "worker.json")))
	w.write(map[string]string{"Repos/k8s.iso": ""})
	if nodes := w.check(1).Nodes; len(nodes) != 2 {
		t.Errorf("the nodes are %v", nodes)
	}
}
