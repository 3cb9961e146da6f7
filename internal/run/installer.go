package run

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/known"
	"github.com/gapready/gapready/manifests"
)

// identifyInstaller finds the bundle's installer. If the bundle's own files do not tell, the release or the config decides.
func identifyInstaller(ctx context.Context, options Options) (manifest *manifests.Manifest, recognised bool, err error) {
	manifest, recognised, err = findManifest(ctx, options.Profile, options.Bundle)
	_, isAmbiguous := errors.AsType[*gather.AmbiguousError](err)
	isUndecided := isAmbiguous || (err == nil && !recognised)
	if !isUndecided {
		return manifest, recognised, err
	}
	if name := known.Recognise(ctx, options.installerRequest(options.Bundle)); name != "" {
		manifest, err = loadProfile(ctx, name)
		return manifest, true, err
	}
	return manifest, recognised, err
}

// openInstaller reads the installer's program and config.
func openInstaller(ctx context.Context, options Options, manifest *manifests.Manifest, progress Progress) (installer.Installer, error) {
	request := options.installerRequest("")
	request.Profile = manifest
	request.Meter = progress.Bytes
	if options.Bundle != "" {
		top, err := gather.Top(ctx, options.Bundle, manifest)
		if err != nil {
			return nil, err
		}
		request.Top = filepath.Clean(top)
	}
	return known.Open(ctx, request)
}

func (o Options) installerRequest(top string) installer.Request {
	return installer.Request{
		Top: top, Config: o.Config, Inventory: o.Inventory, Release: o.InstallerVersion, Deep: o.Deep, Probe: o.probes(),
		ExtraVars: o.ExtraVars, VaultPasswordFile: o.VaultPasswordFile, AssumedArch: o.assumedArch,
	}
}
