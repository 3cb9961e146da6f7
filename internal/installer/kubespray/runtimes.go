package kubespray

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/netip"
	"net/url"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/stock/images"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// addRegistries puts the registries that will be pulled from into the plan, and returns them.
func (l *lookups) addRegistries() []installer.Registry {
	for _, kind := range l.answer.Kinds {
		for _, host := range slices.Sorted(maps.Keys(l.pullers[kind])) {
			for _, registry := range kind.registriesFor(host) {
				if strings.HasPrefix(registry.Prefix, "/") {
					l.doubtImagesOf(host, words.Sprintf("gapready cannot test a mirror whose path does not start with /v2"))
					continue
				}
				l.noteLoopback(registry.Host, l.pullers[kind][host])
				l.addRegistry(registry, l.pullers[kind][host])
			}
		}
	}
	return l.plan.Registries
}

func (l *lookups) doubtImagesOf(host, reason string) {
	for name := range l.pulled {
		if ref.Parse(name).Host == host {
			l.doubts[name] = reason
		}
	}
}

// addRegistry keeps one entry for all the nodes that reach a registry in the same way.
func (l *lookups) addRegistry(registry installer.Registry, clients []string) {
	i := slices.IndexFunc(l.plan.Registries, func(other installer.Registry) bool {
		return other.Host == registry.Host && other.Prefix == registry.Prefix && other.Runtime == registry.Runtime && reflect.DeepEqual(other.Pull, registry.Pull)
	})
	if i < 0 {
		i = len(l.plan.Registries)
		l.plan.Registries = append(l.plan.Registries, registry)
	}
	known := &l.plan.Registries[i]
	known.MirrorOf = lists.AppendNew(known.MirrorOf, registry.MirrorOf...)
	for _, name := range clients {
		if l.nodes[name] != nil {
			known.Nodes = lists.AppendNew(known.Nodes, name)
		}
	}
}

// registriesFor returns the site's registries that the kind's runtime asks for the images of a host, in order.
func (k *kind) registriesFor(host string) []installer.Registry {
	var all []installer.Registry
	runtime := k.text("container_manager")
	switch runtime {
	case "docker":
		all = k.dockerRegistries(host)
	case "crio":
		all = k.crioRegistries(host)
	default:
		all = k.containerdRegistries(host)
	}
	all = slices.DeleteFunc(all, func(registry installer.Registry) bool { return images.IsPublic(registry.Host) })
	// The last is the host itself. A site that sets a mirror for a name often has no server of that name.
	if len(all) > 1 && all[len(all)-1].Host == host {
		all = all[:len(all)-1]
	}
	for i := range all {
		registry := &all[i]
		registry.Runtime, registry.Pull.Direct = runtime, true
		registry.Pull.StoredLogin = runtime == "docker" || strings.Contains(k.text("image_pull_command"), "nerdctl")
		registry.Lines = linesFor(runtime, registry.Host, k.Settings.get("containerd_registries_mirrors").value != nil)
		if registry.Host != host {
			registry.MirrorOf = []string{host}
		}
		registry.Push = installer.Access{PlainHTTP: registry.Pull.PlainHTTP, EitherScheme: registry.Pull.EitherScheme, SkipVerify: registry.Pull.SkipVerify, Direct: true}
		registry.Push.User, registry.Push.Password = registry.Pull.User, registry.Pull.Password
		if registry.Push.User == "" {
			registry.Push.User, registry.Push.Password = loginIn(k.Settings.get("login_for_push"), registry.Host)
		}
	}
	return all
}

// insecure is the access of a runtime that accepts any certificate, and plain HTTP too.
var insecure = installer.Access{EitherScheme: true, SkipVerify: true}

