package gather

import (
	"context"
	"fmt"
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/internal/repo/mirror"
)

// inspectOwnSources reads the indexes of each node's internal sources, from this machine. Nodes with the same sources share one image.
func (in *Inspector) inspectOwnSources(ctx context.Context, bundle *facts.Bundle, nodes []*facts.Node) {
	bundle.OwnSources = map[string]*facts.Image{}
	for _, node := range nodes {
		mirrors := usableMirrors(node.System.Sources)
		if len(mirrors) == 0 {
			continue
		}
		key := ""
		for _, found := range mirrors {
			key += fmt.Sprintln(found.Address.URL, found.Address.Suite, found.Components, found.Fingerprint)
		}
		if in.ownSources == nil {
			in.ownSources = map[string]*openImage{}
		}
		if in.ownSources[key] == nil {
			in.ownSources[key] = openOwnSources(ctx, mirrors)
		}
		image, arch := in.ownSources[key], node.OS.Arch
		if !image.Fault.Any() && image.Contents[arch] == nil {
			image.readServedIndex(ctx, arch)
		}
		// What this machine cannot read stays unchecked.
		if !image.FaultFor(arch).Any() {
			bundle.OwnSources[node.Name] = image.Image
		}
	}
}

// usableMirrors returns the sources that answered the node, or none if the node may get packages from elsewhere too.
func usableMirrors(found facts.Sources) []facts.Mirror {
	if slices.ContainsFunc(found.Folders, func(folder facts.Folder) bool { return folder.Fingerprint != "" }) {
		return nil
	}
	var usable []facts.Mirror
	for _, source := range found.Mirrors {
		switch {
		case source.Trouble == facts.Untried:
			return nil
		case source.Fingerprint == "" || source.Untrusted != "":
		case source.Address.URL == "":
			return nil
		default:
			usable = append(usable, source)
		}
	}
	return usable
}

func openOwnSources(ctx context.Context, mirrors []facts.Mirror) *openImage {
	client := web.New(web.Options{Deadline: web.ProbeDeadline, Attempts: 2, Avoids: sources.PublicHost})
	var union mirror.Union
	var servers []string
	for _, source := range mirrors {
		files := mirror.New(ctx, client, source.Address.URL)
		files.Only(source.Address.Suite, source.Components)
		union = append(union, files)
		servers = lists.AppendNew(servers, source.Server)
	}
	name := words.Commas(servers)
	image := &openImage{
		Image: &facts.Image{Name: name, Path: name, Folder: true, OverHTTP: true, OwnSources: true, Contents: map[string]*facts.Contents{}},
		files: union,
	}
	info, err := repo.Probe(union)
	if err == nil {
		image.Fingerprints = fingerprints(union, ".", info.Sources)
		image.learn(info)
	}
	isUnseen := func(source facts.Mirror) bool { return !slices.Contains(image.Fingerprints, source.Fingerprint) }
	if slices.ContainsFunc(mirrors, isUnseen) {
		image.Fault = facts.Fault{State: facts.Unreadable}
	}
	return image
}
