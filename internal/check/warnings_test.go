package check_test

import (
	"testing"

	"github.com/gapready/gapready/internal/check"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

func TestANoteFailsWhereItStopsTheInstaller(t *testing.T) {
	for _, c := range []struct {
		name   string
		effect facts.Effect
		python manifests.Python
		want   report.Status
	}{
		{"no effect", "", manifests.Python{Ansible: "used"}, report.Warn},
		{"Ansible cannot read it", facts.StopsAnsible, manifests.Python{Ansible: "used"}, report.Fail},
		{"the installer has no Ansible", facts.StopsAnsible, manifests.Python{Ansible: "unused"}, report.Warn},
		{"Python 2 cannot read it", facts.StopsAnsibleOnPython2, manifests.Python{Ansible: "used", Major: 2}, report.Fail},
		{"the installer has Python 3", facts.StopsAnsibleOnPython2, manifests.Python{Ansible: "used"}, report.Warn},
		{"a node may be missing", facts.MayHideNode, manifests.Python{}, report.Unknown},
	} {
		if got := check.InventoryNotes(&manifests.Manifest{Python: c.python}, []facts.Note{{Effect: c.effect}})[0].Status; got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestOnlyTheControllerMountsAnISOThatServesAllNodes(t *testing.T) {
	_, worker := soundInstall()
	worker.Manifest.Images.OneForAll = true
	worker.Node.System.Mounts.WhyNoISO9660 = "why"
	if findings := check.Mount(worker, ""); findings[0].Status != report.Pass {
		t.Errorf("a worker: %+v", findings)
	}
	for _, lack := range []facts.KernelLack{facts.NoModule, facts.NoLoopDevices} {
		findings := check.ControllerKernel(worker.Manifest, facts.Controller{Required: true, WhyNoISO9660: "why", KernelLack: lack})
		if len(findings) != 1 || findings[0].ID != report.Mount || findings[0].Status != report.Fail || findings[0].Subject != "kernel" {
			t.Errorf("a controller with %s: %+v", lack, findings)
		}
	}
}