// containerdRegistries follows the client that pulls first. That is nerdctl or ctr in the download role, and those read
// hosts.toml but not containerd's own config. So containerd_registry_auth counts only when the kubelet does the pulling.
func (k *kind) containerdRegistries(host string) []installer.Registry {
	var all []installer.Registry
	declared := k.Settings.get("containerd_registries_mirrors").list()
	for _, prefix := range []string{host, "_default"} {
		for _, entry := range declared {
			if entry.get("prefix").text() == prefix {
				all = hostsFile(entry) // a later entry overwrites the file
			}
		}
		if all != nil {
			break
		}
	}
	if !k.pullsAhead() {
		all = append(all, endpoints(k.Settings.get("containerd_registries").get(host), false)...)
	}
	if !k.pullsAhead() || k.is("containerd_use_config_path") {
		all = append(all, endpoints(k.Settings.get("containerd_insecure_registries").get(host), true)...)
	}
	own := installer.Registry{Host: host, Pull: installer.Access{CertFolders: []string{"/etc/containerd/certs.d/" + host}}}
	if isLoopback(host) || k.pullsAhead() && strings.Contains(k.text("image_pull_command"), "--insecure-registry") {
		own.Pull = insecure
	}
	all = append(all, own)
	for i := range all {
		if pull := &all[i].Pull; !k.pullsAhead() && pull.User == "" {
			pull.User, pull.Password = loginIn(k.Settings.get("containerd_registry_auth"), all[i].Host)
		}
	}
	return all
}

// hostsFile returns the hosts of one entry of containerd_registries_mirrors.
func hostsFile(entry setting) []installer.Registry {
	var all []installer.Registry
	for _, mirror := range entry.get("mirrors").list() {
		if capabilities := mirror.get("capabilities").texts(); capabilities != nil && !slices.Contains(capabilities, "pull") {
			continue
		}
		registry := endpoint(mirror.get("host").text(), mirror.get("override_path").isTrue())
		pull := &registry.Pull
		pull.SkipVerify, pull.CAFiles = mirror.get("skip_verify").isTrue(), mirror.get("ca").texts()
		for _, pair := range mirror.get("client").list() {
			if paths := pair.texts(); len(paths) == 2 {
				pull.CertFile, pull.KeyFile = paths[0], cmp.Or(paths[1], paths[0])
			}
		}
		for _, name := range mirror.get("header").keys() {
			if strings.EqualFold(name, "Authorization") {
				pull.User, pull.Password = decodeLogin(strings.TrimPrefix(strings.Join(mirror.get("header").get(name).texts(), ""), "Basic "))
			}
		}
		all = append(all, registry)
	}
	if server := entry.get("server").text(); server != "" && all == nil {
		all = append(all, endpoint(server, false))
	}
	return all
}

func endpoints(addresses setting, skipVerify bool) []installer.Registry {
	var all []installer.Registry
	for _, address := range addresses.texts() {
		registry := endpoint(address, false)
		registry.Pull.SkipVerify = skipVerify
		all = append(all, registry)
	}
	return all
}

// endpoint reads a mirror's address as containerd does. The Prefix keeps its slash if the path is not below /v2.
func endpoint(address string, isWholePath bool) installer.Registry {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return installer.Registry{Prefix: "/"}
	}
	root := path.Clean("/" + parsed.Path)
	if !isWholePath && !strings.HasSuffix(root, "/v2") {
		root = path.Join(root, "v2")
	}
	prefix := strings.TrimSuffix(strings.TrimPrefix(root+"/", "/v2/"), "/")
	if root == "/" {
		prefix = root
	}
	return installer.Registry{Host: parsed.Host, Prefix: prefix, Pull: installer.Access{PlainHTTP: parsed.Scheme == "http"}}
}

