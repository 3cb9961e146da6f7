package gather

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/ansible/netaddr"
	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// controller probes Ansible and Python on this machine. It searches the bundle, which may be nil, only when something is lacking.
func (s *Surveyor) controller(ctx context.Context, bundle *facts.Bundle, plan *installer.Plan) facts.Controller {
	needs := s.Manifest.Python
	if (needs.Ansible == "unused" || s.NotController) && !s.WholeController {
		return facts.Controller{}
	}
	if s.Root != rootfs.Live {
		return facts.Controller{Offline: true}
	}
	var top string
	if bundle != nil {
		top = bundle.Top
	}
	fence := ansible.Fence(top)
	home := cmp.Or(plan.Home, top)
	c := facts.Controller{Looked: true, Required: s.ControllerRequired}
	c.KernelLack, c.WhyNoISO9660 = whyNoISO9660(nodeFiles{rootfs.Live, new([]string)})

	var running sync.WaitGroup
	running.Go(func() { c.Ansible = fence.Probe(ctx, otherModules(needs, plan.PythonModules)) })
	if needs.Major != 0 {
		running.Go(func() { c.Default = fence.Python(ctx, "python") })
	}
	c.Wanted = wantedNetaddr(needs, home)
	if top != "" && needs.Roles != "" {
		c.Calls = netaddr.Calls(rootfs.Live, filepath.Join(home, needs.Roles))
	}
	running.Wait()

	answered := c.Ansible != nil && c.Ansible.Error == ""
	lacksNetaddr := answered && !c.Ansible.Python.Netaddr.Works
	lacksAnsible := c.Ansible == nil && (s.WholeController || s.ControllerRequired)
	if lacksNetaddr {
		running.Go(func() { c.Others = fence.WithNetaddr(ctx) })
		if c.Site = realSite(c.Ansible.Python); c.Site != "" {
			c.InSite, c.Unpacked = netaddr.Remains(c.Site)
		}
	}
	if top != "" && (lacksNetaddr || lacksAnsible) {
		c.Search = netaddr.Search(ctx, top, s.WholeController)
		c.OS, _ = osdetect.Detect(rootfs.Live) // no package suits a system that cannot be told
		c.Manager = managerOf(rootfs.Live, c.OS)
	}
	running.Wait()
	return c
}

// otherModules names what the installer needs besides netaddr, which is always tried.
func otherModules(needs manifests.Python, required []string) []string {
	var names []string
	for _, module := range needs.Modules {
		names = append(names, module.Name)
	}
	names = lists.AppendNew(names, required...)
	return slices.DeleteFunc(names, func(name string) bool { return name == facts.NetaddrModule })
}

// wantedNetaddr is the version in the manifest, or else in the installer's own requirements.
func wantedNetaddr(needs manifests.Python, top string) string {
	for _, module := range needs.Modules {
		if module.Name == facts.NetaddrModule && module.Version != "" {
			return module.Version
		}
	}
	if top == "" || needs.Requirements == "" {
		return ""
	}
	return netaddr.Required(rootfs.Live, filepath.Join(top, needs.Requirements))
}

// realSite is a Python's site folder with its links resolved, or empty if it has none.
func realSite(python facts.Python) string {
	site, err := rootfs.Live.Resolve(python.Site)
	if err != nil || !filepath.IsAbs(python.Site) {
		return ""
	}
	return site
}
