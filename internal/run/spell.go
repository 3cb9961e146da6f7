package run

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// programElsewhere is the program's name on another machine, where it is not known where the binary lies.
const programElsewhere = "gapready"

// spell is the run's report.Speller.
func (s *session) spell(command report.Command, runOn report.Machine) string {
	options := s.options
	if runOn != report.Here {
		options.Program = programElsewhere
	}
	switch {
	case command.TakeFacts:
		return s.trip.Facts
	case command.Fetch != nil:
		return s.trip.Fetch
	case command.Rerun == nil:
		return words.Command(append([]string{options.Program}, command.Args...)...)
	}
	rerun := *command.Rerun
	switch {
	case options.ownInventory && runOn == report.Here:
		options = withOwnInventory(options, rerun)
	case (options.remote() && runOn == report.OnNode) || rerun.ThisMachine:
		options = s.aboutOneMachine(options, rerun)
	}
	if runOn == report.Here && s.options.inBundle && !options.NodeOnly {
		options.Bundle = ""
	}
	if rerun.Verb == report.Facts { // those of nodes, and not the site file
		options = options.withoutBundle()
	}
	return words.Command(rerunOptions(options, rerun).CommandLine(rerun.Verb)...) + outputFlag(rerun.Output)
}

func outputFlag(file string) string {
	if file == "" {
		return ""
	}
	return " " + words.Command("-o", file)
}

// rerunOptions returns the options for a printed command. What the rerun does not name stays as given, so that the command makes
// the plan that this run showed.
func rerunOptions(options Options, rerun report.Rerun) Options {
	options.Bundle = cmp.Or(rerun.Bundle, options.Bundle)
	if rerun.Inventory != "" {
		if !options.runsOnController() {
			options.Controller = true
			options.Probe = true
		}
		options.Inventory = rerun.Inventory
		options.Facts = nil
		options.NodeOnly = false
		options.Root = ""
		options.Arch = ""
	}
	if rerun.AllHosts {
		options.Limit = ""
	}
	options.ISO = cmp.Or(rerun.ISO, options.ISO)
	if rerun.Repo != "" {
		options.Repo = rerun.Repo
		options.ISO = ""
		options.Repairs.Mount = false
		options.Repairs.Extract = false
	}
	options.InstallerVersion = cmp.Or(rerun.InstallerVersion, options.InstallerVersion)
	options.Packages = slices.Concat(options.Packages, strings.Fields(rerun.Packages))
	options.Config = cmp.Or(rerun.Config, options.Config)
	options.Probe = options.Probe || rerun.Probe
	options.Deep = options.Deep || rerun.Deep
	options.AcceptNewHosts = rerun.AcceptNewHosts // the keys that this run accepted are remembered
	if rerun.Ignore != "" {
		options.Ignore = append(slices.Clip(options.Ignore), rerun.Ignore)
	}
	options.Controller = options.Controller || rerun.Controller
	options.Repairs = options.Repairs.With(rerun.Repairs)
	return options
}

// aboutOneMachine turns the options of a run on other nodes into those for the machine that the command runs on.
func (s *session) aboutOneMachine(options Options, rerun report.Rerun) Options {
	if !options.remote() && options.Root == "" {
		return options
	}
	local := Options{
		Program: options.Program, Lang: options.Lang, Profile: cmp.Or(options.Profile, s.manifest.Name), Ignore: options.Ignore,
		NodeOnly: true, Deep: options.Deep, Probe: true, Strict: options.Strict,
	}
	if rerun.Repairs.AddSource || rerun.Controller {
		local.Repo = options.Repo
		local.InstallerVersion = s.release
	}
	if needsBundle := rerun.Repairs.Serve() || rerun.Repairs.Netaddr || rerun.Controller; needsBundle && options.Bundle != "" {
		local.Bundle = options.Bundle
		local.ISO = options.ISO
		local.Packages = options.Packages
	}
	return local
}
