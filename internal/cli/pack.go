package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/osdetect"
)

// mostProblems is how many faults of the sources are printed before the rest are counted.
const mostProblems = 20

func packCommand() command {
	return command{
		name:    "pack",
		args:    "-o NEW.iso SOURCE...",
		maxArgs: -1,
		summary: "Build a repository ISO from ISOs, folders and package files",
		about: "Puts every RPM or Debian package of the sources in one new ISO, with a yum or apt index.\n" +
			"It needs no root and no other program, never alters a source, and never overwrites a file.",
		examples: []example{
			{"Add the packages that you brought to the vendor's image", "gapready pack -o new.iso Repos/centos-7.7-amd64.iso /media/usb/rpms"},
			{"From package files alone", "gapready pack -o tools.iso *.deb"},
		},
		changes: func(*pflag.FlagSet) bool { return true },
		define: func(flags *pflag.FlagSet) action {
			output := flags.StringP("output", "o", "", "write the image to `FILE`, which must not exist")
			return func(ctx context.Context, env *environment, sources []string) (int, error) {
				return runPack(ctx, env, pack.Options{Output: *output, Sources: sources})
			}
		},
	}
}

func runPack(ctx context.Context, env *environment, options pack.Options) (int, error) {
	switch {
	case options.Output == "" || len(options.Sources) == 0:
		return exitUsage, errors.New("pack needs -o NEW.iso and at least one source; see `gapready pack --help`")
	case options.Output == "-":
		return exitUsage, errors.New("-o needs a file, because the image is read back")
	}
	bars := stageBars{env: env}
	options.Progress = bars.show
	result, err := pack.Pack(ctx, options)
	bars.finish()
	if refusal, isInput := errors.AsType[*pack.SourceError](err); isInput {
		return exitUsage, packRefusal(refusal.Problems)
	}
	if err != nil {
		return exitRefused, err
	}
	kind := "RPM package"
	if result.Family == osdetect.Debian {
		kind = "Debian package"
	}
	for _, line := range append(result.Notes,
		fmt.Sprintf("Wrote %s: %s, %s.", options.Output, words.Count(result.Packages, kind), words.Size(result.Size)),
		fmt.Sprintf("Its SHA-256 is in %s.", result.ChecksumFile),
	) {
		fmt.Fprintln(env.stdout, words.Printable(line))
	}
	return exitOK, nil
}

// packRefusal has a line for each problem. A name cannot start a line of its own.
func packRefusal(problems []string) error {
	lines := []string{"nothing was packed:"}
	for _, problem := range problems[:min(len(problems), mostProblems)] {
		lines = append(lines, words.Printable(problem))
	}
	if more := len(problems) - mostProblems; more > 0 {
		lines = append(lines, "and "+words.Count(more, "more problem"))
	}
	return errors.New(strings.Join(lines, "\n"))
}
