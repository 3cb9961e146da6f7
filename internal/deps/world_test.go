package deps_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

// seed is GAPREADY_SEED, so that a run can be repeated and other seeds tried.
func seed() string {
	if seed := os.Getenv("GAPREADY_SEED"); seed != "" {
		return seed
	}
	return "1"
}

// checkSeeded runs a property on so many cases, unless -rapid.checks asks for another number.
func checkSeeded(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	if !slices.ContainsFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, "-rapid.checks") }) {
		rig.Must(t, flag.Set("rapid.checks", fmt.Sprint(cases)))
	}
	rig.Must(t, flag.Set("rapid.seed", seed()+"000000000")) // rapid counts up from it
	rig.Must(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, property)
}

// world is a small node and image, crowded with everything that makes resolving hard.
type world struct {
	family           osdetect.Family
	installed, image []*deps.Package
	wanted           [][]string
	pins             []deps.Pin
	// weak says that Recommends are followed.
	weak bool
	// nodeFiles are files of an RPM node, or more text for a Debian node's "status" and "preferences".
	nodeFiles map[string]string
}

var (
	realNames    = []string{"aa", "bb", "cc", "dd", "ee", "ff", "gg"}
	virtualNames = []string{"vv", "ww"}
)

func (w world) GoString() string {
	return "node:\n" + spellAll(w.installed) + "image:\n" + spellAll(w.image)
}

func spellAll(packages []*deps.Package) string {
	var text string
	for _, p := range packages {
		text += fmt.Sprintf("\t%s %s", p, p.Arch)
		for _, field := range [][2]string{
			{"provides", p.Provides}, {"needs", p.Requires}, {"conflicts", p.Conflicts}, {"breaks", p.Breaks}, {"replaces", p.Replaces},
			{"recommends", p.Recommends}, {"files", p.Files}, {"source", p.Source}, {"multiarch", []string{"", "same", "foreign", "allowed"}[p.MultiArch]},
			{"held", map[bool]string{true: "yes"}[p.Held]},
		} {
			if field[1] != "" {
				text += "; " + field[0] + " " + field[1]
			}
		}
		text += "\n"
	}
	return text
}

type worldMaker struct {
	*rapid.T
	family osdetect.Family
}

// chance is true about once in so many draws, and shrinks to false. rapid favours small numbers, hence the coins.
func (m worldMaker) chance(oneIn int) bool {
	for ; oneIn > 1; oneIn /= 2 {
		if !rapid.Bool().Draw(m.T, "") {
			return false
		}
	}
	return true
}

func (m worldMaker) pick(options ...string) string {
	number := 0
	for range 4 {
		if number *= 2; m.chance(2) {
			number++
		}
	}
	return options[number%len(options)]
}

func (m worldMaker) relation(names []string) string {
	name := m.pick(names...)
	if m.chance(2) {
		if m.family == osdetect.Debian {
			return fmt.Sprintf("%s (%s %s-1)", name, m.pick("=", ">=", "<<", "=", "<=", ">>"), m.pick("1", "2", "3"))
		}
		return fmt.Sprintf("%s %s %s%s", name, m.pick("=", ">=", "<", "=", "<=", ">"), m.pick("1", "2", "3"), m.pick("-1", ""))
	}
	return name
}

func (m worldMaker) requirement(names []string) string {
	first := m.relation(names)
	switch {
	case m.family == osdetect.Debian && m.chance(4):
		return first + " | " + m.relation(names)
	case m.family == osdetect.Debian && m.chance(32):
		return m.pick(names...) + ":any"
	case m.family == osdetect.RPM && m.chance(4):
		operator := m.pick("or", "if", "and", "or", "if", "with", "without", "else")
		if operator == "else" {
			operator = "if " + m.relation(names) + " else"
		}
		return fmt.Sprintf("(%s %s %s)", first, operator, m.relation(names))
	case m.family == osdetect.RPM && m.chance(16):
		return m.pick("/usr/bin/tool", "/usr/lib/data")
	}
	return first
}

