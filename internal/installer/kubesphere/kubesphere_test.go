package kubesphere_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubesphere"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

const twoHosts = "[all]\nmaster ansible_connection=local ip=192.168.0.1\nnode1 ansible_host=192.168.0.2 ip=192.168.0.2 ansible_ssh_pass=PASSWORD\n"

func profile() *manifests.Manifest {
	profiles := manifests.Builtin()
	return profiles[slices.IndexFunc(profiles, func(m *manifests.Manifest) bool { return m.Name == "kubesphere-2" })]
}

func open(t *testing.T, files map[string]string) installer.Installer {
	top := t.TempDir()
	rig.Write(t, top, files)
	opened, err := kubesphere.Open(t.Context(), installer.Request{Profile: profile(), Top: top})
	rig.Must(t, err)
	return opened
}

func thisMachine(address string) *facts.Node {
	return &facts.Node{Name: "n", System: facts.System{Live: true, Prerequisites: &facts.Prerequisites{Addresses: []string{address}}}}
}

func stored(address string) *facts.Node {
	node := thisMachine(address)
	node.Remote = true
	return node
}

// outline has a line for each finding, and for each host that the run leaves out.
func outline(t *testing.T, files map[string]string, nodes ...*facts.Node) (lines []string) {
	plan, err := open(t, files).Plan(t.Context(), nodes)
	rig.Must(t, err)
	for _, finding := range plan.Findings {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(finding.ID, " ", finding.Status, " ", finding.Subject)))
	}
	for _, host := range plan.OtherHosts.Hosts {
		lines = append(lines, "left out "+host.Name)
	}
	return lines
}

func TestOnlyAnEditedInventoryIsContacted(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       int
	}{
		{"the sample", twoHosts, 0},
		{"the sample with a quoted ip", strings.Replace(twoHosts, "192.168.0.1", `"192.168.0.1"`, 1), 0},
		{"the local host has this machine's ip", strings.Replace(twoHosts, "192.168.0.1", "127.0.0.1", 1), 1},
		{"no local host", "[all]\nnode1 ansible_host=192.168.0.2\n", 1},
	} {
		for form, text := range rig.Forms(c.text) {
			paths, err := open(t, map[string]string{"conf/hosts.ini": text}).Inventories(t.Context())
			if err != nil || len(paths) != c.want {
				t.Errorf("%s, %s: got %q and %v", c.name, form, paths, err)
			}
		}
	}
}

func TestWhichHostsCount(t *testing.T) {
	for _, c := range []struct {
		name, text string
		nodes      []*facts.Node
		want       []string
	}{
		{"all in one", twoHosts, []*facts.Node{thisMachine("10.0.0.5")}, nil},
		{"all in one, from its facts", twoHosts, []*facts.Node{stored("10.0.0.5")}, nil},
		{"run on a worker", twoHosts, []*facts.Node{thisMachine("192.168.0.2")}, []string{"nodes skip"}},
		{"only a worker's facts", twoHosts, []*facts.Node{stored("192.168.0.2")}, []string{"left out master"}},
		{"only the controller's facts", twoHosts, []*facts.Node{stored("192.168.0.1")}, []string{"left out node1"}},
		{"the facts of both", twoHosts, []*facts.Node{stored("192.168.0.1"), stored("192.168.0.2")}, nil},
		{"facts without addresses", twoHosts, []*facts.Node{{Name: "n", Remote: true}}, []string{"left out master", "left out node1"}},
		{"an empty file", "\n", []*facts.Node{stored("10.0.0.5")}, []string{"nodes skip"}},
	} {
		got := outline(t, map[string]string{"conf/hosts.ini": c.text, "Repos/registry-images.tar": "x"}, c.nodes...)
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s:\n%s", c.name, diff)
		}
	}
}

func TestControllerMustBeAHost(t *testing.T) {
	for text, want := range map[string]bool{
		"[all]\nnode1 ansible_host=192.168.0.2\n":                                  true,
		"[all]\nnode1 ansible_host=192.168.0.2\nmaster ansible_connection=local\n": false,
		"[all]\nnode1 ansible_host=192.168.0.2\nmaster ansible_host=127.0.0.1\n":   false,
	} {
		top := t.TempDir()
		rig.Write(t, top, map[string]string{"conf/hosts.ini": text})
		opened, err := kubesphere.Open(t.Context(), installer.Request{Profile: profile(), Top: top, Inventory: top + "/conf/hosts.ini"})
		rig.Must(t, err)
		plan, err := opened.Plan(t.Context(), []*facts.Node{{Name: "node1", FromInventory: true}})
		rig.Must(t, err)
		if got := slices.ContainsFunc(plan.Findings, func(f report.Finding) bool { return f.Subject == "controller" && f.NotMade }); got != want {
			t.Errorf("%q: the controller is unchecked: %v, want %v", text, got, want)
		}
	}
}

func TestArchivesOfContainerImages(t *testing.T) {
	var whole bytes.Buffer
	archive := tar.NewWriter(&whole)
	rig.Must(t, archive.WriteHeader(&tar.Header{Name: "layer.tar", Size: 4096}))
	_, err := archive.Write(make([]byte, 4096))
	rig.Must(t, err)
	rig.Must(t, archive.Close())
	for _, c := range []struct {
		name  string
		files map[string]string
		want  []string
	}{
		{"none", map[string]string{"Repos/k8s.iso": "x"}, []string{"container-images skip"}},
		{"an empty file and an empty folder", map[string]string{"Repos/registry-images.tar": "", "Repos/images-v2.1.1/": ""}, []string{"container-images skip"}},
		{"in the folder", map[string]string{"Repos/images-v2.1.1/a.tar": whole.String()}, nil},
		{"in a renamed Repos", map[string]string{"registry-images.tar": whole.String()}, nil},
		{"cut short", map[string]string{"Repos/images-v2.1.1/a.tar": whole.String()[:2000]}, []string{"container-images fail Repos/images-v2.1.1/a.tar"}},
	} {
		if diff := cmp.Diff(c.want, outline(t, c.files, thisMachine("10.0.0.5"))); diff != "" {
			t.Errorf("%s:\n%s", c.name, diff)
		}
	}
}
