package gather

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/ansible/netaddr"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// ControllerRequest says what to find out about Ansible and Python on this machine.
type ControllerRequest struct {
	Root     rootfs.Root
	Manifest *manifests.Manifest
	// Bundle is nil with --node-only.
	Bundle *facts.Bundle
	// Asked is set by --controller and --netaddr.
	Asked bool
}

// Controller probes Ansible and Python. It searches the bundle only when something is lacking.
func Controller(ctx context.Context, request ControllerRequest) facts.Controller {
	needs := request.Manifest.Python
	if needs.Ansible == "unused" && !request.Asked {
		return facts.Controller{}
	}
	if request.Root != rootfs.Live {
		return facts.Controller{Offline: true}
	}
	c := facts.Controller{Looked: true}
	var top string
	if request.Bundle != nil {
		top = request.Bundle.Top
	}
	fence := ansible.Fence(top)

	var others []string
	for _, module := range needs.Modules {
		if module.Name == facts.NetaddrModule {
			c.Wanted = module.Version
		} else {
			others = append(others, module.Name)
		}
	}
	var running sync.WaitGroup
	running.Go(func() { c.Ansible = fence.Probe(ctx, others) })
	if needs.Major != 0 {
		running.Go(func() { c.Default = fence.Python(ctx, "python") })
	}
	if top != "" && needs.Requirements != "" {
		c.Wanted = cmp.Or(c.Wanted, netaddr.Required(rootfs.Live, filepath.Join(top, needs.Requirements)))
	}
	if top != "" && needs.Roles != "" {
		c.Calls = netaddr.Calls(rootfs.Live, filepath.Join(top, needs.Roles))
	}
	running.Wait()

	lacking := c.Ansible != nil && c.Ansible.Error == "" && !c.Ansible.Python.Netaddr.Works
	if lacking {
		running.Go(func() { c.Others = fence.WithNetaddr(ctx) })
		if site, err := rootfs.Live.Resolve(c.Ansible.Python.Site); err == nil && filepath.IsAbs(c.Ansible.Python.Site) {
			c.Site = site
			c.InSite, c.Unpacked = netaddr.Remains(site)
		}
	}
	if top != "" && (lacking || c.Ansible == nil && request.Asked) {
		c.Search = netaddr.Search(ctx, top, request.Asked)
		judgeSystemPackages(c.Search.Copies, request.Bundle)
	}
	running.Wait()
	return c
}

// judgeSystemPackages gives each OS package the command that installs it on this machine, or the reason why there is none.
func judgeSystemPackages(copies []facts.Copy, bundle *facts.Bundle) {
	release, _ := osdetect.Detect(rootfs.Live) // no package suits a system that cannot be told
	manager := deps.Apt
	if release.Family == osdetect.RPM {
		manager = deps.Yum
		if _, err := exec.LookPath("/usr/bin/dnf"); err == nil {
			manager = deps.Dnf
		}
	}
	for i, found := range copies {
		holder := slices.IndexFunc(bundle.Images, func(image *facts.Image) bool {
			return found.Path == image.Path || image.Folder && strings.HasPrefix(found.Path, image.Path+"/")
		})
		switch {
		case found.Package == "":
		case "."+string(release.Family) != filepath.Ext(cmp.Or(found.Member, found.Path)),
			holder >= 0 && bundle.Images[holder].Identity.Fit(release) < identity.SeriesUnknown:
			copies[i].Error = "it is a package for another system"
		case found.Member != "":
			copies[i].Install = sources.InstallCommand(manager, nil, []string{found.Package})
		case manager == deps.Apt:
			copies[i].Install = words.Command("apt-get", "install", "-y", "--no-remove", found.Path)
		default:
			copies[i].Install = words.Command(string(manager), "--disablerepo=*", "install", "-y", found.Path)
		}
	}
}
