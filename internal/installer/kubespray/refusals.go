package kubespray

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

const maxMessage = 400

func fail(id report.ID, subject, summary string, evidence ...string) report.Finding {
	return report.Finding{ID: id, Status: report.Fail, Subject: subject, Summary: summary, Evidence: evidence}
}

func unchecked(id report.ID, subject, reason string) report.Finding {
	finding := report.NotChecked(id, reason, report.Accept(id, subject))
	finding.Subject = subject
	return finding
}

// addRefusals reports everything at which Kubespray will stop by itself.
func (s *site) addRefusals() {
	if finding, isUnusable := s.unusable(); isUnusable {
		s.add(finding)
		return
	}
	if len(s.answer.Kinds) == 0 {
		s.add(fail(report.Config, "inventory", words.Sprintf("The inventory %s has no hosts.", s.inventory)))
	}
	var shared []failure
	for _, failed := range s.answer.Failures {
		i := slices.IndexFunc(shared, func(other failure) bool { return other.Task == failed.Task && other.Message == failed.Message })
		switch {
		case failed.OfNode:
			s.addNodeFailure(failed)
		case i < 0:
			shared = append(shared, failed)
		default:
			shared[i].Hosts = lists.AppendNew(slices.Clone(shared[i].Hosts), failed.Hosts...)
		}
	}
	for _, failed := range shared {
		s.add(s.findingOf(report.Config, failed))
	}
	s.checkClusterGroup()
	s.addCRIORefusal()
	// A wrong setting that an assertion names often breaks the table too.
	if i := slices.IndexFunc(s.answer.Kinds, func(kind *kind) bool { return kind.Error != "" }); i >= 0 {
		s.add(s.tableError(s.answer.Kinds[i]))
	}
}

// checkClusterGroup finds the nodes that the plays for the whole cluster would pass over. Kubespray does not assert that there are none.
func (s *site) checkClusterGroup() {
	var outside []string
	for _, kind := range s.answer.Kinds {
		for _, host := range kind.Hosts {
			if kind.hasKubelet() && !kind.isIn("k8s_cluster") {
				outside = append(outside, host.Name)
			}
		}
	}
	s.plan.FailOutsideCluster(outside, words.Sprintf("In %s, name the groups kube_control_plane and kube_node, and make them the children of k8s_cluster.", s.inventory))
}

func (s *site) addNodeFailure(failed failure) {
	for _, name := range failed.Hosts {
		// The report says by itself that a host was not read.
		if s.nodes[name] != nil {
			finding := s.findingOf(report.Prerequisites, failed)
			finding.Node = name
			s.add(finding)
		}
	}
}

func (s *site) findingOf(id report.ID, failed failure) report.Finding {
	subject := strings.Trim(regexp.MustCompile(`[^a-z0-9_]+`).ReplaceAllString(strings.ToLower(failed.Task), "-"), "-")
	if failed.Undecided {
		return unchecked(id, subject, words.Sprintf("Kubespray's check %q uses a fact that was not read.", failed.Task))
	}
	finding := fail(id, subject, words.Sprintf("Kubespray will stop at its check %q.", failed.Task))
	if message := cmp.Or(s.clip(failed.Message), s.causeIn(failed.Error)); message != "" {
		finding.Summary = words.Sprintf("Kubespray will stop at its check %q: %s", failed.Task, message)
	}
	if failed.Condition != "" {
		finding.Evidence = append(finding.Evidence, words.Sprintf("%s requires: %s", failed.File, s.clip(failed.Condition)))
	}
	return finding
}

func (s *site) tableError(kind *kind) report.Finding {
	cause := s.causeIn(kind.Error)
	if kind.Undecided {
		return unchecked(report.Config, "downloads", words.Sprintf("Kubespray's downloads depend on a fact that was not read: %s", cause))
	}
	return fail(report.Config, "downloads", words.Sprintf("Kubespray cannot work out its downloads for %s: %s", kind.Hosts[0].Name, cause),
		words.Sprintf("The usual cause is a version that this release has no checksum for, or a variable that is not set."))
}

