package run

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/manifests"
)

// DefaultProfile is the profile that is used when no installer is recognised.
const DefaultProfile = "generic"

// findManifest returns the installer's manifest, and whether it was named or recognised. The bundle may be empty.
func findManifest(ctx context.Context, profile, bundle string) (manifest *manifests.Manifest, recognised bool, err error) {
	switch {
	case profile != "":
		manifest, err = loadProfile(ctx, profile)
	case bundle != "":
		manifest, err = gather.Recognise(ctx, bundle)
	}
	if manifest != nil || err != nil {
		return manifest, true, err
	}
	manifest, err = loadProfile(ctx, DefaultProfile)
	return manifest, false, err
}

// loadProfile returns the built-in profile of that name, or reads it from a file.
func loadProfile(ctx context.Context, name string) (*manifests.Manifest, error) {
	var names []string
	for _, manifest := range manifests.Builtin() {
		if manifest.Name == name {
			return manifest, nil
		}
		names = append(names, manifest.Name)
	}
	data, err := stall.ReadFile(ctx, name, textfile.MaxConfigSize)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, "./") {
		return nil, words.Errorf("unknown profile %q; give one of %s, or a YAML file", name, strings.Join(names, ", "))
	}
	if err != nil {
		return nil, words.Errorf("cannot read the profile %s: %w", name, words.Cause(err))
	}
	return manifests.Parse(name, data)
}
