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
		text = append(append(append(text, ' '), operator...), ' ')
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
	for list, field := range [listCount]*string{&p.Provides, &p.Requires, &p.Conflicts, &p.Replaces, &p.Recommends, &p.Supplements, &p.Files} {
		*field = string(b.lists[list])
		b.lists[list] = b.lists[list][:0]
	}
	b.pkg = deps.Package{}
	return &p
}

func appendVersion(text, epoch, version, release []byte) []byte {
	if len(epoch) > 0 && string(epoch) != "0" {
		text = append(append(text, epoch...), ':')
	}
	text = append(text, version...)
	if len(release) > 0 {
		text = append(append(text, '-'), release...)
	}
	return text
}
