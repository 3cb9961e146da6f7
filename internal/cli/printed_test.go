package cli_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

// shellWords splits a line as a shell does.
func shellWords(t testing.TB, line string) []string {
	return strings.Split(strings.TrimSuffix(rig.Run(t, "/bin/bash", "-c", `printf '%s\0' `+line), "\x00"), "\x00")
}

// closingFix returns the arguments of the fix command that the text ends in, if there is one for this machine. That of a trip does not count.
func (o *outcome) closingFix() []string {
	for _, line := range slices.Backward(strings.Split(o.Text, "\n")) {
		isHere := slices.ContainsFunc(o.Findings, func(f report.Finding) bool { return f.Open() && strings.HasPrefix(f.Next, "gapready fix ") })
		if isHere && strings.HasPrefix(strings.TrimSpace(line), "gapready fix ") && !strings.Contains(line, "; ") && !strings.Contains(line, " extra.iso") {
			return shellWords(o, line)[1:]
		}
	}
	return nil
}

// planOf lists the changes in a state, but for the folders that only a real or dry run works out.
func planOf(r report.Report, state plan.Outcome) []string {
	var changes []string
	for _, change := range r.Changes {
		if change.State == state && change.Kind != plan.KindMkdir {
			changes = append(changes, string(change.Kind)+" "+change.Path)
			if change.Kind == plan.KindSymlink {
				changes = append(changes, change.Detail)
			}
		}
	}
	return changes
}

// printedFixMakesThePlan is a property of every scenario: where a report shows a plan, the fix that it prints makes that plan.
// A fix that asks for further repairs makes their changes besides.
func (o *outcome) printedFixMakesThePlan(args []string) {
	o.Helper()
	shown := planOf(o.Report, plan.Planned)
	if len(shown) == 0 || args[0] == "cluster" {
		return
	}
	printed := o.closingFix()
	if printed == nil || (slices.Contains(printed, "--iso") && !slices.Contains(args, "--iso")) {
		return // it offers another image, or nothing
	}
	var stdout, stderr strings.Builder
	runWith(o, append(printed, "--dry-run", "--format", "json"), &stdout, &stderr)
	var again report.Report
	if err := json.Unmarshal([]byte(stdout.String()), &again); err != nil {
		o.Fatalf("the printed %q gives no report: %s", printed, &stderr)
	}
	made := planOf(again, plan.Planned)
	asksMore := slices.ContainsFunc([]string{"--mount", "--extract", "--disable-online", "--clean", "--netaddr", "--add-source"}, func(flag string) bool {
		return slices.Contains(printed, flag) && !slices.Contains(args, flag)
	})
	if asksMore {
		made = slices.DeleteFunc(made, func(change string) bool { return !slices.Contains(shown, change) })
	}
	if diff := cmp.Diff(shown, made); diff != "" {
		o.Errorf("%q does not make the plan that %q showed (-shown +made):\n%s", printed, args, diff)
	}
}

func TestThePrintedFixKeepsDeep(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso77)
	w.el7Image(iso79)
	_, socat, err := pack.SampleFile(osdetect.RPM, samplePackages("socat 1-1.el7 x86_64")[0])
	rig.Must(t, err)
	data, err := os.ReadFile(w.path(iso79))
	rig.Must(t, err)
	data[bytes.Index(data, socat)+len(socat)-1] ^= 1
	rig.Must(t, os.WriteFile(w.path(iso79), data, 0o644))

	w.check(1).chose(iso78, iso77)
	printed := w.check(1, "--deep=false").chose(iso78, iso79).closingFix()
	runReport(t, 0, append(printed, "--state-dir", w.state)...).chose(iso78, iso79)
}

func TestThePrintedFixKeepsTheRepairsThatWereAskedFor(t *testing.T) {
	n := ubuntuTree(t, map[string]string{"etc/apt/sources.list": "deb http://archive.ubuntu.com/ubuntu noble main\n"})
	n.withImage(nobleISO, "socat 1 amd64")
	printed := n.fix(1, "--profile", "kubespray", "--package", "absent", "--extract", "--disable-online", "--dry-run").closingFix()
	if !slices.Contains(printed, "--extract") || !slices.Contains(printed, "--disable-online") {
		t.Errorf("printed %q", printed)
	}
}

func TestPrintedCommandsKeepPathsAsTyped(t *testing.T) {
	in := version3(t)
	delete(in.files, etcdTarball)
	in.packed()
	t.Chdir(in.dir)
	o := runText(t, 1, "check", "./bundle/", "--facts", in.facts)
	o.says("facts ./bundle/ --facts").says("fix ./bundle/ --facts")
}
