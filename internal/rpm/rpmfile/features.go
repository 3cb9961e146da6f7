package rpmfile

import (
	"io"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/deps"
)

// ReadHeader reads a package file of size bytes as far as its payload, which it does not check.
func ReadHeader(r io.Reader, size int64) (*Package, error) {
	pkg, _, err := readHead(r, size)
	return pkg, err
}

// Features returns what the package needs of rpm itself, such as rpmlib(PayloadIsZstd).
// Not every builder declares a zstd payload or a rich dependency, so those are told by themselves too.
func (p *Package) Features() []string {
	var features []string
	if p.Compressor == "zstd" {
		features = append(features, deps.FeatureZstd)
	}
	for kind, dependencies := range p.Dependencies {
		for _, d := range dependencies {
			switch {
			case strings.HasPrefix(d.Name, "("):
				features = append(features, deps.FeatureRich)
			case Kind(kind) == Requires && strings.HasPrefix(d.Name, "rpmlib("):
				features = append(features, d.Name)
			}
		}
	}
	slices.Sort(features)
	return slices.Compact(features)
}
