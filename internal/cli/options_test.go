package cli

import (
	"slices"
	"testing"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/report"
)

// A flag that a printed command dropped could change its plan.
func TestEveryFlagOfFixComesBackInItsCommandLine(t *testing.T) {
	var s scope
	flags := pflag.NewFlagSet("fix", pflag.ContinueOnError)
	s.define(flags, report.Fix)
	flags.VisitAll(func(flag *pflag.Flag) {
		value := "1"
		if flag.Name == "deep" || flag.Name == "strict" { // --facts turns the other defaults off
			value = "false"
		}
		if err := flags.Set(flag.Name, value); err != nil {
			t.Fatal(err)
		}
	})
	s.options.Ignore = s.output.ignore
	line := s.options.CommandLine(report.Fix)
	var again scope
	parsed := pflag.NewFlagSet("fix", pflag.ContinueOnError)
	again.define(parsed, report.Fix)
	if err := parsed.Parse(line[2:]); err != nil {
		t.Fatal(err)
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		onlyShows := slices.Contains([]string{"format", "output"}, flag.Name)
		if comesBack := parsed.Lookup(flag.Name).Value.String() == flag.Value.String(); comesBack == onlyShows {
			t.Errorf("--%s in %q", flag.Name, line)
		}
	})
}
