package run

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// Flag is one row of the table from which Options are both parsed and printed.
type Flag struct {
	Name, Short string
	// Usage is empty for a flag that is parsed along with those of the report.
	Usage words.Text
	// Value is the field that the flag sets: a *string, *[]string, *bool or *uint16.
	Value any
	// On is the default of a switch. It may depend on the other options.
	On bool
	// Commands names the commands that take the flag, with spaces between them.
	Commands string
}

const (
	checking = "check fix"
	reading  = "check fix facts"
	reaching = "check fix facts undo"
)

// Flags returns the flags of a command, bound to these options.
func (o *Options) Flags(command report.Verb) []Flag {
	return slices.DeleteFunc(o.allFlags(), func(flag Flag) bool {
		return !slices.Contains(strings.Fields(flag.Commands), string(command))
	})
}

// Named returns the flags of these names, bound to these options.
func (o *Options) Named(names ...string) []Flag {
	return slices.DeleteFunc(o.allFlags(), func(flag Flag) bool { return !slices.Contains(names, flag.Name) })
}

func (o *Options) allFlags() []Flag {
	return slices.Concat(o.repairFlags(), o.nodeFlags(), o.installerFlags(), o.verdictFlags())
}

func (o *Options) repairFlags() []Flag {
	r := &o.Repairs
	return []Flag{
		{Name: "mount", Value: &r.Mount, Commands: "fix", Usage: words.Text("mount the ISO under /mnt/gapready, and add its fstab line and package source")},
		{Name: "extract", Value: &r.Extract, Commands: "fix", Usage: words.Text("like --mount, but copy the files out: for containers, and kernels without iso9660")},
		{Name: "add-source", Value: &r.AddSource, Commands: "fix", Usage: words.Text("make the repository at --repo a package source of the node")},
		{Name: "allow-unauthenticated", Value: &r.AllowUnauthenticated, Commands: "fix", Usage: words.Text("let --add-source add a plain HTTP source without a trusted signature")},
		{Name: "disable-online", Value: &r.DisableOnline, Commands: "fix", Usage: words.Text("disable the package sources on the internet")},
		{Name: "clean", Value: &r.Clean, Commands: "fix", Usage: words.Text("unmount what an earlier install left, and restore the package sources that it moved")},
		{Name: "netaddr", Value: &r.Netaddr, Commands: "fix", Usage: words.Text("unpack the bundle's netaddr into the Python that Ansible runs on")},
	}
}

func (o *Options) nodeFlags() []Flag {
	return []Flag{
		{Name: "inventory", Short: "i", Value: &o.Inventory, Commands: reaching,
			Usage: words.Text("the nodes are in `FILE`, an Ansible inventory or a KubeKey config (default: the bundle's own); fix repairs other nodes only with this flag")},
		{Name: "limit", Value: &o.Limit, Commands: reaching, Usage: words.Text("only the inventory's hosts and groups in `PATTERN`")},
		{Name: "forks", Value: &o.Forks, Commands: reaching, Usage: words.Text("connect to `N` nodes at a time (default: as Ansible is set, or 10 without it)")},
		{Name: "become", Value: &o.Become, On: o.installerBecomes, Commands: reaching, Usage: words.Text("become root on the nodes (default: if the installer does)")},
		{Name: "accept-new-hosts", Value: &o.AcceptNewHosts, Commands: reaching, Usage: words.Text("accept and remember a host key that is not yet known; never a changed one")},
		{Name: "extra-vars", Short: "e", Value: &o.ExtraVars, Commands: reading, Usage: words.Text("pass `VARS` to Ansible, as KEY=VALUE, JSON or @FILE (repeatable)")},
		{Name: "vault-password-file", Value: &o.VaultPasswordFile, Commands: reading, Usage: words.Text("pass the vault password in `FILE` to Ansible")},
		{Name: "facts", Value: &o.Facts, Commands: reading, Usage: words.Text("read the nodes from `PATH`, a facts file or a folder of them, and contact nothing (repeatable)")},
		{Name: "node-only", Value: &o.NodeOnly, Commands: reading, Usage: words.Text("check this node and nothing else, against BUNDLE if one is named")},
		{Name: "root", Value: &o.Root, Commands: reading, Usage: words.Text("check the node whose root filesystem is at `DIR`, not this machine")},
		{Name: "arch", Value: &o.Arch, Commands: reading, Usage: words.Text("the node's `ARCH`, such as amd64 or arm64 (default: that of its packages)")},
		{Name: "controller", Value: &o.Controller, On: o.runsOnController() && !o.asksForController(), Commands: checking,
			Usage: words.Text("check this machine as the one that runs the installer (default, except with --facts, --node-only or --root)")},
	}
}

