package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/fetch"
	"github.com/gapready/gapready/internal/fetch/download"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/run"
)

// mostNodesNamed is how many nodes a sentence names before it counts the rest.
const mostNodesNamed = 5

func fetchCommand() command {
	return command{
		name: "fetch", args: "[BUNDLE] -o NEW.iso", maxArgs: -1,
		summary: words.Sprintf("Download the packages, files and container images that are missing on a site"),
		about: words.Sprintf("Runs on a machine with internet access, and needs no root and no other program. With the site file from\n" +
			"`gapready facts BUNDLE`, or with the bundle itself, it writes one ISO of all that is missing, for `gapready fix --iso`.\n" +
			"With an ISO in place of BUNDLE, or with --os, it writes a complete package repository."),
		examples: []example{
			{words.Sprintf("Download everything that is missing on a site"), "gapready fetch --facts site.json -o extra.iso"},
			{words.Sprintf("From the mirrors in China"), "gapready fetch --facts site.json --mirror cn -o extra.iso"},
			{words.Sprintf("Build a package ISO for a system that has none"), "gapready fetch --os debian-12 --profile kubekey-3 -o new.iso"},
		},
		changes: func(*pflag.FlagSet) bool { return true },
		define: func(flags *pflag.FlagSet) action {
			var o run.FetchOptions
			sources := &o.Fetch.Sources
			flags.StringVarP(&o.Fetch.Output, "output", "o", "", words.Sprintf("write the ISO to `FILE`, which must not exist; a folder for nodes of several systems"))
			flags.StringArrayVar(&sources.From, "from", nil, words.Sprintf("a `SOURCE`: repository URL, folder, ISO, 'deb ...' line or source list (repeatable; default: this machine's, or built in)"))
			flags.StringArrayVar(&o.Mirrors, "mirror", nil, words.Sprintf("`HOST=URL`: download from URL in place of HOST; or cn, for the mirrors in China (repeatable)"))
			flags.StringArrayVar(&o.Facts, "facts", nil, words.Sprintf("the site file, a facts file or a folder of them at `PATH` (repeatable)"))
			flags.StringVar(&o.OS, "os", "", words.Sprintf("the nodes are of the system `NAME`, such as rocky-9.4; with --facts, take only those"))
			defineLocalNode(flags, &o.Options)
			flags.StringVar(&o.Profile, "profile", "", words.Sprintf("the installer, as a `NAME` or your own YAML file (default: detected from the bundle)"))
			flags.StringArrayVar(&o.Packages, "package", nil, words.Sprintf("also include the package `NAME` (repeatable)"))
			defineInstaller(flags, &o.Options)
			defineOptions(flags, o.Named("extra-vars", "vault-password-file"))
			flags.StringArrayVar(&sources.Keyrings, "keyring", nil, words.Sprintf("trust an index that is signed by a key in `FILE` (repeatable)"))
			flags.BoolVar(&sources.AllowUnauthenticated, "allow-unauthenticated", false, words.Sprintf("accept a plain HTTP source without a trusted signature"))
			flags.BoolVar(&o.Fetch.DryRun, "dry-run", false, words.Sprintf("list each address and size, and download only the indexes"))
			return func(ctx context.Context, env *environment, args []string) (int, error) {
				return runFetch(ctx, env, o, args)
			}
		},
	}
}

func runFetch(ctx context.Context, env *environment, options run.FetchOptions, args []string) (int, error) {
	// The stray argument is not quoted in the message, since it may be an address with a password.
	if len(args) > 1 || slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "://") }) {
		return exitUsage, words.Errorf("fetch takes one bundle; each source needs a --from of its own, and a deb line needs quotes")
	}
	if len(args) > 0 {
		options.Bundle = args[0]
	}
	if err := options.Validate(); err != nil {
		return exitUsage, err
	}
	options.Fetch.Sources.Contacts = &download.Contacts{Announce: func(hosts []string) {
		printLines(env.stdout, []string{words.Sprintf("Contacting %s.", words.Commas(hosts))})
	}}
	lacking, err := run.SiteToFetch(ctx, &options, env.progress())
	if err != nil {
		return exitUsage, err
	}
	if lacking != nil {
		return runTrip(ctx, env, lacking, options)
	}
	return runRepository(ctx, env, options)
}

