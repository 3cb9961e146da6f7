package ref

import (
	"strings"
	"testing"

	_ "github.com/gapready/gapready/internal/dev/offline"
)

var sum = "sha256:" + strings.Repeat("ab", 32)

func TestParse(t *testing.T) {
	tests := []struct {
		name, text string
		want       Ref
		full       string
	}{
		{"bare name", "nginx", Ref{"docker.io", "library", "nginx", "latest", ""}, "docker.io/library/nginx:latest"},
		{"tag is no port", "redis:5.0", Ref{"docker.io", "library", "redis", "5.0", ""}, "docker.io/library/redis:5.0"},
		{"namespace is no host", "calico/node:v3", Ref{"docker.io", "calico", "node", "v3", ""}, "docker.io/calico/node:v3"},
		{"old name of Docker Hub", "index.docker.io/redis:5", Ref{"docker.io", "library", "redis", "5", ""}, "docker.io/library/redis:5"},
		{"no namespace", "registry.k8s.io/pause:3.9", Ref{"registry.k8s.io", "", "pause", "3.9", ""}, "registry.k8s.io/pause:3.9"},
		{"port and two namespaces", "hub:5000/a/b/c:1", Ref{"hub:5000", "a/b", "c", "1", ""}, "hub:5000/a/b/c:1"},
		{"localhost", "localhost/c:1", Ref{"localhost", "", "c", "1", ""}, "localhost/c:1"},
		{"IPv6", "[fd00::1]:5000/a/c:1", Ref{"[fd00::1]:5000", "a", "c", "1", ""}, "[fd00::1]:5000/a/c:1"},
		{"digest", "quay.io/a/c@" + sum, Ref{"quay.io", "a", "c", "", sum}, "quay.io/a/c@" + sum},
		{"tag and digest", "quay.io/a/c:1@" + sum, Ref{"quay.io", "a", "c", "1", sum}, "quay.io/a/c:1@" + sum},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got := Parse(test.text)
			if got != test.want || got.String() != test.full || !Valid(test.text) {
				t.Errorf("got %#v, spelled %s, valid %t", got, got, Valid(test.text))
			}
		})
	}
}

func TestNamesThatARuntimeRefuses(t *testing.T) {
	for _, text := range []string{"", "hub.local//pause:3.9", "http://hub.local/pause:3.9", "hub.local/Calico/node:1",
		"hub.local/a:<no value>", "hub.local/a:", "hub.local/../a:1", "hub.local/a@sha256:12", "u:p@hub.local/a:1"} {
		if Valid(text) {
			t.Errorf("%q is taken for valid", text)
		}
	}
}
