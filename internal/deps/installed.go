package deps

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/osdetect"
)

// Limits of an installed set. A desktop with everything on it has 5,000 packages and 50 MiB of file names.
const (
	MaxInstalled     = 100_000
	MaxInstalledSize = 256 << 20
)

// Installed is a node's packages, with the settings that change what its package manager does.
type Installed struct {
	catalog
	settings Settings
}

// Settings are those of yum, dnf and apt.
type Settings struct {
	// Platform is the stream of the platform module, such as el9.
	Platform string `json:"platform,omitempty"`
	// Streams maps a module to its enabled stream, or to nothing if it is disabled.
	Streams map[string]string `json:"streams,omitempty"`
	// FailSafe is the metadata that dnf keeps of enabled streams, and uses when no repository has it.
	FailSafe []ModuleBuild `json:"failSafe,omitempty"`
	// InstallOnly adds to the capabilities whose packages are installed side by side, as kernels are.
	InstallOnly []string `json:"installOnly,omitempty"`
	// Excludes are patterns of packages that the manager will not see in any repository.
	Excludes []string `json:"excludes,omitempty"`
	// Includes, if there are any, are patterns of the only packages that it will see.
	Includes []string `json:"includes,omitempty"`
	// Locks maps a package to the patterns of the only versions that versionlock allows.
	Locks map[string][]string `json:"locks,omitempty"`
	// Bans are the patterns of name-version-release that versionlock forbids.
	Bans []string `json:"bans,omitempty"`
	// NoRecommends says that weak dependencies are turned off.
	NoRecommends bool `json:"noRecommends,omitempty"`

	Pins []Pin `json:"pins,omitempty"`
	// Holds are the Debian packages that are on hold and not installed.
	Holds []Step `json:"holds,omitempty"`
	// DefaultRelease is APT::Default-Release.
	DefaultRelease string `json:"defaultRelease,omitempty"`
}

// Settings returns the settings, which must not be changed.
func (in *Installed) Settings() *Settings { return &in.settings }

// NewInstalled makes an installed set. The packages must not change afterwards.
func NewInstalled(family osdetect.Family, packages []*Package, settings Settings) (*Installed, error) {
	switch {
	case family != osdetect.RPM && family != osdetect.Debian:
		return nil, fmt.Errorf("unknown package family %q", family)
	case len(packages) == 0:
		return nil, errors.New("no package is installed")
	case len(packages) > MaxInstalled:
		return nil, fmt.Errorf("more than %d packages are installed", MaxInstalled)
	}
	for i, p := range packages {
		if p == nil || p.Name == "" || p.Version == "" || p.Arch == "" {
			return nil, fmt.Errorf("installed package number %d lacks a name, a version or an architecture", i+1)
		}
	}
	packages = slices.SortedStableFunc(slices.Values(packages), func(a, b *Package) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Arch, b.Arch), strings.Compare(a.Version, b.Version))
	})
	for i := MaxVersions; i < len(packages); i++ {
		if packages[i].Name == packages[i-MaxVersions].Name {
			return nil, fmt.Errorf("more than %d installed packages are named %.80q", MaxVersions, packages[i].Name)
		}
	}
	return &Installed{newCatalog(family, packages), settings}, nil
}

// Manager returns the package manager that the node uses.
func (in *Installed) Manager() Manager {
	if in.family == osdetect.Debian {
		return Apt
	}
	return ManagerOf(in.Named("yum"))
}

// ManagerOf tells yum from dnf by a node's RPM packages. Since EL8, yum is only another name for dnf.
func ManagerOf(packages []*Package) Manager {
	if slices.ContainsFunc(packages, func(p *Package) bool { return p.Name == "yum" && Compare(osdetect.RPM, p.Version, "4") < 0 }) {
		return Yum
	}
	return Dnf
}

// storedInstalled is the form in facts files. Every kernel provides 15,000 symbols and any file can be
// a dependency, so the whole set is megabytes: it is stored compressed, beside a list for people to read.
type storedInstalled struct {
	Family   osdetect.Family `json:"family"`
	Packages []string        `json:"packages"`
	// Details is installedContent, compressed with zstd.
	Details []byte `json:"details"`
}

type installedContent struct {
	Packages []*Package `json:"packages"`
	Settings Settings   `json:"settings"`
}

var compressor = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
})

// MarshalJSON gives the same bytes for equal sets.
func (in *Installed) MarshalJSON() ([]byte, error) {
	content, err := json.Marshal(installedContent{in.packages, in.settings})
	if err != nil {
		return nil, err
	}
	encoder, err := compressor()
	if err != nil {
		return nil, err
	}
	return json.Marshal(storedInstalled{in.family, in.listing(), encoder.EncodeAll(content, nil)})
}

func (in *Installed) listing() []string {
	lines := make([]string, len(in.packages))
	for i, p := range in.packages {
		lines[i] = strings.ToValidUTF8(p.String()+" "+p.Arch, "\ufffd")
	}
	return lines
}

// UnmarshalJSON implements json.Unmarshaler.
func (in *Installed) UnmarshalJSON(data []byte) error {
	decoded, err := decodeInstalled(data)
	if err != nil {
		return fmt.Errorf("cannot read the installed packages: %w", err)
	}
	*in = *decoded
	return nil
}

func decodeInstalled(data []byte) (*Installed, error) {
	var stored storedInstalled
	if err := decodeStrictly(data, &stored); err != nil {
		return nil, err
	}
	text, err := decompress.ReadAll(bytes.NewReader(stored.Details), MaxInstalledSize)
	if err != nil {
		return nil, fmt.Errorf("details: %w", err)
	}
	// Decoding costs a whole Package for each "{}", so their number is checked first.
	if bytes.Count(text, []byte("{")) > 4*MaxInstalled {
		return nil, fmt.Errorf("more than %d packages are installed", MaxInstalled)
	}
	var content installedContent
	if err := decodeStrictly(text, &content); err != nil {
		return nil, fmt.Errorf("details: %w", err)
	}
	in, err := NewInstalled(stored.Family, content.Packages, content.Settings)
	if err == nil && !slices.Equal(in.listing(), stored.Packages) {
		return nil, errors.New("the list of packages does not match its details; gather the facts again instead of editing them")
	}
	return in, err
}

// decodeStrictly refuses a field that it does not know, since that field might change the verdict.
func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
