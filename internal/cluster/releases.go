package cluster

import (
	"cmp"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/manifests"
)

// Releases returns the releases to check: the one that the user named, if any, and the other known ones.
// A named release without objects must be a known one. One without a namespace goes where the known release
// of that name goes, and otherwise, as with Helm, into the namespace of the kubeconfig's context.
func Releases(named Release, contextNamespace string) ([]Release, error) {
	known := knownReleases()
	if named.Name == "" {
		return known, nil
	}
	named.rendered = named.Objects != nil
	if i := slices.IndexFunc(known, func(r Release) bool { return r.Name == named.Name }); i >= 0 {
		named.Namespace = cmp.Or(named.Namespace, known[i].Namespace)
		if named.Objects == nil {
			named.Objects = known[i].Objects
			named.skippedBy = known[i].skippedBy
		}
		known = slices.Delete(known, i, i+1)
	}
	if named.Objects == nil {
		var names []string
		for _, release := range known {
			names = append(names, release.Name)
		}
		return nil, words.Errorf("the objects of release %s are not known (only those of %s are): give the output of helm template with --manifest",
			named.Name, words.List(names, mostNames))
	}
	named.Namespace = cmp.Or(named.Namespace, contextNamespace, "default")
	if !isLabel(named.Namespace) {
		return nil, words.Errorf("%q is not the name of a namespace", named.Namespace)
	}
	return append([]Release{named}, known...), nil
}

func knownReleases() []Release {
	var releases []Release
	for _, known := range manifests.HelmReleases() {
		release := Release{Name: known.Name, Namespace: known.Namespace, Component: known.Component, skippedBy: known.SkippedBy}
		for _, objects := range known.Objects {
			for _, name := range objects.Names {
				release.Objects = append(release.Objects, Object{APIVersion: objects.APIVersion, Kind: objects.Kind, Name: name})
			}
		}
		releases = append(releases, release)
	}
	return releases
}
