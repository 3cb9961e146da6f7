package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/run"
	"github.com/gapready/gapready/osdetect"
)

// mostProblems is how many faults of the sources are printed before the rest are counted.
const mostProblems = 20

func packCommand() command {
	return command{
		name:    "pack",
		args:    "-o NEW.iso SOURCE...",
		maxArgs: -1,
		summary: words.Sprintf("Build a repository ISO from ISOs, folders and package files"),
		about: words.Sprintf("Puts every RPM or Debian package of the sources in one new ISO, with a yum or apt index.\n" +
			"It needs no root and no other program, never alters a source, and never overwrites a file."),
		examples: []example{
			{words.Sprintf("Add the packages that you brought to the vendor's ISO"), "gapready pack -o new.iso Repos/centos-7.7-amd64.iso /media/usb/rpms"},
			{words.Sprintf("From package files alone"), "gapready pack -o tools.iso *.deb"},
		},
		changes: func(*pflag.FlagSet) bool { return true },
		define: func(flags *pflag.FlagSet) action {
			output := flags.StringP("output", "o", "", words.Sprintf("write the ISO to `FILE`, which must not exist"))
			return func(ctx context.Context, env *environment, sources []string) (int, error) {
				return runPack(ctx, env, pack.Options{Output: *output, Sources: sources})
			}
		},
	}
}

func runPack(ctx context.Context, env *environment, options pack.Options) (int, error) {
	switch {
	case options.Output == "" || len(options.Sources) == 0:
		return exitUsage, words.Errorf("pack needs -o NEW.iso and at least one source; see `gapready pack --help`")
	case options.Output == "-":
		return exitUsage, words.Errorf("-o needs a file, because the ISO is verified after writing")
	}
	bars := run.Stages{Meter: env.byteMeter}
	options.Progress = bars.Show
	result, err := pack.Pack(ctx, options)
	bars.Finish()
	if refusal, isInput := errors.AsType[*pack.SourceError](err); isInput {
		return exitUsage, packRefusal(refusal.Problems)
	}
	if err != nil {
		return exitRefused, err
	}
	count, size := result.Packages, words.Size(result.Size)
	wrote := words.Plural(count, "Wrote %s: %d RPM package, %s.", "Wrote %s: %d RPM packages, %s.", options.Output, count, size)
	if result.Family == osdetect.Debian {
		wrote = words.Plural(count, "Wrote %s: %d Debian package, %s.", "Wrote %s: %d Debian packages, %s.", options.Output, count, size)
	}
	for _, line := range append(result.Notes, wrote, words.Sprintf("Its SHA-256 is in %s.", result.ChecksumFile)) {
		fmt.Fprintln(env.stdout, words.Printable(line))
	}
	return exitOK, nil
}

// packRefusal has a line for each problem. A name cannot start a line of its own.
func packRefusal(problems []string) error {
	lines := []string{words.Sprintf("nothing was packed:")}
	for _, problem := range problems[:min(len(problems), mostProblems)] {
		lines = append(lines, words.Printable(problem))
	}
	if more := len(problems) - mostProblems; more > 0 {
		lines = append(lines, words.Plural(more, "and %d more problem", "and %d more problems", more))
	}
	return errors.New(strings.Join(lines, "\n"))
}
