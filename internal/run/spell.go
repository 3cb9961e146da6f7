package run

import (
	"cmp"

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
	if command.Rerun == nil {
		return words.Command(append([]string{options.Program}, command.Args...)...)
	}
	rerun := *command.Rerun
	profile := cmp.Or(options.Profile, s.manifest.Name)
	if rerun.Verb == report.Facts {
		return words.Command(options.Program, string(rerun.Verb), "--profile", profile, "-o", rerun.Output)
	}
	if options.remote() && (runOn == report.OnNode || rerun.ThisMachine) {
		options = aboutOneMachine(options, profile, rerun.Repairs)
	}
	// All else stays as it was given, so that the command makes the plan that this run showed.
	options.Bundle = cmp.Or(rerun.Bundle, options.Bundle)
	options.ISO = cmp.Or(rerun.ISO, options.ISO)
	options.Repairs = options.Repairs.With(rerun.Repairs)
	return words.Command(options.CommandLine(rerun.Verb)...)
}

// aboutOneMachine turns the options of a run on other nodes into those for repairing the machine that the command runs on.
func aboutOneMachine(options Options, profile string, repairs report.Repairs) Options {
	local := Options{Program: options.Program, Profile: profile, NodeOnly: true}
	if options.Bundle != "" && (repairs.Serve() || repairs.Netaddr) {
		local.Bundle = options.Bundle
		local.NodeOnly = false
	}
	return local
}
