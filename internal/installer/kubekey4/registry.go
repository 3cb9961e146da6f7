package kubekey4

import (
	"cmp"
	"encoding/json"
	"net"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock/images"
	"github.com/gapready/gapready/internal/stock/images/ref"
	"github.com/gapready/gapready/internal/stock/images/store"
)

// registryHost returns the private registry's host and port, or "".
func (e *evaluated) registryHost() string {
	host, _, _ := strings.Cut(withoutLogin(strings.TrimSpace(e.setting("image_registry.auth.registry"))), "/")
	return host
}

func (e *evaluated) installsRegistry() bool {
	return len(e.Groups["image_registry"]) > 0 && e.setting("image_registry.type") != ""
}

// planRegistry says how kk pushes, and how the nodes pull with the config that kk writes for their runtime.
func (e *evaluated) planRegistry(p push, stored *store.Store) {
	private := e.registryHost()
	for _, runtime := range e.runtimeConfigs() {
		for _, host := range runtime.hostsKnown(private) {
			if images.IsPublic(host) {
				continue
			}
			registry := installer.Registry{
				Host: host, Pull: runtime.access(host), Nodes: e.nodeNames(runtime.hosts),
				Runtime: runtime.name, KeepsRunningRuntime: runtime.keptVersion != "", KeptVersion: runtime.keptVersion,
			}
			registry.Pull.Address = e.hostsAddress(host)
			if slices.Contains(runtime.mirrorsOf(ref.DockerHub), host) {
				registry.MirrorOf = []string{ref.DockerHub}
			}
			if host == private {
				registry.Installed, registry.CreatesProjects = e.installsRegistry(), e.createsProjects(p.settings, host)
				registry.Push, registry.Pushed, registry.Lines = e.pushAccess(p.settings), stored.Pushed(), e.registryLines(host)
				e.checkPull(registry)
			}
			e.plan.Registries = append(e.plan.Registries, registry)
		}
	}
	if len(e.plan.Registries) == 0 && (private == "" || images.IsPublic(private)) {
		e.plan.Fail(report.Registry, "none", words.Sprintf("The config names no registry, so the nodes will pull every container image from the internet."),
			e.Setting("image_registry.auth.registry", "HOST:PORT"))
	}
	stored.Registry = images.Registries(e.plan.Registries, e.Probe)
}

// createsProjects reports whether kk's call to Harbor's API gets through. It runs curl, on a port that has a setting of its own.
func (e *evaluated) createsProjects(settings playbook.Vars, host string) bool {
	key, usual := "image_registry.https_port", "443"
	if playbook.Bool(settings, "image_registry.auth.plain_http") {
		key, usual = "image_registry.http_port", "80"
	}
	_, err := exec.LookPath("curl")
	return err == nil && cmp.Or(playbook.Text(settings, key), usual) == cmp.Or((&url.URL{Host: host}).Port(), usual)
}

// hostsAddress returns the address that kk writes into each node's /etc/hosts for a registry's name, or "".
func (e *evaluated) hostsAddress(host string) string {
	name := (&url.URL{Host: host}).Hostname()
	if virtual := e.setting("image_registry.ha_vip"); virtual != "" && host == e.registryHost() && net.ParseIP(name) == nil {
		return virtual
	}
	if slices.Contains(slices.Concat(e.Groups["k8s_cluster"], e.Groups["etcd"], e.Groups["image_registry"], e.Groups["nfs"]), name) {
		return playbook.Text(e.Settings(name), "internal_ipv4")
	}
	return ""
}

func (e *evaluated) pushAccess(settings playbook.Vars) installer.Access {
	auth := playbook.Map(settings, "image_registry.auth")
	access := installer.Access{
		PlainHTTP: playbook.Bool(auth, "plain_http"), SkipVerify: playbook.Bool(auth, "skip_tls_verify"), Direct: true,
		User: playbook.Text(auth, "username"), Password: secret.Text(playbook.Text(auth, "password")),
	}
	if e.program.isBefore("v4.0.5") { // the push takes nothing from the config but the login
		access.PlainHTTP, access.SkipVerify = false, true
		return access
	}
	if name := playbook.Text(auth, "ca_file"); name != "" {
		access.CAFiles = []string{e.Path(name)}
	}
	if certificate, key := playbook.Text(auth, "cert_file"), playbook.Text(auth, "key_file"); certificate != "" && key != "" {
		access.CertFile, access.KeyFile = e.Path(certificate), e.Path(key)
	}
	return access
}

