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

func factsCommand() command {
	return command{
		name:    "facts",
		summary: words.Sprintf("Print this node as JSON, for --facts on another machine"),
		about: words.Sprintf("Prints the node's release, installed packages, mounts, package sources and leftovers as JSON.\n" +
			"It holds no password or token. `check --facts` reaches the same verdict from it on any machine."),
		examples: []example{
			{words.Sprintf("On each node"), "gapready facts > $(hostname).json"},
			{words.Sprintf("A mounted disk, under a name of your choice"), "gapready facts --root /mnt/disk --name worker7 -o worker7.json"},
		},
		define: func(flags *pflag.FlagSet) action {
			var f factsFlags
			defineOptions(flags, f.options.Flags(report.Facts))
			flags.StringVar(&f.name, "name", "", words.Sprintf("call the node `NAME` (default: its host name)"))
			flags.StringVarP(&f.file, "output", "o", "", words.Sprintf("write to `FILE`; with -i, to a folder"))
			return f.run
		},
	}
}

type factsFlags struct {
	options    run.Options
	name, file string
}

// run succeeds even when a part could not be read: the file says so, and check then answers unknown.
func (f *factsFlags) run(ctx context.Context, env *environment, _ []string) (int, error) {
	if err := f.options.Validate(); err != nil {
		return exitUsage, err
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
		return exitUnknown, words.Errorf("cannot tell the system: %s", node.OSError)
	}
	if node.InstalledError != "" {
		fmt.Fprintln(env.stderr, "gapready:", words.Sprintf("warning: cannot read the installed packages: %s", words.Printable(node.InstalledError)))
	}
	return exitOK, err
}
