package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
)

const tagline = words.Text("check whether an offline Kubernetes or KubeSphere install will succeed, and fix what can be fixed")

// exitMeanings has one for each exit code, from 0.
var exitMeanings = []words.Text{
	exitOK:       words.Text("Ready (warnings allowed), or done"),
	exitNotReady: words.Text("Not ready: something failed"),
	exitUsage:    words.Text("bad usage or input"),
	exitUnknown:  words.Text("Incomplete: nothing failed, but something was not checked"),
	exitRefused:  words.Text("a change was refused or interrupted"),
}

func writeOverview(w io.Writer) {
	fmt.Fprintf(w, "gapready: %s\n\n", words.Sentence(tagline.String()))
	fmt.Fprintf(w, "%s\n\n", words.Sprintf("Usage: %s", "gapready COMMAND [FLAGS]"))
	fmt.Fprintln(w, words.Sprintf("Commands:"))
	for _, c := range commands() {
		fmt.Fprintf(w, "  %-8s %s\n", c.name, c.summary)
	}
	fmt.Fprintf(w, "\n%s\n", words.Sprintf("Examples:"))
	writeExamples(w, []example{
		{words.Sprintf("In the bundle's folder: check everything, then make the links"), "gapready check\n  gapready fix"},
		{words.Sprintf("If something is missing: write the site file"), "gapready facts . -o site.json"},
		{words.Sprintf("On a machine with internet access: download what is missing"), "gapready fetch --facts site.json -o extra.iso"},
		{words.Sprintf("Back on site: put everything in place"), "gapready fix --iso extra.iso"},
	})
	fmt.Fprintf(w, "\n%s\n", words.Sprintf("Exit codes:"))
	for code, meaning := range exitMeanings {
		fmt.Fprintf(w, "  %d  %s\n", code, meaning)
	}
	fmt.Fprintf(w, "\n%s\n", words.Sprintf("`gapready COMMAND --help` has each command's flags, and `gapready --version` the version."))
}

func (c command) usage() string {
	return strings.TrimSpace("gapready " + c.name + " [FLAGS] " + c.args)
}

func (c command) writeHelp(w io.Writer) {
	flags, _ := c.flags()
	fmt.Fprintf(w, "%s\n\n%s\n\n%s\n", words.Sprintf("Usage: %s", c.usage()), c.about, words.Sprintf("Examples:"))
	writeExamples(w, c.examples)
	fmt.Fprintf(w, "\n%s\n%s", words.Sprintf("Flags:"), flagsHelp(flags))
}

func writeExamples(w io.Writer, examples []example) {
	for _, example := range examples {
		fmt.Fprintf(w, "  # %s\n  %s\n", example.what, example.line)
	}
}

// flagsHelp has a line for each flag. pflag's own spells out "[=true|false]" after every switch.
func flagsHelp(flags *pflag.FlagSet) string {
	var lines strings.Builder
	table := tabwriter.NewWriter(&lines, 0, 0, 2, ' ', 0)
	flags.VisitAll(func(flag *pflag.Flag) {
		short := "    "
		if flag.Shorthand != "" {
			short = "-" + flag.Shorthand + ", "
		}
		value, usage := pflag.UnquoteUsage(flag)
		if flag.NoOptDefVal != "" {
			value = ""
		}
		fmt.Fprintf(table, "  %s--%s %s\t%s\n", short, flag.Name, value, usage)
	})
	table.Flush()
	return lines.String()
}

func unknownCommand(name string) error {
	var names []string
	for _, c := range commands() {
		names = append(names, c.name)
	}
	if guess := closest(name, append(names, "--version", "--help")); guess != "" {
		return words.Errorf("unknown command %q; did you mean %q?", name, guess)
	}
	return words.Errorf("unknown command %q; a command comes first, one of %s", name, strings.Join(names, ", "))
}

// wordFlagError has pflag's usual errors in our own words, which can be translated.
func wordFlagError(err error) error {
	if unknown, is := errors.AsType[*pflag.NotExistError](err); is {
		if letters := unknown.GetSpecifiedShortnames(); letters != "" {
			return words.Errorf("unknown flag: %s", "-"+letters)
		}
		return words.Errorf("unknown flag: %s", "--"+unknown.GetSpecifiedName())
	}
	if lacking, is := errors.AsType[*pflag.ValueRequiredError](err); is {
		return words.Errorf("--%s needs a value", lacking.GetFlag().Name)
	}
	if invalid, is := errors.AsType[*pflag.InvalidValueError](err); is {
		return words.Errorf("--%s cannot be %q", invalid.GetFlag().Name, invalid.GetValue())
	}
	return err
}

func (c command) flagError(err error) error {
	unknown, isUnknown := errors.AsType[*pflag.NotExistError](err)
	err = wordFlagError(err)
	if !isUnknown {
		return words.Errorf("%w; see `gapready %s --help`", err, c.name)
	}
	name := unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); len(letters) > 1 { // -root, typed with one dash
		name = letters
	}
	for _, other := range commands() {
		flags, _ := other.flags()
		if flags.Lookup(name) != nil && c.closestFlag(name) != name {
			return words.Errorf("%w; did you mean `gapready %s --%s`?", err, other.name, name)
		}
	}
	if guess := c.closestFlag(name); guess != "" {
		return words.Errorf("%w; did you mean --%s?", err, guess)
	}
	return words.Errorf("%w; see `gapready %s --help`", err, c.name)
}

func (c command) closestFlag(name string) string {
	names := []string{"help"}
	flags, _ := c.flags()
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return closest(name, names)
}

// closest returns the name that a few slips of the hand would turn into what was typed, or that starts with it.
func closest(typed string, names []string) string {
	var best string
	fewest := min(len(typed)/3+1, 3) + 1
	for _, name := range names {
		slips := editDistance(strings.ToLower(typed), name)
		if len(typed) > 2 && strings.HasPrefix(name, typed) {
			slips = min(slips, 1)
		}
		if slips < fewest {
			best = name
			fewest = slips
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
