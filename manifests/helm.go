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
	// SkippedBy makes the installer use an existing install in place of the release. Its Kind is empty if nothing does.
	SkippedBy HelmSetting `yaml:"skipped_by"`
}

// HelmSetting is a value in the object of the cluster that holds an installer's settings.
type HelmSetting struct {
	APIVersion string `yaml:"api_version" required:"true" check:"line"`
	Kind       string `yaml:"kind" required:"true" check:"name"`
	Namespace  string `yaml:"namespace" required:"true" check:"name"`
	Name       string `yaml:"name" required:"true" check:"name"`
	// Field is a path with dots, which must have the Value.
	Field string `yaml:"field" required:"true" check:"name"`
	Value string `yaml:"value" required:"true" check:"line"`
	// NamespaceField tells the installer where the existing install is.
	NamespaceField string `yaml:"namespace_field" required:"true" check:"name"`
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
