// Package report holds the findings of a run and renders them as text, JSON, YAML and HTML.
//
// The JSON names here are a public contract: add fields, never rename or remove one.
package report

import (
	"slices"

	"github.com/gapready/gapready/internal/change"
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

	// Changes are what fix does about the finding, given the flags of this run.
	Changes []change.Change `json:"-"`
}

// Change is a change as the report shows it.
type Change struct {
	Kind   change.Kind    `json:"kind"`
	Path   string         `json:"path"`
	State  change.Outcome `json:"state"`
	Detail string         `json:"detail,omitempty"`
}

// Report is the result of one run of check, fix or cluster.
type Report struct {
	Schema   int       `json:"schema"`
	Version  string    `json:"version"`
	Verdict  Verdict   `json:"verdict"`
	Profile  string    `json:"profile,omitempty"`
	Findings []Finding `json:"findings"`
	Changes  []Change  `json:"changes"`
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
