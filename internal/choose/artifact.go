package choose

import (
	"slices"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/manifests"
)

// skipPackages marks the nodes that have every package, and on which the install can therefore leave the ISO alone.
func skipPackages(p *predictor, request Request, installs []*Install) {
	if !request.Plan.CanSkipPackages || request.Bundle.Forced != nil {
		return
	}
	decidesByNode := request.Manifest.Packages.SkipInstalled
	var complete []*Install
	for _, install := range installs {
		if install.Node.Installed == nil || !install.InstallerMounts() || p.resolve(install, nil, false).Verdict != deps.Installable {
			continue
		}
		// An installer that installs only what is absent still mounts whatever stands at the name.
		if !decidesByNode || nameIsEmpty(request.Bundle, install) {
			complete = append(complete, install)
		}
	}
	// Any other installer installs on all the nodes or on none.
	workedOn := slices.DeleteFunc(slices.Clone(installs), (*Install).PassedOver)
	if !decidesByNode && len(complete) < len(workedOn) {
		return
	}
	for _, install := range complete {
		install.NeedsNoISO = true
	}
}

func nameIsEmpty(bundle *facts.Bundle, install *Install) bool {
	name := newChoice(bundle, install).Name
	entry := bundle.Entry(name)
	return entry != nil && entry.Image == nil && !bundle.Pending().Holds(bundle.FromTop(name))
}

// heedArtifacts withdraws a choice that unpacking the artifact would overwrite, or whose link would let unpacking overwrite a
// file.
func (c *Choice) heedArtifacts(request Request, install *Install) {
	if c.Reason == NoNameForSystem || c.Reason == UnsupportedSystem {
		return
	}
	if artifact := c.awaitedArtifact(request, install); artifact != nil {
		isAbsent := c.Entry != nil && c.Entry.Fault.State == facts.Absent && !artifact.Holds(request.Bundle.FromTop(c.Name))
		c.withdraw(ArtifactPending)
		c.Awaited, c.StaysAbsent = artifact, isAbsent && len(request.Plan.Steps) > 0
		return
	}
	if c.Reason != Linked {
		return
	}
	if arch := install.Planned.Arch; arch != "" && arch != install.Node.OS.Arch {
		c.withdraw(NameForOtherArch)
	} else if c.absentArtifactMayHoldName(request) {
		c.withdraw(ArtifactElsewhere)
	}
}

func (c *Choice) withdraw(reason Reason) {
	*c = Choice{Nodes: c.Nodes, Name: c.Name, ByContents: c.ByContents, Options: c.Options, Reason: reason}
}

// awaitedArtifact returns the artifact that must be unpacked before the choice can stand, or nil.
func (c *Choice) awaitedArtifact(request Request, install *Install) *facts.Artifact {
	bundle := request.Bundle
	name := bundle.FromTop(c.Name)
	configured := len(request.Plan.Steps) > 0
	if pending := bundle.Pending(); pending != nil && (!configured || !c.standsWhilePacked(install, pending.Holds(name))) {
		return pending
	}
	// With a config the report names the artifact to use, so that another matters only as a danger to a link.
	hasLink := c.Reason == Linked || c.Entry != nil && c.Entry.Target != ""
	for i, other := range bundle.Artifacts {
		matters := i > 0 && (hasLink || !configured)
		if matters && !other.Unpacked && other.Holds(name) {
			return &bundle.Artifacts[i]
		}
	}
	return nil
}

// standsWhilePacked says whether the choice is right for what the work folder will hold, and needs no change to it.
func (c *Choice) standsWhilePacked(install *Install, artifactHoldsName bool) bool {
	switch {
	case c.ByContents:
		return install.HasEverything
	case c.Current != nil && c.Current.Image.Packed:
		return c.Reason == Kept || c.Reason == NoCandidate
	}
	return c.Reason == Kept && !artifactHoldsName
}

// absentArtifactMayHoldName reports whether the installer may unpack, over the ISO's name, an artifact that is not in the bundle.
// Where that artifact was unpacked by hand, it holds no name that is free.
func (c *Choice) absentArtifactMayHoldName(request Request) bool {
	bundle := request.Bundle
	if !request.Manifest.Artifact.InPlace || bundle.Marked || len(bundle.Artifacts) > 0 {
		return false
	}
	if bundle.FilledByHand {
		return c.Entry.Target == "" && c.Entry.Image != nil
	}
	return len(request.Plan.Steps) > 0
}

// AbsentSourcePaths returns what the installer will move aside on the node, and is not there to be moved.
func (i *Install) AbsentSourcePaths() (absent []manifests.Moved) {
	for _, moved := range i.Manifest.Packages.Moves {
		applies := i.InstallerInstalls() && moved.Family == string(i.Node.OS.Family)
		if applies && i.Node.System.Prerequisites.Lacks(moved.Path) {
			absent = append(absent, moved)
		}
	}
	return absent
}
