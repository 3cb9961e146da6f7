package gather

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/rootfs"
	"github.com/gapready/gapready/internal/words"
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

// Recognise returns the built-in manifest of the bundle at an absolute path, or nil if there is none.
func Recognise(bundle string) (*manifests.Manifest, error) {
	type match struct {
		manifest *manifests.Manifest
		evidence evidence
		// top is longer for a manifest that explains less of the path.
		top string
	}
	var matches []match
	for _, manifest := range manifests.Builtin() {
		top, _ := locate(bundle, manifest.Images)
		if found := weigh(top, manifest.Recognise); found != none {
			matches = append(matches, match{manifest, found, top})
		}
	}
	var names []string
	var best *manifests.Manifest
	for _, m := range matches {
		beaten := slices.ContainsFunc(matches, func(rival match) bool {
			return rival.manifest.Recognise.Program == m.manifest.Recognise.Program && m.manifest.Recognise.Program != "" &&
				(rival.evidence > m.evidence || rival.evidence == m.evidence && len(rival.top) < len(m.top))
		})
		if !beaten {
			best, names = m.manifest, append(names, m.manifest.Name)
		}
	}
	if len(names) > 1 {
		return nil, fmt.Errorf("cannot tell the installer of %s: %s match it; choose one with --profile", bundle, words.List(names, len(names)))
	}
	return best, nil
}

func weigh(top string, recognise manifests.Recognise) evidence {
	found := none
	if program := filepath.Join(top, recognise.Program); recognise.Program != "" && isFile(program) {
		found = unreadableProgram
		if name := modulePath(program); slices.Contains(recognise.Modules, name) {
			return module
		}
	}
	for _, paths := range recognise.AnyOf {
		if !slices.ContainsFunc(paths, func(name string) bool { return !mayExist(filepath.Join(top, name)) }) {
			return layout
		}
	}
	return found
}

// modulePath reads a Go program's build information without running it.
func modulePath(program string) string {
	file, err := rootfs.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := buildinfo.Read(file)
	if err != nil {
		return ""
	}
	return info.Main.Path
}

// locate returns the top of the package, and the image folder relative to the bundle, which may be either of the two.
func locate(bundle string, images manifests.Images) (top, folder string) {
	folder = path.Clean(images.Folder)
	if folder == "." || mayExist(filepath.Join(bundle, folder)) {
		return bundle, folder
	}
	if parent, isFolder := strings.CutSuffix(bundle, "/"+folder); isFolder {
		return parent + "/", "."
	}
	for _, pattern := range images.FolderHolds {
		if matches, _ := fs.Glob(os.DirFS(bundle), pattern); len(matches) > 0 {
			return bundle, "."
		}
	}
	return bundle, folder
}

// mayExist is true for a dangling link too, and when a folder on the way cannot be searched.
func mayExist(path string) bool {
	_, err := os.Lstat(path)
	return err == nil || errors.Is(err, fs.ErrPermission)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
