package deps

import "slices"

// yumInstallOnly are the packages that yum installs side by side, and dnf does not.
var yumInstallOnly = []string{"kernel-devel", "kernel-debug"}

// predictYum searches as dnf does, but never downgrades.
func (p *pool) predictYum(jobs []job, result *Result) error {
	f := newFormula(p, jobs)
	outcome, _, err := f.solve(harmless, nil)
	if err != nil {
		return err
	}
	if outcome == nil {
		return f.judgeFailure(result, "")
	}
	p.plan(outcome, result)
	return nil
}

// usable leaves out what yum would not come back to: it tries only the newest match of a name.
func (p *pool) usable(packages []*Package) []*Package {
	if p.manager != Yum || len(packages) < 2 {
		return packages
	}
	p.effort.spend(len(packages) * len(packages))
	return filter(packages, func(q *Package) bool {
		outranks := func(other *Package) bool { return p.sameSlot(other, q) && p.isNewer(other, q) }
		return p.onNode[q] || p.isDowngrade(q) || !slices.ContainsFunc(packages, outranks)
	})
}
