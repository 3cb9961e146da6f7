package run

import (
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
		return words.Errorf("-o needs a file, because the ISO is read back")
	case len(o.Facts) == 0 && o.Root == "" && o.OS == "":
		return words.Errorf("fetch must know the nodes: give their --facts, or at least their --os; for this very machine, --root /")
	case o.Root != "" && (len(o.Facts) > 0 || o.OS != ""):
		return words.Errorf("--root describes one node on this machine, so it cannot go with --facts or --os")
	}
	return Options{Packages: o.Packages}.Validate()
}

// Fetch writes an ISO for each series of the nodes. An error that is the user's to mend is a fetch.InputError.
func Fetch(ctx context.Context, options FetchOptions, progress Progress) ([]*fetch.Outcome, error) {
	var err error
	if options.Fetch.Sources.Mirrors, err = download.ParseMirrors(options.Mirrors); err != nil {
		return nil, fetch.InputError{Err: err}
	}
	systems, err := systemsToFetch(ctx, options, progress)
	if err != nil {
		return nil, fetch.InputError{Err: err}
	}
	client := web.New(web.Options{})
	defer client.Close()
	bars := Stages{Meter: progress.Bytes}
	defer bars.Finish()
	options.Fetch.Sources.Client = client
	options.Fetch.Sources.Machine = string(rootfs.Live)
	options.Fetch.Progress = bars.Show
	return fetch.Fetch(ctx, systems, options.Fetch)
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
		return nil, words.Errorf("%s is no intact repository for these nodes; `gapready check --iso` says why", options.ISO)
	}
	return systems, nil
}

// nodesToFetch returns every node as one that is elsewhere, so that nothing of this machine is judged.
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
			return system, words.Errorf("%s is of no system that gapready knows", node.Name)
		case !install.WantsPackages():
			return system, words.Errorf("no packages are wanted on %s; name the installer with --profile, or packages with --package", node.Name)
		case install.RefusesNewISO():
			system.Notes = append(system.Notes, words.Sprintf("Take APT::Default-Release out of apt's settings on %s, or apt will refuse the new ISO.", node.Name))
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
