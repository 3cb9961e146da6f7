package deps

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gapready/gapready/osdetect"
)

// Resolve predicts what the node's package manager would do with the request, given the image alone.
func Resolve(installed *Installed, index *Index, request Request) Result {
	switch {
	case installed == nil || installed.Len() == 0:
		return Result{Verdict: Unknown, Reason: "the installed packages are not known"}
	case index == nil:
		return Result{Verdict: Unknown, Reason: "the image's packages are not known"}
	case installed.family != index.family:
		return Result{Verdict: Blocked, Problems: []string{fmt.Sprintf("the image holds %s packages, and this node uses %s", index.family, installed.family)}}
	case request.Manager != "" && (request.Manager == Apt) != (installed.family == osdetect.Debian):
		return Result{Verdict: Unknown, Reason: fmt.Sprintf("%s does not install %s packages", request.Manager, installed.family)}
	}
	// The file lists are read only when a failure hinges on a path that the main index would not list.
	for owners := map[string][]*Package{}; ; {
		p := newPool(installed, index, request, owners)
		result, err := p.resolve(request)
		if err == nil && len(p.doubted) == 0 {
			return result.sorted()
		}
		if err == nil {
			err = index.findOwners(p.doubted, owners)
		}
		if err != nil {
			return Result{Verdict: Unknown, Reason: err.Error()}
		}
	}
}

func (p *pool) resolve(request Request) (Result, error) {
	var result Result
	jobs := p.jobsOf(request, &result)
	var err error
	switch {
	case len(jobs) == 0:
	case p.manager == Apt:
		err = p.predictApt(jobs, &result)
	default:
		err = p.predictRPM(jobs, &result)
	}
	if p.effort.spent() {
		return result, errEffort
	}
	if result.Verdict == "" {
		result.Verdict = Installable
	}
	if result.refused {
		result = Result{Verdict: Blocked, Problems: result.Problems, Missing: result.Missing, AbsentOptional: result.AbsentOptional}
	}
	return result, err
}

func (p *pool) predictRPM(jobs []job, result *Result) error {
	f := newFormula(p, jobs)
	outcome, err := f.predict()
	if err != nil {
		return err
	}
	if outcome == nil {
		return f.judgeFailure(result, "")
	}
	if p.plan(outcome, result); p.weak && p.manager == Dnf {
		p.addWeakFiles(outcome, result)
	}
	if len(result.Downgrade) > 0 {
		result.Verdict, result.Silent = Destructive, true
		step := result.Downgrade[0]
		err = f.explain(result, fmt.Sprintf("dnf would choose a solution that downgrades %s from %s to %s", step.Name, step.From, step.Version))
	}
	for _, q := range outcome {
		if p.manager == Dnf && !p.onNode[q] && p.modules.lacksMetadata(q) {
			result.refuse(problem{text: q.String() + " is a modular package, and dnf refuses it because the image has no module metadata for it"})
		}
	}
	return err
}

// judgeFailure tells, of an install that the manager gives up on, whether it could be forced, and why it fails.
func (f *formula) judgeFailure(result *Result, otherwise string) error {
	result.Verdict = Blocked
	for _, allowed := range []leeway{mayDowngrade, mayRemove} {
		outcome, core, err := f.solve(allowed, nil)
		if err != nil {
			return err
		}
		if core != nil {
			continue
		}
		forced := *result
		if f.plan(outcome, &forced); len(forced.Downgrade)+len(forced.Remove) > 0 {
			*result = forced
			result.Verdict = Destructive
		}
		break
	}
	return f.explain(result, otherwise)
}

// plan describes how the node gets from its packages to those of an outcome.
func (p *pool) plan(outcome []*Package, result *Result) {
	stays := make(map[*Package]bool, len(outcome))
	for _, q := range outcome {
		stays[q] = true
	}
	gone := filter(p.installed.packages, func(old *Package) bool { return !stays[old] })
	added := filter(outcome, func(q *Package) bool { return !p.onNode[q] })
	for _, q := range added {
		result.Files = append(result.Files, q.Path)
		switch old := p.current(q); {
		case old == nil || !p.supersedes(q, old):
			result.Install = append(result.Install, stepOf(q, ""))
		case Compare(p.Family, q.Version, old.Version) < 0:
			result.Downgrade = append(result.Downgrade, stepOf(q, old.Version))
		default:
			result.Upgrade = append(result.Upgrade, stepOf(q, old.Version))
		}
	}
	for _, old := range gone {
		if slices.ContainsFunc(added, func(q *Package) bool { return p.supersedes(q, old) }) {
			continue
		}
		if i := slices.IndexFunc(outcome, func(q *Package) bool { return p.replaces(q, old) }); i >= 0 {
			result.Replace = append(result.Replace, stepOf(outcome[i], old.Name))
		} else {
			result.Remove = append(result.Remove, stepOf(old, ""))
		}
	}
}

func stepOf(q *Package, from string) Step {
	return Step{Name: q.Name, Version: q.Version, Arch: q.Arch, From: from}
}

// problem is a reason why an install fails, with the package that would cure it, if any.
type problem struct {
	text  string
	bring Step
}

// note passes over a problem whose cure is already listed: a package that pins five siblings is one problem.
func (r *Result) note(p problem) {
	listed := slices.IndexFunc(r.Missing, func(step Step) bool { return step.Name == p.bring.Name && step.Arch == p.bring.Arch })
	if listed >= 0 {
		r.Missing[listed].Version = cmp.Or(r.Missing[listed].Version, p.bring.Version)
		return
	}
	if r.Problems = appendNew(r.Problems, p.text); p.bring.Name != "" {
		r.Missing = append(r.Missing, p.bring)
	}
}

// refuse notes a problem that blocks the install, whatever else is true.
func (r *Result) refuse(p problem) {
	r.note(p)
	r.refused = true
}

func (r Result) sorted() Result {
	for _, steps := range [][]Step{r.Install, r.Upgrade, r.Downgrade, r.Remove, r.Replace, r.Missing} {
		slices.SortFunc(steps, func(a, b Step) int {
			return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Arch, b.Arch), strings.Compare(a.Version, b.Version), strings.Compare(a.From, b.From))
		})
	}
	slices.Sort(r.Files)
	return r
}
