package cli_test

import (
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/report"
)

func TestAMissingProgramFailsUntilTheInstallerInstallsIt(t *testing.T) {
	in := version3(t)
	delete(in.system, "usr/bin/iptables")
	trip := in.packed().check(1).has(report.Prerequisites, report.Fail, "spec.system.debs to [iptables]")
	if !strings.Contains(trip.Stdout, "gapready fetch") {
		t.Errorf("no trip brings iptables:\n%s", trip.Text)
	}

	in.files[in.iso] = in.isoOf(kubeKeyPackages + " iptables")
	carried := in.packed().check(1).has(report.Prerequisites, report.Fail, "spec.system.debs to [iptables]")
	if strings.Contains(carried.Stdout, "gapready fetch") {
		t.Errorf("the ISO has iptables, and a trip is advised:\n%s", carried.Text)
	}

	in.set("  registry:\n", "  system: {debs: [iptables]}\n  registry:\n")
	in.packed().check(0).has(report.Prerequisites, report.Pass, "")
}

func TestAProgramThatTheInstallerNeedsFirstIsInstalledFromTheISO(t *testing.T) {
	in := version3(t)
	delete(in.system, "usr/bin/sudo")
	in.files[in.iso] = in.isoOf(kubeKeyPackages + " sudo")
	in.unpacked().check(1).has(report.Prerequisites, report.Fail, "--package sudo")
}