// runRepository is fetch for an ISO or --os: it writes a complete package repository.
func runRepository(ctx context.Context, env *environment, options run.FetchOptions) (int, error) {
	outcomes, err := run.Fetch(ctx, options, env.progress())
	for _, outcome := range outcomes {
		printLines(env.stdout, outcome.Notes)
		switch {
		case len(outcome.Failures) > 0:
			printLines(env.stdout, failureLines(outcome))
		case err == nil:
			printLines(env.stdout, slices.Concat(addedLines(outcome, options.Fetch.DryRun), resultLines(outcome, options.Fetch.DryRun)))
		}
	}
	if failed, isDownload := errors.AsType[*fetch.DownloadError](err); isDownload {
		for _, failure := range failed.Failures {
			printLines(env.stderr, []string{"gapready: " + failure.Error()})
		}
	}
	_, isInput := errors.AsType[fetch.InputError](err)
	refusal, isRefusal := errors.AsType[*pack.SourceError](err)
	switch {
	case err == nil:
		return exitOK, nil
	case errors.Is(err, fetch.ErrNotProven):
		return exitNotReady, words.Errorf("no ISO was written, since not every node would install from it")
	case isInput:
		return exitUsage, err
	case isRefusal:
		return exitUsage, packRefusal(refusal.Problems)
	}
	return exitRefused, err
}

func printLines(w io.Writer, lines []string) {
	for _, line := range lines {
		fmt.Fprintln(w, words.Printable(line))
	}
}

func addedLines(outcome *fetch.Outcome, withAddresses bool) []string {
	system, count := outcome.System.Release, len(outcome.Added)
	if count == 0 {
		return []string{words.Sprintf("Nothing is missing on the %s %s nodes (%s).", system.Name, system.Series, system.Arch)}
	}
	lines := []string{words.Plural(count, "%d package to add for %s %s (%s), %s:", "%d packages to add for %s %s (%s), %s:",
		count, system.Name, system.Series, system.Arch, words.Size(outcome.DownloadSize()))}
	for _, p := range outcome.Added {
		line := fmt.Sprintf("  %s %s  %s", p, p.Arch, words.Size(p.Size))
		if withAddresses {
			line += "  " + outcome.Addresses[p]
		}
		lines = append(lines, line)
	}
	return lines
}

func resultLines(outcome *fetch.Outcome, dryRun bool) []string {
	written := outcome.Written
	if written.Packages == 0 && !dryRun {
		return []string{words.Sprintf("There is nothing to put in %s, so it was not written.", outcome.Path)}
	}
	var names []string
	for _, node := range outcome.System.Nodes {
		names = append(names, node.Names...)
	}
	slices.SortFunc(names, facts.CompareNames)
	proof := words.Sprintf("The packages install from the ISO on %s, with nothing downgraded or removed.", words.List(names, mostNodesNamed))
	if outcome.System.Assumed {
		proof = words.Sprintf("The ISO has every dependency of the packages. A node that has been updated may need more. To check the real nodes, use --facts.")
	}
	if dryRun {
		return []string{words.Sprintf("A dry run writes no ISO, and reads only the indexes."), proof}
	}
	return []string{
		words.Plural(written.Packages, "Wrote %s: %d package, %s.", "Wrote %s: %d packages, %s.", outcome.Path, written.Packages, words.Size(written.Size)),
		proof,
		words.Sprintf("Copy the ISO and %s to the bundle's machine, and pass the ISO to `gapready fix` with --iso.", written.ChecksumFile),
	}
}

func failureLines(outcome *fetch.Outcome) []string {
	var lines, lacking []string
	for _, failure := range outcome.Failures {
		result := failure.Result
		names := words.List(failure.Node.Names, len(failure.Node.Names))
		if result.Verdict == deps.Unknown {
			lines = append(lines, words.Sprintf("Cannot tell whether the packages will install on %s: %s.", names, result.Reason))
			continue
		}
		lines = append(lines, words.Sprintf("The packages do not install safely on %s, even with every package that the sources have:", names))
		for _, problem := range result.Problems {
			lines = append(lines, "  "+problem)
		}
		for _, step := range result.Missing {
			lacking = append(lacking, strings.TrimSpace(step.Name+" "+step.Version))
		}
	}
	slices.Sort(lacking)
	if len(lacking) > 0 {
		lines = append(lines, words.Sprintf("No source has a suitable version of: %s", strings.Join(slices.Compact(lacking), ", ")))
	}
	return lines
}
