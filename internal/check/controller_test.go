package check

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/manifests"
)

// lackingController is KubeSphere 2's Ansible on the system's Python 2, with no netaddr there and one in pip27.iso.
func lackingController() *Input {
	python := facts.Python{Path: "/usr/bin/python2", Version: [3]int{2, 7, 5}, Prefix: "/usr"}
	in := &Input{Fix: []string{"gapready", "fix"}, Manifest: &manifests.Manifest{
		Title: "KubeSphere 2", Images: manifests.Images{Companions: []string{"pip27.iso"}},
		Python: manifests.Python{Ansible: "used", Installs: "2.7", Major: 2, Modules: []manifests.Module{{Name: "netaddr", Bundled: true}}},
	}}
	in.Bundle = &facts.Bundle{Path: "/b", Entries: []*facts.Entry{{Companion: true, Image: &facts.Image{Path: "/b/pip27.iso"}}}}
	in.Controller = facts.Controller{
		Looked: true, Wanted: "0.7.19", Default: &python, Site: "/site",
		Ansible: &facts.Ansible{Program: "/usr/bin/ansible-playbook", Version: "2.7.6", Python: python},
		Search: facts.Search{Copies: []facts.Copy{{
			Path: "/b/pip27.iso", Member: "netaddr.tgz", Version: "0.7.19", Files: map[string][]byte{"netaddr/a.py": nil, "netaddr-0.7.19.dist-info/RECORD": nil},
		}}},
	}
	return in
}

func TestControllerFindings(t *testing.T) {
	rpm := facts.Copy{Path: "/b/os.iso", Member: "p.rpm", Package: "python-netaddr", Version: "0.7.5", Install: "yum install python-netaddr"}
	for name, c := range map[string]struct {
		edit            func(*Input, *facts.Controller)
		python, netaddr string
	}{
		"the installer brings it": {func(*Input, *facts.Controller) {}, "pass", `warn .*will take 0.7.19 from pip27.iso.* gapready fix --netaddr  \[\]`},
		"repair": {func(in *Input, c *facts.Controller) { in.Repairs.Netaddr, c.InSite = true, []string{"/site/netaddr"} },
			"pass", `fail .*\[move /site/netaddr file /site/netaddr/a.py file /site/netaddr-0.7.19.dist-info/RECORD\]`},
		"a copy that the installer does not look at": {func(_ *Input, c *facts.Controller) { c.Search.Copies[0].Path = "/b/loose.tgz" }, "pass", "fail .*unpacks 0.7.19 from loose.tgz"},
		"the default python is another":              {func(_ *Input, c *facts.Controller) { c.Default.Prefix = "/opt" }, "pass", "fail"},
		"no default python":                          {func(_ *Input, c *facts.Controller) { c.Default = nil }, "warn There is no `python`", "fail"},
		"the default python does not run":            {func(_ *Input, c *facts.Controller) { *c.Default = facts.Python{Error: "no"} }, "unknown", "fail"},
		"a newer Ansible":                            {func(_ *Input, c *facts.Controller) { c.Ansible.Version = "2.70.1" }, "warn .*brings Ansible 2.7", "warn"},
		"the installer's version wins": {func(in *Input, c *facts.Controller) {
			in.Manifest.Python.Modules = nil
			c.Search.Copies = append([]facts.Copy{rpm, {Path: "/b/a", Version: "0.7.20"}}, c.Search.Copies...)
		}, "pass", "fail .*unpacks 0.7.19"},
		"an OS package": {func(in *Input, c *facts.Controller) { in.Repairs.Netaddr, c.Search.Copies = true, []facts.Copy{rpm} },
			"pass", `fail .* gapready fix --mount; yum install python-netaddr  \[\]`},
		"an OS package for Python 3": {func(_ *Input, c *facts.Controller) {
			c.Search.Copies = []facts.Copy{{Path: "/b/p.deb", Package: "python3-netaddr"}}
		}, "pass", "fail .*p.deb: it is for another Python.*pip download"},
		"the same copy is not unpacked for ever": {func(in *Input, c *facts.Controller) {
			in.Repairs.Netaddr, c.Unpacked, c.Ansible.Python.Netaddr = true, "0.7.19", facts.Netaddr{Path: "/site/netaddr", Error: "SyntaxError"}
		}, "pass", `fail .*SyntaxError.*there now.*\[\]`},
		"no site folder":    {func(in *Input, c *facts.Controller) { in.Repairs.Netaddr, c.Site = true, "" }, "pass", `fail .*  that Python looks in no site folder \[\]`},
		"Ansible timed out": {func(_ *Input, c *facts.Controller) { c.Ansible.Error = "no answer" }, "unknown", "unknown"},
		"a filter that fails by itself": {func(_ *Input, c *facts.Controller) {
			c.Ansible.Python.Netaddr.Works, c.Ansible.Filters = true, map[string]string{"ipaddr('net')": "False"}
		}, "pass", "fail The ipaddr filter fails.*False.* ansible localhost -m debug"},
		"a node without Ansible":               {func(in *Input, c *facts.Controller) { in.Bundle, c.Ansible, c.Default.Version[0] = nil, nil, 3 }, "skip", "skip"},
		"the bundle's machine, before Ansible": {func(_ *Input, c *facts.Controller) { c.Ansible, c.Default.Version[0] = nil, 3 }, "fail", "skip"},
		"a controller without Ansible": {func(in *Input, c *facts.Controller) {
			in.NeedController, in.Manifest.Python, c.Ansible, c.Default = true, manifests.Python{}, nil, nil
		}, "skip", "fail There is no ansible-playbook"},
		"under --root": {func(in *Input, c *facts.Controller) { in.Repairs.Netaddr, *c = true, facts.Controller{Offline: true} }, "skip", "skip .*cannot be done under --root"},
		"other nodes":  {func(_ *Input, c *facts.Controller) { *c = facts.Controller{} }, "skip", "skip .*--controller"},
	} {
		in := lackingController()
		c.edit(in, &in.Controller)
		for i, f := range in.controllerFindings() {
			var changes []string
			for _, change := range f.Changes {
				changes = append(changes, string(change.Kind), change.Path)
			}
			got := fmt.Sprintln(f.Status, f.Summary, strings.Join(f.Evidence, " "), f.Next, f.Refused, changes)
			if want := []string{c.python, c.netaddr}[i]; !regexp.MustCompile("^" + want).MatchString(got) {
				t.Errorf("%s: %s\n got %swant %s", name, f.ID, got, want)
			}
		}
	}
}
