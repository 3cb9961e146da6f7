package check_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/check"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// told is a finding in one line: status, summary, evidence and remedy.
func told(finding report.Finding) string {
	parts := append([]string{string(finding.Status), finding.Summary}, finding.Evidence...)
	for _, command := range finding.Remedy.Commands {
		switch {
		case command.Rerun != nil:
			parts = append(parts, "$ "+rerunName(*command.Rerun))
		case command.Args != nil:
			parts = append(parts, "$ gapready "+strings.Join(command.Args, " "))
		default:
			parts = append(parts, "$ "+command.Shell)
		}
	}
	return strings.Join(parts, " ")
}

// rerunName is the verb, with the ISO and the repairs that are set: "fix Mount".
func rerunName(rerun report.Rerun) string {
	name := strings.TrimSpace(string(rerun.Verb) + " " + rerun.ISO)
	for _, set := range regexp.MustCompile(`(\w+):true`).FindAllStringSubmatch(fmt.Sprintf("%+v", rerun.Repairs), -1) {
		name += " " + set[1]
	}
	return name
}

// lackingController is KubeSphere 2's Ansible on the system's Python 2, with no netaddr there and one in pip27.iso.
func lackingController() *choose.Request {
	python := facts.Python{Path: "/usr/bin/python2", Version: [3]int{2, 7, 5}, Prefix: "/usr"}
	in := &choose.Request{Manifest: &manifests.Manifest{
		Title: "KubeSphere 2", Images: manifests.Images{Companions: []string{"pip27.iso"}},
		Python: manifests.Python{Ansible: "used", Installs: "2.7", Major: 2, Modules: []manifests.Module{{Name: "netaddr", Bundled: true}}},
	}}
	in.Bundle = &facts.Bundle{Path: "/b", Entries: []*facts.Entry{{Companion: true, Image: &facts.Image{Path: "/b/pip27.iso"}}}}
	in.Controller = facts.Controller{
		Looked: true, Wanted: "0.7.19", Default: &python, Site: "/site", OS: osdetect.Release{Family: osdetect.RPM}, Manager: deps.Yum,
		Ansible: &facts.Ansible{Program: "/usr/bin/ansible-playbook", Version: "2.7.6", Python: python},
		Search:  facts.Search{Copies: []facts.Copy{{Path: "/b/pip27.iso", Member: "netaddr.tgz", Version: "0.7.19"}}},
	}
	return in
}

func TestControllerFindings(t *testing.T) {
	type request = choose.Request
	rpm := facts.Copy{Path: "/b/os.iso", Member: "p.rpm", Package: "python-netaddr", Version: "0.7.5"}
	for name, c := range map[string]struct {
		edit            func(*request, *facts.Controller)
		python, netaddr string
	}{
		"the installer brings it":                    {func(*request, *facts.Controller) {}, "pass", `warn .*will install 0.7.19 from pip27.iso.*\$ fix Netaddr$`},
		"remains of another":                         {func(_ *request, c *facts.Controller) { c.InSite = []string{"/site/netaddr"} }, "pass", `fail .*\$ fix Netaddr$`},
		"a copy that the installer does not look at": {func(_ *request, c *facts.Controller) { c.Search.Copies[0].Path = "/b/loose.tgz" }, "pass", "fail .*unpacks 0.7.19 from loose.tgz"},
		"the default python is another":              {func(_ *request, c *facts.Controller) { c.Default.Prefix = "/opt" }, "pass", "fail"},
		"no default python":                          {func(_ *request, c *facts.Controller) { c.Default = nil }, "warn There is no `python`", "fail"},
		"the default python does not run":            {func(_ *request, c *facts.Controller) { *c.Default = facts.Python{Error: "no"} }, "unknown", "fail"},
		"a newer Ansible":                            {func(_ *request, c *facts.Controller) { c.Ansible.Version = "2.70.1" }, "warn .*ships Ansible 2.7", "warn"},
		"the installer's version wins": {func(in *request, c *facts.Controller) {
			in.Manifest.Python.Modules = nil
			c.Search.Copies = append([]facts.Copy{rpm, {Path: "/b/a", Version: "0.7.20"}}, c.Search.Copies...)
		}, "pass", "fail .*unpacks 0.7.19"},
		"an OS package": {func(_ *request, c *facts.Controller) { c.Search.Copies = []facts.Copy{rpm} },
			"pass", `fail .*\$ fix Mount \$ yum .* install -y python-netaddr$`},
		"an OS package of the other family": {func(_ *request, c *facts.Controller) {
			c.Search.Copies = []facts.Copy{{Path: "/b/p.deb", Package: "python-netaddr"}}
		}, "pass", "fail .*p.deb: it is a package for another system.*pip download"},
		"an OS package for Python 3": {func(_ *request, c *facts.Controller) {
			c.Search.Copies = []facts.Copy{{Path: "/b/p.rpm", Package: "python3-netaddr"}}
		}, "pass", "fail .*p.rpm: it is for another Python.*pip download"},
		"the same copy is not offered for ever": {func(_ *request, c *facts.Controller) {
			c.Unpacked, c.Ansible.Python.Netaddr = "0.7.19", facts.Netaddr{Path: "/site/netaddr", Error: "SyntaxError"}
		}, "pass", `fail .*SyntaxError.*already installed.*pip download`},
		"no site folder":    {func(_ *request, c *facts.Controller) { c.Site = "" }, "pass", `fail .*but that Python has no site-packages folder.$`},
		"Ansible timed out": {func(_ *request, c *facts.Controller) { c.Ansible.Error = "no answer" }, "unknown", "unknown"},
		"a filter that fails by itself": {func(_ *request, c *facts.Controller) {
			c.Ansible.Python.Netaddr.Works, c.Ansible.Filters = true, map[string]string{"ipaddr('net')": "False"}
		}, "pass", "fail The ipaddr filter fails.*False.* ansible localhost -m debug"},
		"a node without Ansible": {func(in *request, c *facts.Controller) {
			in.Bundle, c.Ansible, c.Search.Copies, c.Default.Version[0] = nil, nil, nil, 3
		}, "skip", "skip"},
		"the bundle's machine, before Ansible": {func(_ *request, c *facts.Controller) { c.Ansible, c.Default.Version[0] = nil, 3 }, "fail", "skip"},
		"a controller without Ansible": {func(in *request, c *facts.Controller) {
			c.Required, in.Manifest.Python, c.Ansible, c.Default = true, manifests.Python{}, nil, nil
		}, "skip", "fail There is no ansible-playbook"},
		"under --root": {func(_ *request, c *facts.Controller) { *c = facts.Controller{Offline: true} }, "skip", "skip .*not possible under --root"},
		"other nodes":  {func(_ *request, c *facts.Controller) { *c = facts.Controller{} }, "skip", "skip .*--controller"},
	} {
		in := lackingController()
		c.edit(in, &in.Controller)
		if got := told(check.AnsiblePython(in.Manifest, in.Controller, in.Bundle)); !regexp.MustCompile("^" + c.python).MatchString(got) {
			t.Errorf("%s: ansible.python\n got %s\nwant %s", name, got, c.python)
		}
		got := told(check.AnsibleNetaddr(in.Manifest, in.Controller, in.Bundle, choose.Decide(*in).Netaddr))
		if !regexp.MustCompile("^" + c.netaddr).MatchString(got) {
			t.Errorf("%s: ansible.netaddr\n got %s\nwant %s", name, got, c.netaddr)
		}
	}
}
