package deps

import "github.com/gapready/gapready/internal/base/words"

// dnfJob refuses a package that dnf.conf excludes, even if it is installed.
func (p *pool) dnfJob(name string, matches []*Package) (job, error) {
	if every(matches, p.installed.settings.excluded) {
		return job{}, words.Errorf("%s is installed, but dnf will find no match for it, since the node's dnf.conf excludes it", name)
	}
	return p.rpmJob(name, matches), nil
}

func (p *pool) predictDnf(jobs []job, result *Result) error {
	f := newFormula(p, jobs)
	outcome, err := f.solveAsDnf()
	if err != nil {
		return err
	}
	if outcome == nil {
		return f.judgeFailure(result, "")
	}
	p.plan(outcome, result)
	if p.weak {
		p.addWeakFiles(outcome, result)
	}
	if len(result.Downgrade) > 0 {
		result.Verdict = Destructive
		result.Silent = true
		step := result.Downgrade[0]
		err = f.explain(result, words.Sprintf("dnf would choose a solution that downgrades %s from %s to %s", step.Name, step.From, step.Version))
	}
	for _, q := range outcome {
		if p.isNew(q) && p.modules.lacksMetadata(q) {
			result.refuse(problem{text: words.Sprintf("%s is a modular package, and dnf refuses it because the ISO has no module metadata for it", q)})
		}
	}
	return err
}

// solveAsDnf returns what dnf ends up with, or nil if it gives up. It drops preferences one by one until the rest hold.
func (f *formula) solveAsDnf() ([]*Package, error) {
	dropped := map[*clause]bool{}
	for {
		outcome, core, err := f.solve(asDnf, dropped)
		preference := first(core, func(c *clause) bool { return c.kind == rulePreference })
		if preference == nil {
			return outcome, err
		}
		dropped[preference] = true
	}
}

// dnfInstallOnly is the default of dnf's installonlypkgs. The node's list adds to it.
var dnfInstallOnly = []string{
	"kernel", "kernel-PAE", "installonlypkg(kernel)", "installonlypkg(kernel-module)", "installonlypkg(vm)", "multiversion(kernel)",
}
