package deps

import "slices"

// plan describes how the node gets from its packages to those of an outcome.
func (p *pool) plan(outcome []*Package, result *Result) {
	added := filter(outcome, p.isNew)
	for _, q := range added {
		result.Files = append(result.Files, q.Path)
		old := p.current(q)
		switch {
		case old == nil || !p.supersedes(q, old):
			result.Install = append(result.Install, stepOf(q, ""))
		case p.isNewer(old, q):
			result.Downgrade = append(result.Downgrade, stepOf(q, old.Version))
		default:
			result.Upgrade = append(result.Upgrade, stepOf(q, old.Version))
		}
	}
	stays := setOf(outcome)
	for _, old := range p.installed.packages {
		if stays[old] || slices.ContainsFunc(added, func(q *Package) bool { return p.supersedes(q, old) }) {
			continue
		}
		replacement := first(outcome, func(q *Package) bool { return p.replaces(q, old) })
		if replacement != nil {
			result.Replace = append(result.Replace, stepOf(replacement, old.Name))
		} else {
			result.Remove = append(result.Remove, stepOf(old, ""))
		}
	}
}

func stepOf(q *Package, from string) Step {
	return Step{Name: q.Name, Version: q.Version, Arch: q.Arch, From: from}
}
