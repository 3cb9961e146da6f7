package deps

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
)

// job is one wanted name.
type job struct {
	name string
	// matches are the packages that the name stands for, and best those that the manager insists on.
	matches, best []*Package
}

// jobsOf turns names into jobs. A name that cannot be one is recorded in the result.
func (p *pool) jobsOf(request Request, result *Result) []job {
	var jobs []job
	for _, name := range appendNew(nil, slices.Concat(request.Wanted, request.Optional)...) {
		matches := p.matchesOf(name)
		if len(matches) == 0 {
			p.doubt(name)
		}
		switch {
		case request.SkipInstalled && slices.ContainsFunc(matches, func(q *Package) bool { return p.onNode[q] }):
		case p.manager == Dnf && len(matches) > 0 && !slices.ContainsFunc(matches, func(q *Package) bool { return !p.installed.settings.excluded(q) }):
			result.refuse(problem{text: name + " is installed, but dnf will find no match for it, since the node's dnf.conf excludes it"})
		case len(matches) == 0 && !slices.Contains(request.Wanted, name):
			result.AbsentOptional = append(result.AbsentOptional, name)
		case len(matches) == 0:
			result.refuse(p.absence(name))
		case p.manager != Apt:
			matches = p.withReplacers(name, matches)
			jobs = append(jobs, job{name, matches, p.best(matches)})
		default:
			if j, ambiguity := p.aptJob(name, matches); ambiguity != "" {
				result.refuse(problem{text: ambiguity})
			} else {
				jobs = append(jobs, j)
			}
		}
	}
	slices.Sort(result.AbsentOptional)
	return jobs
}

// matchesOf goes by what packages provide only if none has the name.
func (p *pool) matchesOf(name string) []*Package {
	if named := p.named(name); len(named) > 0 {
		return named
	}
	return p.providers(relation{name: name})
}

func (p *pool) withReplacers(name string, matches []*Package) []*Package {
	found := slices.Clone(matches)
	for _, q := range matches {
		if q.Name == name {
			found = appendNew(found, p.offered(p.replacers(&p.installed.catalog, q), p.replacers(&p.index.catalog, q))...)
		}
	}
	return found
}

// aptJob refuses to choose among the providers of a virtual package, as apt does.
func (p *pool) aptJob(name string, matches []*Package) (j job, ambiguity string) {
	matches = filter(matches, func(q *Package) bool { return p.candidate(q) == q })
	slices.SortStableFunc(matches, func(a, b *Package) int { return trueFirst(p.archOf(a) == p.arch, p.archOf(b) == p.arch) })
	var names []string
	for _, q := range matches {
		names = appendNew(names, q.Name)
	}
	switch len(names) {
	case 0:
		return j, name + " has no version that apt would install"
	case 1:
		return job{name, matches[:1], matches[:1]}, ""
	}
	slices.Sort(names)
	return j, name + " is a virtual package, and apt will not choose among " + words.List(names, 5)
}

func (p *pool) absence(name string) problem {
	if why := p.hiddenProvider(relation{name: name}); why != "" {
		return problem{text: name + " is wanted; " + why}
	}
	return problem{text: name + " is neither in the image nor on this node", bring: Step{Name: name}}
}
