package fetch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/fetch/download"
	"github.com/gapready/gapready/internal/fetch/pick"
	"github.com/gapready/gapready/internal/fetch/source"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

// mostNamed is how many files a note names before it counts the rest.
const mostNamed = 3

// plan is the work for one system.
type plan struct {
	Outcome
	progress pack.Progress
	// kept are the packages of the bundle's images.
	kept []pack.Listed
	// sourceOf tells where each added package comes from.
	sourceOf   map[*deps.Package]*source.Repository
	modules    [][]byte
	downloaded []pack.Listed
}

// choose reads the images and the sources, and picks the packages to add.
func (p *plan) choose(ctx context.Context, reader *source.Reader, oneOfSeveral bool) error {
	system := p.System.forSources(oneOfSeveral)
	repositories, notes, err := reader.Read(ctx, system)
	p.Notes = slices.Concat(p.System.Notes, notes)
	if err != nil {
		return err
	}
	bundled, err := p.keepImages(ctx, reader, system)
	if err != nil {
		return err
	}
	if p.System.Index != nil {
		bundled = p.System.Index
	}
	var offered []*deps.Index
	for _, repository := range repositories {
		offered = append(offered, repository.Index)
	}
	p.Added, p.Failures = pick.Packages(ctx, p.System.Nodes, bundled, offered)
	if len(p.Added)+len(p.Failures)+p.Kept == 0 && p.System.Index == nil {
		p.Added = pick.Installed(p.System.Nodes, offered)
	}
	slices.SortFunc(p.Added, func(a, b *deps.Package) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), deps.Compare(system.Family, a.Version, b.Version), cmp.Compare(a.Arch, b.Arch))
	})
	p.noteSources(repositories)
	return ctx.Err()
}

func (s System) forSources(oneOfSeveral bool) source.System {
	arches := []string{s.Release.Arch}
	add := func(arch string) {
		if arch != "" && !slices.Contains(arches, arch) {
			arches = append(arches, arch)
		}
	}
	if s.Release.Family == osdetect.RPM && s.Release.Arch == "amd64" {
		add("386")
	}
	for _, node := range s.Nodes {
		for _, installed := range node.Installed.Packages() {
			add(deps.GoArch(installed.Arch))
		}
	}
	return source.System{Release: s.Release, Manager: s.Nodes[0].Request.Manager, Installed: s.Nodes[0].Installed.Packages(), Arches: arches, OneOfSeveral: oneOfSeveral}
}

// keepImages returns what the bundle's images hold whole. A damaged file is left out, so that a source can stand in for it.
func (p *plan) keepImages(ctx context.Context, reader *source.Reader, system source.System) (*deps.Index, error) {
	var indexes []*deps.Index
	listed := map[*deps.Package]pack.Listed{}
	for _, image := range p.System.Images {
		files, err := reader.Open(image.Path)
		if err != nil {
			return nil, words.Errorf("cannot read %s: %w", image.Path, words.Cause(err))
		}
		repository := image.Contents[system.Arch].Repository
		wrong, err := repo.Verify(ctx, files, repository, counter(p.progress, words.Sprintf("checking"), repository.Bytes))
		if err != nil {
			return nil, err
		}
		damaged, err := p.leaveOut(image, slices.Concat(repository.Damaged, wrong))
		if err != nil {
			return nil, err
		}
		whole := repository.Index.Only(func(pkg *deps.Package) bool { return system.Takes(pkg) && !damaged[pkg.Path] })
		indexes = append(indexes, whole)
		for _, pkg := range whole.Packages() {
			open := func() (io.ReadCloser, error) { return files.Open(pkg.Path) }
			listed[pkg] = pack.Listed{Label: image.Path + ":" + pkg.Path, Size: pkg.Size, Checksum: pkg.Checksum, Open: open}
		}
	}
	bundled := deps.Merge(system.Family, indexes...)
	for _, pkg := range bundled.Packages() {
		p.kept = append(p.kept, listed[pkg])
	}
	p.Kept = len(p.kept)
	return bundled, nil
}

