package deps

import "slices"

// weakInstall follows the weak dependencies of an outcome. They are no part of the verdict, but dnf follows them unless
// it is told not to. It drops one rather than downgrade or remove for it, so all that one can spoil is the download.
type weakInstall struct {
	*pool
	present map[*Package]bool
	// queue holds the new packages whose own dependencies are yet to be followed.
	queue []*Package
	files []string
}

// addWeakFiles adds the files that dnf would fetch besides the outcome's. Conflicts are ignored, so they may be too many.
func (p *pool) addWeakFiles(outcome []*Package, result *Result) {
	w := weakInstall{pool: p, present: setOf(outcome), queue: filter(outcome, p.isNew)}
	supplements := filter(p.index.packages, func(q *Package) bool {
		return q.Supplements != "" && !p.installed.Has(q.Name) && p.visible(q)
	})
	for len(w.queue) > 0 && !p.effort.spent() {
		for ; len(w.queue) > 0; w.queue = w.queue[1:] {
			w.follow(w.queue[0])
		}
		for _, q := range supplements {
			versions := p.named(q.Name)
			taken := slices.ContainsFunc(versions, func(other *Package) bool { return w.present[other] })
			if !taken && w.newlySupplements(q) {
				w.takeOne(versions)
			}
		}
	}
	result.Files = append(result.Files, w.files...)
}

func (w *weakInstall) follow(q *Package) {
	for _, entry := range w.split(q.Requires + ListSeparator + q.Recommends) {
		for _, terms := range w.requirement(q, entry) {
			if !holdsAny(terms, w.present) {
				w.takeOne(wantedBy(terms))
			}
		}
	}
}

func (w *weakInstall) takeOne(options []*Package) {
	options = filter(options, func(q *Package) bool { return w.isNew(q) && !w.isDowngrade(q) })
	if len(options) == 0 {
		return
	}
	q := w.best(options)[0]
	w.present[q] = true
	w.queue = append(w.queue, q)
	w.files = append(w.files, q.Path)
}

// newlySupplements says that what a package supplements is there now, and was not before.
func (w *weakInstall) newlySupplements(q *Package) bool {
	for _, entry := range w.split(q.Supplements) {
		c := w.requirement(q, entry)
		if c.holds(w.present) && !c.holds(w.onNode) {
			return true
		}
	}
	return false
}

func wantedBy(terms []term) []*Package {
	var packages []*Package
	for _, t := range terms {
		if !t.absent {
			packages = append(packages, t.pkg)
		}
	}
	return packages
}
