package kubespray

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

// oldestPython returns the first version that Ansible's modules run on, by ansible-core's table of support.
func oldestPython(ansible string) string {
	for _, row := range [][2]string{{"2.20", "3.9"}, {"2.18", "3.8"}, {"2.17", "3.7"}} {
		if identity.Compare(ansible, row[0]) >= 0 {
			return row[1]
		}
	}
	return "2.7"
}

// pythonFindings check the Python with which Ansible will run its modules on a node. gapready's own visit needs none.
// interpreter is the host's ansible_python_interpreter.
func pythonFindings(node *facts.Node, interpreter, ansible string) []report.Finding {
	const subject = "python"
	if node.System.Prerequisites == nil || node.System.Prerequisites.Pythons == nil {
		return nil // the check of the node's state reports older facts
	}
	pythons := node.System.Prerequisites.Pythons
	version, isThere := pythons[interpreter]
	switch {
	case !path.IsAbs(interpreter) || strings.Contains(interpreter, " "): // Ansible searches
		if len(pythons) > 0 {
			version = slices.MaxFunc(slices.Collect(maps.Values(pythons)), identity.Compare)
		}
	case isThere:
	case interpreter == "/usr/bin/python3" && node.OS.Family == osdetect.Debian: // Kubespray installs it first
	case slices.Contains(facts.PythonFolders(), path.Dir(interpreter)):
		return []report.Finding{fail(report.Prerequisites, subject, words.Sprintf("ansible_python_interpreter is %s, which this node does not have. Delete that setting.", interpreter))}
	default:
		return []report.Finding{unchecked(report.Prerequisites, subject, words.Sprintf("ansible_python_interpreter is %s, which was not looked for on the node.", interpreter))}
	}
	if oldest := oldestPython(ansible); version != "" && identity.Compare(version, oldest) < 0 {
		return []report.Finding{fail(report.Prerequisites, subject,
			words.Sprintf("Ansible %s needs Python %s or newer on a node, and would use %s. Install a newer Python there, or use an older Kubespray.", ansible, oldest, version))}
	}
	return nil
}
