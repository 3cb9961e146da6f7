package gather

import (
	"os"
	"path"
	"path/filepath"
	"strconv"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer/kubekey"
)

// This file joins what the installer's own files tell to the look at the bundle's ISOs.

// wantedISOs returns the names that the nodes' own settings give, besides those of their systems.
func (in *Inspector) wantedISOs(bundle *facts.Bundle, install *facts.Install, nodes []*facts.Node) (names []string) {
	for _, node := range nodes {
		if wanted, err := install.ManifestFor(in.Manifest, node).ImagePath(node.OS); err == nil {
			names = append(names, path.Join(bundle.Folder, wanted))
		}
	}
	return names
}

// addArtifacts lets each ISO that is still packed stand at the name that it will have.
func (in *Inspector) addArtifacts(bundle *facts.Bundle, seen kubekey.Observation) {
	bundle.Artifacts = seen.Artifacts
	bundle.FilledByHand = seen.FilledByHand
	for _, unseen := range seen.Unseen {
		noteUnsearched(bundle, unseen.Name, unseen.Err)
	}
	bundle.Marked = seen.Marked
	for _, entry := range bundle.Entries {
		if file := seen.PackedISOs[bundle.FromTop(entry.Name)]; file != nil {
			in.addPackedISO(bundle, entry, file)
		}
	}
}

func (in *Inspector) addPackedISO(bundle *facts.Bundle, entry *facts.Entry, file *os.File) {
	// The path names the tarball too, so that it is taken for no file that is there now.
	inside := filepath.Join(bundle.Top, bundle.Artifacts[0].Name+":"+path.Base(entry.Name))
	if in.opened == nil {
		in.opened = map[string]*openImage{}
	}
	if in.opened[inside] == nil {
		image := &facts.Image{Name: entry.Name, Path: inside, Packed: true, Contents: map[string]*facts.Contents{}}
		in.opened[inside] = &openImage{Image: image, copy: "/proc/self/fd/" + strconv.Itoa(int(file.Fd()))}
	}
	*entry = facts.Entry{Name: entry.Name, Path: entry.Path, Image: in.opened[inside].Image}
	bundle.Images = append(bundle.Images, entry.Image)
}
