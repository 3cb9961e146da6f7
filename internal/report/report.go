// Package report holds the findings of a run and renders them as text, JSON, YAML and HTML.
//
// The JSON names here are a public contract: add fields, never rename or remove one.
package report

import (
	"errors"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/change/plan"
)

// Schema is the version of the report's JSON form.
const Schema = 1

// ID names a check, whatever its status.
type ID string

// The checks.
const (
	OSRelease         ID = "os.release"
	BundleLayout      ID = "bundle.layout"
	ImageName         ID = "image.name"
	ImageIntegrity    ID = "image.integrity"
	Packages          ID = "packages"
	Mount             ID = "mount"
	RepoSources       ID = "repo.sources"
	Leftovers         ID = "leftovers"
	PackageManager    ID = "package-manager"
	AnsibleNetaddr    ID = "ansible.netaddr"
	AnsiblePython     ID = "ansible.python"
	NodeReachable     ID = "node.reachable"
	ClusterWebhook    ID = "cluster.webhook"
	ClusterAPIService ID = "cluster.apiservice"
	ClusterNamespace  ID = "cluster.namespace"
	HelmOwnership     ID = "cluster.helm-ownership"
)

// IDs returns every check, in the order in which reports list them.
func IDs() []ID {
	return []ID{
		NodeReachable, OSRelease, BundleLayout, ImageName, ImageIntegrity, Packages, Mount, RepoSources, Leftovers,
		PackageManager, AnsiblePython, AnsibleNetaddr, ClusterWebhook, ClusterAPIService, ClusterNamespace, HelmOwnership,
	}
}

// Status is the outcome of one check.
type Status string

// The statuses. What could not be read is Unknown, never Pass.
const (
	Pass    Status = "pass"
	Warn    Status = "warn"
	Fail    Status = "fail"
	Unknown Status = "unknown"
	Skip    Status = "skip"
)

// Verdict is the answer for a node or a whole run.
type Verdict string

// The verdicts.
const (
	Ready        Verdict = "ready"
	NotReady     Verdict = "not-ready"
	Undetermined Verdict = "unknown"
)

// Finding is what one check saw.
type Finding struct {
	ID     ID     `json:"id"`
	Status Status `json:"status"`
	// Node is empty for a finding about the bundle, the controller or the cluster.
	Node    string `json:"node,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Summary says in one line what was seen and what was expected.
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence,omitempty"`
	// Next is one shell line that can be pasted, never prose.
	Next    string `json:"next,omitempty"`
	Ignored bool   `json:"ignored,omitempty"`

	// Partial is set when Next is only the first step of the cure.
	Partial bool `json:"-"`
	// Carry is Next taken apart, when it can run only after packages were carried across the gap.
	Carry *Carry `json:"-"`
	// Changes are what fix does about the finding, given the flags of this run.
	Changes []plan.Change `json:"-"`
	// Refused is why a repair that was asked for will not be made.
	Refused string `json:"refused,omitempty"`
}

// Carry is what to run once the missing packages lie in a folder.
type Carry struct {
	Folder   string
	Commands []string
}

// Open reports whether the finding stands in the way of a ready verdict.
func (f Finding) Open() bool { return (f.Status == Fail || f.Status == Unknown) && !f.Ignored }

// Change is a change as the report shows it.
type Change struct {
	Kind   plan.Kind    `json:"kind"`
	Path   string       `json:"path"`
	State  plan.Outcome `json:"state"`
	Detail string       `json:"detail,omitempty"`
}

// Cluster says which cluster a report is about.
type Cluster struct {
	Context string `json:"context"`
	Server  string `json:"server"`
	// Version is that of the API server, if it answered.
	Version string `json:"version,omitempty"`
}

// Report is the result of one run of check, fix or cluster.
type Report struct {
	Schema   int       `json:"schema"`
	Version  string    `json:"version"`
	Verdict  Verdict   `json:"verdict"`
	Profile  string    `json:"profile,omitempty"`
	Bundle   *Bundle   `json:"bundle,omitempty"`
	Cluster  *Cluster  `json:"cluster,omitempty"`
	Nodes    []Node    `json:"nodes"`
	Findings []Finding `json:"findings"`
	Changes  []Change  `json:"changes"`

	// Fix is this run as a fix command without repair flags, so that several repairs can be shown as one line.
	Fix string `json:"-"`
	// Undo is the command that takes back what this run applied.
	Undo string `json:"-"`
}

// Finish marks what is ignored, orders the findings by check and then as they came, and sets every verdict.
func (r *Report) Finish(ignores []Ignore) {
	r.Schema = Schema
	r.Nodes, r.Findings, r.Changes = orEmpty(r.Nodes), orEmpty(r.Findings), orEmpty(r.Changes)
	order := IDs()
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return slices.Index(order, a.ID) - slices.Index(order, b.ID) })
	for i, finding := range r.Findings {
		r.Findings[i].Ignored = slices.ContainsFunc(ignores, func(ignore Ignore) bool { return ignore.matches(finding) })
	}
	byNode := r.findingsByNode()
	for i, node := range r.Nodes {
		r.Nodes[i].Verdict = VerdictOf(slices.Concat(byNode[""], byNode[node.Name]))
	}
	r.Verdict = VerdictOf(r.Findings)
}

// Plan returns the changes that the findings carry. Nodes that want one link carry the same change, which is listed once.
func (r *Report) Plan() []plan.Change {
	var changes []plan.Change
	linked := map[string]bool{}
	for _, finding := range r.Findings {
		if finding.ID != ImageName || !linked[finding.Subject] {
			changes = append(changes, finding.Changes...)
		}
		if finding.ID == ImageName && len(finding.Changes) > 0 {
			linked[finding.Subject] = true
		}
	}
	return changes
}

// Refusals returns why repairs that were asked for were not made, or nil.
func (r *Report) Refusals() error {
	var causes []string
	for _, finding := range r.Findings {
		if finding.Refused != "" {
			causes = appendNew(causes, finding.Refused)
		}
	}
	if causes == nil {
		return nil
	}
	return errors.New("refused: " + strings.Join(causes, "; "))
}

func (r *Report) findingsByNode() map[string][]Finding {
	byNode := map[string][]Finding{}
	for _, finding := range r.Findings {
		byNode[finding.Node] = append(byNode[finding.Node], finding)
	}
	return byNode
}

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// VerdictOf weighs the findings that are not ignored: a failure wins over an unknown.
func VerdictOf(findings []Finding) Verdict {
	has := func(status Status) bool {
		return slices.ContainsFunc(findings, func(f Finding) bool { return f.Status == status && !f.Ignored })
	}
	switch {
	case has(Fail):
		return NotReady
	case has(Unknown):
		return Undetermined
	}
	return Ready
}
