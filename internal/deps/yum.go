package deps

import (
	"slices"
)

// yum 3 does not search for a solution. It adds what is wanted to a transaction, takes one provider for each
// requirement that is not met, and never goes back. These files follow yum 3.4.3 with CentOS 7's defaults,
// and name the function of yum that each part follows.

// yum is one run of `yum install`.
type yum struct {
	*pool
	ts transaction
	// bestArch is the node's architecture as RPM spells it.
	bestArch string
	// dropped holds the builds of the ISO that yum has struck off, each with the package that obsoletes it.
	dropped map[build]*Package
	// lastProvider met the latest requirement, and is asked first about the next.
	lastProvider *Package
	// lostProviders remembers, for one pass, which installed package used to meet a requirement.
	lostProviders map[relation]*Package

	// working is the package for whose sake others are now being added, and cause keeps that for each of them.
	working *Package
	cause   map[*Package]*Package
	// problems are yum's errors. It carries on after one, but in the end any one stops it.
	problems []problem
	// shunsStrayTwins departs from yum, to find out what is really lacking. See isStrayTwin.
	shunsStrayTwins bool

	// What has been worked out so far.
	offers    map[*Package]map[string][]relation
	requirers map[string][]need
}

func newYum(p *pool) *yum {
	return &yum{
		pool:     p,
		ts:       newTransaction(),
		bestArch: rpmArch(p.arch),
		dropped:  map[build]*Package{},
		cause:    map[*Package]*Package{},
		offers:   map[*Package]map[string][]relation{},
	}
}

func (p *pool) predictYum(jobs []job, result *Result) error {
	y := newYum(p)
	y.run(jobs)
	if len(y.problems) > 0 {
		return y.judgeFailure(jobs, result)
	}
	p.plan(y.outcome(), result)
	if len(result.Downgrade) > 0 {
		result.Verdict = Destructive
		result.Silent = true
		result.note(describeYumDowngrade(result.Downgrade[0]))
	}
	return nil
}

// run follows installPkgs and buildTransaction, and then rpm's own check.
// yum stops at the first of these checks that fails. Here some go on, so that one report has all that is wrong.
func (y *yum) run(jobs []job) {
	for _, j := range jobs {
		for _, q := range y.wantedBuilds(j.name) {
			y.install(q, nil)
		}
	}
	y.resolveDeps()
	y.checkRichDependencies()
	y.checkMultilib()
	y.checkProtected()
	if len(y.problems) == 0 {
		y.checkAsRPM()
	}
}

// wantedBuilds follows the first half of install, which looks in the ISO alone: by name, or else by what is provided.
func (y *yum) wantedBuilds(name string) []*Package {
	matches := y.available(name)
	if len(matches) == 0 && y.effort.manageable(name, MaxProviders, y.index.provides()) {
		y.lookUpPaths(name)
		providers := y.inSack(slices.Concat(y.index.providers(relation{name: name}), y.owners[name]))
		matches = y.bestOfEachArch(providers, name)
	}
	native := filter(matches, y.isNative)
	if len(native) > 0 && !y.installed.settings.AllArches {
		matches = native
	}
	return y.bestOfEachArch(y.newestByName(matches), "")
}

// bestOfEachArch follows bestPackagesFromList. It returns one package, or a 64-bit one and its 32-bit twin.
func (y *yum) bestOfEachArch(packages []*Package, capability string) []*Package {
	bestOf := func(test func(*Package) bool) *Package {
		return y.bestProvider(filter(packages, test), nil, capability)
	}
	anyArch := bestOf((*Package).anyArch)
	native := bestOf(func(q *Package) bool { return !q.anyArch() && y.isNative(q) })
	foreign := bestOf(func(q *Package) bool { return !y.isNative(q) })

	var found []*Package
	if native != nil {
		found = append(found, native)
	}
	if foreign != nil && (native == nil || native.Name == foreign.Name) {
		found = append(found, foreign)
	}
	if anyArch == nil {
		return found
	}
	if len(found) == 0 || y.bestProvider([]*Package{found[0], anyArch}, nil, capability) == anyArch {
		return []*Package{anyArch}
	}
	return found
}

// yumInstallOnly is the default of yum's installonlypkgs. Each entry is a name, or something that a package provides.
var yumInstallOnly = []string{
	"kernel", "kernel-debug", "kernel-devel", "kernel-source",
	"installonlypkg(kernel)", "installonlypkg(kernel-module)", "installonlypkg(vm)",
}

// installOnlyForYum follows allowedMultipleInstalls. The node's list takes the place of the default.
func (s *Settings) installOnlyForYum(q *Package) bool {
	listed := yumInstallOnly
	if len(s.InstallOnly) > 0 {
		listed = s.InstallOnly
	}
	if slices.Contains(listed, q.Name) {
		return true
	}
	for _, entry := range rpmSyntax.split(q.Provides) {
		if slices.Contains(listed, firstWord(entry)) {
			return true
		}
	}
	return false
}