func (m worldMaker) build(name, version string) *deps.Package {
	p := &deps.Package{Name: name, Version: version, Arch: map[osdetect.Family]string{osdetect.RPM: "x86_64", osdetect.Debian: "amd64"}[m.family]}
	others := slices.DeleteFunc(slices.Clone(realNames), func(other string) bool { return other == name })
	names := slices.Concat(others, virtualNames)
	var requires []string
	for len(requires) < 3 && m.chance(2) {
		requires = append(requires, m.requirement(names))
	}
	p.Requires = strings.Join(requires, deps.ListSeparator)
	if m.chance(4) {
		if p.Provides = m.pick(virtualNames...); m.chance(2) {
			p.Provides += fmt.Sprintf(map[osdetect.Family]string{osdetect.RPM: " = %s", osdetect.Debian: " (= %s)"}[m.family], version)
		}
	}
	if m.chance(8) {
		p.Conflicts = m.relation(names)
	}
	if m.family == osdetect.Debian {
		m.addDebian(p, names)
		return p
	}
	if m.chance(8) {
		p.Replaces = m.relation(others)
	}
	if m.chance(8) {
		p.Files = m.pick("/usr/bin/tool", "/usr/lib/data")
	}
	if name == "gg" && m.chance(2) {
		p.Provides = "installonlypkg(kernel)"
	}
	if m.chance(8) {
		p.Arch = "noarch"
	}
	return p
}

func (m worldMaker) addDebian(p *deps.Package, names []string) {
	p.Priority = deps.PriorityOptional
	if m.chance(2) {
		p.Replaces = p.Conflicts
	}
	if m.chance(8) {
		p.Breaks = m.relation(names)
	}
	if m.chance(4) {
		p.MultiArch = deps.MultiArchAllowed
	}
	if m.chance(8) {
		p.Source = "shared"
	}
}

func worlds(family osdetect.Family) *rapid.Generator[world] {
	return rapid.Custom(func(t *rapid.T) world {
		m, w := worldMaker{t, family}, world{family: family}
		base := deps.Package{Name: "base", Version: "1-1", Arch: map[osdetect.Family]string{osdetect.RPM: "x86_64", osdetect.Debian: "amd64"}[family]}
		w.installed, w.image = []*deps.Package{&base}, []*deps.Package{&base}
		for _, name := range realNames {
			onNode := m.pick("", "1-1", "", "2-1", "", "1-1", "2-1", "3-1")
			for _, version := range []string{"1-1", "2-1", "3-1"} {
				inImage := m.chance(2)
				if !inImage && version != onNode {
					continue
				}
				p := m.build(name, version)
				if inImage {
					w.image = append(w.image, p)
				}
				if version == onNode {
					p.Held = family == osdetect.Debian && m.chance(16)
					w.installed = append(w.installed, p)
				}
			}
			w.wanted = append(w.wanted, []string{name})
		}
		w.wanted = append(w.wanted, []string{"vv"}, []string{m.pick(realNames...), m.pick(realNames...)}, []string{m.pick(realNames...), m.pick(realNames...), m.pick(realNames...)})
		if family == osdetect.Debian {
			w.mendNode()
		}
		return w
	})
}

// mendNode drops the relations that the node breaks, since apt does nothing at all on such a node.
func (w world) mendNode() {
	for _, p := range w.installed {
		for _, list := range []*string{&p.Requires, &p.Conflicts, &p.Breaks} {
			*list = strings.Join(slices.DeleteFunc(strings.Split(*list, deps.ListSeparator), func(entry string) bool {
				return w.nodeHas(entry, p, list == &p.Requires) != (list == &p.Requires)
			}), deps.ListSeparator)
		}
	}
}

func (w world) nodeHas(entry string, owner *deps.Package, countOwner bool) bool {
	for alternative := range strings.SplitSeq(entry, " | ") {
		wanted := strings.Fields(strings.NewReplacer("(", "", ")", "").Replace(alternative))
		for _, p := range w.installed {
			for _, offer := range []string{p.Name + " = " + p.Version, strings.NewReplacer("(", "", ")", "").Replace(p.Provides)} {
				if offer != "" && len(wanted) > 0 && (countOwner || p != owner) && offers(p, strings.Fields(offer), wanted) {
					return true
				}
			}
		}
	}
	return false
}

func offers(p *deps.Package, offer, wanted []string) bool {
	if name, qualified := strings.CutSuffix(wanted[0], ":any"); name != offer[0] || qualified && p.MultiArch != deps.MultiArchAllowed {
		return false
	}
	return len(wanted) == 1 || len(offer) == 3 && strings.ContainsRune(wanted[1], rune("<=>"[1+strings.Compare(offer[2], wanted[2])]))
}
