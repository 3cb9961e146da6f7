package deps

import (
	"cmp"
	"slices"
	"strings"
)

// build tells packages apart as yum does. The node's copy of a package and the ISO's are one build.
type build struct{ name, version, arch string }

func (p *Package) build() build { return build{p.Name, p.Version, p.Arch} }

// mode is what a transaction does with a package.
type mode uint8

const (
	// incoming is an install or an update.
	incoming mode = iota + 1
	// updated and obsoleted packages leave the node.
	updated
	obsoleted
)

// member is one package of a transaction.
type member struct {
	pkg  *Package
	mode mode
	// successor updates or obsoletes the package.
	successor *Package
	// takenBack says that the member is no longer in the transaction. What it would have done must then be undone.
	takenBack bool
}

// transaction follows TransactionData.
type transaction struct {
	members []*member
	byName  map[string][]*member
	// unresolved are the members whose consequences have yet to be looked at.
	unresolved map[*member]bool
}

func newTransaction() transaction {
	return transaction{byName: map[string][]*member{}, unresolved: map[*member]bool{}}
}

// add does nothing if the build is a member in that mode already. It returns the member as given either way.
func (t *transaction) add(m *member) *member {
	if t.find(m.pkg, m.mode) == nil {
		t.members = append(t.members, m)
		t.byName[m.pkg.Name] = append(t.byName[m.pkg.Name], m)
		t.unresolved[m] = true
	}
	return m
}

// takeBack follows remove: it takes a build out of the transaction, in every mode.
func (t *transaction) takeBack(q *Package) {
	for _, m := range t.of(q) {
		m.takenBack = true
		t.unresolved[m] = true
	}
	stays := func(m *member) bool { return !m.takenBack }
	t.members = filter(t.members, stays)
	t.byName[q.Name] = filter(t.byName[q.Name], stays)
}

// of returns the members for one build.
func (t *transaction) of(q *Package) []*member {
	return filter(t.byName[q.Name], func(m *member) bool { return sameBuild(m.pkg, q) })
}

func (t *transaction) find(q *Package, in mode) *member {
	return first(t.byName[q.Name], func(m *member) bool { return m.mode == in && sameBuild(m.pkg, q) })
}

func (t *transaction) adds(q *Package) bool      { return t.find(q, incoming) != nil }
func (t *transaction) obsoletes(q *Package) bool { return t.find(q, obsoleted) != nil }
func (t *transaction) removes(q *Package) bool   { return t.removal(q) != nil }

// removal returns the first member by which a package leaves the node, or nil.
func (t *transaction) removal(q *Package) *member {
	return first(t.byName[q.Name], func(m *member) bool { return m.mode != incoming && sameBuild(m.pkg, q) })
}

// added returns every incoming package.
func (t *transaction) added() []*Package { return incomingOf(t.members) }

// addedNamed returns the incoming packages of one name.
func (t *transaction) addedNamed(name string) []*Package { return incomingOf(t.byName[name]) }

func incomingOf(members []*member) []*Package {
	var packages []*Package
	for _, m := range members {
		if m.mode == incoming {
			packages = append(packages, m.pkg)
		}
	}
	return packages
}

// modeOf follows getMode: of several members an incoming one counts, or else the first. With none it is zero.
func modeOf(members []*member) mode {
	switch {
	case len(members) == 0:
		return 0
	case len(incomingOf(members)) > 0:
		return incoming
	}
	return members[0].mode
}

// size counts the builds.
func (t *transaction) size() int {
	builds := map[build]bool{}
	for _, m := range t.members {
		builds[m.pkg.build()] = true
	}
	return len(builds)
}

// pending follows getUnresolvedMembers. The order decides which requirement is met first.
func (t *transaction) pending() []*member {
	var members []*member
	for m := range t.unresolved {
		members = append(members, m)
	}
	slices.SortFunc(members, func(a, b *member) int {
		return cmp.Or(compareBuilds(a.pkg, b.pkg), cmp.Compare(a.mode, b.mode), trueFirst(a.takenBack, b.takenBack))
	})
	return members
}

// compareBuilds is yum's order of packages.
func compareBuilds(a, b *Package) int {
	if a.Name != b.Name {
		return strings.Compare(a.Name, b.Name)
	}
	return cmp.Or(rpmSyntax.compare(a.Version, b.Version), strings.Compare(a.Arch, b.Arch))
}

// addIncoming is the part that addInstall, addUpdate and addObsoleting share.
func (y *yum) addIncoming(q *Package) *member {
	if _, known := y.cause[q]; !known {
		y.cause[q] = y.working
		y.indexRequirements(q)
	}
	return y.ts.add(&member{pkg: q, mode: incoming})
}

// addInstall also follows findObsoletedByThisMember.
func (y *yum) addInstall(q *Package) *member {
	if !y.installOnly(q) {
		for _, old := range y.obsoletedOnNode(q) {
			y.addObsoleted(old, q)
		}
	}
	return y.addIncoming(q)
}

func (y *yum) addUpdate(q, old *Package) *member {
	if !y.installOnly(q) {
		y.addUpdated(old, q)
	}
	return y.addInstall(q)
}

func (y *yum) addUpdated(old, successor *Package) {
	y.ts.add(&member{pkg: old, mode: updated, successor: successor})
}

func (y *yum) addObsoleted(old, successor *Package) *member {
	return y.ts.add(&member{pkg: old, mode: obsoleted, successor: successor})
}

// willHave says that a package is on the node once the transaction has run.
func (y *yum) willHave(q *Package) bool {
	if y.onNode[q] {
		return !y.ts.removes(q)
	}
	return y.ts.adds(q)
}

// willHaveAll returns the packages that are on the node once the transaction has run, the installed ones first.
func (y *yum) willHaveAll() []*Package {
	return append(filter(y.installed.packages, y.willHave), y.ts.added()...)
}
