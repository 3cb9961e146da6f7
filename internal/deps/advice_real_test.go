//go:build real

package deps_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/osdetect"
)

// trip follows the advice on failed installs: it takes from a mirror what is listed and what that needs, and asks again.
type trip struct {
	node          *deps.Installed
	image, mirror *deps.Index
	manager       deps.Manager
}

// cures counts the failures, those of them that the mirror can cure, and those that the advice does.
// substituted are the cures in which the mirror lacked a listed version, so that its newest was taken.
type cures struct{ failures, curable, cured, substituted int }

func (tr trip) resolve(index *deps.Index, wanted []string) deps.Result {
	return deps.Resolve(tr.node, index, deps.Request{Manager: tr.manager, Wanted: wanted})
}

func (tr trip) index(packages ...[]*deps.Package) *deps.Index {
	return deps.NewIndex(tr.node.Family(), slices.Concat(packages...), deps.Modules{}, nil)
}

func (tr trip) make(t *testing.T, wanted []string, count *cures) {
	t.Helper()
	before := tr.resolve(tr.image, wanted)
	if before.Verdict == deps.Installable {
		return
	}
	count.failures++
	tr.checkList(t, wanted, before.Missing)
	brought, exact := tr.download(before.Missing)
	after := tr.resolve(tr.index(tr.image.Packages(), brought), wanted)
	if after.Verdict != deps.Installable && tr.resolve(tr.mirror, wanted).Verdict != deps.Installable {
		return
	}
	count.curable++
	if after.Verdict != deps.Installable {
		t.Logf("%v: bringing %v (exact: %t) leaves %q", wanted, before.Missing, exact, after.Problems)
		return
	}
	count.cured++
	if !exact {
		count.substituted++
	}
}

// checkList wants nothing that the ISO has, and no 32-bit package but the twin of an installed one.
func (tr trip) checkList(t *testing.T, wanted []string, missing []deps.Step) {
	t.Helper()
	for _, step := range missing {
		if step.Version != "" && tr.find(tr.image, step) != nil {
			t.Errorf("%v: the ISO already has %+v", wanted, step)
		}
		foreign := func(p *deps.Package) bool { return p.Arch == step.Arch }
		if step.Arch == "i686" && !slices.ContainsFunc(tr.node.Named(step.Name), foreign) {
			t.Errorf("%v: the node has no use for %+v", wanted, step)
		}
	}
}

// find returns the newest package that a step names, or nil.
func (tr trip) find(in *deps.Index, step deps.Step) *deps.Package {
	matches := in.Named(step.Name)
	if len(matches) == 0 {
		matches = in.Providers(step.Name)
	}
	return tr.newest(slices.DeleteFunc(matches, func(p *deps.Package) bool {
		otherVersion := step.Version != "" && p.Version != step.Version && !strings.HasPrefix(p.Version, step.Version+"-")
		return otherVersion || step.Arch != "" && p.Arch != step.Arch
	}))
}

// newest keeps to the first name, and prefers 64 bits.
func (tr trip) newest(packages []*deps.Package) *deps.Package {
	if native := slices.DeleteFunc(slices.Clone(packages), func(p *deps.Package) bool { return p.Arch == "i686" }); len(native) > 0 {
		packages = native
	}
	var best *deps.Package
	for _, p := range packages {
		if best == nil || p.Name == best.Name && deps.Compare(tr.node.Family(), p.Version, best.Version) > 0 {
			best = p
		}
	}
	return best
}

// download takes the listed packages and, as the manager's own download command does, all that installing them on the
// node would take from the mirror. exact says that the mirror had every listed version.
func (tr trip) download(missing []deps.Step) (brought []*deps.Package, exact bool) {
	exact = true
	var names []string
	versions := map[string]string{}
	for _, step := range missing {
		p := tr.find(tr.mirror, step)
		if p == nil {
			exact = false
			p = tr.find(tr.mirror, deps.Step{Name: step.Name, Arch: step.Arch})
		}
		if p != nil {
			brought = append(brought, p)
			names = append(names, p.Name)
			versions[p.Name] = p.Version
		}
	}
	offered := slices.DeleteFunc(slices.Clone(tr.mirror.Packages()), func(p *deps.Package) bool {
		return versions[p.Name] != "" && versions[p.Name] != p.Version
	})
	files := tr.resolve(tr.index(offered), names).Files
	return append(brought, slices.DeleteFunc(offered, func(p *deps.Package) bool { return !slices.Contains(files, p.Path) })...), exact
}

func (c cures) require(t *testing.T) {
	t.Helper()
	t.Logf("%+v", c)
	if c.curable == 0 || c.cured < c.curable {
		t.Error("want every curable failure cured in one round")
	}
}

func TestRealAdviceCuresOnCentOS7(t *testing.T) {
	t.Parallel()
	cases, pool := el7Cases(t)
	mirror := deps.NewIndex(osdetect.RPM, pool, deps.Modules{}, nil)
	var count cures
	for _, c := range cases {
		byYum := trip{rpmNode(t, c.Installed), deps.NewIndex(osdetect.RPM, c.Image, deps.Modules{}, nil), mirror, deps.Yum}
		byDnf := byYum
		byDnf.manager = deps.Dnf
		for _, q := range c.Questions {
			if q.Yum.Verdict == "installable" {
				continue
			}
			byYum.make(t, q.Wanted, &count)
			byDnf.checkList(t, q.Wanted, byDnf.resolve(byDnf.image, q.Wanted).Missing) // these ISOs have many 32-bit packages
		}
	}
	count.require(t)
}