// clip hides secrets first, since a secret that is cut or folded would no longer be found.
func (s *site) clip(text string) string {
	text = hideInAddresses(hideAll(text, s.answer.Vaulted))
	return words.Clip(strings.Join(strings.Fields(text), " "), maxMessage)
}

// causeIn returns the end of a templating error. Ansible puts the text of every template involved before the cause.
func (s *site) causeIn(message string) string {
	if undefined := regexp.MustCompile(`'[\w .]+' (?:is undefined|has no attribute '[\w.+-]*')`).FindAllString(message, -1); undefined != nil {
		return undefined[len(undefined)-1]
	}
	if strings.Contains(message, "template error while templating") || strings.Contains(message, "Syntax error in template") {
		return words.Sprintf("a variable has a template with a syntax error, or with a filter that Ansible does not have")
	}
	parts := regexp.MustCompile(`(?s)original message: |The error was: |\}\}[^ ]*: |\n\n`).Split(strings.TrimSpace(message), -1)
	return s.clip(parts[len(parts)-1])
}

// versionFailure returns the first of the checks of Ansible itself that fails, or nil.
func (a *answer) versionFailure() *failure {
	for i, failed := range a.Failures {
		if filepath.Base(failed.File) == "ansible_version.yml" {
			return &a.Failures[i]
		}
	}
	return nil
}

// unusable returns the one finding for an Ansible that cannot run the checkout, or for an input that it cannot load.
func (s *site) unusable() (report.Finding, bool) {
	answer, advice := s.answer, words.Sprintf("Install the checkout's requirements.txt into a virtual environment, and put that first on the PATH.")
	failed := answer.versionFailure()
	switch {
	case errors.Is(answer.notRun, ansible.ErrNotFound) || errors.Is(answer.notRun, ansible.ErrInBundle):
		finding := report.NotChecked(report.Config, words.Sprintf("Kubespray's files and container images are not known, because ansible-playbook was not run: %v.", answer.notRun),
			report.Again(report.Here, report.Rerun{Verb: report.Check}))
		finding.NotCovered = notEvaluated()
		return finding, true
	case answer.notRun != nil:
		return fail(report.AnsiblePython, "version", words.Sprintf("ansible-playbook cannot evaluate Kubespray: %v.", answer.notRun)), true
	case failed != nil:
		message := cmp.Or(s.clip(failed.Message), s.clip(failed.Task))
		return fail(report.AnsiblePython, "version", words.Sprintf("Kubespray refuses this Ansible, %s: %s", answer.ansibleVersion, message), advice), true
	case answer.Error == "":
		return report.Finding{}, false
	case s.checkout.refuses(answer.ansibleVersion):
		return fail(report.AnsiblePython, "version", words.Sprintf("Ansible is %s. This Kubespray needs at least %s, and older than %s.",
			answer.ansibleVersion, s.checkout.ansibleFrom, s.checkout.ansibleBelow), advice), true
	}
	if match := regexp.MustCompile(`resolve module/action '((\w+\.\w+\.)?\w+)'`).FindStringSubmatch(answer.Error); match != nil {
		return fail(report.AnsiblePython, cmp.Or(strings.TrimSuffix(match[2], "."), match[1]),
			words.Sprintf("Ansible cannot load cluster.yml, because the collection with the module %s is missing.", match[1]), advice), true
	}
	if finding, isUnread := s.unreadConfig(); isUnread {
		return finding, true
	}
	summary := words.Sentence(ansible.LoadError(answer.Error, s.inventory).Error())
	if answer.Unexpected && ansible.NotUTF8(s.inventory) == nil {
		return unchecked(report.Config, "downloads", summary), true
	}
	return fail(report.Config, "inventory", summary), true
}

func (c checkout) refuses(version string) bool {
	tooOld := c.ansibleFrom != "" && identity.Compare(version, c.ansibleFrom) < 0
	tooNew := c.ansibleBelow != "" && identity.Compare(version, c.ansibleBelow) >= 0
	return version != "" && (tooOld || tooNew)
}
