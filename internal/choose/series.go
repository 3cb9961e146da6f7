package choose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
)

// Series is the installs that one new ISO is for: those of one distribution, series and arch.
type Series []*Install

// BySeries groups the installs by distribution, series and arch, and keeps their order.
func BySeries(installs []*Install) []Series {
	type key struct{ id, series, arch string }
	var all []Series
	position := map[key]int{}
	for _, install := range installs {
		system := install.Node.OS
		k := key{system.ID, system.Series, system.Arch}
		if _, seen := position[k]; !seen {
			position[k] = len(all)
			all = append(all, nil)
		}
		all[position[k]] = append(all[position[k]], install)
	}
	return all
}

// Newest returns the install on the newest release.
func (s Series) Newest() *Install {
	return slices.MaxFunc(s, func(a, b *Install) int { return identity.Compare(a.Node.OS.Release, b.Node.OS.Release) })
}

// Stem names the series in a file name, as "centos-7.8-amd64".
func (s Series) Stem() string {
	system := s.Newest().Node.OS
	return SystemName(system.ID, system.Release, system.Arch)
}

// SystemName joins the parts into one word, as in a file name or the value of --os.
func SystemName(parts ...string) string {
	return strings.NewReplacer(" ", "-", "/", "-").Replace(strings.ToLower(strings.Join(parts, "-")))
}

// Request is the install command that a new ISO has to serve.
func (i *Install) Request() deps.Request {
	followsWeak := i.Manager != deps.Yum && !i.Node.Installed.Settings().NoRecommends
	return deps.Request{
		Manager:       i.Manager,
		Arch:          i.Node.OS.Arch,
		Wanted:        slices.Concat(i.Required, i.programPackages()),
		Optional:      i.Optional,
		SkipInstalled: i.SkipsInstalled(),
		Weak:          followsWeak && i.InstallerRunsManager(),
	}
}

// BaseOfNewISO returns the image whose packages a new ISO would keep, or nil.
func (i *Install) BaseOfNewISO() *facts.Image {
	if i.Choice == nil {
		return nil
	}
	option := cmp.Or(i.Choice.Chosen, i.Choice.Candidate())
	if option == nil {
		return nil
	}
	contents := option.Image.Contents[i.Node.OS.Arch]
	if contents == nil || contents.Repository == nil {
		return nil
	}
	return option.Image
}

// RefusesNewISO says that apt's default release would stop the install from any ISO that gapready makes, which is no release.
func (i *Install) RefusesNewISO() bool {
	return i.InstallerReplacesSources() && !isRelease(&facts.Repository{}, i.Node.Installed.Settings().DefaultRelease)
}
