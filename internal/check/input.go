package check

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// Input is everything that a judgement depends on.
type Input struct {
	facts.Survey
	Manifest *manifests.Manifest
	// Recognised is false when the generic manifest stands in for an installer that was not recognised.
	Recognised bool
	// Packages are wanted besides the manifest's.
	Packages manifests.Names
	Repairs  Repairs
	// Root is the node's tree on this machine: "/" unless --root is given.
	Root string
	// Remote is set when the nodes are other machines, which fix never changes; ByAnsible when it was with -i.
	Remote, ByAnsible bool
	// Remarks are what Ansible's run showed about the inventory and its settings.
	Remarks []report.Finding
	// NeedController is set by --controller.
	NeedController bool
	// Fix is this run as the arguments of a fix command, the program first, without --iso and the repair flags.
	Fix []string

	predictions map[predictionKey]deps.Result
	// chosen has the images that were chosen for the nodes of each series.
	chosen map[series][]string
}

// Repairs are the flags of fix that go beyond links.
type Repairs struct {
	Mount, Extract, Netaddr, DisableOnline, Clean bool
}

// target is one node with the image that was chosen for it.
type target struct {
	*Input
	node *facts.Node
	// image is nil when none fits, and with --node-only.
	image *facts.Image
}

// fixCommand is the shell line that repeats this run as fix, with more flags.
func (in *Input) fixCommand(flags ...string) string {
	if in.Bundle != nil && in.Bundle.Forced != nil {
		flags = slices.Concat([]string{"--iso", in.Bundle.Forced.Path}, flags)
	}
	return words.Command(slices.Concat(in.Fix, flags)...)
}

// fixHere is fixCommand for a repair of this machine, which a run that judges other nodes does not make.
func (in *Input) fixHere(flag string) string {
	if in.Remote {
		return words.Command(in.Fix[0], "fix", in.Bundle.Path, "--profile", in.profileArgument(), flag)
	}
	return in.fixCommand(flag)
}

// fixWithImage is the shell line that repeats this run as fix, with that image.
func (in *Input) fixWithImage(path string) string {
	return words.Command(slices.Concat(in.Fix, []string{"--iso", path})...)
}

// checkOf is the shell line that repeats this run as check, on another bundle.
func (in *Input) checkOf(bundle string) string {
	flags := slices.Clone(in.Fix[3:])
	if i := slices.Index(flags, "--state-dir"); i >= 0 {
		flags = slices.Delete(flags, i, i+2)
	}
	return words.Command(slices.Concat([]string{in.Fix[0], "check", bundle}, flags)...)
}

// wanted is the packages that the node must get, each once.
func (t target) wanted() []string {
	var names []string
	for _, name := range slices.Concat(t.Manifest.Packages.Required.For(t.node.OS.Family), t.Packages.For(t.node.OS.Family)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
