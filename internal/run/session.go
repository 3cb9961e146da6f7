package run

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/carry"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/fleet"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/known"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/site"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// session is what stays the same from one look to the next: the installer, the other machines' facts and the open images.
type session struct {
	// options has Bundle and ISO as absolute paths.
	options Options
	// fixing is set when repairs were asked for, so that they can be refused.
	fixing   bool
	progress Progress
	manifest *manifests.Manifest
	// release is the installer's, as the last look knew it.
	release  string
	surveyor gather.Surveyor
	// fleet is nil without an inventory.
	fleet   *fleet.Fleet
	answers serverAnswers
	// site is the site file that --facts names, and carried the ISO from fetch that --iso names. Either may be nil.
	site    *site.Site
	carried *carry.ISO
	pushes  bool
	// trip is as the last look spelled it, and pushed tells what --push has done.
	trip   report.Trip
	pushed report.Finding
	// merged has, by node, the ISO that this run has made of the carried packages.
	merged map[string]string
}

func open(ctx context.Context, options Options, progress Progress) (*session, error) {
	root, arch, err := localNode(options.Root, options.Arch)
	if err != nil {
		return nil, err
	}
	implied := options.Bundle == ""
	if options, err = withAbsolutePaths(ctx, options); err != nil {
		return nil, err
	}
	carried, err := openCarried(ctx, &options, progress)
	if err != nil {
		return nil, err
	}
	manifest, recognised, err := identifyInstaller(ctx, options)
	if err != nil {
		return nil, err
	}
	if options.Repo != "" && len(manifest.Images.Rules) > 0 {
		return nil, words.Errorf("%s mounts an ISO from its bundle, so --repo cannot be used", manifest.Title)
	}
	options.installerBecomes = known.BecomesRoot(manifest.Name)
	if !slices.Contains(options.typed, "become") {
		options.Become = options.Become || options.installerBecomes
	}
	opened, options, err := openWithNodes(ctx, options, manifest, progress)
	if err != nil {
		return nil, err
	}
	s := &session{options: options, progress: progress, manifest: manifest, carried: carried, pushes: options.Push}
	s.options.Push = false // a printed command no longer names the carried ISO
	s.surveyor = gather.Surveyor{
		Manifest: manifest, Root: root, Arch: arch, Installer: opened, StateDir: options.Journal.StateDir,
		Probe:   options.probes(),
		Limited: options.Limit != "",
		// An installer that uses no Ansible has its controller checked only on request.
		ControllerRequired: options.Controller && (manifest.Python.Ansible == "used" || options.asksForController()),
		WholeController:    options.asksForController() || options.Repairs.Netaddr,
		NotController:      options.NodeOnly && options.Bundle != "",
	}
	if options.Bundle != "" || options.Repo != "" {
		s.surveyor.Inspector = &gather.Inspector{
			Path: options.Bundle, ISO: options.ISO, URL: strings.TrimRight(options.Repo, "/"), Manifest: manifest, Recognised: recognised, Implied: implied,
			Deep: options.Deep, Meter: progress.Bytes,
			IndexesToRead: func(bundle *facts.Bundle, system osdetect.Release) []*facts.Image {
				return choose.IndexesToRead(manifest, bundle, system)
			},
			Outranked: func(bundle *facts.Bundle, nodes []*facts.Node, plan *installer.Plan) []*facts.Image {
				return choose.Outranked(s.request(facts.Survey{Nodes: nodes, Bundle: bundle}, plan))
			},
		}
	}
	switch {
	case len(options.Facts) > 0:
		err = s.readFacts(ctx)
	case options.Inventory != "":
		err = s.openInventory(ctx)
	}
	return s, err
}

func (s *session) close() {
	if s.carried != nil {
		s.carried.Close()
	}
	s.fleet.Close()
	s.surveyor.Installer.Close()
	if s.surveyor.Inspector != nil {
		s.surveyor.Inspector.Close()
	}
}

// withAbsolutePaths makes the paths in the options absolute, and refuses a path that cannot be a bundle.
func withAbsolutePaths(ctx context.Context, options Options) (Options, error) {
	onlyServed := options.Repo != "" && options.Bundle == "" && !isInstallersFolder(ctx)
	if (options.NodeOnly && options.Bundle == "") || onlyServed {
		return options, nil
	}
	var err error
	options.inBundle = options.Bundle == ""
	typed := options
	options.Bundle, err = filepath.Abs(options.Bundle)
	if err == nil && options.ISO != "" {
		options.ISO, err = filepath.Abs(options.ISO)
	}
	if err != nil {
		return options, words.Errorf("cannot find the current folder: %w", err)
	}
	options.typedPaths = map[string]string{options.ISO: typed.ISO, options.Bundle: typed.Bundle}
	return options, gather.CheckBundle(ctx, options.Bundle)
}

// isInstallersFolder says whether the current folder is a bundle that sets --repo's packages. Any other is not looked at.
func isInstallersFolder(ctx context.Context) bool {
	dir, err := os.Getwd()
	if err != nil {
		return false
	}
	manifest, _ := gather.Recognise(ctx, dir) // a folder that several installers match is none's
	return manifest != nil && len(manifest.Images.Rules) == 0
}
