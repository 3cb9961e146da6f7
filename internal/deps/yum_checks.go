package deps

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
)

// What makes yum stop after it has resolved an install.

// checkRichDependencies refuses what rpm 4.11 cannot read. A package with a rich dependency of any kind says that it
// needs rpmlib(RichDependencies), and yum itself stops at one that is required.
func (y *yum) checkRichDependencies() {
	for _, q := range y.ts.added() {
		for _, list := range []string{q.Requires, q.Conflicts, q.Recommends, q.Supplements} {
			for _, entry := range y.split(list) {
				if isRich(entry) {
					y.fail(problem{text: y.chain(q).hasRichDependency(entry)})
				}
			}
		}
	}
}

// checkMultilib follows the protected_multilib check in buildTransaction: twins must end up with one version.
// It looks at the node only where a single build of a name comes in.
func (y *yum) checkMultilib() {
	if !y.isMultilib() {
		return
	}
	for _, q := range y.ts.added() {
		builds := filter(y.ts.addedNamed(q.Name), func(other *Package) bool { return !y.installOnly(other) })
		if len(builds) == 0 || builds[0] != q {
			continue
		}
		if len(builds) == 1 {
			builds = filter(y.installed.Named(q.Name), y.willHave)
		}
		for _, other := range builds {
			if !y.sameVersion(q, other) {
				y.failMultilib(q, other)
			}
		}
	}
}

// alwaysProtected are yum itself, what CentOS 7 lists in /etc/yum/protected.d, and the running kernel.
var alwaysProtected = []string{"yum", "systemd", "kernel"}

// checkProtected follows the protected_packages check in buildTransaction: a protected name must not be obsoleted away.
func (y *yum) checkProtected() {
	for _, m := range y.ts.members {
		name := m.pkg.Name
		protected := slices.Contains(alwaysProtected, name) || slices.Contains(y.installed.settings.Protected, name)
		if m.mode != obsoleted || !protected {
			continue
		}
		if every(y.installed.Named(name), y.ts.obsoletes) && len(y.ts.addedNamed(name)) == 0 {
			y.fail(problem{text: words.Sprintf("%s, which yum protects from removal", y.chain(m.successor).obsoletes(y.chain(m.pkg)))})
		}
	}
}
