package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/internal/report"
)

func factsCommand() command {
	return command{
		name:    "facts",
		summary: "Print this node as JSON, for --facts on another machine",
		about: "Prints the node's release, installed packages, mounts, package sources and leftovers as JSON.\n" +
			"It holds no password or token. `check --facts` reaches the same verdict from it on any machine.",
		examples: []example{
			{"On each node", "gapready facts > $(hostname).json"},
			{"A mounted disk, under a name of your choice", "gapready facts --root /mnt/disk --name worker7 -o worker7.json"},
		},
		define: func(flags *pflag.FlagSet) action {
			var f factsFlags
			f.node.define(flags)
			flags.StringVar(&f.name, "name", "", "call the node `NAME` (default: its host name)")
			flags.StringVar(&f.profile, "profile", defaultProfile, "also look for the leftovers that the manifest in `FILE` names")
			flags.StringVarP(&f.file, "output", "o", "", "write to `FILE`")
			return f.run
		},
	}
}

type factsFlags struct {
	node                localNode
	name, file, profile string
}

// run succeeds even when a part could not be read: the file says so, and check then answers unknown.
func (f *factsFlags) run(ctx context.Context, env *environment, _ []string) (int, error) {
	root, arch, err := f.node.resolve()
	if err != nil {
		return exitUsage, err
	}
	manifest, err := loadProfile(f.profile)
	if err != nil {
		return exitUsage, err
	}
	node := gather.Node(ctx, root, arch, manifest)
	if ctx.Err() != nil {
		return exitUnknown, ctx.Err()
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
		return exitUnknown, fmt.Errorf("cannot tell the system: %s", node.OSError)
	}
	if node.InstalledError != "" {
		fmt.Fprintln(env.stderr, "gapready: warning: cannot read the installed packages:", words.Printable(node.InstalledError))
	}
	return exitOK, err
}
