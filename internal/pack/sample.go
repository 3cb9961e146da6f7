package pack

import (
	"bufio"
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb/debfile"
	"github.com/gapready/gapready/internal/rpm/rpmfile"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

const sampleSummary = "An empty sample package"

// SamplePackage describes an empty package that rpm or dpkg can install.
type SamplePackage struct {
	Name string
	// Version is [epoch:]version-release.
	Version string
	// Arch is in the family's own spelling.
	Arch string
	// Dependencies read "name >= 1.2-3" for RPM and "name (>= 1.2-3) | other" for Debian.
	// An RPM provides its own name unasked. Obsoletes is Debian's Replaces.
	Provides, Requires, Conflicts, Obsoletes []string
}

// Sample writes a repository image of made-up packages to path, for the demo and for tests.
// Unlike Pack it takes any mixture of arches, or no packages at all.
func Sample(path string, family osdetect.Family, packages []SamplePackage) error {
	members := make([]*member, len(packages))
	for i, p := range packages {
		m, _, err := sampleMember(family, p)
		if err != nil {
			return err
		}
		members[i] = m
	}
	var image bytes.Buffer
	if err := iso.WriteEntries(&image, newContents(family, members, carried{}, sampleDate).entries, label); err != nil {
		return err
	}
	return os.WriteFile(path, image.Bytes(), 0o644)
}

// sampleDate makes the index of a sample the same at every run.
var sampleDate = time.Date(2024, time.January, 2, 0, 0, 0, 0, time.UTC)

// SampleFile returns the usual name and the bytes of one made-up package.
func SampleFile(family osdetect.Family, p SamplePackage) (name string, data []byte, err error) {
	m, data, err := sampleMember(family, p)
	if err != nil {
		return "", nil, err
	}
	return m.usualFile(), data, nil
}

func sampleMember(family osdetect.Family, p SamplePackage) (*member, []byte, error) {
	build := sampleRPM
	if family == osdetect.Debian {
		build = sampleDeb
	}
	data, err := build(p)
	if err != nil {
		return nil, nil, words.Errorf("cannot make the package %s: %w", p.Name, err)
	}
	m, err := readMember(input{size: int64(len(data)), open: openBytes(data)}, bufio.NewReader(nil))
	if err != nil {
		return nil, nil, words.Errorf("cannot make the package %s: %w", p.Name, err)
	}
	return m, data, nil
}

func sampleDeb(p SamplePackage) ([]byte, error) {
	return debfile.Build(debfile.Control{
		{Name: "Package", Value: p.Name},
		{Name: "Version", Value: p.Version},
		{Name: "Architecture", Value: p.Arch},
		{Name: "Maintainer", Value: "gapready <gapready@example.com>"},
		{Name: "Provides", Value: strings.Join(p.Provides, ", ")},
		{Name: "Depends", Value: strings.Join(p.Requires, ", ")},
		{Name: "Conflicts", Value: strings.Join(p.Conflicts, ", ")},
		{Name: "Replaces", Value: strings.Join(p.Obsoletes, ", ")},
		{Name: "Description", Value: sampleSummary},
	})
}

func sampleRPM(p SamplePackage) ([]byte, error) {
	epoch, version, release := splitVersion(p.Version)
	number, err := strconv.ParseUint(epoch, 10, 32)
	if err != nil || release == "" {
		return nil, words.Errorf("its version %q is not [epoch:]version-release", p.Version)
	}
	pkg := &rpmfile.Package{Name: p.Name, Epoch: number, Version: version, Release: release, Arch: p.Arch, Summary: sampleSummary}
	relations := [...][]string{
		rpmfile.Provides:  slices.Concat([]string{p.Name + " = " + p.Version}, p.Provides),
		rpmfile.Requires:  p.Requires,
		rpmfile.Conflicts: p.Conflicts,
		rpmfile.Obsoletes: p.Obsoletes,
	}
	for kind, texts := range relations {
		for _, text := range texts {
			pkg.Dependencies[kind] = append(pkg.Dependencies[kind], sampleDependency(text))
		}
	}
	return rpmfile.Build(pkg), nil
}

func sampleDependency(text string) rpmfile.Dependency {
	parts := strings.Fields(text)
	if len(parts) != 3 || strings.HasPrefix(text, "(") {
		return rpmfile.Dependency{Name: text}
	}
	d := rpmfile.Dependency{Name: parts[0], Version: parts[2]}
	for _, sign := range parts[1] {
		switch sign {
		case '<':
			d.Sense |= rpmfile.Less
		case '>':
			d.Sense |= rpmfile.Greater
		case '=':
			d.Sense |= rpmfile.Equal
		}
	}
	return d
}
