package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

// spellWith is a Speller for a run whose fix command is given.
func spellWith(fix string) Speller {
	return func(command Command, _ Machine) string {
		switch rerun := command.Rerun; {
		case rerun == nil:
			return "gapready " + strings.Join(command.Args, " ")
		case rerun.Verb == Check:
			return "gapready check"
		case rerun.Repairs.Clean:
			return fix + " --clean"
		case rerun.Repairs.Netaddr:
			return fix + " --netaddr"
		}
		return fix
	}
}

func fixWith(repairs Repairs) Remedy { return Again(Here, Rerun{Verb: Fix, Repairs: repairs}) }

var tripRemedy = Remedy{RunOn: Here, CarryTo: "/data/carried", Commands: []Command{{Args: []string{"pack", "-o", "new.iso", "/data/carried"}}}}

func oneNode(findings ...Finding) *Report {
	for i := range findings {
		findings[i].Node = "n"
	}
	r := &Report{
		Profile: "kubesphere-2", Spell: spellWith("gapready fix /b"), Bundle: &Bundle{Recognised: true}, Findings: findings,
		Nodes: []Node{{Name: "n", OS: osdetect.Release{ID: "centos", Name: "CentOS", Release: "7.10", Arch: "amd64"}}},
	}
	r.Finish(nil)
	return r
}

func asText(t *testing.T, r *Report, terminal Terminal) string {
	var out strings.Builder
	rig.Must(t, r.WriteText(&out, terminal))
	return out.String()
}

func TestVerdict(t *testing.T) {
	for want, findings := range map[Verdict][]Finding{
		Ready:      {{Status: Pass}, {Status: Warn}, {Status: Skip}, {Status: Fail, Ignored: true}},
		Incomplete: {{Status: Pass}, {Status: Unknown}},
		NotReady:   {{Status: Unknown}, {Status: Fail}},
	} {
		if got := VerdictOf(findings); got != want {
			t.Errorf("%v: %s, want %s", findings, got, want)
		}
	}
}