func (o *Options) installerFlags() []Flag {
	return []Flag{
		{Name: "profile", Value: &o.Profile, Commands: reading, Usage: words.Text("the installer, as a `NAME` or your own YAML file (default: detected from the bundle)")},
		{Name: "config", Value: &o.Config, Commands: reading, Usage: words.Text("KubeKey's config `FILE` (default: the one given to -i, else the only one at the top of the bundle)")},
		{Name: "installer-version", Value: &o.InstallerVersion, Commands: reading, Usage: words.Text("the installer's release `V`, such as v3.1.12, where the bundle does not tell")},
		{Name: "package", Value: &o.Packages, Commands: reading, Usage: words.Text("also include the package `NAME` (repeatable)")},
		{Name: "iso", Value: &o.ISO, Commands: reading, Usage: words.Text("use the ISO `FILE`: one from fetch, or a repository in place of the bundle's own")},
		{Name: "push", Value: &o.Push, Commands: "fix", Usage: words.Text("upload the container images in --iso that are missing from the site's registry; undo cannot remove them")},
		{Name: "repo", Value: &o.Repo, Commands: reading, Usage: words.Text("use the repository at `URL`, not an ISO in the bundle; implies --probe")},
	}
}

func (o *Options) verdictFlags() []Flag {
	return []Flag{
		{Name: "deep", Value: &o.Deep, On: true, Commands: reading, Usage: words.Text("verify checksums (default); --deep=false is quicker, and reports them as not checked")},
		{Name: "probe", Value: &o.Probe, On: len(o.Facts) == 0, Commands: reading,
			Usage: words.Text("test the site's own servers, never a public host (default, except with --facts); --probe=false reports them as not checked")},
		{Name: "strict", Value: &o.Strict, On: true, Commands: checking, Usage: words.Text("exit with 3 when something was not checked (default); --strict=false exits with 0 if nothing failed")},
		{Name: "state-dir", Value: &o.Journal.StateDir, Commands: "check fix undo", Usage: words.Text("keep the journal in `DIR` (default /var/lib/gapready for root, else $XDG_STATE_HOME/gapready)")},
		{Name: "ignore", Value: &o.Ignore, Commands: checking},
		{Name: "lang", Value: &o.Lang, Commands: checking},
	}
}

// SetDefaults gives its default to each switch that was not typed.
func (o *Options) SetDefaults(wasTyped func(flag string) bool) {
	for _, flag := range o.allFlags() {
		value, isSwitch := flag.Value.(*bool)
		switch {
		case isSwitch && wasTyped(flag.Name):
			o.typed = append(o.typed, flag.Name)
		case isSwitch:
			*value = flag.On
		}
	}
}

// CommandLine returns the arguments, the program first, that give a command those of these options that it takes.
func (o Options) CommandLine(verb report.Verb) []string {
	line := []string{o.Program, string(verb)}
	if o.Bundle != "" {
		line = append(line, o.asTyped(o.Bundle))
	}
	o.ISO = o.asTyped(o.ISO)
	return append(line, spellFlags(o.Flags(verb))...)
}

// asTyped returns the user's own spelling of a path that has been made absolute.
func (o Options) asTyped(path string) string {
	if typed := o.typedPaths[path]; typed != "" && !strings.HasPrefix(typed, "-") {
		return typed
	}
	return path
}

// Args returns the arguments that set the flags of these names.
func (o Options) Args(names ...string) []string { return spellFlags(o.Named(names...)) }

// spellFlags returns the arguments for the flags that differ from their defaults.
func spellFlags(flags []Flag) []string {
	var args []string
	for _, flag := range flags {
		args = append(args, flag.spell()...)
	}
	return args
}

func (f Flag) spell() (args []string) {
	name := "--" + f.Name
	if f.Short != "" {
		name = "-" + f.Short
	}
	switch value := f.Value.(type) {
	case *bool:
		if *value != f.On {
			args = []string{name + strings.TrimSuffix("="+strconv.FormatBool(*value), "=true")}
		}
	case *uint16:
		if *value != 0 {
			args = []string{name, strconv.Itoa(int(*value))}
		}
	case *string:
		if *value != "" {
			args = []string{name, *value}
		}
	case *[]string:
		for _, one := range *value {
			if f.Name == "extra-vars" {
				one = secret.HideInVariables(one)
			}
			args = append(args, name, one)
		}
	}
	return args
}
