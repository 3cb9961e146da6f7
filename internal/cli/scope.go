package cli

import (
	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/run"
)

// scope is the flags that check and fix share: which nodes to check, against what, and how to report.
type scope struct {
	options run.Options
	output  output
	flags   *pflag.FlagSet
}

func (s *scope) define(flags *pflag.FlagSet, verb report.Verb) {
	s.flags = flags
	defineOptions(flags, s.options.Flags(verb))
	s.output.define(flags)
}

// complete returns the options, with what does not come from a flag.
func (s *scope) complete(env *environment, args []string) (run.Options, error) {
	options := s.options
	options.SetDefaults(s.flags.Changed)
	if len(args) > 0 {
		options.Bundle = args[0]
	}
	if err := options.Validate(); err != nil {
		return options, err
	}
	if err := s.output.validate(env); err != nil {
		return options, err
	}
	options.Program = env.program
	options.Lang = env.lang
	options.Ignore = s.output.ignore
	options.Journal.Command = env.commandForJournal(options.ExtraVars...)
	return options, nil
}
