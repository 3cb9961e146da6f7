package gather

import (
	"context"
	"debug/buildinfo"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/manifests"
)

// evidence is how strongly a bundle looks like an installer's. Of manifests that share a program, the strongest wins.
type evidence int

const (
	none evidence = iota
	unreadableProgram
	layout
	module
)

// match is a manifest that a bundle may belong to.
type match struct {
	manifest *manifests.Manifest
	evidence evidence
	// top is longer for a manifest that explains less of the path.
	top string
}

// losesTo compares two manifests of one program. Those of different programs are no rivals.
func (m match) losesTo(rival match) bool {
	program := m.manifest.Recognise.Program
	if program == "" || program != rival.manifest.Recognise.Program {
		return false
	}
	if m.evidence != rival.evidence {
		return m.evidence < rival.evidence
	}
	return len(m.top) > len(rival.top)
}

// Recognise returns the built-in manifest of the bundle at an absolute path, or nil if there is none.
func Recognise(ctx context.Context, bundle string) (*manifests.Manifest, error) {
	manifest, err := stall.Do(ctx, func() (*manifests.Manifest, error) { return recognise(bundle) })
	if stall.Is(err) {
		return nil, silentBundle(bundle, err)
	}
	return manifest, err
}

// AmbiguousError is the error for a bundle that several manifests match.
type AmbiguousError struct {
	Bundle string
	Names  []string
}

func (e *AmbiguousError) Error() string {
	return words.Sprintf("cannot tell the installer of %s: %s match it; choose one with --profile", e.Bundle, words.List(e.Names, len(e.Names)))
}

// silentBundle is the error when the places that an installer needs most do not answer.
func silentBundle(bundle string, err error) error {
	return words.Errorf("cannot read the bundle %s: %w; a folder or link in it may lead to a dead network mount", bundle, err)
}

// liesWithin reports whether the installer is in one of the folders of the bundle in which it may lie.
func liesWithin(bundle string, signs manifests.Recognise) bool {
	return slices.ContainsFunc(signs.Within, func(pattern string) bool {
		names, _ := fs.Glob(os.DirFS(bundle), pattern) // the profile's patterns were checked when it was read
		return slices.ContainsFunc(names, func(name string) bool { return weigh(filepath.Join(bundle, name), signs) != none })
	})
}

func recognise(bundle string) (*manifests.Manifest, error) {
	var matches []match
	for _, manifest := range manifests.Builtin() {
		top, _ := locate(bundle, manifest)
		if found := weigh(top, manifest.Recognise); found != none {
			matches = append(matches, match{manifest, found, top})
		} else if liesWithin(bundle, manifest.Recognise) {
			matches = append(matches, match{manifest, layout, top})
		}
	}
	var names []string
	var best *manifests.Manifest
	for _, m := range matches {
		if !slices.ContainsFunc(matches, m.losesTo) {
			best = m.manifest
			names = append(names, m.manifest.Name)
		}
	}
	if len(names) > 1 {
		return nil, &AmbiguousError{bundle, names}
	}
	return best, nil
}

func weigh(top string, signs manifests.Recognise) evidence {
	found := none
	program := filepath.Join(top, signs.Program)
	if signs.Program != "" && rootfs.IsFile(program) {
		found = unreadableProgram
		if isOfModule(program, signs.Modules) {
			return module
		}
	}
	for _, paths := range signs.AnyOf {
		if !slices.ContainsFunc(paths, func(name string) bool { return !mayExist(filepath.Join(top, name)) }) {
			return layout
		}
	}
	return found
}

// isOfModule reads a Go program's build information without running it.
func isOfModule(program string, modules []string) bool {
	file, err := rootfs.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := buildinfo.Read(file)
	if err != nil {
		return false
	}
	if info.Main.Path != "" {
		return slices.Contains(modules, info.Main.Path)
	}
	// A program that was built from a file has its own module among its dependencies.
	return slices.ContainsFunc(info.Deps, func(dependency *debug.Module) bool { return slices.Contains(modules, dependency.Path) })
}

// locateInTime is locate for a bundle whose image folder may lie on a dead network mount.
func locateInTime(ctx context.Context, bundle string, manifest *manifests.Manifest) (top, folder string, err error) {
	type place struct{ top, folder string }
	found, err := stall.Do(ctx, func() (place, error) {
		top, folder := locate(bundle, manifest)
		return place{top, folder}, nil
	})
	if err != nil {
		return "", "", silentBundle(bundle, err)
	}
	return found.top, found.folder, nil
}

// locate returns the top of the package, and the image folder relative to the bundle, which may be either of
// the two, or a folder between them.
func locate(bundle string, manifest *manifests.Manifest) (top, folder string) {
	images := manifest.Images
	program := manifest.Recognise.Program
	folder = path.Clean(images.Folder)
	if folder == "." || mayExist(filepath.Join(bundle, folder)) {
		return bundle, folder
	}
	for _, spelling := range []string{bundle, resolve(bundle)} {
		if parent, isFolder := strings.CutSuffix(spelling, "/"+folder); isFolder {
			return parent + "/", "."
		}
		// People give their own folders such names too, so only the program's place shows that this one lies between.
		if program == "" || rootfs.IsFile(filepath.Join(bundle, program)) {
			continue
		}
		for between := path.Dir(folder); between != "."; between = path.Dir(between) {
			parent, isBetween := strings.CutSuffix(spelling, "/"+between)
			if isBetween && rootfs.IsFile(parent+"/"+program) {
				return parent + "/", strings.TrimPrefix(folder, between+"/")
			}
		}
	}
	for _, pattern := range images.FolderHolds {
		if matches, _ := fs.Glob(os.DirFS(bundle), pattern); len(matches) > 0 {
			return bundle, "."
		}
	}
	return bundle, folder
}

// likelyRoots returns the installers' packages that the images of an unrecognised bundle belong to:
// the operator has named the folder above one, or a folder deep inside it.
func likelyRoots(bundle *facts.Bundle) []string {
	named := resolve(bundle.Path)
	installers := manifests.Builtin()
	tops := map[string]bool{}
	for _, image := range bundle.Images {
		if image == bundle.Forced || !strings.HasPrefix(image.Path, strings.TrimSuffix(named, "/")+"/") {
			continue
		}
		for _, manifest := range installers {
			if top := packageOf(image.Path, named, manifest); top != "" {
				tops[top] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(tops))
}

// packageOf returns the top of an installer's package, if the image lies where that installer opens one, or in a package below the named folder.
func packageOf(image, named string, manifest *manifests.Manifest) string {
	if len(manifest.Images.Rules) == 0 {
		return ""
	}
	for _, rule := range manifest.Images.Rules {
		folder := filepath.Join(image, strings.Repeat("../", strings.Count(rule.Path, "/")+1))
		if top, isFolder := strings.CutSuffix(folder, "/"+manifest.Images.Folder); isFolder {
			return filepath.Clean(top + "/")
		}
	}
	for dir := filepath.Dir(image); len(dir) > len(named); dir = filepath.Dir(dir) {
		if weigh(dir, manifest.Recognise) == module {
			return dir
		}
	}
	return ""
}

// mayExist reports whether a path may exist. A dangling link counts, and so does a path behind a folder that cannot be searched.
func mayExist(path string) bool {
	_, err := os.Lstat(path)
	return err == nil || errors.Is(err, fs.ErrPermission)
}
