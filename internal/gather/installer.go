package gather

import (
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
)

// This file joins the installer's plan to the look at the bundle's ISOs.

// followPlan gives the bundle the work folder and the hosts of the plan.
func (in *Inspector) followPlan(bundle *facts.Bundle, plan *installer.Plan) {
	bundle.WorkFolder = plan.WorkFolder
	bundle.FolderFromTop = plan.ISOFolder(in.Manifest)
	if bundle.FolderFromTop != in.Manifest.Images.Folder {
		bundle.Folder, _ = filepath.Rel(bundle.Path, filepath.Join(bundle.Top, bundle.FolderFromTop)) // both are absolute
	}
	if len(plan.OtherHosts.Hosts) > 0 {
		bundle.Inventories = append(bundle.Inventories, plan.OtherHosts)
	}
}

// addPackedISOs lists each ISO that is still packed under the name that it will have.
func (in *Inspector) addPackedISOs(bundle *facts.Bundle) {
	for _, name := range slices.Sorted(maps.Keys(bundle.Unseen)) {
		noteUnsearched(bundle, name, bundle.Unseen[name])
	}
	for _, entry := range bundle.Entries {
		if file := bundle.PackedISOs[bundle.FromTop(entry.Name)]; file != "" {
			in.addPackedISO(bundle, entry, file)
		}
	}
}

func (in *Inspector) addPackedISO(bundle *facts.Bundle, entry *facts.Entry, file string) {
	// The path names the tarball too, so that it is taken for no file that is there now.
	inside := filepath.Join(bundle.Top, bundle.Artifacts[0].Name+":"+path.Base(entry.Name))
	if in.opened == nil {
		in.opened = map[string]*openImage{}
	}
	if in.opened[inside] == nil {
		image := &facts.Image{Name: entry.Name, Path: inside, Packed: true, Contents: map[string]*facts.Contents{}}
		in.opened[inside] = &openImage{Image: image, copy: file}
	}
	*entry = facts.Entry{Name: entry.Name, Path: entry.Path, Image: in.opened[inside].Image}
	bundle.Images = append(bundle.Images, entry.Image)
}
