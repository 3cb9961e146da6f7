package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/run"
)

func factsCommand() command { return newFactsCommand(false) }

// newFactsCommand returns the facts command. sourceAddresses is set only for the copy of gapready that a controller runs on a
// node: they may hold passwords.
func newFactsCommand(sourceAddresses bool) command {
	return command{
		name: "facts", args: "[BUNDLE]", maxArgs: 1,
		summary: words.Sprintf("Write the site file for fetch, or one node's facts, as JSON"),
		about: words.Sprintf("With BUNDLE, writes the site file: the facts of every node, and all that `gapready fetch` must download.\n" +
			"Without BUNDLE, prints this node's release, installed packages, mounts, package sources and leftovers.\n" +
			"Neither output holds a password or token. `check --facts` reads both on any machine."),
		examples: []example{
			{words.Sprintf("In the bundle, when something is missing"), "gapready facts . -o site.json"},
			{words.Sprintf("On each node"), "gapready facts > $(hostname).json"},
			{words.Sprintf("A mounted disk, under a name of your choice"), "gapready facts --root /mnt/disk --name worker7 -o worker7.json"},
		},
		define: func(flags *pflag.FlagSet) action {
			f := factsFlags{sourceAddresses: sourceAddresses}
			defineOptions(flags, f.options.Flags(report.Facts))
			flags.StringVar(&f.name, "name", "", words.Sprintf("call the node `NAME` (default: its host name)"))
			flags.StringVarP(&f.file, "output", "o", "", words.Sprintf("write to `FILE`; with -i and no bundle, to a folder"))
			return func(ctx context.Context, env *environment, args []string) (int, error) {
				f.options.SetDefaults(flags.Changed)
				return f.run(ctx, env, args)
			}
		},
	}
}

type factsFlags struct {
	options         run.Options
	name, file      string
	sourceAddresses bool
}

// run succeeds even when a part could not be read: the file says so, and check then answers unknown.
func (f *factsFlags) run(ctx context.Context, env *environment, args []string) (int, error) {
	if len(args) > 0 {
		f.options.Bundle = cmp.Or(args[0], ".")
	}
	if err := f.options.Validate(); err != nil {
		return exitUsage, err
	}
	if f.options.Bundle != "" {
		return f.runOnBundle(ctx, env)
	}
	if flags := f.options.Args("config", "installer-version", "package", "iso", "repo", "facts", "node-only"); len(flags) > 0 {
		return exitUsage, words.Errorf("%s is for the site file, so it needs a bundle: gapready facts BUNDLE", flags[0])
	}
	words.Speak(words.English) // a facts file is JSON, and holds causes
	if f.options.Inventory != "" {
		return f.runOnInventory(ctx, env)
	}
	node, err := run.Facts(ctx, f.options)
	if err != nil {
		return exitUsage, err
	}
	node.Name = cmp.Or(f.name, node.Name)
	if f.sourceAddresses {
		node.PackAddresses()
	}
	var content bytes.Buffer
	if err := report.WriteJSON(&content, node); err != nil {
		return exitUnknown, err
	}
	if f.file == "" || f.file == "-" {
		_, err = content.WriteTo(env.stdout)
	} else {
		err = writeOutput(f.file, content.Bytes())
	}
	if err == nil && node.OSError != "" {
		return exitUnknown, words.Errorf("cannot identify the operating system: %s", node.OSError)
	}
	if node.InstalledError != "" {
		fmt.Fprintln(env.stderr, "gapready:", words.Sprintf("warning: cannot read the installed packages: %s", words.Printable(node.InstalledError)))
	}
	return exitOK, err
}