func TestAFixOnEachNodeFoldsItsOwnRepairs(t *testing.T) {
	on := func(node string, id ID, repairs Repairs) Finding {
		return Finding{ID: id, Status: Fail, Node: node, Summary: string(id), Remedy: Again(OnNode, Rerun{Verb: Fix, Repairs: repairs})}
	}
	var got []string
	for _, p := range siteWith(on("node1", Mount, Repairs{}), on("node2", Mount, Repairs{}), on("node2", Leftovers, Repairs{Clean: true})).problems() {
		got = append(got, fmt.Sprint(p.Number, p.Steps))
	}
	want := []string{"1 [{On node1: [gapready fix] false}]", "2 [{One command for 1 and 2. On node2: [gapready fix --clean] false}]"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestACheckThatWasNotMadeIsToldUnlessAnOpenProblemExplainsIt(t *testing.T) {
	down := Finding{ID: Registry, Status: Fail, Summary: "down"}
	images := NotChecked(ContainerImages, "no answer", Remedy{})
	addon := images
	addon.Subject = "nfs"
	for _, c := range []struct {
		name     string
		findings []Finding
		want     int
	}{
		{"alone", []Finding{images}, 1},
		{"beside its cause", []Finding{down, images}, 1},
		{"beside a warning", []Finding{{ID: Registry, Status: Warn}, images}, 2},
		{"with a cause of its own", []Finding{down, addon}, 2},
	} {
		if got := siteWith(c.findings...).problems(); len(got) != c.want {
			t.Errorf("%s: %d problems", c.name, len(got))
		}
	}
}

func TestLinesFitAndALongCommandStillRuns(t *testing.T) {
	long := strings.Repeat("word 中文 ", 20)
	command := words.Command(append([]string{"printf", "%s,", long, strings.Repeat("/folder", 20)}, strings.Fields(long)...)...)
	text := asText(t, oneNode(Finding{ID: Mount, Status: Fail, Summary: long, Evidence: []string{long}, Remedy: Shell(Here, command)}), Terminal{Width: 60})
	for line := range strings.Lines(text) {
		if words.Width(strings.TrimSuffix(line, "\n")) > 60 {
			t.Errorf("too wide: %s", line)
		}
	}
	_, folded, _ := strings.Cut(text, "printf")
	folded, _, _ = strings.Cut(folded, "\n\n")
	if got, want := rig.Run(t, "sh", "-c", "printf"+folded), rig.Run(t, "sh", "-c", command); got != want {
		t.Errorf("the folded command printed %q", got)
	}
}

func TestReadyDoesNotHideARefusal(t *testing.T) {
	text := asText(t, oneNode(Finding{ID: Mount, Status: Pass, Refused: "it is busy"}), Terminal{})
	if !strings.HasPrefix(text, "Ready, and a requested repair was not made.") {
		t.Error(text)
	}
}

func TestOutsideTextStaysText(t *testing.T) {
	const hostile = "a\x1b[2J\u009b\u202e\nReady."
	r := oneNode(Finding{ID: Packages, Status: Fail, Summary: hostile, Evidence: []string{hostile}, Next: hostile})
	r.Nodes[0].OS.Name, r.Changes = hostile, []Change{{Detail: hostile}}
	var asJSON, asYAML bytes.Buffer
	rig.Must(t, WriteJSON(&asJSON, r))
	rig.Must(t, r.WriteYAML(&asYAML))
	for _, output := range []string{asText(t, r, Terminal{Width: 60}), asJSON.String(), asYAML.String()} {
		if strings.ContainsAny(output, "\x1b\u009b\u202e") || strings.Contains(output, "\nReady.") {
			t.Errorf("%q", output)
		}
	}
}

func TestYAMLSaysWhatJSONSays(t *testing.T) {
	r := oneNode(Finding{ID: Packages, Status: Warn, Summary: "no", Evidence: []string{"null", "true", "1e3", "a: b", "x\x1b\n", "2026-01-01"}})
	var asJSON, asYAML bytes.Buffer
	rig.Must(t, WriteJSON(&asJSON, r))
	rig.Must(t, r.WriteYAML(&asYAML))
	var fromJSON, fromYAML map[string]any
	rig.Must(t, json.Unmarshal(asJSON.Bytes(), &fromJSON))
	rig.Must(t, yaml.Unmarshal(asYAML.Bytes(), &fromYAML))
	fromJSON["schema"] = Schema
	if diff := cmp.Diff(fromJSON, fromYAML); diff != "" {
		t.Error(diff)
	}
}

func TestHostList(t *testing.T) {
	for names, want := range map[string]string{
		"worker01 worker02 worker03 worker05 db": "worker[01-03,05], db",
		"n9 n10 n11":                             "n[9-11]",
		"n1 n02":                                 "n[1,02]",
		"10.0.0.1 10.0.0.2 10.0.1.1":             "10.0.0.[1-2], 10.0.1.1",
		"node node1 a1.lan a2.lan":               "node, node1, a[1-2].lan",
	} {
		if got := hostList(strings.Fields(names)); got != want {
			t.Errorf("%s: %s, want %s", names, got, want)
		}
	}
}

func TestTheTextOfAFleetGrowsWithItsCausesAndCutsNoneOff(t *testing.T) {
	r := &Report{}
	for i := range 200 {
		name := fmt.Sprintf("worker%03d", i)
		r.Nodes = append(r.Nodes, Node{Name: name})
		r.Findings = append(r.Findings, Finding{ID: Leftovers, Status: Fail, Node: name, Summary: "A mount is left.", Evidence: []string{fmt.Sprint("/mnt/", i/10)}})
	}
	r.Finish(nil)
	text := asText(t, r, Terminal{})
	if strings.Count(text, "\n") != 26 || !strings.Contains(text, " 1. worker[000-199]: A mount is left.") || !strings.Contains(text, "worker[190-199]: /mnt/19") {
		t.Error(text)
	}
}