// leaveOut notes the damaged files of an image, and returns their paths. One that this user may not read is not damaged.
func (p *plan) leaveOut(image *facts.Image, files []facts.DamagedFile) (map[string]bool, error) {
	damaged := map[string]bool{}
	var paths []string
	for _, file := range files {
		if errors.Is(file.Err, os.ErrPermission) {
			return nil, words.Errorf("cannot read %s: %w", filepath.Join(image.Path, file.Path), words.Cause(file.Err))
		}
		damaged[file.Path] = true
		paths = append(paths, file.Path)
	}
	if len(paths) > 0 {
		p.Notes = append(p.Notes, words.Plural(len(paths),
			"Left out %d package that is missing or damaged in %s: %s.",
			"Left out %d packages that are missing or damaged in %s: %s.", len(paths), image.Path, words.List(paths, mostNamed)))
	}
	return damaged, nil
}

// noteSources finds the repository of each added package. Module metadata is taken only when one of them is modular,
// and then from all, since a module may require one of another repository.
func (p *plan) noteSources(repositories []*source.Repository) {
	p.Addresses = map[*deps.Package]string{}
	p.sourceOf = map[*deps.Package]*source.Repository{}
	modular := false
	for _, repository := range repositories {
		for _, pkg := range p.Added {
			if slices.Contains(repository.Index.Named(pkg.Name), pkg) {
				p.sourceOf[pkg] = repository
				item, _ := repository.Item(pkg) // what is wrong with it is reported by the download
				p.Addresses[pkg] = item.Origins[0].Address
			}
		}
		modular = modular || repository.Index.ListsAsModular(p.Added)
	}
	for _, repository := range repositories {
		if modular && repository.Modules != nil {
			p.modules = append(p.modules, repository.Modules)
		}
	}
}

// write downloads, packs and proves.
func (p *plan) write(ctx context.Context, folder *download.Folder) error {
	if len(p.Added)+p.Kept == 0 {
		return nil
	}
	if err := p.checkRoom(p.stillToDownload(folder)); err != nil {
		return words.Errorf("cannot write %s: %w", p.Path, err)
	}
	count := counter(p.progress, words.Sprintf("downloading"), sizeOf(p.Added))
	results, err := getAll(ctx, download.AtOnce, p.Added, func(ctx context.Context, pkg *deps.Package) (download.File, error) {
		return p.getPackage(ctx, folder, pkg, count)
	})
	if err != nil {
		return err
	}
	options := pack.Options{Output: p.Path, Listed: p.kept, Modules: p.modules, Progress: p.progress}
	options.Approve = func(path string) error { return p.prove(ctx, path) }
	var failed DownloadError
	for i, got := range results {
		if got.err != nil {
			failed.Failures = append(failed.Failures, got.err)
		}
		options.Listed = append(options.Listed, got.listed(p.Added[i]))
	}
	if len(failed.Failures) > 0 {
		if !folder.IsEmpty() {
			failed.Kept = folder.Path
		}
		return &failed
	}
	for _, image := range p.System.Images {
		options.IndexesOf = append(options.IndexesOf, image.Path)
	}
	p.Written, err = pack.Pack(ctx, options)
	p.Notes = append(p.Notes, p.Written.Notes...)
	return err
}

// checkRoom finds before the download that the ISO will not fit beside it.
func (p *plan) checkRoom(toDownload int64) error {
	need := toDownload + sizeOf(p.Added)
	for _, file := range p.kept {
		need += file.Size
	}
	disk, err := rootfs.DiskOf(filepath.Dir(p.Path))
	if err != nil {
		return err
	}
	return disk.CheckRoom(need, len(p.Added))
}

// prove reads the finished ISO as check will. Its index is made from the package files, which may differ from what their sources said.
func (p *plan) prove(ctx context.Context, path string) error {
	image, err := iso.Open(path)
	if err != nil {
		return err
	}
	defer image.Close()
	repository, err := repo.Read(ctx, image, p.System.Release.Arch)
	if err != nil {
		return err
	}
	return p.proveWith(image, repository.Index)
}

func (p *plan) proveWith(files fs.FS, index *deps.Index) (err error) {
	p.Failures = pick.Prove(p.System.Nodes, index)
	if len(p.Failures) == 0 {
		p.Failures, err = tooNewForRPM(files, index, p.System.Nodes)
	}
	if len(p.Failures) > 0 {
		return ErrNotProven
	}
	return err
}

// withdraw takes back the ISO, when that of another system failed.
func (p *plan) withdraw() {
	if p.Written.Packages > 0 {
		os.Remove(p.Path)
		os.Remove(p.Written.ChecksumFile)
		p.Written = pack.Result{}
	}
}