func (e *evaluated) registryLines(host string) installer.RegistryLines {
	unverified := "spec.image_registry.auth.skip_tls_verify: true"
	if !e.program.hasFetchSwitch() {
		unverified = "spec.image_registry.auth.insecure: true"
	}
	return installer.RegistryLines{
		File:     e.Files[config.Variables].Name,
		PushHTTP: "spec.image_registry.auth.plain_http: true", PullHTTP: "spec.cri.registry.insecure_registries: [" + strconv.Quote(host) + "]",
		PushHTTPS: "spec.image_registry.auth.plain_http: false", PullHTTPS: "spec.cri.registry.insecure_registries: []",
		PushUnverified: unverified, PullUnverified: unverified,
		PushCA: "spec.image_registry.auth.ca_file: FILE",
		Login:  "spec.image_registry.auth: {username: NAME, password: PASSWORD}",
	}
}

// checkPull judges the settings for a registry that kk is yet to install, and that therefore cannot be asked.
func (e *evaluated) checkPull(registry installer.Registry) {
	fail := func(subject, summary, advice string) {
		if !slices.ContainsFunc(e.plan.Findings, func(earlier report.Finding) bool { return earlier.Summary == summary }) {
			e.plan.Fail(report.Registry, subject, summary, advice)
		}
	}
	pull := registry.Pull
	switch {
	case !registry.Installed || pull.EitherScheme || pull.PlainHTTP:
	case registry.Push.PlainHTTP:
		fail("nodes", words.Sprintf("The container images are pushed to %s over plain HTTP, but the nodes will pull over HTTPS.", registry.Host),
			e.Setting("cri.registry.insecure_registries", "["+strconv.Quote(registry.Host)+"]"))
	case registry.Runtime == "containerd" && !pull.SkipVerify && len(pull.CAFiles) == 0:
		fail("own-ca", words.Sprintf("containerd will not trust the registry %s that kk installs. This kk gives containerd the registry's CA only when kk runs on a node of the cluster.", registry.Host),
			e.Setting("image_registry.auth.skip_tls_verify", "true"))
	}
}

// runtimeConfig is the config that kk writes for the container runtime of some hosts.
type runtimeConfig struct {
	name  string
	hosts []string
	// keptVersion is the version of a running runtime for which kk writes no config. It is empty if kk always writes one.
	keptVersion string
	// registry is that section of containerd's config, and daemon is Docker's daemon.json.
	registry, daemon playbook.Vars
	// auth has the settings of the private registry, whose files kk copies to the nodes.
	auth playbook.Vars
	path func(string) string
}

func (e *evaluated) runtimeConfigs() (configs []runtimeConfig) {
	for _, event := range e.Of(playbook.Writes) {
		settings := e.Settings(event.Hosts[0])
		c := runtimeConfig{name: playbook.Text(settings, "cri.container_manager"), hosts: event.Hosts, auth: playbook.Map(settings, "image_registry.auth"), path: e.Path}
		if playbook.Text(settings, "cri."+c.name+".config_policy")+playbook.Text(settings, "cri."+c.name+".daemon_policy") == "" {
			c.keptVersion = strings.TrimPrefix(playbook.Text(settings, "cri."+c.name+"_version"), "v")
		}
		var written playbook.Vars
		var err error
		switch {
		case !slices.Contains(e.Groups["k8s_cluster"], event.Hosts[0]):
			continue
		case c.name == "containerd" && event.Dest == "/etc/containerd/config.toml":
			err = toml.Unmarshal([]byte(event.Text), &written)
			cri, _ := playbook.Map(written, "plugins")["io.containerd.grpc.v1.cri"].(playbook.Vars)
			c.registry = playbook.Map(cri, "registry")
		case c.name == "docker" && event.Dest == "/etc/docker/daemon.json":
			err = json.Unmarshal([]byte(event.Text), &c.daemon)
		default:
			continue
		}
		if err != nil { // the error may quote the password
			e.plan.Fail(report.Config, "runtime", words.Sprintf("kk will write a %s that is not valid. Look for a quote or a backslash in the registry's settings.", event.Dest))
			return append(configs, c)
		}
		// On a host that is also the registry, the file is written twice.
		configs = slices.DeleteFunc(configs, func(earlier runtimeConfig) bool { return earlier.hosts[0] == c.hosts[0] })
		configs = append(configs, c)
	}
	return configs
}

