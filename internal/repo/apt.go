package repo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb"
	"github.com/gapready/gapready/internal/deb/deb822"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
)

// The forms of an index, in the order that apt tries them and in the order that is quickest to read.
var (
	aptOrder   = []string{"Packages.xz", "Packages.bz2", "Packages.gz", "Packages.zst", "Packages"}
	quickOrder = []string{"Packages", "Packages.zst", "Packages.gz", "Packages.xz", "Packages.bz2"}
)

func indexesIn(fsys fs.FS, dir string, order []string) []string {
	var found []string
	for _, name := range order {
		index := path.Join(dir, name)
		if isFile(fsys, index) {
			found = append(found, index)
		}
	}
	return found
}

// subfolders leaves out links, such as dists/stable, which would show one suite twice.
func subfolders(fsys fs.FS, dir string) []string {
	entries, _ := fs.ReadDir(fsys, dir) // no folder, no subfolders
	var names []string
	for _, entry := range entries {
		if entry.IsDir() && len(names) < MaxFolders {
			names = append(names, entry.Name())
		}
	}
	return names
}

func aptSources(fsys fs.FS, dir string) []facts.RepositorySource {
	var sources []facts.RepositorySource
	for _, suite := range subfolders(fsys, path.Join(dir, "dists")) {
		source := facts.RepositorySource{Dir: dir, Suite: suite}
		for _, component := range subfolders(fsys, source.ReleaseDir()) {
			if len(binaryFolders(fsys, path.Join(source.ReleaseDir(), component))) > 0 {
				source.Components = append(source.Components, component)
			}
		}
		if len(source.Components) > 0 {
			sources = append(sources, source)
		}
	}
	indexes := indexesIn(fsys, dir, quickOrder)
	if len(sources) == 0 && len(indexes) > 0 {
		sources = []facts.RepositorySource{flatSource(fsys, dir, indexes[0])}
	}
	for i, source := range sources {
		sources[i].Signed = isFile(fsys, path.Join(source.ReleaseDir(), "InRelease")) || isFile(fsys, path.Join(source.ReleaseDir(), "Release.gpg"))
	}
	return sources
}

// flatSource finds the folder that the index's file names start from: dpkg-scanpackages may have been run above it.
func flatSource(fsys fs.FS, dir, index string) facts.RepositorySource {
	here := facts.RepositorySource{Dir: dir, Suite: "./"}
	if dir == "." {
		return here
	}
	first := firstFileName(fsys, index)
	if isFile(fsys, path.Join(dir, first)) {
		return here
	}
	for base := dir; base != "."; {
		base = path.Dir(base)
		if isFile(fsys, path.Join(base, first)) {
			return facts.RepositorySource{Dir: base, Suite: strings.TrimPrefix(dir, base+"/") + "/"}
		}
	}
	return here
}

// firstFileName returns nothing for a damaged index, which Read reports.
func firstFileName(fsys fs.FS, index string) (name string) {
	file, err := fsys.Open(index)
	if err != nil {
		return ""
	}
	defer file.Close()
	_ = expand(file, deb822.MaxStanzaSize, func(text io.Reader) error {
		return deb.ReadPackages(text, func(p *deps.Package) error {
			name = p.Path
			return fs.SkipAll
		})
	})
	return name
}

func binaryFolders(fsys fs.FS, component string) []string {
	var dirs []string
	for _, name := range subfolders(fsys, component) {
		dir := path.Join(component, name)
		if strings.HasPrefix(name, "binary-") && len(indexesIn(fsys, dir, aptOrder)) > 0 {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func indexFolders(s facts.RepositorySource, fsys fs.FS) []string {
	if len(s.Components) == 0 {
		return []string{s.ReleaseDir()}
	}
	var dirs []string
	for _, component := range s.Components {
		dirs = append(dirs, binaryFolders(fsys, path.Join(s.ReleaseDir(), component))...)
	}
	return dirs
}

// folderArch is empty for binary-all and for a flat repository.
func folderArch(dir string) string {
	if arch, found := strings.CutPrefix(path.Base(dir), "binary-"); found {
		return deps.GoArch(arch)
	}
	return ""
}

func aptArches(fsys fs.FS, sources []facts.RepositorySource) []string {
	var arches []string
	for _, source := range sources {
		for _, dir := range indexFolders(source, fsys) {
			arch := folderArch(dir)
			if arch != "" && !slices.Contains(arches, arch) {
				arches = append(arches, arch)
			}
		}
	}
	return arches
}

func (r *reader) readApt(ctx context.Context, source facts.RepositorySource, arch string) error {
	release, err := r.readRelease(source.ReleaseDir())
	if err != nil {
		return err
	}
	r.releaseNames = append(r.releaseNames, release.Names...)
	// An image for another architecture is read whole, so that it can be told for what it is.
	hasArch := slices.Contains(aptArches(r.fsys, []facts.RepositorySource{source}), arch)
	for _, dir := range indexFolders(source, r.fsys) {
		if hasArch && !serves(folderArch(dir), arch) {
			continue
		}
		if err := r.readAptIndex(ctx, source, release.Checksums, dir); err != nil {
			return err
		}
	}
	return nil
}

// serves says whether a node of arch needs the index for indexArch.
func serves(indexArch, arch string) bool {
	// amd64 nodes often have a few i386 libraries, which must be upgraded in step.
	if arch == "amd64" && indexArch == "386" {
		return true
	}
	return indexArch == "" || indexArch == arch
}

func (r *reader) readRelease(dir string) (deb.Release, error) {
	for _, name := range []string{path.Join(dir, "InRelease"), path.Join(dir, "Release")} {
		text, err := textfile.Read(r.fsys, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var release deb.Release
		if err == nil {
			release, err = deb.ParseRelease(text)
		}
		if err != nil {
			return deb.Release{}, words.Errorf("cannot read %s: %w", name, words.Cause(err))
		}
		return release, nil
	}
	return deb.Release{}, nil
}

// readAptIndex parses the form that apt would take; or, where Release vouches for several, checks all and parses the quickest.
func (r *reader) readAptIndex(ctx context.Context, source facts.RepositorySource, release map[string]string, dir string) error {
	parser := func(text io.Reader) error { return deb.ReadPackages(text, r.add(source.Dir)) }
	forms := indexesIn(r.fsys, dir, aptOrder)
	if len(release) == 0 && len(forms) > 0 {
		return r.parse(ctx, forms[0], "", parser)
	}
	checksumOf := func(name string) string { return release[strings.TrimPrefix(name, source.ReleaseDir()+"/")] }
	releaseFile := path.Join(source.ReleaseDir(), "Release")
	plain := path.Join(dir, "Packages")
	// apt looks for the uncompressed name in Release, whichever form it then fetches.
	if len(release) > 0 && checksumOf(plain) == "" {
		return words.Errorf("%s does not list %s uncompressed, so apt ignores it", releaseFile, plain)
	}
	listed := slices.DeleteFunc(indexesIn(r.fsys, dir, quickOrder), func(name string) bool { return checksumOf(name) == "" })
	if len(listed) == 0 {
		return words.Errorf("%s does not list %s, so apt ignores it", releaseFile, plain)
	}
	if err := r.parse(ctx, listed[0], checksumOf(listed[0]), parser); err != nil {
		return err
	}
	for _, name := range listed[1:] {
		if err := r.check(ctx, name, checksumOf(name), discard); err != nil {
			return err
		}
	}
	return nil
}
