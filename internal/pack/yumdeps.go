package pack

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/rpm/rpmfile"
)

func writeDependencies(x *xmlText, p *rpmfile.Package) {
	elements := [rpmfile.Kinds]string{"provides", "requires", "conflicts", "obsoletes", "suggests", "enhances", "recommends", "supplements"}
	for kind, dependencies := range p.Dependencies {
		if rpmfile.Kind(kind) == rpmfile.Requires {
			dependencies = listedRequires(p)
		}
		if len(dependencies) == 0 {
			continue
		}
		x.line(`    <rpm:%s>`, elements[kind])
		for _, d := range dependencies {
			writeDependency(x, d)
		}
		x.line(`    </rpm:%s>`, elements[kind])
	}
}

func writeDependency(x *xmlText, d rpmfile.Dependency) {
	x.add(`      <rpm:entry name="%s"`, d.Name)
	if flags := senseName(d.Sense); flags != "" {
		x.add(` flags="%s"`, flags)
		epoch, version, release := splitVersion(d.Version)
		if version != "" {
			x.add(` epoch="%s" ver="%s"`, epoch, version)
		}
		if release != "" {
			x.add(` rel="%s"`, release)
		}
	}
	if d.Early {
		x.add(` pre="1"`)
	}
	x.line(`/>`)
}

func senseName(sense rpmfile.Sense) string {
	switch sense {
	case rpmfile.Less:
		return "LT"
	case rpmfile.Less | rpmfile.Equal:
		return "LE"
	case rpmfile.Equal:
		return "EQ"
	case rpmfile.Greater | rpmfile.Equal:
		return "GE"
	case rpmfile.Greater:
		return "GT"
	}
	return ""
}

// splitVersion takes [epoch:]version[-release] apart.
func splitVersion(text string) (epoch, version, release string) {
	before, after, found := strings.Cut(text, ":")
	if found && strings.Trim(before, "0123456789") == "" {
		epoch = before
		text = after
	}
	version, release, _ = strings.Cut(text, "-")
	return cmp.Or(epoch, "0"), version, release
}

// listedRequires leaves out what createrepo_c does: rpm's own features, what the package itself
// gives, repeats, and every version of the C library but the newest.
func listedRequires(p *rpmfile.Package) []rpmfile.Dependency {
	own := map[rpmfile.Dependency]bool{}
	for _, d := range p.Dependencies[rpmfile.Provides] {
		own[d] = true
	}
	ownFiles := map[string]bool{}
	for _, file := range p.Files {
		if path := file.Dir + file.Base; deps.InPrimary(path) {
			ownFiles[path] = true
		}
	}
	var listed, libc []rpmfile.Dependency
	last := map[string]rpmfile.Dependency{}
	for _, d := range p.Dependencies[rpmfile.Requires] {
		switch {
		case strings.HasPrefix(d.Name, "rpmlib("), ownFiles[d.Name], last[d.Name] == d:
		case own[rpmfile.Dependency{Name: d.Name, Sense: d.Sense, Version: d.Version}]:
		case strings.HasPrefix(d.Name, "libc.so.6"):
			libc = append(libc, d)
		default:
			listed = append(listed, d)
			last[d.Name] = d
		}
	}
	if len(libc) > 0 {
		listed = append(listed, slices.MaxFunc(libc, func(a, b rpmfile.Dependency) int {
			return slices.Compare(libcRank(a.Name), libcRank(b.Name))
		}))
	}
	return listed
}

// libcRank orders "libc.so.6", "libc.so.6()", "libc.so.6(GLIBC_PRIVATE)", "libc.so.6(GLIBC_2.4)", "libc.so.6(GLIBC_2.14)".
func libcRank(name string) []int {
	_, symbol, found := strings.Cut(name, "(")
	if !found {
		return nil
	}
	symbol, _, _ = strings.Cut(symbol, ")")
	rank := []int{min(len(symbol), 1)}
	for digits := range strings.FieldsFuncSeq(symbol, func(r rune) bool { return r < '0' || r > '9' }) {
		number, _ := strconv.Atoi(digits) // too many digits give the largest number
		rank = append(rank, number)
	}
	return rank
}
