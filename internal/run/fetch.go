package run

import (
	"cmp"
	"context"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/fetch"
	"github.com/gapready/gapready/internal/fetch/download"
	"github.com/gapready/gapready/internal/fetch/pick"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/internal/site"
)

// FetchOptions are what the user asked of fetch.
type FetchOptions struct {
	// Options name the installer and the nodes. Its Bundle may be one ISO, and is empty for none.
	Options
	// OS stands for the nodes. Beside Facts it selects some of them, as Arch does.
	OS string
	// Mirrors are the values of --mirror.
	Mirrors []string
	Fetch   fetch.Options
}

// Validate refuses options that cannot go together.
func (o FetchOptions) Validate() error {
	switch {
	case o.Fetch.Output == "" && !o.Fetch.DryRun:
		return words.Errorf("fetch needs -o NEW.iso; see `gapready fetch --help`")
	case o.Fetch.Output == "-":
		return words.Errorf("-o needs a file, because the ISO is verified after writing")
	case len(o.Facts) == 0 && o.Root == "" && o.OS == "" && !o.namesBundleFolder():
		return words.Errorf("fetch needs the site file or the nodes' facts (--facts), or at least the nodes' system (--os); for this machine, give --root /")
	case o.Root != "" && (len(o.Facts) > 0 || o.OS != ""):
		return words.Errorf("--root describes one node on this machine, so it cannot go with --facts or --os")
	}
	return Options{Packages: o.Packages}.Validate()
}

// namesBundleFolder reports whether BUNDLE was given and is a folder, not only an ISO.
func (o FetchOptions) namesBundleFolder() bool { return o.Bundle != "" && !rootfs.IsFile(o.Bundle) }

// SiteToFetch returns what a site lacks, from its site file or from its bundle. It contacts nothing. It returns nil
// if a complete package repository is wanted instead: with an ISO, with --os, or with plain facts and no bundle.
func SiteToFetch(ctx context.Context, options *FetchOptions, progress Progress) (lacking *site.Site, err error) {
	if options.stored, err = gather.FactsFiles(ctx, options.Facts); err != nil || options.OS != "" {
		return nil, err
	}
	if options.Bundle == "" {
		if flags := options.Args("package", "config", "installer-version", "arch"); len(flags) > 0 && options.stored.Site != nil {
			return nil, words.Errorf("the site file already says what is missing; give %s to `gapready facts` instead", flags[0])
		}
		return options.stored.Site, nil
	}
	if !options.namesBundleFolder() {
		return nil, nil //nolint:nilnil // as documented
	}
	return siteOfBundle(ctx, *options, progress)
}

func siteOfBundle(ctx context.Context, options FetchOptions, progress Progress) (*site.Site, error) {
	options.Deep, options.Probe = true, false
	knowsNodes := len(options.Facts) > 0 || options.Root != ""
	if !knowsNodes {
		options.assumedArch = cmp.Or(options.Arch, "amd64")
	}
	s, err := open(ctx, options.Options, progress)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if !knowsNodes {
		s.surveyor.Remote = []*facts.Node{} // this machine is no node
	} else if s.surveyor.Remote, err = s.nodesToFetch(ctx, ""); err != nil {
		return nil, err
	}
	seen, err := s.lookAtStock(ctx)
	if err != nil {
		return nil, err
	}
	lacking := s.describeSite(seen)
	switch {
	case !knowsNodes && len(seen.gaps) == 0:
		return nil, words.Errorf("the bundle alone does not tell what %s needs; give the nodes' --facts", s.manifest.Title)
	case !knowsNodes:
		lacking.Unknown = append(lacking.Unknown, words.Sprintf("No node's facts were given with --facts, so the packages were not checked."),
			words.Sprintf("A host whose arch the config does not give was taken to be %s; --arch names another.", options.assumedArch))
	}
	return lacking, nil
}

// Carry brings what a site lacks, in one ISO. An error that is the user's to fix is a fetch.InputError.
func Carry(ctx context.Context, lacking *site.Site, options FetchOptions, progress Progress) (*fetch.Trip, error) {
	finish, err := options.connect(progress)
	if err != nil {
		return nil, err
	}
	defer finish()
	return fetch.Carry(ctx, lacking, options.Fetch)
}

// Fetch writes a complete repository for each series of the nodes. An error that is the user's to fix is a fetch.InputError.
func Fetch(ctx context.Context, options FetchOptions, progress Progress) ([]*fetch.Outcome, error) {
	finish, err := options.connect(progress)
	if err != nil {
		return nil, err
	}
	defer finish()
	systems, err := systemsToFetch(ctx, options, progress)
	if err != nil {
		return nil, fetch.InputError{Err: err}
	}
	return fetch.Fetch(ctx, systems, options.Fetch)
}

