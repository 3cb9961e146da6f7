package run

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/manifests"
)

// DefaultProfile stands in when no installer is recognised.
const DefaultProfile = "generic"

// findManifest returns the installer's manifest, and whether it was named or recognised. The bundle may be empty.
func findManifest(profile, bundle string) (manifest *manifests.Manifest, recognised bool, err error) {
	switch {
	case profile != "":
		manifest, err = loadProfile(profile)
	case bundle != "":
		manifest, err = gather.Recognise(bundle)
	}
	if manifest != nil || err != nil {
		return manifest, true, err
	}
	manifest, err = loadProfile(DefaultProfile)
	return manifest, false, err
}

// loadProfile takes the name of a built-in manifest, or a file.
func loadProfile(name string) (*manifests.Manifest, error) {
	var names []string
	for _, manifest := range manifests.Builtin() {
		if manifest.Name == name {
			return manifest, nil
		}
		names = append(names, manifest.Name)
	}
	data, err := readProfile(name)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, "./") {
		return nil, words.Errorf("unknown profile %q; give one of %s, or a YAML file", name, strings.Join(names, ", "))
	}
	if err != nil {
		return nil, words.Errorf("cannot read the profile %s: %w", name, words.Cause(err))
	}
	return manifests.Parse(name, data)
}

func readProfile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return textfile.ReadAll(file, textfile.MaxConfigSize)
}
