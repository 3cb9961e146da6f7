package deps

import (
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/osdetect"
)

// Resolve predicts what the node's package manager would do with the request, given the ISO alone.
func Resolve(installed *Installed, index *Index, request Request) Result {
	switch {
	case installed == nil || installed.Len() == 0:
		return Result{Verdict: Unknown, Reason: words.Sprintf("the installed packages are not known")}
	case index == nil:
		return Result{Verdict: Unknown, Reason: words.Sprintf("the ISO's packages are not known")}
	case installed.family != index.family:
		mismatch := words.Sprintf("the ISO holds %s packages, and this node uses %s", index.family, installed.family)
		return Result{Verdict: Blocked, Problems: []string{mismatch}}
	case request.Manager != "" && request.Manager.family() != installed.family:
		return Result{Verdict: Unknown, Reason: words.Sprintf("%s does not install %s packages", request.Manager, installed.family)}
	}
	result, err := resolveWithFileLists(installed, index, request)
	if err != nil {
		return Result{Verdict: Unknown, Reason: err.Error()}
	}
	result.sort()
	return result
}

func (m Manager) family() osdetect.Family {
	if m == Apt {
		return osdetect.Debian
	}
	return osdetect.RPM
}

// resolveWithFileLists reads the file lists only when the answer hinges on a path that the main index would not list,
// and then starts again.
func resolveWithFileLists(installed *Installed, index *Index, request Request) (Result, error) {
	owners := map[string][]*Package{}
	for {
		p := newPool(installed, index, request, owners)
		result, err := p.resolve(request)
		if err != nil || len(p.pathsToLookUp) == 0 {
			return result, err
		}
		if err := index.findOwners(p.pathsToLookUp, owners); err != nil {
			return Result{}, err
		}
	}
}

func (p *pool) resolve(request Request) (Result, error) {
	result := Result{Verdict: Installable}
	jobs := p.jobsOf(request, &result)
	var err error
	switch {
	case len(jobs) == 0:
	case p.manager == Apt:
		err = p.predictApt(jobs, &result)
	case p.manager == Yum:
		err = p.predictYum(jobs, &result)
	default:
		err = p.predictDnf(jobs, &result)
	}
	if p.effort.spent() {
		return result, errEffort
	}
	if result.refused {
		result = Result{Verdict: Blocked, Problems: result.Problems, Missing: result.Missing, AbsentOptional: result.AbsentOptional}
	}
	return result, err
}