// connect gives the options their mirrors, client and progress bars.
func (o *FetchOptions) connect(progress Progress) (finish func(), err error) {
	sources := &o.Fetch.Sources
	if sources.Mirrors, err = download.ParseMirrors(o.Mirrors); err != nil {
		return nil, fetch.InputError{Err: err}
	}
	bars := &Stages{Meter: progress.Bytes}
	sources.Client, sources.Machine, o.Fetch.Progress = web.New(web.Options{}), string(rootfs.Live), bars.Show
	return func() {
		bars.Finish()
		sources.Client.Close()
	}, nil
}

// systemsToFetch looks at the nodes and the bundle as check does.
func systemsToFetch(ctx context.Context, options FetchOptions, progress Progress) ([]fetch.System, error) {
	options.NodeOnly = options.Bundle == ""
	if rootfs.IsFile(options.Bundle) {
		options.ISO = options.Bundle
		options.Bundle = filepath.Dir(options.ISO)
	}
	s, err := open(ctx, options.Options, progress)
	if err != nil {
		return nil, err
	}
	defer s.close()
	s.surveyor.Remote, err = s.nodesToFetch(ctx, options.OS)
	if err != nil {
		return nil, err
	}
	survey, plan, err := s.surveyor.Survey(ctx)
	if err != nil {
		return nil, err
	}
	decisions := s.decide(ctx, survey, plan)
	var systems []fetch.System
	for _, series := range choose.BySeries(decisions.Installs) {
		system, err := systemOf(series)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(system.Images, func(image *facts.Image) bool { return image.Packed }) {
			return nil, words.Errorf("the ISO is still in %s; unpack that first, with the command that `gapready check` gives", survey.Bundle.Pending().Name)
		}
		system.Assumed = len(options.Facts) == 0 && options.OS != ""
		systems = append(systems, system)
	}
	isUsed := func(system fetch.System) bool { return len(system.Images) > 0 }
	if options.ISO != "" && !slices.ContainsFunc(systems, isUsed) {
		return nil, words.Errorf("%s is not a valid repository for these nodes; `gapready check --iso` says why", options.ISO)
	}
	return systems, nil
}

// nodesToFetch returns every node as one that is elsewhere, so that nothing of this machine is checked.
func (s *session) nodesToFetch(ctx context.Context, system string) ([]*facts.Node, error) {
	surveyor := s.surveyor
	switch {
	case len(s.options.Facts) > 0:
		return fetch.Select(surveyor.Remote, system, surveyor.Arch)
	case system != "":
		node, err := fetch.Assume(system, surveyor.Arch)
		return []*facts.Node{node}, err
	}
	return []*facts.Node{gather.Node(ctx, surveyor.Root, surveyor.Arch, s.manifest)}, nil
}

func systemOf(series choose.Series) (fetch.System, error) {
	system := fetch.System{Release: series.Newest().Node.OS, FileName: series.Stem() + ".iso"}
	for _, install := range series {
		node := install.Node
		switch {
		case node.Installed == nil:
			return system, words.Errorf("the installed packages of %s are not known: %s", node.Name, node.InstalledError)
		case !node.OS.Supported:
			return system, words.Errorf("gapready does not know the operating system of %s", node.Name)
		case !install.WantsPackages():
			return system, words.Errorf("there are no packages to install on %s; name the installer with --profile, or packages with --package", node.Name)
		case install.RefusesNewISO():
			system.Notes = append(system.Notes, words.Sprintf("Remove APT::Default-Release from apt's settings on %s, or apt will refuse the new ISO.", node.Name))
		}
		system.Nodes = addNode(system.Nodes, install)
		if image := install.BaseOfNewISO(); image != nil && !slices.Contains(system.Images, image) {
			system.Images = append(system.Images, image)
		}
	}
	if series[0].Choice != nil && len(system.Images) == 0 {
		system.Notes = append(system.Notes, words.Sprintf("The bundle has no usable ISO for %s %s, so the new one comes from the sources alone.", system.Release.Name, system.Release.Series))
	}
	return system, nil
}

// addNode makes one of the nodes that are in one state, whose facts share their installed set.
func addNode(nodes []pick.Node, install *choose.Install) []pick.Node {
	request := install.Request()
	for i, node := range nodes {
		if node.Installed == install.Node.Installed && reflect.DeepEqual(node.Request, request) {
			nodes[i].Names = append(nodes[i].Names, install.Node.Name)
			return nodes
		}
	}
	return append(nodes, pick.Node{Names: []string{install.Node.Name}, Installed: install.Node.Installed, Request: request})
}
