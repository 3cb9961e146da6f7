// Package pick decides which packages to add to an ISO, so that every node installs from it. It does no I/O.
//
// A package manager takes the newest version that it sees, so offering it everything would upgrade much. The sources are
// therefore opened to it one rank at a time, until all nodes resolve. Then each package that it took is tried at a lower rank.
package pick

import (
	"context"
	"maps"
	"slices"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/deps"
)

// Node is the nodes that are in one state and want the same packages.
type Node struct {
	Names     []string
	Installed *deps.Installed
	// Request's Weak says that the node's manager follows weak dependencies.
	Request deps.Request
}

// Failure is why a node does not install.
type Failure struct {
	Node   Node
	Result deps.Result
	// index and request are those of the result.
	index   *deps.Index
	request deps.Request
}

// Packages returns what to add to iso from sources, in the order of the sources. If no choice serves every node,
// it returns how they fail with everything added. It gives up when ctx ends.
func Packages(ctx context.Context, nodes []Node, iso *deps.Index, sources []*deps.Index) ([]*deps.Package, []Failure) {
	all := deps.Merge(iso.Family(), append([]*deps.Index{iso}, sources...)...)
	p := picker{nodes: nodes, all: all, ranks: rankAll(all, iso, nodes), withoutISO: iso.Len() == 0}
	var last attempt
	for _, extras := range p.extrasToTry() {
		for limit := fillsGap; limit <= pastSibling && ctx.Err() == nil; limit++ {
			last = p.try(offer{limit: limit, extras: extras})
			if len(last.failures) == 0 {
				return p.lessen(ctx, last).added, nil
			}
		}
	}
	return nil, explained(last.failures)
}

type picker struct {
	nodes []Node
	// all is the ISO with every source.
	all        *deps.Index
	ranks      map[*deps.Package]rank
	withoutISO bool
}

// extras is what is brought although the install would do without it.
type extras struct{ optional, weak bool }

// extrasToTry gives up weak dependencies, and then optional packages, rather than fail for their sake.
func (p *picker) extrasToTry() []extras {
	weak := slices.ContainsFunc(p.nodes, func(node Node) bool { return node.Request.Weak })
	optional := slices.ContainsFunc(p.nodes, func(node Node) bool { return len(node.Request.Optional) > 0 })
	return slices.Compact([]extras{{optional, weak}, {optional: optional}, {}})
}

// offer is the part of the sources that the nodes' managers get to see.
type offer struct {
	limit rank
	// lowered has a lower limit for some names.
	lowered map[string]rank
	// only, unless it is nil, is all that may come from the sources.
	only []*deps.Package
	// passedOver are builds that give way to an older one.
	passedOver []*deps.Package
	extras     extras
}

func (o offer) with(packages []*deps.Package, limit rank) offer {
	lowered := map[string]rank{}
	maps.Copy(lowered, o.lowered)
	for _, pkg := range packages {
		lowered[pkg.Name] = limit
	}
	o.lowered = lowered
	return o
}

func (p *picker) offered(o offer) *deps.Index {
	limits := map[string]rank{}
	maps.Copy(limits, o.lowered)
	if !o.extras.optional {
		for _, name := range p.optionalOnly() {
			limits[name] = inISO
		}
	}
	only := map[*deps.Package]bool{}
	for _, pkg := range o.only {
		only[pkg] = true
	}
	return p.all.Only(func(pkg *deps.Package) bool {
		if o.only != nil && !only[pkg] || slices.Contains(o.passedOver, pkg) {
			return p.ranks[pkg] == inISO
		}
		limit, lowered := limits[pkg.Name]
		if !lowered {
			limit = o.limit
		}
		return p.ranks[pkg] <= limit
	})
}

// optionalOnly returns the names that some node would take if they were there, and that none insists on.
func (p *picker) optionalOnly() []string {
	var optional, wanted []string
	for _, node := range p.nodes {
		optional = append(optional, node.Request.Optional...)
		wanted = append(wanted, node.Request.Wanted...)
	}
	return slices.DeleteFunc(optional, func(name string) bool { return slices.Contains(wanted, name) })
}

// attempt is what came of an offer.
type attempt struct {
	offer offer
	added []*deps.Package
	// needed has the files that are installed even without weak dependencies.
	needed map[string]bool
	// absentOptional counts, over all nodes, the optional names that they go without.
	absentOptional int
	failures       []Failure
}

// try lets every node resolve against the offer, and then again against the ISO with only what they took.
// The second can fail although the first did not, since what one node needs is offered to all.
func (p *picker) try(o offer) attempt {
	offered := p.offered(o)
	result := attempt{offer: o, needed: map[string]bool{}}
	taken := map[string]bool{}
	for _, answer := range resolveAll(p.nodes, offered, o.extras.weak) {
		result.failures = append(result.failures, answer.failures...)
		result.absentOptional += len(answer.plain.AbsentOptional)
		for _, file := range answer.plain.Files {
			result.needed[file] = true
			taken[file] = true
		}
		for _, file := range answer.withWeak.Files {
			taken[file] = true
		}
	}
	if len(result.failures) > 0 {
		return result
	}
	for _, pkg := range offered.Packages() {
		if taken[pkg.Path] && p.ranks[pkg] != inISO {
			result.added = append(result.added, pkg)
		}
	}
	result.failures = failuresOf(p.nodes, offered.Only(func(pkg *deps.Package) bool { return taken[pkg.Path] || p.ranks[pkg] == inISO }))
	return result
}

// Prove returns the nodes that do not install from the index alone.
func Prove(nodes []Node, index *deps.Index) []Failure { return explained(failuresOf(nodes, index)) }

// explained finds the reasons, which is slow, and so is left until a failure is final.
func explained(failures []Failure) []Failure {
	return parallel.Map(parallel.Cores(), failures, func(f Failure) Failure {
		f.request.Unexplained = false
		f.Result = resolve(f.Node, f.index, f.request)
		return f
	})
}

func failuresOf(nodes []Node, index *deps.Index) []Failure {
	var failures []Failure
	for _, answer := range resolveAll(nodes, index, true) {
		failures = append(failures, answer.failures...)
	}
	return failures
}

// answer is one node's. It has at most one failure.
type answer struct {
	plain, withWeak deps.Result
	failures        []Failure
}

func resolveAll(nodes []Node, index *deps.Index, weak bool) []answer {
	return parallel.Map(parallel.Cores(), nodes, func(node Node) answer {
		var a answer
		request := node.Request
		request.Weak = false
		request.Unexplained = true
		a.plain = resolve(node, index, request)
		worst := a.plain
		if weak && node.Request.Weak && worst.Verdict == deps.Installable {
			request.Weak = true
			a.withWeak = resolve(node, index, request)
			worst = a.withWeak
		}
		if worst.Verdict != deps.Installable {
			a.failures = []Failure{{node, worst, index, request}}
		}
		return a
	})
}

// resolve adds the newer sshd to a plan whose OpenSSL would stop the node's. Without one in the index, the plan fails.
func resolve(node Node, index *deps.Index, request deps.Request) deps.Result {
	plan := deps.CheckSSHD(node.Installed, deps.Resolve(node.Installed, index, request))
	if plan.StopsSSHD {
		if cured, ok := deps.WithSSHServer(node.Installed, index, request, plan); ok {
			return cured
		}
	}
	return plan
}
