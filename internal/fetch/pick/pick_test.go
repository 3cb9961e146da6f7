package pick

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

// parse reads packages such as "app 2 needs lib = 2, other; lib 2 recommends doc", in the family's own spelling.
// Those of one version are siblings.
func parse(family osdetect.Family, text string) []*deps.Package {
	var packages []*deps.Package
	for entry := range strings.SplitSeq(text, ";") {
		entry, recommends, _ := strings.Cut(entry, " recommends ")
		entry, needs, _ := strings.Cut(entry, " needs ")
		entry, provides, _ := strings.Cut(entry, " provides ")
		name, version, found := strings.Cut(strings.TrimSpace(entry), " ")
		if !found {
			continue
		}
		p := &deps.Package{Name: name, Version: version, Arch: "x86_64", Path: name + "-" + version, Provides: provides, Requires: needs, Recommends: recommends}
		if family == osdetect.Debian {
			p.Arch, p.Source = "amd64", "one"
			p.Requires = versioned.ReplaceAllString(needs, "($0)")
		}
		packages = append(packages, p)
	}
	return packages
}

var versioned = regexp.MustCompile(`>?= \d+`)

func TestPackages(t *testing.T) {
	for _, c := range []struct {
		name        string
		nodes       []string
		iso, source string
		optional    []string
		// want is the files that are added, or what no source has.
		want string
	}{
		{name: "the ISO's package stays where it works",
			nodes: []string{"lib 2"}, iso: "app 1 needs lib", source: "app 2 needs lib; app 3 needs lib; lib 3", want: ""},
		{name: "a gap three levels deep",
			nodes: []string{""}, iso: "app 1 needs a; a 1 needs b", source: "app 3; a 3; b 1 needs c; c 1; other 1", want: "b-1 c-1"},
		{name: "the sibling of the node's version comes before the newest",
			nodes: []string{"lib 2"}, iso: "app 1 needs lib = 1; lib 1", source: "app 2 needs lib = 2; app 3 needs lib = 3; lib 2; lib 3", want: "app-2"},
		{name: "the newest, with what it needs, when the sibling was dropped",
			nodes: []string{"lib 2"}, iso: "app 1 needs lib = 1; lib 1", source: "app 3 needs lib = 3; app 4 needs lib = 4; lib 3; lib 4", want: "app-4 lib-4"},
		{name: "one package that needs the newest does not make the others take it",
			nodes: []string{"lib 2"}, iso: "app 1 needs tool, helper; helper 1; tool 1 needs lib = 1; lib 1",
			source: "app 7 needs tool, helper; helper 8; tool 3 needs lib = 3; lib 3", want: "lib-3 tool-3"},
		{name: "nodes before and after an update",
			nodes: []string{"lib 1", "lib 2"}, iso: "app 1 needs lib = 1; lib 1", source: "app 2 needs lib = 2; lib 2; app 3 needs lib = 3; lib 3", want: "app-2 lib-2"},
		{name: "a provider in the ISO comes before one in a source",
			nodes: []string{""}, iso: "app 1 needs mailer; zmail 1 provides mailer", source: "mailer 5", want: ""},
		{name: "weak dependencies and optional packages come along",
			nodes: []string{""}, iso: "app 1 recommends doc", source: "doc 5 needs font; font 6; extra 7", optional: []string{"extra", "absent"}, want: "doc-5 extra-7 font-6"},
		{name: "an optional package that cannot be installed stays behind",
			nodes: []string{""}, source: "app 1; extra 7 needs nothing", optional: []string{"extra"}, want: "app-1"},
		{name: "an older build spares an upgrade",
			nodes: []string{"lib 2"}, iso: "app 1 needs a, b", source: "a 5 needs lib; a 6 needs lib >= 3; a 7 needs lib >= 3; b 8; b 9 needs lib >= 3; lib 3", want: "a-5 b-8"},
		{name: "a wanted package that is installed is not upgraded",
			nodes: []string{"app 1"}, source: "app 4", want: ""},
		{name: "what no source has",
			nodes: []string{""}, iso: "app 1 needs a", source: "a 1 needs b", want: "lacks b"},
		{name: "nothing is downgraded",
			nodes: []string{"lib 2"}, source: "app 1 needs lib = 1; lib 1", want: "lacks app"},
	} {
		for manager, family := range map[deps.Manager]osdetect.Family{deps.Apt: osdetect.Debian, deps.Dnf: osdetect.RPM, deps.Yum: osdetect.RPM} {
			if manager == deps.Yum && strings.Contains(c.iso, "recommends") {
				continue
			}
			var nodes []Node
			for _, text := range c.nodes {
				installed, err := deps.NewInstalled(family, parse(family, "base 0;"+text), deps.Settings{})
				rig.Must(t, err)
				nodes = append(nodes, Node{Installed: installed, Request: deps.Request{Manager: manager, Wanted: []string{"app"}, Optional: c.optional, Weak: manager != deps.Yum}})
			}
			if got := picked(t, nodes, c.iso, c.source); got != c.want {
				t.Errorf("%s, %s: got %q, want %q", c.name, manager, got, c.want)
			}
		}
	}
}

func TestOpenSSHComesWithOpenSSL(t *testing.T) {
	const (
		openssl = "openssl-libs 3.2.2-6"
		openssh = "openssh 8.7p1-43; openssh-server 8.7p1-43 needs openssh = 8.7p1-43"
		needsIt = "app 1 needs openssl-libs >= 3.2"
	)
	for _, c := range []struct{ name, iso, source, want string }{
		{"nothing needs OpenSSL", "", "app 1 needs openssl-libs;" + openssl + ";" + openssh, "app-1"},
		{"a source's OpenSSL", needsIt, openssl + ";" + openssh, "openssh-8.7p1-43 openssh-server-8.7p1-43 openssl-libs-3.2.2-6"},
		{"the ISO's OpenSSL", needsIt + ";" + openssl, openssh, "openssh-8.7p1-43 openssh-server-8.7p1-43"},
		{"no source has OpenSSH", needsIt, openssl, "lacks openssh-server"},
	} {
		const node = "openssl-libs 3.0.7-6; openssh 8.7p1-28; openssh-server 8.7p1-28 needs openssh = 8.7p1-28"
		installed, err := deps.NewInstalled(osdetect.RPM, parse(osdetect.RPM, node), deps.Settings{})
		rig.Must(t, err)
		nodes := []Node{{Installed: installed, Request: deps.Request{Manager: deps.Dnf, Wanted: []string{"app"}, Weak: true}}}
		if got := picked(t, nodes, c.iso, c.source); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// picked returns the files that are added, or what no source has.
func picked(t *testing.T, nodes []Node, iso, source string) string {
	family := nodes[0].Installed.Family()
	index := func(text string) *deps.Index { return deps.NewIndex(family, parse(family, text), deps.Modules{}, nil) }
	added, failures := Packages(t.Context(), nodes, index(iso), []*deps.Index{index(source)})
	var got []string
	for _, p := range added {
		got = append(got, p.Path)
	}
	for _, failure := range failures {
		got = append(got, "lacks "+failure.Result.Missing[0].Name)
	}
	slices.Sort(got)
	return strings.Join(got, " ")
}
