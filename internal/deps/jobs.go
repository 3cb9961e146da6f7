package deps

import (
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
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
	for _, name := range lists.AppendNew(nil, slices.Concat(request.Wanted, request.Optional)...) {
		matches := p.matchesOf(name)
		if len(matches) == 0 {
			p.lookUpPaths(name)
		}
		switch {
		case len(matches) == 0 && slices.Contains(request.Wanted, name):
			result.refuse(p.describeAbsence(name))
		case len(matches) == 0:
			result.AbsentOptional = append(result.AbsentOptional, name)
		case request.SkipInstalled && slices.ContainsFunc(matches, p.isInstalled):
		default:
			j, err := p.jobOf(name, matches)
			if err != nil {
				result.refuse(problem{text: err.Error()})
				continue
			}
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// jobOf fails with the reason why the manager refuses a name that has matches.
func (p *pool) jobOf(name string, matches []*Package) (job, error) {
	switch p.manager {
	case Apt:
		return p.aptJob(name, matches)
	case Yum:
		return p.rpmJob(name, matches), nil
	}
	return p.dnfJob(name, matches)
}

// matchesOf goes by what packages provide only if none has the name.
func (p *pool) matchesOf(name string) []*Package {
	if named := p.named(name); len(named) > 0 {
		return named
	}
	return p.providers(relation{name: name})
}
