package kubekey

import (
	"context"
	"slices"
	"strings"

	"github.com/gapready/gapready/manifests"
)

// Recognise returns the built-in manifest that the named release or the config is for, or nil. It is for a bundle
// whose kk does not tell, and needs only Top, Config and Release of the request.
func Recognise(ctx context.Context, request Request) *manifests.Manifest {
	r := &Reader{Request: request}
	named, _ := r.namedConfigs(ctx) // Open reports it
	lying := r.configsInBundle(ctx)
	isOfFiles := func(files []configFile) func(*manifests.Manifest) bool {
		return func(manifest *manifests.Manifest) bool {
			return len(withKind(files, formats()[manifest.Install.Format].kinds...)) > 0
		}
	}
	builtin := manifests.Builtin()
	for _, fits := range []func(*manifests.Manifest) bool{r.isReleaseOf, isOfFiles(named), isOfFiles(lying)} {
		if i := slices.IndexFunc(builtin, fits); i >= 0 {
			return builtin[i]
		}
	}
	return nil
}

// namedRelease is spelled as a manifest spells it.
func (r *Reader) namedRelease() string { return "v" + strings.TrimPrefix(r.Release, "v") }

func (r *Reader) isReleaseOf(manifest *manifests.Manifest) bool {
	return slices.ContainsFunc(manifest.Install.Releases, func(release manifests.Release) bool { return release.Name == r.namedRelease() })
}
