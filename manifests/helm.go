package manifests

import (
	_ "embed"

	"github.com/gapready/gapready/internal/base/strictyaml"
)

//go:embed helm-releases.yaml
var helmReleases []byte

// HelmRelease is a Helm release that an optional component of an installer adds to a cluster.
type HelmRelease struct {
	Name      string `yaml:"name" required:"true" check:"name"`
	Namespace string `yaml:"namespace" required:"true" check:"name"`
	// Component is what the user turns on to get the release.
	Component string        `yaml:"component" required:"true" check:"line"`
	Objects   []HelmObjects `yaml:"objects" required:"true"`
}

// HelmObjects are objects of one kind that a release creates.
type HelmObjects struct {
	APIVersion string   `yaml:"api_version" required:"true" check:"line"`
	Kind       string   `yaml:"kind" required:"true" check:"name"`
	Names      []string `yaml:"names" required:"true" check:"name"`
}

// HelmReleases returns the releases that gapready knows.
func HelmReleases() []HelmRelease {
	var file struct {
		Schema   int           `yaml:"schema" required:"true" check:"schema"`
		Releases []HelmRelease `yaml:"releases" required:"true"`
	}
	mustBeEmbedded(strictyaml.Decode("helm-releases.yaml", helmReleases, &file, checks()))
	return file.Releases
}
