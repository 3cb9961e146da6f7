package rpm

import (
	"bytes"

	"github.com/gapready/gapready/internal/deps"
)

// The lists of a package.
const (
	provides = iota
	requires
	conflicts
	obsoletes
	recommends
	supplements
	files
	listCount
	noList = -1
)

// builder collects one package at a time, in buffers that it keeps.
type builder struct {
	pkg   deps.Package
	lists [listCount][]byte
}

func (b *builder) addRelation(list int, name []byte, operator string, epoch, version, release []byte) {
	if list == requires && bytes.HasPrefix(name, []byte("rpmlib(")) {
		return // features of rpm itself
	}
	text := b.lists[list]
	if len(text) > 0 {
		text = append(text, deps.ListSeparator...)
	}
	text = append(text, name...)
	if operator != "" && len(version) > 0 {
		text = append(text, ' ')
		text = append(text, operator...)
		text = append(text, ' ')
		text = appendVersion(text, epoch, bytes.TrimPrefix(version, []byte("0:")), release)
	}
	b.lists[list] = text
}

func (b *builder) addFile(path []byte) {
	if len(b.lists[files]) > 0 {
		b.lists[files] = append(b.lists[files], '\n')
	}
	b.lists[files] = append(b.lists[files], path...)
}

// finish returns the package and starts the next.
func (b *builder) finish() *deps.Package {
	p := b.pkg
	p.Provides = b.take(provides)
	p.Requires = b.take(requires)
	p.Conflicts = b.take(conflicts)
	p.Replaces = b.take(obsoletes)
	p.Recommends = b.take(recommends)
	p.Supplements = b.take(supplements)
	p.Files = b.take(files)
	b.pkg = deps.Package{}
	return &p
}

// take returns a list and empties its buffer.
func (b *builder) take(list int) string {
	text := string(b.lists[list])
	b.lists[list] = b.lists[list][:0]
	return text
}

func appendVersion(text, epoch, version, release []byte) []byte {
	if len(epoch) > 0 && string(epoch) != "0" {
		text = append(text, epoch...)
		text = append(text, ':')
	}
	text = append(text, version...)
	if len(release) > 0 {
		text = append(text, '-')
		text = append(text, release...)
	}
	return text
}
