package kubekey3

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
)

func TestHowKKAndTheNodesReachTheRegistry(t *testing.T) {
	type access = installer.Access
	auths := func(settings string) edit {
		return replace(`{username: admin, password: "s3cr3t", skipTLSVerify: true}`, "{"+settings+"}")
	}
	insecure := func(entry string) edit { return replace("    auths", "    insecureRegistries: ["+entry+"]\n    auths") }
	docker, certs := []string{"/etc/docker/certs.d/hub.test"}, t.TempDir()
	rig.Write(t, certs, map[string]string{"ca.crt": ""})
	tests := []struct {
		name       string
		edit       edit
		push, pull access
	}{
		{"Docker's folder counts for the push, and not for containerd", auths(""), access{CertFolders: docker}, access{}},
		{"Docker's folder counts for Docker", all(auths(""), onDocker), access{CertFolders: docker}, access{CertFolders: docker}},
		{"login", auths("username: u, password: p"), access{CertFolders: docker, User: "u", Password: "p"}, access{User: "u", Password: "p"}},
		{"skipTLSVerify", auths("skipTLSVerify: true"), access{CertFolders: docker, SkipVerify: true}, access{SkipVerify: true}},
		{"skipTLSVerify does not reach Docker", all(auths("skipTLSVerify: true"), onDocker), access{CertFolders: docker, SkipVerify: true}, access{CertFolders: docker}},
		{"plainHTTP does not reach the nodes", auths("plainHTTP: true"), access{CertFolders: docker, PlainHTTP: true, SkipVerify: true}, access{SkipVerify: true}},
		{"insecure for containerd is HTTP only", all(auths(""), insecure("hub.test")), access{CertFolders: docker}, access{PlainHTTP: true}},
		{"insecure for Docker", all(auths(""), insecure("hub.test"), onDocker), access{CertFolders: docker}, access{CertFolders: docker, EitherScheme: true, SkipVerify: true}},
		{"insecure range", all(auths(""), insecure("10.0.0.0/8"), onDocker), access{CertFolders: docker}, access{CertFolders: docker, InsecureRanges: []string{"10.0.0.0/8"}}},
		{"certsPath is not copied", auths("certsPath: " + certs), access{CertFolders: []string{certs}}, access{CAFiles: []string{filepath.Join(certs, "ca.crt")}}},
		{"nodeEtcHosts", all(auths(""), add(`dns: {nodeEtcHosts: "192.0.2.9 other hub.test"}`)), access{CertFolders: docker, Address: "192.0.2.9"}, access{Address: "192.0.2.9"}},
		{"name of a host", all(auths(""), replace("hub.test", "node2")), access{CertFolders: []string{"/etc/docker/certs.d/node2"}, Address: "192.0.2.2"}, access{Address: "192.0.2.2"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got := planOf(t, all(replace(", registry: [node3]", ""), test.edit)).Registries[0]
			test.pull.StoredLogin = got.Runtime == "docker"
			if diff := cmp.Diff([]access{test.push, test.pull}, []access{got.Push, got.Pull}, cmpopts.EquateEmpty()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestMirrorsOfDockerHub(t *testing.T) {
	plan := planOf(t, replace("privateRegistry: hub.test", "registryMirrors: ['https://docker.m.daocloud.io', 'http://cache.test:5000']"))
	pulls := plan.Pulls()
	if len(pulls) != 1 || pulls[0].Host != "cache.test:5000" || !pulls[0].Pull.PlainHTTP || !pulls[0].Serves("docker.io") {
		t.Errorf("got %+v", pulls)
	}
}

func TestKubeSphereInTheConfig(t *testing.T) {
	plan := planOf(t, all(replace("    auths", "    namespaceOverride: ksio\n    auths"), func(s *site) {
		s.config += "---\nkind: ClusterConfiguration\nmetadata: {labels: {version: v3.4.1}}\nspec:\n  local_registry: ''\n"
	}))
	for _, name := range strings.Fields("ksio/ks-installer:v3.4.1 kubesphere/ks-console:v3.4.1 ksio/provisioner-localpv:3.3.0") {
		if !slices.ContainsFunc(plan.Needs, func(wanted need.Need) bool { return wanted.At == "hub.test/"+name }) {
			t.Errorf("%s is not needed", name)
		}
	}
	if diff := cmp.Diff([]finding{{report.Config, report.Warn, "kubesphere-namespace-override"}}, findingsOf(plan)); diff != "" {
		t.Error(diff)
	}
}