func (k *kind) crioRegistries(host string) []installer.Registry {
	locations := []setting{{map[string]any{"location": host}}}
	for _, entry := range k.Settings.get("crio_registries").list() {
		if cmp.Or(entry.get("prefix").text(), entry.get("location").text()) == host {
			locations = append(entry.get("mirrors").list(), entry)
		}
	}
	var all []installer.Registry
	for _, location := range locations {
		var registry installer.Registry
		registry.Host, registry.Prefix, _ = strings.Cut(cmp.Or(location.get("location").text(), host), "/")
		if location.get("insecure").isTrue() || isListed(k.Settings.get("crio_insecure_registries"), registry.Host) {
			registry.Pull = insecure
		}
		registry.Pull.CertFolders = []string{"/etc/containers/certs.d/" + registry.Host, "/etc/docker/certs.d/" + registry.Host}
		registry.Pull.User, registry.Pull.Password = loginIn(k.Settings.get("crio_registry_auth"), registry.Host)
		all = append(all, registry)
	}
	return all
}

// dockerRegistries has mirrors only for Docker Hub, as Docker has.
func (k *kind) dockerRegistries(host string) []installer.Registry {
	var all []installer.Registry
	if host == ref.DockerHub {
		all = endpoints(k.Settings.get("docker_registry_mirrors"), false)
	}
	all = append(all, installer.Registry{Host: host})
	for i := range all {
		registry := &all[i]
		if !registry.Pull.PlainHTTP && (isLoopback(registry.Host) || isListed(k.Settings.get("docker_insecure_registries"), registry.Host)) {
			registry.Pull = insecure
		}
		registry.Pull.CertFolders = []string{"/etc/docker/certs.d/" + registry.Host}
	}
	return all
}

// isListed reports whether a list of insecure registries has the host, or a range with its address.
func isListed(list setting, host string) bool {
	address, _ := netip.ParseAddr((&url.URL{Host: host}).Hostname()) // no range contains a name
	return slices.ContainsFunc(list.texts(), func(entry string) bool {
		network, err := netip.ParsePrefix(entry)
		return strings.TrimPrefix(strings.TrimPrefix(entry, "http://"), "https://") == host || err == nil && network.Contains(address)
	})
}

// loginIn returns the login for a host from containerd_registry_auth or crio_registry_auth.
func loginIn(logins setting, host string) (string, secret.Text) {
	for _, login := range logins.list() {
		switch {
		case login.get("registry").text() != host:
		case login.get("username").text() != "":
			return login.get("username").text(), secret.Text(login.get("password").text())
		default:
			return decodeLogin(login.get("auth").text())
		}
	}
	return "", ""
}

func decodeLogin(encoded string) (string, secret.Text) {
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	user, password, isLogin := strings.Cut(string(decoded), ":")
	if err != nil || !isLogin {
		return "", ""
	}
	return user, secret.Text(password)
}

// linesFor returns the settings that change how a runtime reaches a registry. hasMirrors is set from Kubespray 2.23 on.
func linesFor(runtime, host string, hasMirrors bool) installer.RegistryLines {
	lines := installer.RegistryLines{File: "group_vars/all/" + strings.Replace(runtime, "crio", "cri-o", 1) + ".yml"}
	mirror := func(scheme, more string) string {
		return `containerd_registries_mirrors: [{prefix: "` + host + `", mirrors: [{host: "` + scheme + "://" + host + `", capabilities: [pull, resolve]` + more + "}]}]"
	}
	switch {
	case runtime == "docker" || runtime == "crio":
		lines.PullHTTP = runtime + `_insecure_registries: ["` + host + `"]`
		lines.PullUnverified = lines.PullHTTP
		if runtime == "crio" {
			lines.Login = `crio_registry_auth: [{registry: "` + host + `", username: USER, password: PASSWORD}]`
		}
	case hasMirrors:
		lines.PullHTTP, lines.PullUnverified = mirror("http", ""), mirror("https", ", skip_verify: true")
		lines.PullCA = mirror("https", ", ca: [FILE]")
		lines.Login = mirror("https", `, header: {Authorization: "Basic {{ 'USER:PASSWORD' | b64encode }}"}`)
	default:
		lines.PullHTTP = `containerd_insecure_registries: {"` + host + `": "http://` + host + `"}`
		lines.PullUnverified = strings.Replace(lines.PullHTTP, "http://", "https://", 1)
	}
	return lines
}
