package kubekey3

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/machine"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock/images"
	"github.com/gapready/gapready/internal/stock/images/ref"
	"github.com/gapready/gapready/internal/stock/images/store"
)

// planRegistry says how kk pushes to the private registry, and how the nodes pull from it and from the mirrors of Docker Hub.
func (c *cluster) planRegistry(stored *store.Store) {
	if c.privateRegistry() != "" {
		registry := c.registryAt(c.registryHost())
		registry.Installed, registry.Pushed = len(c.registryHosts) > 0, stored.Pushed()
		c.plan.Registries = append(c.plan.Registries, registry)
	}
	for _, address := range c.spec.List("registry.registryMirrors") {
		if parsed, err := url.Parse(address); err == nil && parsed.Host != "" && !images.IsPublic(parsed.Host) {
			mirror := c.registryAt(parsed.Host)
			mirror.MirrorOf, mirror.Prefix = []string{ref.DockerHub}, strings.Trim(strings.TrimPrefix(parsed.Path, "/v2"), "/")
			mirror.Pull.PlainHTTP = parsed.Scheme == "http"
			mirror.Lines.PullHTTP = "spec.registry.registryMirrors: [" + strconv.Quote("http://"+parsed.Host) + "]"
			mirror.Lines.PullHTTPS = "spec.registry.registryMirrors: [" + strconv.Quote("https://"+parsed.Host) + "]"
			c.plan.Registries = append(c.plan.Registries, mirror)
		}
	}
	if len(c.plan.Registries) == 0 {
		c.plan.Fail(report.Registry, "none", words.Sprintf("The config names no registry, so the nodes will pull every container image from the internet."),
			c.Setting("registry.privateRegistry", "HOST:PORT"))
		return
	}
	if c.runtime == containerd && len(c.spec.Under("registry.remoteMirrors").Keys()) > 0 {
		c.plan.Unlisted(report.Registry, "remote-mirrors", words.Sprintf("The config has remoteMirrors, which change how containerd reaches every registry. Those mirrors were not tested."))
	}
	stored.Registry = images.Registries(c.plan.Registries, c.Probe)
}

// registryAt returns how kk and the nodes reach a host.
func (c *cluster) registryAt(host string) installer.Registry {
	return installer.Registry{
		Host: host, Push: c.pushAccess(host), Pull: c.pullAccess(host), Nodes: c.members.NodeNames(),
		Runtime: c.runtime, KeepsRunningRuntime: true, Lines: c.registryLines(host),
	}
}

// pushAccess follows kk's two clients. The one for images tries plain HTTP only when it does not verify,
// and the one for lists only when plainHTTP is set, so a push gets through in one scheme alone.
func (c *cluster) pushAccess(host string) installer.Access {
	login := c.spec.Under("registry.auths").Entry(host)
	access := installer.Access{
		PlainHTTP: login.IsTrue("plainHTTP"), SkipVerify: login.IsTrue("skipTLSVerify") || login.IsTrue("plainHTTP"),
		User: login.Text("username"), Password: login.Secret("password"),
	}
	if folder := login.Text("certsPath"); folder != "" {
		access.CertFolders = []string{c.Path(folder)}
	} else {
		home, _ := os.UserHomeDir() // without one, that folder does not exist
		access.CertFolders = []string{firstFolder(host, filepath.Join(home, ".config/containers/certs.d"), "/etc/containers/certs.d", "/etc/docker/certs.d")}
	}
	// kk writes /etc/hosts on its hosts before it pushes.
	if slices.ContainsFunc(c.hosts.Active(), func(own kubekey.Host) bool {
		return machine.HasAddress(own.Address) || machine.HasAddress(own.InternalAddress)
	}) {
		access.Address = c.hostsAddress(host)
	}
	return access
}

// firstFolder returns a host's folder under the first parent that has one, or else under the last.
func firstFolder(host string, parents ...string) (folder string) {
	for _, parent := range parents {
		folder = filepath.Join(parent, host)
		if _, err := os.Stat(folder); err == nil {
			break
		}
	}
	return folder
}

// pullAccess follows the config that kk writes for the runtime.
func (c *cluster) pullAccess(host string) installer.Access {
	login, insecure := c.spec.Under("registry.auths").Entry(host), c.spec.List("registry.insecureRegistries")
	isListed := slices.Contains(insecure, host)
	access := installer.Access{User: login.Text("username"), Password: login.Secret("password"), Address: c.hostsAddress(host)}
	if c.runtime == docker {
		access.EitherScheme, access.SkipVerify, access.CertFolders = isListed, isListed, []string{"/etc/docker/certs.d/" + host}
		access.StoredLogin = true
		access.InsecureRanges = slices.DeleteFunc(insecure, func(entry string) bool { return !strings.Contains(entry, "/") })
		return access
	}
	// For a listed host, containerd gets an endpoint with http:// and no other.
	access.PlainHTTP, access.SkipVerify = isListed, login.IsTrue("skipTLSVerify") || login.IsTrue("plainHTTP")
	caFile, certFile, keyFile := login.Text("caFile"), login.Text("certFile"), login.Text("keyFile")
	// kk looks for the files on the controller, and writes their paths into each node's config. It copies none of them.
	if folder := login.Text("certsPath"); folder != "" {
		if entries, err := os.ReadDir(c.Path(folder)); err == nil {
			last := map[string]string{}
			for _, entry := range entries {
				last[filepath.Ext(entry.Name())] = filepath.Join("/", folder, entry.Name())
			}
			caFile, certFile, keyFile = last[".crt"], last[".cert"], last[".key"]
		}
	}
	access.CertFile, access.KeyFile = certFile, keyFile
	if caFile != "" {
		access.CAFiles = []string{caFile}
	}
	return access
}

// hostsAddress returns the address that kk writes into /etc/hosts for a registry's name, or "".
func (c *cluster) hostsAddress(host string) string {
	if c.skipsSystemSetUp() {
		return ""
	}
	name := (&url.URL{Host: host}).Hostname()
	for _, own := range c.hosts.Active() {
		if name == own.Name || name == own.Name+"."+cmp.Or(c.spec.Text("kubernetes.clusterName"), "cluster.local") {
			address, _, _ := strings.Cut(cmp.Or(own.InternalAddress, own.Address), ",")
			return address
		}
	}
	for line := range strings.Lines(c.spec.Text("dns.nodeEtcHosts")) {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(fields[1:], name) {
			return fields[0]
		}
	}
	return ""
}

func (c *cluster) registryLines(host string) installer.RegistryLines {
	auths := func(settings string) string {
		return "spec.registry.auths." + strconv.Quote(host) + ": {" + settings + "}"
	}
	insecure := "spec.registry.insecureRegistries: [" + strconv.Quote(host) + "]"
	lines := installer.RegistryLines{
		File: c.configFile().Name, Login: auths("username: NAME, password: PASSWORD"),
		PushHTTP: auths("plainHTTP: true"), PushHTTPS: auths("plainHTTP: false"), PushUnverified: auths("skipTLSVerify: true"),
		PushCA:   auths("certsPath: FOLDER_WITH_CA_CRT"),
		PullHTTP: insecure, PullHTTPS: "spec.registry.insecureRegistries: []", PullUnverified: auths("skipTLSVerify: true"),
	}
	if c.runtime == docker {
		lines.PullUnverified = insecure
	}
	return lines
}
