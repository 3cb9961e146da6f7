package kubespray

import (
	"fmt"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/dev/rig"
)

func TestRegistriesFor(t *testing.T) {
	const mirror = "containerd_registries_mirrors: [{prefix: %s, mirrors: [{%s}]}]"
	for _, test := range []struct{ name, host, settings, want string }{
		{"containerd speaks HTTPS to a registry that is not declared", "hub:5000", "", "https://hub:5000/"},
		{"containerd takes either scheme on loopback", "localhost:5000", "", "either://localhost:5000/ unverified"},
		{"a public host without a mirror", "quay.io", "", ""},
		{"plain HTTP is declared", "hub:5000", fmt.Sprintf(mirror, "'hub:5000'", "host: 'http://hub:5000'"), "http://hub:5000/"},
		{"another registry is declared", "hub:5000", fmt.Sprintf(mirror, "hub", "host: 'http://hub'"), "https://hub:5000/"},
		{"a mirror", "quay.io", fmt.Sprintf(mirror, "quay.io", "host: 'https://hub', skip_verify: true"), "https://hub/ unverified mirror"},
		{"a mirror for every host", "quay.io", fmt.Sprintf(mirror, "_default", "host: 'http://hub'"), "http://hub/ mirror"},
		{"a mirror on the internet", "docker.io", fmt.Sprintf(mirror, "docker.io", "host: 'https://registry-1.docker.io'"), ""},
		{"a mirror that only resolves", "quay.io", fmt.Sprintf(mirror, "quay.io", "host: 'http://hub', capabilities: [resolve]"), ""},
		{"a project of Harbor", "quay.io", fmt.Sprintf(mirror, "quay.io", "host: 'https://hub/v2/quay', override_path: true"), "https://hub/quay mirror"},
		{"a project without override_path", "quay.io", fmt.Sprintf(mirror, "quay.io", "host: 'https://hub/v2/quay'"), "https://hub/quay/v2 mirror"},
		{"a login in a header", "hub", fmt.Sprintf(mirror, "hub", "host: 'https://hub', header: {Authorization: Basic bWU6cHc=}"), "https://hub/ me:pw"},
		{"nerdctl does not read containerd's login", "hub", "containerd_registry_auth: [{registry: hub, username: me, password: pw}]", "https://hub/"},
		{"the kubelet has containerd's login", "hub", "download_container: false, containerd_registry_auth: [{registry: hub, auth: bWU6cHc=}]", "https://hub/ me:pw"},
		{"nerdctl before 2.23", "hub", "image_pull_command: nerdctl pull --insecure-registry", "either://hub/ unverified"},
		{"nerdctl does not read containerd's mirrors", "quay.io", "containerd_registries: {quay.io: 'http://hub'}", ""},
		{"the kubelet has containerd's mirrors", "quay.io", "download_container: false, containerd_registries: {quay.io: 'http://hub'}", "http://hub/ mirror"},
		{"CRI-O", "hub", "container_manager: crio, crio_registry_auth: [{registry: hub, username: me, password: pw}]", "https://hub/ me:pw"},
		{"CRI-O, insecure", "hub", "container_manager: crio, crio_registries: [{location: hub, insecure: true}]", "either://hub/ unverified"},
		{"CRI-O, another location", "quay.io", "container_manager: crio, crio_registries: [{prefix: quay.io, location: hub/quay}]", "https://hub/quay mirror"},
		{"CRI-O, a mirror", "quay.io", "container_manager: crio, crio_registries: [{location: quay.io, mirrors: [{location: hub, insecure: true}]}]", "either://hub/ unverified mirror"},
		{"Docker, an insecure range", "10.0.0.5:5000", "container_manager: docker, docker_insecure_registries: [10.0.0.0/8]", "either://10.0.0.5:5000/ unverified"},
		{"Docker's mirror", "docker.io", "container_manager: docker, docker_registry_mirrors: ['http://hub']", "http://hub/ mirror"},
		{"Docker mirrors only Docker Hub", "quay.io", "container_manager: docker, docker_registry_mirrors: ['http://hub']", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			settings := map[string]any{"download_container": true}
			rig.Must(t, yaml.Unmarshal([]byte("{"+test.settings+"}"), &settings))
			var got []string
			for _, registry := range (&kind{Settings: setting{settings}}).registriesFor(test.host) {
				scheme := map[[2]bool]string{{}: "https", {true, false}: "http", {false, true}: "either"}[[2]bool{registry.Pull.PlainHTTP, registry.Pull.EitherScheme}]
				got = append(got, scheme+"://"+registry.Host+"/"+registry.Prefix)
				if registry.Pull.SkipVerify {
					got = append(got, "unverified")
				}
				if registry.Pull.User != "" {
					got = append(got, registry.Pull.User+":"+string(registry.Pull.Password))
				}
				if registry.MirrorOf != nil {
					got = append(got, "mirror")
				}
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
