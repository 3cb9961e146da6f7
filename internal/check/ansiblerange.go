package check

import (
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

// AnsibleRange is the part of ansible.python that compares Ansible with what the checkout, which may be nil, asks for.
func AnsibleRange(title string, ansible *facts.Ansible, playbooks *facts.Playbooks) []report.Finding {
	if ansible == nil || ansible.Version == "" || playbooks == nil {
		return nil
	}
	from, below := playbooks.AnsibleFrom, playbooks.AnsibleBelow
	tooOld := from != "" && identity.Compare(ansible.Version, from) < 0
	tooNew := below != "" && identity.Compare(ansible.Version, below) >= 0
	if !tooOld && !tooNew {
		return nil
	}
	finding := fail(words.Sprintf("Ansible is %s, and this %s stops at its first task unless it is at least %s and older than %s.", ansible.Version, title, from, below))
	finding.Subject = "version"
	finding.Evidence = []string{words.Sprintf("Install the checkout's requirements.txt into a virtual environment, and put that first on the PATH in place of %s.", ansible.Program)}
	return withID(report.AnsiblePython, finding)
}
