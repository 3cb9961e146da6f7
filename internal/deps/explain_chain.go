package deps

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
)

// chain is a package with the way that it comes into an install. Its methods are the sentences that start with one.
type chain struct {
	pkg       *Package
	installed bool
	// links are what leads to the package, from the wanted one on. Each needs the next.
	links []string
}

// neededBy returns the chain with one more link at its start.
func (c chain) neededBy(link string) chain {
	c.links = append([]string{link}, c.links...)
	return c
}

func (c chain) direct() bool { return len(c.links) == 0 }

// String is "a needs b, which needs c 1.0", or the package alone.
func (c chain) String() string {
	switch {
	case c.installed:
		return words.Sprintf("this node's %s", c.pkg)
	case c.direct():
		return c.pkg.String()
	}
	return c.leadingTo(c.pkg.String())
}

func (c chain) leadingTo(last string) string {
	needed := slices.Concat(c.links[1:], []string{last})
	text := words.Sprintf("%s needs %s", c.links[0], needed[0])
	for _, link := range needed[1:] {
		text = words.Sprintf("%s, which needs %s", text, link)
	}
	return text
}

// asObject puts the package first, for the end of a sentence: "c 1.0 (a needs b, which needs c)".
func (c chain) asObject() string {
	if c.direct() {
		return c.String()
	}
	return words.Sprintf("%s (%s)", c.pkg, c.leadingTo(c.pkg.Name))
}

func (c chain) needs(dependency string) string {
	if c.direct() {
		return words.Sprintf("%s needs %s", c, dependency)
	}
	return words.Sprintf("%s, which needs %s", c, dependency)
}

func (c chain) makesNeed(installed *Package, dependency string) string {
	if c.direct() {
		return words.Sprintf("%s means that this node's %s needs %s", c, installed.Name, dependency)
	}
	return words.Sprintf("%s, which means that this node's %s needs %s", c, installed.Name, dependency)
}

func (c chain) conflictsWith(other string) string {
	if c.direct() {
		return words.Sprintf("%s conflicts with %s", c, other)
	}
	return words.Sprintf("%s, which conflicts with %s", c, other)
}

func (c chain) obsoletes(other chain) string {
	if c.direct() {
		return words.Sprintf("%s obsoletes %s", c, other.asObject())
	}
	return words.Sprintf("%s, which obsoletes %s", c, other.asObject())
}

func (c chain) replaces(old *Package) string {
	if c.direct() {
		return words.Sprintf("%s replaces %s", c, old)
	}
	return words.Sprintf("%s, which replaces %s", c, old)
}

func (c chain) replacesHeld(held *Package) string {
	if c.direct() {
		return words.Sprintf("%s would replace this node's %s, which is on hold", c, held)
	}
	return words.Sprintf("%s, which would replace this node's %s, which is on hold", c, held)
}

func (c chain) excludes(other chain) string {
	if c.direct() {
		return words.Sprintf("%s cannot be installed together with %s", c, other.asObject())
	}
	return words.Sprintf("%s, which cannot be installed together with %s", c, other.asObject())
}

func (c chain) differsFromTwin(twin chain) string {
	if c.direct() {
		return words.Sprintf("%s must have the same version as the package of that name for %s, %s", c, twin.pkg.Arch, twin.asObject())
	}
	return words.Sprintf("%s, which must have the same version as the package of that name for %s, %s", c, twin.pkg.Arch, twin.asObject())
}

func (c chain) standsInTheWay() string {
	if c.direct() {
		return words.Sprintf("%s blocks the install", c)
	}
	return words.Sprintf("%s, which blocks the install", c)
}

func (c chain) hasRichDependency(entry string) string {
	if c.direct() {
		return words.Sprintf("%s has the rich dependency %s, which this node's rpm is too old to read", c, entry)
	}
	return words.Sprintf("%s, which has the rich dependency %s, which this node's rpm is too old to read", c, entry)
}
