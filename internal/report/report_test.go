package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

// spellWith is a Speller for a run whose fix command is given.
func spellWith(fix string) Speller {
	return func(command Command, _ Machine) string {
		switch rerun := command.Rerun; {
		case rerun == nil:
			return "gapready " + strings.Join(command.Args, " ")
		case rerun.Repairs.Clean:
			return fix + " --clean"
		case rerun.Repairs.Netaddr:
			return fix + " --netaddr"
		}
		return fix
	}
}

func fixWith(repairs Repairs) Remedy { return Again(Here, Rerun{Verb: Fix, Repairs: repairs}) }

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

func TestRepairsFoldIntoOneCommand(t *testing.T) {
	r := oneNode(
		Finding{ID: Leftovers, Status: Fail, Summary: "A mount is left.", Remedy: fixWith(Repairs{Clean: true})},
		Finding{ID: ImageName, Status: Fail, Summary: "No such image.", Evidence: []string{"7.7 fits."}, Remedy: fixWith(Repairs{})},
		Finding{ID: Packages, Status: Pass, Summary: "2 to install"},
		Finding{ID: Mount, Status: Skip, Summary: "Not running."},
	)
	want := `n: CentOS 7.10 amd64    bundle: kubesphere-2

  FAIL  image.name  No such image.
                    7.7 fits.
  FAIL  leftovers   A mount is left.
  ok    packages    2 to install

Not ready: 2 problems, which one command fixes.
On this machine:
  gapready fix /b --clean
`
	if diff := cmp.Diff(want, asText(t, r, Terminal{})); diff != "" {
		t.Error(diff)
	}
}

func TestNoCureIsPromisedWhileSomethingElseIsOpen(t *testing.T) {
	link := Finding{ID: ImageName, Status: Fail, Remedy: fixWith(Repairs{})}
	for _, other := range []Finding{
		{ID: Packages, Status: Unknown},
		{ID: PackageManager, Status: Fail, Remedy: Shell(Here, "dpkg --configure -a")},
		{ID: Packages, Status: Fail, Remedy: Remedy{RunOn: Here, Commands: fixWith(Repairs{Mount: true}).Commands, Partial: true}},
		{ID: Leftovers, Status: Fail, Remedy: fixWith(Repairs{Clean: true}), Refused: "kk is running"},
	} {
		if text := asText(t, oneNode(link, other), Terminal{}); strings.Contains(text, "which this fixes") {
			t.Error(text)
		}
	}
}

func TestReadyDoesNotHideARefusal(t *testing.T) {
	text := asText(t, oneNode(Finding{ID: Mount, Status: Pass, Refused: "it is busy"}), Terminal{})
	if !strings.HasSuffix(text, "Ready, and a repair that was asked for was not made.\n") {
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

func TestTextOfAFleetStaysShort(t *testing.T) {
	r := &Report{}
	for i := range 200 {
		name, state := fmt.Sprintf("worker%03d", i), fmt.Sprint(i%20)
		r.Nodes = append(r.Nodes, Node{Name: name})
		r.Findings = append(r.Findings,
			Finding{ID: ImageName, Status: Fail, Node: name, Summary: "No ISO " + state, Evidence: []string{"Another fits."}},
			Finding{ID: Packages, Status: Warn, Node: name, Summary: "Lacks " + state},
			Finding{ID: Leftovers, Status: Fail, Node: name, Summary: "A mount is left.", Evidence: []string{"/mnt/" + state}})
	}
	r.Findings[len(r.Findings)-2].Status = Fail
	r.Finish(nil)
	text := asText(t, r, Terminal{})
	if lines := strings.Count(text, "\n"); lines > 50 {
		t.Errorf("%d lines:\n%s", lines, text)
	}
	for _, want := range []string{"FAIL  image.name  ... and 17 more", "FAIL  packages    worker199: Lacks 19", "worker003 and 9 more: /mnt/3", "worker[003,023,"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}
