package choose_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// packages reads "name version [requirement]".
func packages(lines ...string) []*deps.Package {
	var all []*deps.Package
	for _, line := range lines {
		fields := append(strings.SplitN(line, " ", 3), "")
		all = append(all, &deps.Package{Name: fields[0], Version: fields[1], Arch: "x86_64", Requires: fields[2], Path: fields[0] + ".rpm"})
	}
	return all
}

// What an image holds, by its verdict on a node that has lib 2.
var (
	good    = []string{"socat 1"}
	blocked = []string{"other 1"}
	silent  = []string{"socat 1 lib = 1", "lib 1"}
)

// image takes a name such as "rocky-9.3"; one without a dash tells no release.
func image(name string, contents []string) *facts.Image {
	id := identity.Identity{Family: osdetect.RPM, Arch: "amd64"}
	if distribution, release, tells := strings.Cut(name, "-"); tells {
		id.Distribution, id.Series, id.Release = distribution, release[:1], release
	}
	index := deps.NewIndex(osdetect.RPM, packages(contents...), deps.Modules{}, nil)
	return &facts.Image{
		Name: name + ".iso", Path: "/b/" + name + ".iso", Identity: id, Fingerprints: []string{name},
		Contents: map[string]*facts.Contents{"amd64": {Repository: &facts.Repository{Index: index}}},
	}
}

func faulty(image *facts.Image, state facts.State) *facts.Image {
	image.Fault = facts.Fault{State: state, Cause: "a cause"}
	return image
}

func node(t *testing.T, installed ...string) *facts.Node {
	set, err := deps.NewInstalled(osdetect.RPM, packages(append(installed, "dnf 4", "lib 2")...), deps.Settings{})
	rig.Must(t, err)
	system := osdetect.Release{ID: "rocky", Name: "Rocky", Family: osdetect.RPM, Series: "9", Release: "9.3", Arch: "amd64", Supported: true, Platform: "el9"}
	return &facts.Node{Name: "n", OS: system, Installed: set, System: facts.System{Manager: deps.Dnf}}
}

// scene is a bundle for an installer that opens os.iso.
type scene struct {
	images []*facts.Image
	// link, file and forced name one of the images: as what os.iso links to, as os.iso itself, and as the user's choice.
	link, file, forced string
	// served is the image that the node's sources name. With it, or with byContents, the installer opens none.
	served     string
	byContents bool
	entry      facts.Entry
	nodes      []*facts.Node
}

func (s scene) decide(t *testing.T) *choose.Choice {
	named := func(name string) *facts.Image {
		if i := slices.IndexFunc(s.images, func(image *facts.Image) bool { return image.Name == name+".iso" }); i >= 0 {
			return s.images[i]
		}
		return nil
	}
	entry := s.entry
	entry.Name, entry.Path, entry.Target, entry.Image = "os.iso", "/b/os.iso", s.link, named(s.link+s.file)
	if entry.Image == nil && !entry.Fault.Any() {
		entry.Fault.State = facts.Absent
	}
	manifest := &manifests.Manifest{Packages: manifests.Packages{Required: manifests.Names{All: []string{"socat"}}}}
	if s.served == "" && !s.byContents {
		manifest.Images.Rules = []manifests.Rule{{Path: "os.iso"}}
	}
	if s.nodes == nil {
		s.nodes = []*facts.Node{node(t)}
	}
	s.nodes[0].System.Sources.Folders = []facts.Folder{{Fingerprint: s.served}}
	bundle := &facts.Bundle{Path: "/b", Folder: ".", Entries: []*facts.Entry{&entry}, Images: s.images, Forced: named(s.forced)}
	return choose.Decide(choose.Request{Survey: facts.Survey{Nodes: s.nodes, Bundle: bundle}, Manifest: manifest}).Choices[0]
}

