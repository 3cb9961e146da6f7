package cli

import (
	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/run"
)

// scope is the flags that check and fix share: which nodes to judge, against what, and how to report.
type scope struct {
	options run.Options
	output  output
}

func (s *scope) define(flags *pflag.FlagSet) {
	o := &s.options
	flags.StringVar(&o.Profile, "profile", "", words.Sprintf("the installer, as a `NAME` or your own YAML file (default: detected from the bundle)"))
	flags.StringVar(&o.ISO, "iso", "", words.Sprintf("use the ISO `FILE`, whatever the choice rule says"))
	flags.StringVar(&o.Repo, "repo", "", words.Sprintf("the repository is served at `URL`, not lying in the bundle; implies --probe"))
	flags.StringArrayVar(&o.Packages, "package", nil, words.Sprintf("also want the package `NAME` (repeatable)"))
	flags.BoolVar(&o.Deep, "deep", false, words.Sprintf("also hash every package, and check a sha256sum file beside the ISO"))
	defineLocalNode(flags, o)
	flags.StringArrayVar(&o.Facts, "facts", nil, words.Sprintf("judge the nodes in `PATH`, a facts file or a folder of them, not this machine (repeatable)"))
	flags.StringVarP(&o.Inventory, "inventory", "i", "", words.Sprintf("judge the nodes in `FILE`, an Ansible inventory or a KubeKey config, not this machine"))
	defineReach(flags, o)
	flags.BoolVar(&o.NodeOnly, "node-only", false, words.Sprintf("there is no bundle here: report only on the node itself"))
	flags.BoolVar(&o.Controller, "controller", false, words.Sprintf("this machine must be able to run Ansible"))
	defineInstaller(flags, o)
	flags.BoolVar(&o.Probe, "probe", false, words.Sprintf("also contact the internal addresses in the nodes' sources and the config; never a public host"))
	flags.BoolVar(&o.Strict, "strict", false, words.Sprintf("count what was not checked as unknown (exit code 3)"))
	s.output.define(flags)
}

// defineReach adds the flags that say how to reach the nodes of -i.
func defineReach(flags *pflag.FlagSet, o *run.Options) {
	flags.StringVar(&o.Limit, "limit", "", words.Sprintf("with -i, only the hosts and groups in `PATTERN`"))
	flags.Uint16Var(&o.Forks, "forks", 0, words.Sprintf("with -i, visit `N` nodes at a time (default: as Ansible is set, or 10 without it)"))
	flags.BoolVar(&o.Become, "become", false, words.Sprintf("with -i, become root on the nodes (always so for a KubeKey config)"))
	flags.BoolVar(&o.AcceptNewHosts, "accept-new-hosts", false, words.Sprintf("with -i, accept for this run a host key that is not yet known; never a changed one"))
}

func defineInstaller(flags *pflag.FlagSet, o *run.Options) {
	flags.StringVar(&o.Config, "config", "", words.Sprintf("KubeKey's config `FILE` (default: the one given to -i, else the only one at the top of the bundle)"))
	flags.StringVar(&o.InstallerVersion, "installer-version", "", words.Sprintf("the installer's release `V`, such as v3.1.12, where the bundle does not tell"))
}

func defineLocalNode(flags *pflag.FlagSet, o *run.Options) {
	flags.StringVar(&o.Root, "root", "", words.Sprintf("the node is the tree at `DIR`, not this machine"))
	flags.StringVar(&o.Arch, "arch", "", words.Sprintf("the node's `ARCH`, such as amd64 or arm64 (default: that of its packages)"))
}

// complete returns the options, with what does not come from a flag.
func (s *scope) complete(env *environment, args []string) (run.Options, error) {
	options := s.options
	if len(args) > 0 {
		options.Bundle = args[0]
	}
	if err := options.Validate(); err != nil {
		return options, err
	}
	if err := s.output.validate(env); err != nil {
		return options, err
	}
	options.Program = env.program
	options.Lang = env.lang
	options.Ignore = s.output.ignore
	options.Journal.Command = env.commandForJournal()
	return options, nil
}
