package gather

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer/kubespray"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/manifests"
)

// checkoutsIn returns the folders in which a bundle has an installer's playbooks: itself, or else those below it.
func checkoutsIn(bundle string, manifest *manifests.Manifest) []string {
	if manifest.Playbooks.Format == "" || bundle == "" {
		return nil
	}
	if weigh(bundle, manifest.Recognise) != none {
		return []string{bundle}
	}
	var checkouts []string
	for _, pattern := range manifest.Playbooks.Within {
		names, _ := fs.Glob(os.DirFS(bundle), pattern) // the manifest's patterns are sound
		for _, name := range names {
			if dir := filepath.Join(bundle, name); weigh(dir, manifest.Recognise) != none {
				checkouts = append(checkouts, dir)
			}
		}
	}
	return checkouts
}

// readPlaybooks returns nil when the bundle has no checkout. Of several it reads the newest.
func readPlaybooks(bundle string, manifest *manifests.Manifest) *facts.Playbooks {
	var all []*facts.Playbooks
	for _, dir := range checkoutsIn(bundle, manifest) {
		playbooks := kubespray.Read(folderFS(dir))
		playbooks.Path = dir
		all = append(all, playbooks)
	}
	if len(all) == 0 {
		return nil
	}
	newest := slices.MaxFunc(all, func(a, b *facts.Playbooks) int { return identity.Compare(a.Release, b.Release) })
	for _, other := range all {
		if other != newest {
			newest.Others = append(newest.Others, other.Path)
		}
	}
	return newest
}

// repositoriesBeside returns the names of the repository folders that lie beside a bundle which is the checkout itself.
func repositoriesBeside(bundle *facts.Bundle, manifest *manifests.Manifest) []string {
	if bundle.Playbooks == nil || bundle.Playbooks.Path != bundle.Path {
		return nil
	}
	var names []string
	for _, folder := range manifest.Playbooks.Beside {
		name := filepath.Join("..", folder)
		if mayExist(filepath.Join(bundle.Path, name)) {
			names = append(names, name)
		}
	}
	return names
}
