package deps

import (
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
)

// apt does not search for a solution. It marks packages one by one, takes the first alternative that it can get,
// removes what stands in the way, and afterwards patches up what is broken.

// aptJob refuses to choose among the providers of a virtual package, as apt does.
func (p *pool) aptJob(name string, matches []*Package) (job, error) {
	matches = filter(matches, func(q *Package) bool { return p.candidate(q) == q })
	slices.SortStableFunc(matches, func(a, b *Package) int { return trueFirst(p.isNative(a), p.isNative(b)) })
	var providers []string
	for _, q := range matches {
		providers = lists.AppendNew(providers, q.Name)
	}
	switch len(providers) {
	case 0:
		return job{}, words.Errorf("%s has no version that apt would install", name)
	case 1:
		return job{name: name, matches: matches[:1], best: matches[:1]}, nil
	}
	slices.Sort(providers)
	return job{}, words.Errorf("%s is a virtual package, and apt will not choose among %s", name, words.List(providers, 5))
}

func (p *pool) predictApt(jobs []job, result *Result) error {
	a := newAptState(p)
	if broken := a.brokenSlots(); len(broken) > 0 {
		for _, s := range broken {
			result.refuse(problem{text: words.Sprintf("apt installs nothing until this node's broken packages are fixed: its %s", a.describe(s))})
		}
		return nil
	}
	a.run(jobs)
	if broken := a.brokenSlots(); len(broken) > 0 {
		deadEnd := words.Sprintf("apt picks packages that cannot be installed together, although another choice would work: %s", a.describe(broken[0]))
		return newFormula(p, jobs).judgeFailure(result, deadEnd)
	}
	for _, s := range a.slots {
		if s.held() && s.chosen != s.current {
			result.refuse(problem{text: words.Sprintf("%s would replace this node's %s, which is on hold", s.chosen, s.current)})
		}
	}
	p.plan(a.outcome(), result)
	switch {
	case len(result.Downgrade) > 0: // with -y, apt stops rather than do it
		step := result.Downgrade[0]
		result.Verdict = Destructive
		result.note(problem{text: words.Sprintf("the node's apt preferences ask for %s %s, a downgrade from %s", step.Name, step.Version, step.From)})
	case len(result.Remove) > 0:
		result.Verdict = Destructive
		result.Silent = true
		return newFormula(p, jobs).explain(result, a.describeRemoval(result.Remove[0].Name))
	case a.improvised != "" && !result.refused:
		return words.Errorf("apt picks packages that break a dependency, and gapready cannot predict how apt resolves that: %s", a.improvised)
	}
	return nil
}

// run follows DoCacheManipulationFromCommandLine: it takes all that is wanted before it looks at any dependency.
func (a *aptState) run(jobs []job) {
	var wanted []*Package
	for _, j := range jobs {
		s := a.slot(j.best[0])
		s.chosen = s.candidate
		s.fixed = true
		wanted = lists.AppendNew(wanted, s.candidate)
	}
	for _, q := range wanted {
		a.mark(a.slot(q))
	}
	a.repair(wanted)
}

func (a *aptState) outcome() []*Package {
	var outcome []*Package
	for _, s := range a.slots {
		if s.chosen != nil {
			outcome = append(outcome, s.chosen)
		}
	}
	return outcome
}

func (a *aptState) describeRemoval(name string) string {
	for _, s := range a.slots {
		if s.removing() && s.current.Name == name && s.evictor != nil {
			return words.Sprintf("apt would remove %s to install %s, although another choice of packages would remove nothing", name, s.evictor.Name)
		}
	}
	return words.Sprintf("apt would remove %s, although another choice of packages would remove nothing", name)
}

// satisfiers returns the packages that meet one alternative of a Debian package's dependency.
func (p *pool) satisfiers(owner *Package, r relation) []*Package {
	return filter(p.providers(r), func(q *Package) bool {
		switch r.arch {
		case "":
			return p.archOf(q) == p.archOf(owner) || q.MultiArch == MultiArchForeign
		case "any":
			return q.MultiArch == MultiArchAllowed
		}
		return p.archOf(q) == GoArch(r.arch)
	})
}

// conflictsAndReplaces says that a Debian package names another in both fields, which declares it the replacement.
func (p *pool) conflictsAndReplaces(q, old *Package) bool {
	for _, entry := range p.split(q.Replaces) {
		replaced := p.parse(entry).name
		for _, entry := range p.split(q.Conflicts) {
			conflict := p.parse(entry)
			if conflict.name == replaced && slices.Contains(p.victims(q, conflict), old) {
				return true
			}
		}
	}
	return false
}
