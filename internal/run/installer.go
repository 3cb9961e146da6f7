package run

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/manifests"
)

// identifyInstaller takes the release or the config for evidence, where the bundle's own files do not tell.
func identifyInstaller(ctx context.Context, options Options) (manifest *manifests.Manifest, recognised bool, err error) {
	manifest, recognised, err = findManifest(ctx, options.Profile, options.Bundle)
	_, isAmbiguous := errors.AsType[*gather.AmbiguousError](err)
	isUndecided := isAmbiguous || (err == nil && !recognised)
	if !isUndecided {
		return manifest, recognised, err
	}
	request := kubekey.Request{Top: options.Bundle, Config: options.Config, Release: options.InstallerVersion}
	if told := kubekey.Recognise(ctx, request); told != nil {
		return told, true, nil
	}
	return manifest, recognised, err
}

// openInstaller reads the installer's program and config, which may change where it looks for an ISO and what it installs.
func openInstaller(ctx context.Context, options Options, manifest *manifests.Manifest, progress Progress) (*kubekey.Reader, error) {
	if options.Config != "" && manifest.Install.Format == "" {
		return nil, words.Errorf("--config takes KubeKey's config, but the profile is %s", manifest.Name)
	}
	request := kubekey.Request{
		Manifest: manifest, Config: options.Config, Inventory: options.Inventory, Release: options.InstallerVersion,
		Deep: options.Deep, Probe: options.probes(), Meter: progress.Bytes, IsThisMachine: gather.IsThisMachine,
	}
	if options.Bundle != "" {
		top, err := gather.Top(ctx, options.Bundle, manifest)
		if err != nil {
			return nil, err
		}
		request.Top = filepath.Clean(top)
	}
	return kubekey.Open(ctx, request)
}
