// Package report holds the findings of a run and renders them as text, JSON, YAML and HTML.
//
// The JSON names here are a public contract: add fields, never rename or remove one.
package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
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
	HelmRelease       ID = "cluster.helm-release"
	ClusterCRD        ID = "cluster.crd"
	AdmissionPolicy   ID = "cluster.admission-policy"
	Journal           ID = "journal"
	Prerequisites     ID = "prerequisites"
	Config            ID = "config"
	Artifact          ID = "artifact"
	Binaries          ID = "binaries"
	ContainerImages   ID = "container-images"
	Registry          ID = "registry"
)

// IDs returns every check, in the order in which reports list them.
func IDs() []ID {
	return []ID{
		Journal, NodeReachable, OSRelease, Config, Artifact, BundleLayout, ImageName, ImageIntegrity, Packages,
		Binaries, ContainerImages, Registry, Prerequisites, Mount, RepoSources, Leftovers, PackageManager,
		AnsiblePython, AnsibleNetaddr,
		ClusterWebhook, AdmissionPolicy, ClusterAPIService, ClusterCRD, ClusterNamespace, HelmRelease, HelmOwnership,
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
	// Next is the Remedy as one shell line that can be pasted, never prose. Finish sets it.
	Next  string  `json:"next,omitempty"`
	RunOn Machine `json:"run_on,omitempty"`
	// Fetch is the command for a connected machine that makes an ISO with what is lacking.
	Fetch   string `json:"fetch,omitempty"`
	Ignored bool   `json:"ignored,omitempty"`
	// Refused is why a repair that was asked for will not be made.
	Refused string `json:"refused,omitempty"`

	Remedy Remedy `json:"-"`
	// NotMade is set by NotChecked. An unknown finding may have it too.
	NotMade bool `json:"-"`
	// NotCovered names, in a few words, what was not checked, if a run may leave that out and still be ready. See LeaveOut.
	NotCovered string `json:"-"`
	// AtOwnRisk is a command that is shown, but not advised. Finish makes it the last line of the evidence.
	AtOwnRisk Offer `json:"-"`
}

// Offer is a remedy, with the words that lead up to it.
type Offer struct {
	Title  string
	Remedy Remedy
}

// Open reports whether the finding stands in the way of a ready verdict.
func (f Finding) Open() bool { return (f.Status == Fail || f.Status == Unknown) && !f.Ignored }

// Change is a change as the report shows it.
type Change struct {
	// Node is set for a change that a node of the inventory made to itself.
	Node   string       `json:"node,omitempty"`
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
	// Unchecked is what this run left unknown.
	Unchecked []Unchecked `json:"unchecked"`
	Changes   []Change    `json:"changes"`
	// Install is the installer's command line for which a ready verdict holds, where its flags matter. Finish clears it for any other.
	Install string `json:"install,omitempty"`
	// NotCovered names what the verdict says nothing about, in a few words each.
	NotCovered []string `json:"not_covered,omitempty"`
	// NodeOnly is set when the verdict is about the nodes alone, and not about the install.
	NodeOnly bool `json:"node_only,omitempty"`
	// FactsTaken is the time of the oldest facts file, in RFC 3339. FactsUndated is set instead if a file has none.
	FactsTaken   string `json:"facts_taken,omitempty"`
	FactsUndated bool   `json:"-"`

	// Installer is its name and release, and Stock counts the files and container images that it needs, for people.
	Installer, Stock string `json:"-"`
	// InstallSteps are the commands of Install, one by one.
	InstallSteps []InstallStep `json:"-"`
	// Strict makes Incomplete end in an exit code of its own.
	Strict bool `json:"-"`
	// Time is when the report was made. Only the page shows it.
	Time time.Time `json:"-"`
	// Spell is needed if a remedy has more than shell lines.
	Spell Speller `json:"-"`
	// Undo is the command that undoes what this run applied.
	Undo string `json:"-"`
	// NodeUnrepaired is set when a node of the inventory did not make a repair that was asked for.
	NodeUnrepaired bool `json:"-"`

	// otherNodes are the findings that the JSON form lists only under Unchecked.
	otherNodes []Finding
}

// InstallStep is one command of an install. Its title is empty for the installer's own commands.
type InstallStep struct{ Title, Command string }

// SetChanges shows the steps of the run.
func (r *Report) SetChanges(steps []plan.Step) {
	r.Changes = make([]Change, len(steps))
	for i, step := range steps {
		r.Changes[i] = Change{Kind: step.Change.Kind, Path: step.Change.Path, State: step.Outcome, Detail: step.Change.String()}
	}
}

// Finish spells the remedies, marks what is ignored, orders the findings by check and then as they came, and sets every verdict.
func (r *Report) Finish(ignores []Ignore) {
	r.Schema = Schema
	r.Nodes = orEmpty(r.Nodes)
	r.Findings = orEmpty(r.Findings)
	r.Changes = orEmpty(r.Changes)
	order := IDs()
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return slices.Index(order, a.ID) - slices.Index(order, b.ID) })
	for i := range r.Findings {
		r.Findings[i].finish(r.Spell, ignores)
	}
	byNode := r.findingsByNode()
	for i, node := range r.Nodes {
		r.Nodes[i].Verdict = VerdictOf(slices.Concat(byNode[""], byNode[node.Name]))
	}
	r.Verdict = VerdictOf(r.Findings)
	r.Unchecked = r.listUnchecked()
	r.otherNodes = slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.ID != OtherNodes })
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return f.ID == OtherNodes })
	if r.Verdict != Ready || r.NodeOnly {
		r.Install = ""
	}
}

func (f *Finding) finish(spell Speller, ignores []Ignore) {
	f.Ignored = slices.ContainsFunc(ignores, func(ignore Ignore) bool { return ignore.matches(*f) })
	if f.Remedy.Any() {
		f.Next = spell.line(f.Remedy)
	}
	if f.Next != "" {
		f.RunOn = cmp.Or(f.Remedy.RunOn, Here)
	}
	if trip := f.Remedy.Trip; trip != nil {
		f.Fetch = spell(Command{Fetch: trip}, Connected)
	}
	if offer := f.AtOwnRisk; offer.Remedy.Any() {
		f.Evidence = slices.Concat(f.Evidence, []string{offer.Title + " " + spell.line(offer.Remedy)})
	}
}

// Refusals returns why repairs that were asked for were not made, or nil.
func (r *Report) Refusals() error {
	var causes []string
	for _, finding := range r.Findings {
		if finding.Refused != "" {
			causes = lists.AppendNew(causes, finding.Refused)
		}
	}
	if causes == nil {
		return nil
	}
	return words.Errorf("refused: %s", strings.Join(causes, "; "))
}

func (r *Report) findingsByNode() map[string][]Finding {
	byNode := map[string][]Finding{}
	for _, finding := range r.Findings {
		byNode[finding.Node] = append(byNode[finding.Node], finding)
	}
	return byNode
}

// orEmpty returns an empty list for nil, which JSON would write as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