func TestTheRulesOfChoice(t *testing.T) {
	type images = []*facts.Image
	otherArch := image("rocky-9.3", good)
	otherArch.Identity.Arch = "arm64"
	dangling := facts.Entry{Fault: facts.Fault{State: facts.Dangling}}
	for name, c := range map[string]struct {
		scene
		reason choose.Reason
		chosen string
	}{
		"1: a truncated image is no candidate": {scene{images: images{faulty(image("rocky-9.3", good), facts.Truncated), image("rocky-9.1", good)}}, choose.Linked, "rocky-9.1"},
		"1: nor is another series":             {scene{images: images{image("rocky-8.9", good)}}, choose.NoCandidate, ""},
		"1: nor another arch":                  {scene{images: images{otherArch}}, choose.NoCandidate, ""},

		"2: the verdict outranks nearness": {scene{images: images{image("rocky-9.3", blocked), image("rocky-9.0", good)}}, choose.Linked, "rocky-9.0"},
		"2: destructive outranks blocked":  {scene{images: images{image("rocky-9.3", blocked), image("rocky-9.0", silent)}}, choose.SilentDamage, "rocky-9.0"},
		"2: the nearest that is not older": {scene{images: images{image("rocky-9.2", good), image("rocky-9.6", good), image("rocky-9.5", good)}}, choose.Linked, "rocky-9.5"},
		"2: then the nearest older":        {scene{images: images{image("rocky-9.0", good), image("rocky-9.2", good)}}, choose.Linked, "rocky-9.2"},
		"2: fewer failing nodes outrank nearness": {scene{
			images: images{image("rocky-9.3", blocked), image("rocky-9.0", []string{"socat 1 extra"})},
			nodes:  []*facts.Node{node(t), node(t, "extra 1")},
		}, choose.Linked, "rocky-9.0"},

		"3: a link to a candidate is kept":       {scene{images: images{image("rocky-9.0", good), image("rocky-9.3", good)}, link: "rocky-9.0"}, choose.Kept, "rocky-9.0"},
		"3: but not when another would install":  {scene{images: images{image("rocky-9.0", blocked), image("rocky-9.3", good)}, link: "rocky-9.0"}, choose.Linked, "rocky-9.3"},
		"3: it stays when the other fails too":   {scene{images: images{image("rocky-9.0", blocked), image("rocky-9.3", silent)}, link: "rocky-9.0"}, choose.Kept, "rocky-9.0"},
		"3: a file stays although it fails":      {scene{images: images{image("rocky-9.0", blocked), image("rocky-9.3", good)}, file: "rocky-9.0"}, choose.Kept, "rocky-9.0"},
		"3: a dangling link is replaced":         {scene{images: images{image("rocky-9.3", good)}, link: "gone", entry: dangling}, choose.Linked, "rocky-9.3"},
		"3: a damaged file is not moved unasked": {scene{images: images{faulty(image("rocky-9.0", good), facts.Truncated), image("rocky-9.3", good)}, file: "rocky-9.0"}, choose.NameTaken, ""},
		"3: but for the user's choice":           {scene{images: images{faulty(image("rocky-9.0", good), facts.Truncated), image("rocky-9.3", good)}, file: "rocky-9.0", forced: "rocky-9.3"}, choose.Linked, "rocky-9.3"},
		"3: what may not be read may be fine":    {scene{images: images{faulty(image("rocky-9.0", good), facts.Unreadable), image("rocky-9.3", good)}, link: "rocky-9.0"}, choose.NameUnreadable, ""},

		"4: a loud failure is linked":     {scene{images: images{image("rocky-9.3", blocked)}}, choose.Linked, "rocky-9.3"},
		"4: silent damage is not":         {scene{images: images{image("rocky-9.3", silent)}}, choose.SilentDamage, "rocky-9.3"},
		"4: unless the user names it":     {scene{images: images{image("rocky-9.3", silent)}, forced: "rocky-9.3"}, choose.Linked, "rocky-9.3"},
		"4: the user's choice is broken":  {scene{images: images{faulty(image("rocky-9.3", good), facts.Damaged)}, forced: "rocky-9.3"}, choose.ForcedBroken, ""},
		"4: the filesystem takes no link": {scene{images: images{image("rocky-9.3", good)}, entry: facts.Entry{WhyNoLink: "FAT"}}, choose.CannotLink, "rocky-9.3"},

		"5: another distribution is not linked":  {scene{images: images{image("almalinux-9.3", good)}}, choose.NoCandidate, ""},
		"5: unless the user names it":            {scene{images: images{image("almalinux-9.3", good)}, forced: "almalinux-9.3"}, choose.Linked, "almalinux-9.3"},
		"5: its link stays while it does better": {scene{images: images{image("almalinux-9.3", good), image("rocky-9.3", blocked)}, link: "almalinux-9.3"}, choose.Kept, "almalinux-9.3"},
		"5: and no longer":                       {scene{images: images{image("almalinux-9.3", good), image("rocky-9.3", good)}, link: "almalinux-9.3"}, choose.Linked, "rocky-9.3"},
		"5: an untold series is not linked":      {scene{images: images{image("rpms", good)}}, choose.NoCandidate, ""},
		"5: but used where no link is needed":    {scene{images: images{image("rpms", good)}, byContents: true}, choose.NeedsNoLink, "rpms"},
		"5: an unreadable one may be the one":    {scene{images: images{faulty(image("rpms", good), facts.Unreadable)}, byContents: true}, choose.NoneReadable, ""},

		"6: what is served stays":      {scene{images: images{image("rocky-9.0", good), image("rocky-9.3", good)}, served: "rocky-9.0"}, choose.NeedsNoLink, "rocky-9.0"},
		"6: until another does better": {scene{images: images{image("rocky-9.0", blocked), image("rocky-9.3", good)}, served: "rocky-9.0"}, choose.NeedsNoLink, "rocky-9.3"},
	} {
		choice, chosen := c.decide(t), ""
		if choice.Chosen != nil {
			chosen = strings.TrimSuffix(path.Base(choice.Chosen.Image.Path), ".iso")
		}
		if choice.Reason != c.reason || chosen != c.chosen {
			t.Errorf("rule %s: reason %d with %q, want %d with %q", name, choice.Reason, chosen, c.reason, c.chosen)
		}
	}
}

func TestTheTrueBackupIsTheOldestOfTheNodesOwn(t *testing.T) {
	own := facts.Backup{Path: "own", Stamp: "3", Own: true}
	later := facts.Backup{Path: "later", Stamp: "4", Own: true}
	mixed := facts.Backup{Path: "mixed", Stamp: "2", Own: true, Written: []string{"mixed/kk.repo"}}
	empty := facts.Backup{Path: "empty", Stamp: "1"}
	theirs := facts.Backup{Path: "theirs", Stamp: "0", Written: []string{"theirs/kk.repo"}}
	for want, backups := range map[string][]facts.Backup{
		"own": {later, theirs, empty, mixed, own}, "mixed": {theirs, empty, mixed}, "empty": {theirs, empty}, "": {theirs},
	} {
		if got, found := choose.TrueBackup(facts.Swap{Backups: backups}); got.Path != want || found != (want != "") {
			t.Errorf("%q, want %q", got.Path, want)
		}
	}
}
