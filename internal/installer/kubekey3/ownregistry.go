package kubekey3

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/machine"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
	"github.com/gapready/gapready/internal/report"
)

// fixedRegistryName is the only name in the certificate that releases before 3.0.8 make.
const fixedRegistryName = "dockerhub.kubekey.local"

// registryLogin returns the entry under auths for the private registry.
func (c *cluster) registryLogin() config.Settings {
	return c.spec.Under("registry.auths").Entry(c.registryHost())
}

// loginSetting is the advice to put settings, which are YAML, into that entry.
func (c *cluster) loginSetting(settings string) string {
	return c.Setting("registry.auths."+strconv.Quote(c.registryHost()), "{"+settings+"}")
}

// checkOwnRegistry checks a registry that `kk init registry` will install. It serves HTTPS on port 443, with a CA of kk's making.
func (c *cluster) checkOwnRegistry(ctx context.Context) {
	name, login := c.registryHost(), c.registryLogin()
	if len(c.registryHosts) == 0 || name == "" {
		return
	}
	host := c.registryHosts[0]
	fail := func(subject, summary string, evidence ...string) {
		c.plan.Fail(report.Registry, subject, summary, evidence...)
	}
	if strings.Contains(name, ":") || login.IsTrue("plainHTTP") {
		fail("port", words.Sprintf("The registry that kk installs serves only HTTPS on port 443. Delete the port from privateRegistry, and plainHTTP from auths."))
		return
	}
	skipsVerifying := login.IsTrue("skipTLSVerify")
	if c.runtime == containerd && !skipsVerifying && !login.Has("certsPath") {
		fail("trust", words.Sprintf("containerd will not trust %s: kk gives the registry's CA only to Docker.", name), c.loginSetting("skipTLSVerify: true"))
	}
	isCovered := slices.Contains([]string{fixedRegistryName, host.Name, host.InternalAddress}, name)
	if c.releaseIsBefore("v3.0.8") && !isCovered && (c.runtime == docker || !skipsVerifying) {
		fail("name", words.Sprintf("kk %s makes the registry's certificate for %s, not for %s.", c.program.release, fixedRegistryName, name),
			c.Setting("registry.privateRegistry", fixedRegistryName))
	}
	if c.installsHarbor() && c.runtime == containerd && host.HasRole("master", "control-plane", "worker") {
		fail("harbor-host", words.Sprintf("%s is to run both Harbor and a node with containerd, and kk would leave containerd without a config. Give Harbor a host of its own.", host.Name))
	}
	if c.installsHarbor() && (!login.Has("username") || !login.Has("password")) {
		fail("login", words.Sprintf("Harbor refuses a push without a login, and the config has none for %s.", name), c.loginSetting("username: admin, password: PASSWORD"))
	}
	if c.Top != "" {
		c.checkController(ctx, host)
	}
}

// checkController asks whether this machine can push to the registry. kk gives its name and its CA only to the config's hosts.
func (c *cluster) checkController(ctx context.Context, host kubekey.Host) {
	const subject = "controller"
	name, login := c.registryHost(), c.registryLogin()
	isThisMachine := func(host kubekey.Host) bool {
		return machine.HasAddress(host.Address) || machine.HasAddress(host.InternalAddress)
	}
	if slices.ContainsFunc(c.hosts.Active(), isThisMachine) {
		return
	}
	if !c.Probe {
		c.plan.NotChecked(report.Registry, subject, words.Sprintf("Whether %s resolves on the machine that runs kk was not tested.", name),
			report.Again(report.Here, report.Rerun{Verb: report.Check, Probe: true}))
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if addresses, _ := net.DefaultResolver.LookupHost(ctx, name); len(addresses) == 0 {
		c.plan.Findings = append(c.plan.Findings, report.Finding{
			ID: report.Registry, Status: report.Fail, Subject: subject,
			Summary: words.Sprintf("%s will not resolve on this machine, so the push will fail. kk adds that name only on the config's hosts.", name),
			Remedy:  report.Shell(report.Here, words.Command("echo", host.Address+" "+name)+" >> /etc/hosts"),
		})
	}
	if !login.IsTrue("skipTLSVerify") && !login.Has("certsPath") && c.runtime != containerd {
		c.plan.Fail(report.Registry, "trust", words.Sprintf("This machine will not trust %s, so the push will fail. kk copies the CA only to the config's hosts.", name),
			c.loginSetting("skipTLSVerify: true"))
	}
}
