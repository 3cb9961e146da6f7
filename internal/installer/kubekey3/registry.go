package kubekey3

import (
	"slices"
	"strconv"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock/images"
	"github.com/gapready/gapready/internal/stock/images/store"
)

// planRegistry says how kk pushes to the private registry, and how the nodes pull from it.
func (c *cluster) planRegistry(stored *store.Store) {
	if c.privateRegistry() == "" {
		c.explainNoRegistry()
		return
	}
	login := c.registryLogin()
	isInsecure := slices.Contains(c.spec.List("registry.insecureRegistries"), c.registryHost())
	push := installer.Access{
		PlainHTTP: login.IsTrue("plainHTTP"), SkipVerify: login.IsTrue("skipTLSVerify"),
		User: login.Text("username"), Password: login.Secret("password"),
	}
	pull := push
	pull.PlainHTTP = isInsecure
	if c.runtime == docker {
		pull.SkipVerify = isInsecure
	}
	registry := installer.Registry{
		Host: c.registryHost(), Installed: len(c.registryHosts) > 0,
		Push: push, Pushed: stored.Pushed(), Pull: pull, Nodes: c.members.NodeNames(),
	}
	if push.PlainHTTP && !isInsecure && !registry.Installed {
		c.plan.Fail(report.Registry, "nodes", words.Sprintf("The container images are pushed to %s over plain HTTP, but the nodes will ask it over HTTPS.", registry.Host),
			c.Setting("registry.insecureRegistries", "["+strconv.Quote(registry.Host)+"]"))
	}
	c.plan.Registries = []installer.Registry{registry}
	stored.Registry = images.Registries(c.plan.Registries, c.Probe)
}

func (c *cluster) explainNoRegistry() {
	if c.spec.Has("registry.registryMirrors") {
		c.plan.NotChecked(report.Registry, "mirror", words.Sprintf("The config names no registry, so the nodes will pull through their mirror, which gapready does not ask."), report.Remedy{})
		return
	}
	c.plan.Fail(report.Registry, "none", words.Sprintf("The config names no registry, so the nodes will pull every container image from the internet."),
		c.Setting("registry.privateRegistry", "HOST:PORT"))
}
