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
	s.defineFix(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		if err := flags.Set(flag.Name, "1"); err != nil {
			t.Fatal(err)
		}
	})
	s.options.Ignore = s.output.ignore
	line := s.options.CommandLine(report.Fix)
	flags.VisitAll(func(flag *pflag.Flag) {
		onlyShows := slices.Contains([]string{"format", "output", "dry-run", "lang"}, flag.Name)
		if slices.Contains(line, "--"+flag.Name) == onlyShows {
			t.Errorf("--%s in %q", flag.Name, line)
		}
	})
}
