package kubekey4

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/report"
)

// maxMessage limits what is quoted from kk.
const maxMessage = 400

// reportEvents says what the evaluation of the install found, and how far it got.
func (e *evaluated) reportEvents() {
	e.reportTasks(e.Events)
	e.plan.NotCovered = append(e.plan.NotCovered, words.Sprintf("etcd's disk speed"))
	if !e.program.isKnown() {
		e.plan.NotCovered = append(e.plan.NotCovered, words.Sprintf("the shell commands of this newer kk"))
	}
	if e.Stopped {
		reason := words.Sprintf("gapready could not evaluate kk's whole playbook, so the files that kk needs were not checked.")
		e.plan.NotChecked(report.Binaries, "", reason, report.Remedy{})
		e.plan.NotChecked(report.ContainerImages, "", reason, report.Remedy{})
	}
}

// reportTasks turns the tasks at which kk stops, and those that were not understood, into findings.
func (e *evaluated) reportTasks(events []playbook.Event) {
	type key struct{ task, text, node string }
	seen := map[key]bool{}
	refused := false
	for _, event := range events {
		var finding report.Finding
		switch {
		case event.Kind == playbook.Refused:
			refused = refused || !event.IsAboutFacts()
			finding = e.refusal(event)
		case event.Kind == playbook.Failed && !refused: // after a refused setting, an error most likely follows from it
			finding = e.failure(event)
		case event.Kind == playbook.Undecided && !refused:
			finding = e.undecided(event)
		default:
			continue
		}
		for _, node := range e.nodesConcerned(event) {
			if at := (key{event.Task, event.Text, node}); !seen[at] {
				seen[at] = true
				finding.Node = node
				e.plan.Findings = append(e.plan.Findings, finding)
			}
		}
	}
}

// nodesConcerned returns the nodes that an event is about, or one empty name for an event about the config.
// A host that was not read has no findings here, as the report names it already.
func (e *evaluated) nodesConcerned(event playbook.Event) (names []string) {
	needsNode := event.IsAboutFacts() || event.Kind == playbook.Undecided && len(event.Reads) > 0
	for _, host := range event.Hosts {
		if node := e.hosts[host].Node; isRead(node) {
			names = lists.AppendNew(names, node.Name)
		}
	}
	if event.IsAboutFacts() || needsNode && len(names) == 0 && !slices.Contains(event.Hosts, playbook.Localhost) {
		return names
	}
	return []string{""}
}

// failOnce is for a fault of the config that several hosts or images may show.
func (e *evaluated) failOnce(subject, summary string) {
	if !slices.ContainsFunc(e.plan.Findings, func(earlier report.Finding) bool { return earlier.Summary == summary }) {
		e.plan.Fail(report.Config, subject, summary)
	}
}

func quoted(text string) string {
	return words.Printable(words.Clip(strings.Join(strings.Fields(text), " "), maxMessage))
}

var notInSubject = regexp.MustCompile(`[^a-z0-9]+`)

// subjectOf makes a word for --ignore of a task's name.
func subjectOf(task string) string {
	return strings.Trim(notInSubject.ReplaceAllString(strings.ToLower(task), "-"), "-")
}

func (e *evaluated) refusal(event playbook.Event) report.Finding {
	finding := report.Finding{ID: report.Config, Status: report.Fail, Subject: subjectOf(event.Task)}
	if event.IsAboutFacts() {
		finding.ID = report.Prerequisites
	}
	finding.Summary = words.Sprintf("kk will stop: %s", quoted(event.Text))
	if event.Text == "" {
		finding.Summary = words.Sprintf("kk will stop at its task %q.", event.Task)
	}
	finding.Evidence = []string{words.Sprintf("kk's task %q reads %s.", event.Task, words.Commas(event.Reads))}
	if slices.Contains(event.Reads, "internal_ipv4") {
		finding.Subject += "/" + event.Hosts[0]
		finding.Summary = words.Sprintf("kk will stop at the host %s: %s", event.Hosts[0], quoted(event.Text))
	}
	return finding
}

func (e *evaluated) failure(event playbook.Event) report.Finding {
	return report.Finding{
		ID: report.Config, Status: report.Fail, Subject: subjectOf(event.Task),
		Summary:  words.Sprintf("kk will stop at its task %q: %s", event.Task, quoted(event.Text)),
		Evidence: []string{words.Sprintf("Either a setting that %s reads is wrong, or this release of kk cannot install what the config asks for.", event.Role)},
	}
}

func (e *evaluated) undecided(event playbook.Event) report.Finding {
	reason := words.Sprintf("kk's task %q was not checked: %s.", event.Task, quoted(event.Text))
	finding := report.NotChecked(report.Config, reason, report.Accept(report.Config, subjectOf(event.Task)))
	if event.IsAboutFacts() {
		finding = report.NotChecked(report.Prerequisites, words.Sprintf("The kernel, memory and host name were not checked, because the node was not running."), report.Remedy{})
		finding.NotCovered = words.Sprintf("what only a running node shows")
	}
	finding.Subject = subjectOf(event.Task)
	return finding
}
