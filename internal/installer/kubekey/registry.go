package kubekey

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
	"github.com/gapready/gapready/manifests"
)

// reference is the name of a container image: host/namespace/name:tag. The namespace may be empty, or have several parts.
type reference struct{ host, namespace, name, tag string }

// parseReference takes docker.io for a name without a host.
func parseReference(text string) reference {
	host, rest, hasSlash := strings.Cut(text, "/")
	isHost := strings.ContainsAny(host, ".:") || host == "localhost"
	if !hasSlash {
		return parseReference("docker.io/library/" + text)
	}
	if !isHost {
		return parseReference("docker.io/" + text)
	}
	namespace, last := path.Split(rest)
	name, tag, _ := strings.Cut(last, ":")
	return reference{host, strings.TrimSuffix(namespace, "/"), name, tag}
}

func (r reference) repository() string { return path.Join(r.namespace, r.name) }

func (r reference) withoutTag() string { return path.Join(r.host, r.repository()) }

func (r reference) String() string { return r.withoutTag() + ":" + r.tag }

// registry adds to the facts what must stay out of them, and the rules for names.
type registry struct {
	facts.Registry
	user     string
	password config.Secret
	// certificates is a folder of them as Docker lays it out, and the files are as version 4 names them.
	certificates, caFile, certFile, keyFile string
	// pushNamespace and pullNamespace give an image's namespace in the registry.
	pushNamespace, pullNamespace func(reference) string
}

func hostOf(address string) string {
	host, _, _ := strings.Cut(address, "/")
	return host
}

func (r registry) pushedAs(image reference) string {
	if r.Address == "" {
		return ""
	}
	return path.Join(r.Address, r.pushNamespace(image), image.name) + ":" + image.tag
}

// withoutUserinfo drops a password that was written into an address.
func withoutUserinfo(address string) string {
	return address[strings.LastIndex(address, "@")+1:]
}

// clusterRegistry reads version 3's settings. The names follow its Image.ImageRepo.
func clusterRegistry(cluster *config.Config, settings manifests.Settings) registry {
	section := cluster.Settings.Under("registry")
	address := withoutUserinfo(section.Text("privateRegistry"))
	host := strconv.Quote(hostOf(address))
	auth := section.Under("auths").Entry(hostOf(address))
	override := section.Text("namespaceOverride")
	listed := slices.Contains(section.List("insecureRegistries"), hostOf(address))
	unverified := auth.IsTrue("skipTLSVerify")
	isDocker := settings["kubernetes.containerManager"] == "docker"
	nodesSkipVerifying := unverified
	if isDocker {
		nodesSkipVerifying = listed
	}

	rewritten := ownNamespace
	if rewrite := section.Under("namespaceRewrite"); settings["kk.rewrites_namespaces"] == "true" && rewrite.Text("policy") == "changePrefix" {
		rewritten = func(image reference) string {
			return changePrefix(image.namespace, rewrite.List("src"), rewrite.Text("dest"))
		}
	}
	overridden := func(image reference) string { return cmp.Or(override, rewritten(image)) }
	r := registry{
		Registry: facts.Registry{
			Address: address, Installed: len(cluster.Roles["registry"]) > 0, Mirrored: len(section.List("registryMirrors")) > 0,
			PlainHTTP: auth.IsTrue("plainHTTP"), Unverified: unverified, Namespace: override,
			NodesAllowHTTP: listed, NodesSkipVerifying: nodesSkipVerifying,
			Lines: facts.RegistryLines{
				Address:        "spec.registry privateRegistry: HOST:PORT",
				PlainHTTP:      "spec.registry.auths " + host + ": {plainHTTP: true}",
				Unverified:     "spec.registry.auths " + host + ": {skipTLSVerify: true}",
				Credentials:    "spec.registry.auths " + host + ": {username: NAME, password: PASSWORD}",
				NodesAllowHTTP: "spec.registry insecureRegistries: [" + host + "]",
				Namespace:      "spec.registry namespaceOverride:",
			},
		},
		user: auth.Text("username"), password: auth.Secret("password"), certificates: auth.Text("certsPath"),
		pushNamespace: rewritten, pullNamespace: overridden,
	}
	if settings["kk.pushes_to_override"] == "true" {
		r.pushNamespace = overridden
	}
	return r
}

// changePrefix replaces the last of the sources that the namespace contains, or else puts the destination before it.
func changePrefix(namespace string, sources []string, destination string) string {
	for _, source := range slices.Backward(sources) {
		if source != "" && strings.Contains(namespace, source) {
			return strings.ReplaceAll(namespace, source, destination)
		}
	}
	return destination + "/" + namespace
}

// variablesRegistry reads version 4's settings, with the defaults of its role image-registry.
func variablesRegistry(variables *config.Config, settings manifests.Settings) registry {
	section := variables.Settings.Under("image_registry")
	auth := section.Under("auth")
	hasType := section.Text("type") != ""
	address := withoutUserinfo(auth.Text("registry"))
	r := registry{
		user: auth.Text("username"), password: auth.Secret("password"),
		caFile: auth.Text("ca_file"), certFile: auth.Text("cert_file"), keyFile: auth.Text("key_file"),
		pushNamespace: ownNamespace, pullNamespace: ownNamespace,
	}
	if hasType {
		address = cmp.Or(address, section.Text("ha_vip"), firstRegistryHost(variables))
		r.user = cmp.Or(r.user, "admin")
		r.password = cmp.Or(r.password, "Harbor12345")
	}
	unverified := cmp.Or(auth.Summary("skip_tls_verify"), strconv.FormatBool(!hasType)) == "true"
	listed := slices.Contains(variables.Settings.List("cri.registry.insecure_registries"), hostOf(address))
	isDocker := settings["cri.container_manager"] == "docker"
	r.Registry = facts.Registry{
		Address: address, Installed: hasType && len(variables.Roles["image_registry"]) > 0,
		Mirrored:  len(variables.Settings.List("cri.registry.mirrors")) > 0,
		PlainHTTP: auth.IsTrue("plain_http"), Unverified: unverified,
		NodesAllowHTTP: listed || isDocker && unverified, NodesSkipVerifying: unverified,
		Lines: facts.RegistryLines{
			Address:        "spec.image_registry.auth registry: HOST:PORT",
			PlainHTTP:      "spec.image_registry.auth plain_http: true",
			Unverified:     "spec.image_registry.auth skip_tls_verify: true",
			Credentials:    "spec.image_registry auth: {username: NAME, password: PASSWORD}",
			NodesAllowHTTP: "spec.cri.registry insecure_registries: [" + strconv.Quote(hostOf(address)) + "]",
			Pushed:         pushedKey, Arches: archesKey,
		},
	}
	return r
}

func firstRegistryHost(variables *config.Config) string {
	for _, host := range variables.Hosts {
		if slices.Contains(host.Roles, "image_registry") {
			own := variables.SettingsOf(host)
			return cmp.Or(own.Text("internal_ipv4"), own.Text("internal_ipv6"))
		}
	}
	return ""
}

func ownNamespace(image reference) string { return image.namespace }
