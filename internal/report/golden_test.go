package report

import (
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

var update = flag.Bool("update", false, "rewrite testdata with what is printed now")

// siteWith is a KubeKey site with three nodes. The findings are written here, so that only the layout is in the golden files.
func siteWith(findings ...Finding) *Report {
	r := &Report{
		Version: "1.2.3", Profile: "kubekey-3", Installer: "KubeKey v3.1.12", Stock: "10 files, 11 container images", Spell: spellWith("gapready fix"),
		Bundle: &Bundle{Path: "/data", Recognised: true, Entries: []Entry{}}, NotCovered: []string{"firewalls", "disk speed"},
		Findings: append(findings, Finding{ID: Binaries, Status: Pass, Summary: "All 10 are there."}),
		Install:  "./kk init registry && curl hub.test && ./kk create cluster",
		InstallSteps: []InstallStep{
			{Command: "./kk init registry"}, {Title: "Create the projects:", Command: "curl hub.test"}, {Command: "./kk create cluster"},
		},
	}
	for _, name := range []string{"node1", "node2", "node3"} {
		r.Nodes = append(r.Nodes, Node{Name: name, OS: osdetect.Release{ID: "ubuntu", Name: "Ubuntu", Release: "22.04.3", Arch: "amd64"}})
	}
	r.Finish([]Ignore{{id: Prerequisites, subject: "cpus"}})
	return r
}

func notReadySite() *Report {
	return siteWith(
		Finding{ID: NodeReachable, Status: Unknown, Node: "node3", Summary: "SSH to 10.0.0.13:22 was refused."},
		Finding{ID: Leftovers, Status: Fail, Node: "node1", Summary: "An earlier install left /tmp/kubekey/iso mounted.", Remedy: fixWith(Repairs{Clean: true})},
		Finding{ID: Leftovers, Status: Fail, Node: "node2", Summary: "An earlier install left /tmp/kubekey/iso mounted.", Remedy: fixWith(Repairs{Clean: true})},
		Finding{ID: ImageName, Status: Fail, Node: "node1", Summary: "The installer will open a.iso, which does not exist.", Evidence: []string{"b.iso fits."}, Remedy: fixWith(Repairs{})},
		Finding{ID: Prerequisites, Status: Fail, Node: "node2", Summary: "Port 6443 is in use.", Remedy: Shell(OnNode, "ss -ltnp")},
		Finding{ID: Registry, Status: Fail, Summary: "Registry 10.0.0.5:5000 refused the connection."},
		NotChecked(ContainerImages, "This follows from the registry, so it is not listed.", Again(Here, Rerun{Verb: Check})),
		Finding{ID: Packages, Status: Fail, Node: "node2", Summary: "The ISO lacks ipset.", Remedy: tripRemedy},
		Finding{ID: Config, Status: Warn, Summary: "etcd has 2 members."},
	)
}

func readySite() *Report {
	r := siteWith(Finding{ID: Prerequisites, Status: Fail, Node: "node1", Subject: "cpus", Summary: "The node has 1 CPU."})
	r.Changes = []Change{{Kind: plan.KindSymlink, Path: "/data/a.iso", State: plan.Applied, Detail: "link /data/a.iso to b.iso"}}
	r.Undo = "gapready undo"
	return r
}

func incompleteSite() *Report {
	const reason = "The bundle has no config at its top."
	return siteWith(
		NotChecked(Config, reason, Shell(Here, "gapready check --config FILE")),
		NotChecked(Registry, reason, Shell(Here, "gapready check --config FILE")),
		NotChecked(OtherNodes, "hosts.ini also names node4.", Shell(Here, "gapready check -i hosts.ini")),
	)
}

func TestGoldenReports(t *testing.T) {
	text := func(r *Report, w io.Writer) error { return r.WriteText(w, Terminal{Width: 100}) }
	for _, c := range []struct {
		file   string
		report func() *Report
		write  func(*Report, io.Writer) error
	}{
		{"not-ready.txt", notReadySite, text},
		{"not-ready.zh.txt", notReadySite, text},
		{"not-ready.json", notReadySite, func(r *Report, w io.Writer) error { return WriteJSON(w, r) }},
		{"not-ready.yaml", notReadySite, (*Report).WriteYAML},
		{"not-ready.html", notReadySite, (*Report).WriteHTML},
		{"ready.txt", readySite, text},
		{"incomplete.txt", incompleteSite, text},
		{"cluster.txt", pageCluster, text},
	} {
		t.Run(c.file, func(t *testing.T) {
			if strings.Contains(c.file, ".zh.") {
				words.Speak(words.Chinese)
				defer words.Speak(words.English)
			}
			var out strings.Builder
			rig.Must(t, c.write(c.report(), &out))
			got := strings.Replace(out.String(), pageStyle, "", 1)
			file := filepath.Join("testdata", c.file)
			if *update {
				rig.Must(t, os.WriteFile(file, []byte(got), 0o644))
			}
			want, err := os.ReadFile(file)
			rig.Must(t, err)
			if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("-golden +now; if that is meant, run this test with -update:\n%s", diff)
			}
		})
	}
}
