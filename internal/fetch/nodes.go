package fetch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/osdetect"
)

// defaultArch is that of assumed nodes. This machine's own says nothing about them.
const defaultArch = "amd64"

// Assume returns a node of a system such as "rocky-9.4" that has nothing installed, and so takes the whole closure.
func Assume(name, arch string) (*facts.Node, error) {
	id := identity.FromName(name)
	if id.Distribution == "kylin" {
		id.Family = osdetect.RPM // as its server is
	}
	if id.Distribution == "" || id.Series == "" || id.Family == "" {
		return nil, words.Errorf("cannot tell the system from %q; write it as rocky-9.4, ubuntu-22.04 or openeuler-22.03-sp4, or give the nodes' --facts", name)
	}
	node := &facts.Node{Schema: facts.Schema, Name: name}
	node.OS = osdetect.Release{
		ID:        strings.Replace(id.Distribution, "openeuler", "openEuler", 1),
		Name:      id.Distribution,
		Release:   id.Release,
		VersionID: id.Release,
		Series:    id.Series,
		Family:    id.Family,
		Arch:      cmp.Or(arch, id.Arch, defaultArch),
		Supported: true,
	}
	placeholder := &deps.Package{Name: "gapready-placeholder", Version: "0", Arch: "noarch"}
	var settings deps.Settings
	switch {
	case id.Family == osdetect.Debian:
		placeholder.Arch = "all"
	case id.Series == "7", id.Distribution == "amzn" && id.Series == "2":
		node.System.Manager = deps.Yum
	case slices.Contains([]string{"8", "9", "10"}, id.Series):
		settings.Platform = "el" + id.Series
		node.OS.Platform = "platform:" + settings.Platform
	}
	var err error
	node.Installed, err = deps.NewInstalled(id.Family, []*deps.Package{placeholder}, settings)
	return node, err
}

// Select returns the nodes of one series, named as "rocky-9" or by any of its releases, and of one arch. Either may be empty.
func Select(nodes []*facts.Node, name, arch string) ([]*facts.Node, error) {
	var selected []*facts.Node
	for _, node := range nodes {
		series := choose.SystemName(node.OS.ID, node.OS.Series)
		inSeries := name == "" || strings.HasPrefix(choose.SystemName(name)+".", series+".")
		if inSeries && (arch == "" || arch == node.OS.Arch) {
			selected = append(selected, node)
		}
	}
	if len(selected) == 0 {
		return nil, words.Errorf("none of the nodes in the facts is %s", strings.TrimSpace(name+" "+arch))
	}
	return selected, nil
}
