package kubespray

import (
	"testing"

	"github.com/gapready/gapready/internal/dev/healthy"
	"github.com/gapready/gapready/internal/report"
)

func TestTheNodesPython(t *testing.T) {
	el8 := map[string]string{"/usr/libexec/platform-python": "3.6"}
	both := map[string]string{"/usr/bin/python": "2.7", "/usr/bin/python3": "3.10"}
	for _, c := range []struct {
		name, interpreter, ansible string
		pythons                    map[string]string
		want                       report.Status
	}{
		{"3.6 for Ansible 2.16", "", "2.16.3", el8, ""},
		{"3.6 for Ansible 2.17", "", "2.17.6", el8, report.Fail},
		{"the newest is found", "auto_silent", "2.17.6", both, ""},
		{"an old one is named", "/usr/bin/python", "2.17.6", both, report.Fail},
		{"a missing one is named", "/usr/bin/python", "2.17.6", el8, report.Fail},
		{"one that Kubespray installs", "/usr/bin/python3", "2.17.6", map[string]string{}, ""},
		{"one in another folder", "/opt/py/bin/python", "2.17.6", both, report.Skip},
	} {
		t.Run(c.name, func(t *testing.T) {
			node := healthy.Node("node1")
			node.System.Prerequisites.Pythons = c.pythons
			var got report.Status
			for _, finding := range pythonFindings(node, c.interpreter, c.ansible) {
				got = finding.Status
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
