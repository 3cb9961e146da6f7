package carry

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/internal/rpm"
	"github.com/gapready/gapready/iso"
)

// ServedFolder, at the top of the bundle, has the files that the installer downloads from a server, each at the path of its address.
// ServedMark is in it, and lets `gapready serve` offer them all.
const (
	ServedFolder = "carried-files"
	ServedMark   = ".gapready-carried"
)

// ServedPath returns where in the bundle a needed file waits to be served. It is empty unless the installer downloads the file.
func ServedPath(wanted need.Need) string {
	address, err := web.Parse(wanted.At)
	if err != nil || wanted.Kind != need.File {
		return ""
	}
	return path.Join(ServedFolder, path.Clean("/"+address.Path))
}

// AddFile stages a file where the installer looks for it: in its work folder, in a cache, or on a server.
func (s *Stage) AddFile(workDir string, file Item) error {
	switch served := ServedPath(file.Need); {
	case served != "":
		return cmp.Or(s.Write(path.Join(ServedFolder, ServedMark), nil), s.Copy(served, file.Content, 0o644))
	case filepath.IsAbs(file.At):
		return s.Copy(file.At, file.Content, 0o644)
	case !filepath.IsLocal(file.At):
		return words.Errorf("%s is outside the bundle", file.At)
	case path.Ext(file.At) == ".tgz" || path.Ext(file.At) == ".gz":
		return s.Copy(path.Join(workDir, file.At), file.Content, 0o644)
	}
	return s.Copy(path.Join(workDir, file.At), file.Content, 0o755)
}

// AddImages stages container images in the installer's own store.
func (s *Stage) AddImages(workDir string, store installer.ImageStore, items []Item) error {
	if len(items) == 0 {
		return nil
	}
	var images []installer.CarriedImage
	for _, item := range items {
		blobs, err := s.From.Blobs(item)
		if err != nil {
			return err
		}
		for _, blob := range blobs[:len(blobs)-1] {
			if err := s.Copy(path.Join(workDir, store.BlobPath(string(blob.Digest))), blob, 0o644); err != nil {
				return err
			}
		}
		var manifest bytes.Buffer
		if err := s.From.Copy(&manifest, item.Content); err != nil {
			return err
		}
		images = append(images, installer.CarriedImage{Need: item.Need, MediaType: item.Content.MediaType, Manifest: manifest.Bytes()})
	}
	files, err := store.Add(images)
	for name, data := range files {
		err = cmp.Or(err, s.Write(path.Join(workDir, name), data))
	}
	return err
}

// AddPackages stages an ISO of the carried packages and all the valid ones of the bundle's own ISOs.
// Of two files for one version, the carried one is taken.
func (s *Stage) AddPackages(name string, carried Repository, bases []*facts.Image, progress pack.Progress) error {
	files, repository, err := s.From.ReadRepository(s.ctx, carried)
	if err != nil {
		return err
	}
	options := pack.Options{Output: s.Path(name), Progress: progress}
	if options.Modules, err = modulesOf(files); err != nil {
		return err
	}
	indexes := []*deps.Index{repository.Index}
	listed := listPackages(map[*deps.Package]pack.Listed{}, s.From.Path, files, repository.Index)
	for _, base := range bases {
		files, closeFiles, err := openImage(base)
		if err != nil {
			return words.Errorf("cannot read %s: %w", base.Path, words.Cause(err))
		}
		defer closeFiles()
		valid := ValidPackages(base, carried.Arch)
		indexes = append(indexes, valid)
		listPackages(listed, base.Path, files, valid)
		options.IndexesOf = append(options.IndexesOf, base.Path)
	}
	for _, pkg := range deps.Merge(repository.Index.Family(), indexes...).Packages() {
		options.Listed = append(options.Listed, listed[pkg])
	}
	if err := os.MkdirAll(filepath.Dir(options.Output), 0o755); err != nil {
		return err
	}
	_, err = pack.Pack(s.ctx, options)
	return err
}

// ValidPackages returns an image's index for an arch, without the packages that are known to be damaged or are for other machines.
func ValidPackages(image *facts.Image, arch string) *deps.Index {
	contents := image.Contents[arch]
	damaged := map[string]bool{}
	for _, file := range contents.BadFiles() {
		damaged[file.Path] = true
	}
	return contents.Repository.Index.Only(func(pkg *deps.Package) bool {
		built := deps.GoArch(pkg.Arch)
		runsHere := pkg.Arch == "noarch" || pkg.Arch == "all" || built == arch || built == "386" && arch == "amd64"
		return runsHere && !damaged[pkg.Path]
	})
}

// modulesOf returns the module metadata of a repository that pack has made, if it has any.
func modulesOf(files fs.FS) (documents [][]byte, err error) {
	indexes, _ := repo.ReadRepomd(files, "repodata/repomd.xml") // an apt repository has none
	for _, index := range indexes {
		if index.Kind != "modules" {
			continue
		}
		data, err := fs.ReadFile(files, index.Path)
		if err == nil {
			err = repo.Parse(bytes.NewReader(data), index.Checksum, func(text io.Reader) (err error) {
				data, err = textfile.ReadAll(text, rpm.MaxModulesSize)
				return err
			})
		}
		if err != nil {
			return nil, err
		}
		documents = append(documents, data)
	}
	return documents, nil
}

func listPackages(listed map[*deps.Package]pack.Listed, label string, files fs.FS, index *deps.Index) map[*deps.Package]pack.Listed {
	for _, pkg := range index.Packages() {
		open := func() (io.ReadCloser, error) { return files.Open(pkg.Path) }
		listed[pkg] = pack.Listed{Label: label + ":" + pkg.Path, Size: pkg.Size, Checksum: pkg.Checksum, Open: open}
	}
	return listed
}

func openImage(image *facts.Image) (files fs.FS, closeFiles func(), err error) {
	if image.Folder {
		return os.DirFS(image.Path), func() {}, nil
	}
	opened, err := iso.Open(image.Path)
	return opened, func() { opened.Close() }, err
}
