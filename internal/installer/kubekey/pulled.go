package kubekey

import (
	"path"
	"slices"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/manifests"
)

// addWantedImages lists the container images that the nodes will pull, under the names that they will ask for.
func (r *Reader) addWantedImages(install *facts.Install, nodes []*facts.Node, registry registry) {
	for _, row := range r.Manifest.Install.ContainerImages {
		if !row.When.Hold(r.settings) {
			continue
		}
		arches := archesOf(row.Roles, install.Config.Hosts, nodes)
		for _, template := range row.Names {
			name, unset := r.settings.Expand(template)
			if len(unset) > 0 {
				install.Unnamed = append(install.Unnamed, parseReference(name).withoutTag())
				continue
			}
			wanted := r.wantedImage(name, row.RenamedBy, registry)
			for _, arch := range arches {
				wanted.Arch = arch
				addWantedImage(install, wanted)
			}
		}
	}
}

func addWantedImage(install *facts.Install, wanted facts.WantedImage) {
	isOutside := len(wanted.RenamedBy) > 0 && hostOf(wanted.PulledAs) != hostOf(install.Registry.Address)
	if isOutside {
		isPublic := sources.PublicHost(parseReference(wanted.PulledAs).host)
		install.Outside = append(install.Outside, facts.OutsideImage{PulledAs: wanted.PulledAs, RenamedBy: wanted.RenamedBy, Public: isPublic})
		return
	}
	isSame := func(other facts.WantedImage) bool {
		return other.PulledAs == wanted.PulledAs && other.Arch == wanted.Arch
	}
	if !slices.ContainsFunc(install.Wanted, isSame) {
		install.Wanted = append(install.Wanted, wanted)
	}
}

// pulledName is what the nodes ask for, in the parts that a config can replace.
type pulledName struct{ registry, namespace, name string }

func (r *Reader) wantedImage(name string, keys manifests.RenamingKeys, registry registry) facts.WantedImage {
	image := parseReference(name)
	pulled := pulledName{image.host, image.namespace, image.name}
	if registry.Address != "" {
		pulled = pulledName{registry.Address, registry.pullNamespace(image), image.name}
	}
	wanted := facts.WantedImage{Name: name, UsuallyPulledAs: pulled.withTag(image.tag)}
	replace := func(key string, part *string) {
		if value := r.settings[key]; value != "" {
			*part = withoutUserinfo(value)
			wanted.RenamedBy = append(wanted.RenamedBy, key)
		}
	}
	for _, key := range slices.Backward(keys.Registry) {
		replace(key, &pulled.registry)
	}
	replace(keys.Namespace, &pulled.namespace)
	replace(keys.Folder, &pulled.registry)
	replace(keys.Repository, &pulled.name)
	if r.settings[keys.Folder] != "" || r.settings[keys.Repository] != "" {
		pulled.namespace = "" // either setting includes it
	}
	wanted.PulledAs = pulled.withTag(image.tag)
	if wanted.PulledAs == wanted.UsuallyPulledAs {
		wanted.RenamedBy = nil
	}
	return wanted
}

// withTag keeps a doubled slash, as kk does. No runtime pulls such a name.
func (p pulledName) withTag(tag string) string {
	return p.registry + "/" + path.Join(p.namespace, p.name) + ":" + tag
}