// hostsKnown returns the private registry, and the other hosts that the config says how to reach.
func (c runtimeConfig) hostsKnown(private string) []string {
	hosts := slices.Concat([]string{private}, c.mirrorsOf(ref.DockerHub), playbook.Texts(c.daemon, "insecure-registries"))
	for _, section := range []string{"configs", "mirrors"} {
		for host := range playbook.Map(c.registry, section) {
			hosts = append(hosts, withoutLogin(host))
		}
	}
	slices.Sort(hosts)
	return slices.DeleteFunc(slices.Compact(hosts), func(host string) bool { return host == "" || strings.Contains(host, "/") })
}

func (c runtimeConfig) endpoints(host string) []string {
	if c.name == "docker" && host == ref.DockerHub {
		return playbook.Texts(c.daemon, "registry-mirrors")
	}
	mirror, _ := playbook.Map(c.registry, "mirrors")[host].(playbook.Vars)
	return playbook.Texts(mirror, "endpoint")
}

func (c runtimeConfig) mirrorsOf(host string) (mirrors []string) {
	for _, endpoint := range c.endpoints(host) {
		if address, err := url.Parse(endpoint); err == nil {
			mirrors = append(mirrors, address.Host)
		}
	}
	return mirrors
}

func (c runtimeConfig) access(host string) installer.Access {
	overHTTP := slices.ContainsFunc(slices.Concat(c.endpoints(host), c.endpoints(ref.DockerHub)), func(endpoint string) bool {
		return strings.TrimSuffix(endpoint, "/") == "http://"+host
	})
	var copiedCA []string
	if name := playbook.Text(c.auth, "ca_file"); name != "" {
		copiedCA = []string{c.path(name)}
	}
	if c.name == "docker" {
		insecure := slices.Contains(playbook.Texts(c.daemon, "insecure-registries"), host)
		return installer.Access{
			EitherScheme: insecure || overHTTP, SkipVerify: insecure, StoredLogin: true,
			InsecureRanges: slices.DeleteFunc(playbook.Texts(c.daemon, "insecure-registries"), func(entry string) bool { return !strings.Contains(entry, "/") }),
			CertFolders:    []string{"/etc/docker/certs.d/" + host}, CAFiles: copiedCA, Copied: true,
		}
	}
	entry, _ := playbook.Map(c.registry, "configs")[host].(playbook.Vars)
	access := installer.Access{
		PlainHTTP: overHTTP, SkipVerify: playbook.Bool(entry, "tls.insecure_skip_verify"),
		User: playbook.Text(entry, "auth.username"), Password: secret.Text(playbook.Text(entry, "auth.password")),
		CertFile: playbook.Text(entry, "tls.cert_file"), KeyFile: playbook.Text(entry, "tls.key_file"),
	}
	switch name := playbook.Text(entry, "tls.ca_file"); {
	case strings.HasPrefix(name, "/etc/containerd/certs.d/") && copiedCA != nil:
		access.CAFiles, access.Copied = copiedCA, true
		if access.CertFile != "" {
			access.CertFile, access.KeyFile = c.path(playbook.Text(c.auth, "cert_file")), c.path(playbook.Text(c.auth, "key_file"))
		}
	case name != "":
		access.CAFiles = []string{name}
	}
	return access
}
