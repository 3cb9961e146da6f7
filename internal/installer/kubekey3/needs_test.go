package kubekey3

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
)

// places returns where kk looks for each need, with the arch of an image.
func places(plan *installer.Plan) (places []string) {
	for _, wanted := range plan.Needs {
		place := strings.TrimPrefix(wanted.At, "hub.test/")
		if wanted.Kind == need.Image && wanted.Arch != "amd64" {
			place += "@" + wanted.Arch
		}
		places = append(places, place)
	}
	return places
}

func TestNeedsOfEachRelease(t *testing.T) {
	defaults := replace("version: v1.28.8, containerManager: containerd", "")
	for _, c := range []struct {
		name string
		edit edit
		want string
	}{
		{"3.1.12", all(), `kube/v1.28.8/amd64/kubeadm kube/v1.28.8/amd64/kubelet kube/v1.28.8/amd64/kubectl helm/v3.18.5/amd64/helm
			cni/v1.2.0/amd64/cni-plugins-linux-amd64-v1.2.0.tgz crictl/v1.29.0/amd64/crictl-v1.29.0-linux-amd64.tar.gz
			etcd/v3.5.24/amd64/etcd-v3.5.24-linux-amd64.tar.gz containerd/1.7.13/amd64/containerd-1.7.13-linux-amd64.tar.gz
			runc/v1.1.12/amd64/runc.amd64 cni/v3.27.4/amd64/calicoctl registry/registry/2/amd64/registry-2-linux-amd64.tar.gz
			kubesphere/pause:3.9 coredns/coredns:1.9.3 kubesphere/kube-apiserver:v1.28.8 kubesphere/kube-controller-manager:v1.28.8
			kubesphere/kube-scheduler:v1.28.8 kubesphere/kube-proxy:v1.28.8 kubesphere/k8s-dns-node-cache:1.22.20
			calico/kube-controllers:v3.27.4 calico/cni:v3.27.4 calico/node:v3.27.4 calico/pod2daemon-flexvol:v3.27.4`},
		{"3.0.7 with its defaults and Harbor", all(onRelease("v3.0.7"), defaults, withHarbor), `kube/v1.23.10/amd64/kubeadm kube/v1.23.10/amd64/kubelet
			kube/v1.23.10/amd64/kubectl helm/v3.9.0/amd64/helm cni/v0.9.1/amd64/cni-plugins-linux-amd64-v0.9.1.tgz
			crictl/v1.24.0/amd64/crictl-v1.24.0-linux-amd64.tar.gz etcd/v3.4.13/amd64/etcd-v3.4.13-linux-amd64.tar.gz
			docker/20.10.8/amd64/docker-20.10.8.tgz registry/harbor/v2.5.3/amd64/harbor-offline-installer-v2.5.3.tgz
			registry/compose/v2.2.2/amd64/docker-compose-linux-x86_64
			kubesphere/pause:3.6 coredns/coredns:1.8.6 kubesphere/kube-apiserver:v1.23.10 kubesphere/kube-controller-manager:v1.23.10
			kubesphere/kube-scheduler:v1.23.10 kubesphere/kube-proxy:v1.23.10 kubesphere/k8s-dns-node-cache:1.15.12
			calico/kube-controllers:v3.23.2 calico/cni:v3.23.2 calico/node:v3.23.2 calico/pod2daemon-flexvol:v3.23.2`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if diff := cmp.Diff(strings.Fields(c.want), places(planOf(t, c.edit))); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestVersionsThatChangeWithTheRelease(t *testing.T) {
	for release, want := range map[string]string{
		"v3.0.8":  "{v1.23.10 v3.4.13 v3.9.0 v1.2.0 v1.24.0 1.6.4 v1.1.1 20.10.8 v2.2.2 v2.5.3 v3.23.2 v1.11.7 v1.10.6 1.15.12 2.3 v0.5.0}",
		"v3.0.13": "{v1.23.10 v3.4.13 v3.9.0 v1.2.0 v1.24.0 1.6.4 v1.1.1 24.0.6 v2.2.2 v2.5.3 v3.26.1 v1.11.7 v1.10.6 1.15.12 2.3 v0.5.0}",
		"v3.1.0":  "{v1.23.15 v3.5.13 v3.14.3 v1.2.0 v1.29.0 1.7.13 v1.1.12 24.0.9 v2.26.1 v2.10.1 v3.27.2 v1.15.3 v1.10.10 1.22.20 2.9.6-alpine v0.7.2}",
		"v3.1.5":  "{v1.23.15 v3.5.13 v3.14.3 v1.2.0 v1.29.0 1.7.13 v1.1.12 24.0.9 v2.26.1 v2.10.1 v3.27.3 v1.15.3 v1.10.10 1.22.20 2.9.6-alpine v0.7.2}",
		"v3.1.11": "{v1.23.17 v3.5.13 v3.18.5 v1.2.0 v1.29.0 1.7.13 v1.1.12 24.0.9 v2.26.1 v2.10.1 v3.27.4 v1.15.3 v1.10.10 1.22.20 2.9.6-alpine v0.7.2}",
	} {
		if got := fmt.Sprint(versionsOf(release)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", release, got, want)
		}
	}
}

func TestWhatASettingAddsAndDrops(t *testing.T) {
	const calico = "cni/v3.27.4/amd64/calicoctl calico/kube-controllers:v3.27.4 calico/cni:v3.27.4 calico/node:v3.27.4 calico/pod2daemon-flexvol:v3.27.4"
	kubernetes := func(setting string) edit { return replace("v1.28.8,", "v1.28.8, "+setting+",") }
	workers := func(count int) edit {
		var hosts strings.Builder
		for number := 4; number <= count; number++ {
			fmt.Fprintf(&hosts, "  - {name: node%d, address: 192.0.2.%[1]d}\n", number)
		}
		return all(replace("  roleGroups:", hosts.String()+"  roleGroups:"), replace("node[1:2]", fmt.Sprintf("node[1:%d]", count)))
	}
	usual := places(planOf(t, all()))
	for _, c := range []struct {
		name        string
		edit        edit
		adds, drops string
	}{
		{"Docker", onDocker, "docker/24.0.9/amd64/docker-24.0.9.tgz cri-dockerd/0.3.10/amd64/cri-dockerd-0.3.10.tgz",
			"containerd/1.7.13/amd64/containerd-1.7.13-linux-amd64.tar.gz runc/v1.1.12/amd64/runc.amd64"},
		{"Harbor", withHarbor, `registry/harbor/v2.10.2/amd64/harbor-offline-installer-v2.10.2.tgz registry/compose/v2.26.1/amd64/docker-compose-linux-x86_64
			docker/24.0.9/amd64/docker-24.0.9.tgz`, "registry/registry/2/amd64/registry-2-linux-amd64.tar.gz"},
		{"flannel", add("network: {plugin: flannel}"), "flannel/flannel:v0.21.3 flannel/flannel-cni-plugin:v1.1.2", calico},
		{"Cilium", add("network: {plugin: cilium}"), "cilium/cilium:v1.15.3 cilium/operator-generic:v1.15.3", calico},
		{"Kube-OVN", add("network: {plugin: kubeovn}"), "kubeovn/kube-ovn:v1.10.10", calico},
		{"Hybridnet", add("network: {plugin: hybridnet}"), "hybridnetdev/hybridnet:v0.8.6", calico},
		{"Multus", add("network: {multusCNI: {enabled: true}}"), "kubesphere/multus-cni:v3.8", ""},
		{"local storage", add("storage: {openebs: {basePath: /data}}"), "openebs/provisioner-localpv:3.3.0 openebs/linux-utils:3.3.0", ""},
		{"Typha", add("network: {calico: {typha: {enabled: true}}}"), "calico/typha:v3.27.4", ""},
		{"50 nodes", workers(50), "", ""},
		{"51 nodes", workers(51), "calico/typha:v3.27.4", ""},
		{"haproxy", add("controlPlaneEndpoint: {internalLoadbalancer: haproxy}"), "library/haproxy:2.9.6-alpine", ""},
		{"kube-vip", add("controlPlaneEndpoint: {internalLoadbalancer: kube-vip}"), "plndr/kube-vip:v0.7.2", ""},
		{"etcd by kubeadm", add("etcd: {type: kubeadm}"), "kubesphere/etcd:v3.5.24", ""},
		{"external etcd", add("etcd: {type: external}"), "", ""},
		{"no kube-proxy", kubernetes("disableKubeProxy: true"), "", "kubesphere/kube-proxy:v1.28.8"},
		{"no DNS cache", kubernetes("nodelocaldns: false"), "", "kubesphere/k8s-dns-node-cache:1.22.20"},
		{"Kata", kubernetes("kata: {enabled: true}"), "kubesphere/kata-deploy:stable", ""},
		{"feature discovery", kubernetes("nodeFeatureDiscovery: {enabled: true}"), "kubesphere/node-feature-discovery:v0.10.0", ""},
		{"version without a v", replace("v1.28.8", "1.28.8"), "", ""},
		{"worker of another arch", replace("name: node2,", "name: node2, arch: arm64,"), `kube/v1.28.8/arm64/kubeadm kube/v1.28.8/arm64/kubelet
			kube/v1.28.8/arm64/kubectl helm/v3.18.5/arm64/helm cni/v1.2.0/arm64/cni-plugins-linux-arm64-v1.2.0.tgz
			crictl/v1.29.0/arm64/crictl-v1.29.0-linux-arm64.tar.gz etcd/v3.5.24/arm64/etcd-v3.5.24-linux-arm64.tar.gz
			containerd/1.7.13/arm64/containerd-1.7.13-linux-arm64.tar.gz runc/v1.1.12/arm64/runc.arm64 cni/v3.27.4/arm64/calicoctl
			kubesphere/pause:3.9@arm64 coredns/coredns:1.9.3@arm64 kubesphere/kube-proxy:v1.28.8@arm64 kubesphere/k8s-dns-node-cache:1.22.20@arm64
			calico/kube-controllers:v3.27.4@arm64 calico/cni:v3.27.4@arm64 calico/node:v3.27.4@arm64 calico/pod2daemon-flexvol:v3.27.4@arm64`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := places(planOf(t, c.edit))
			if adds, drops := without(got, usual), without(usual, got); !slices.Equal(adds, strings.Fields(c.adds)) || !slices.Equal(drops, strings.Fields(c.drops)) {
				t.Errorf("it adds %v and drops %v", adds, drops)
			}
		})
	}
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

func TestPauseAndCoreDNS(t *testing.T) {
	for _, c := range []struct{ release, kubernetes, runtime, want string }{
		{"v3.1.12", "v1.20.15", docker, "3.2 1.6.9"},
		{"v3.1.12", "v1.20.15", containerd, "3.4.1 1.8.0"},
		{"v3.1.12", "v1.21.5", docker, "3.4.1 1.8.0"},
		{"v3.1.12", "v1.22.12", docker, "3.5 1.8.0"},
		{"v3.1.12", "v1.24.9", docker, "3.7 1.8.6"},
		{"v3.0.0", "v1.25.3", containerd, "3.7 1.8.6"},
		{"v3.0.13", "v1.26.5", containerd, "3.8 1.9.3"},
	} {
		pause, coreDNS := (&cluster{kubeKey: &kubeKey{program: program{release: c.release}}, kubernetes: c.kubernetes, runtime: c.runtime}).pauseAndCoreDNS()
		if got := pause + " " + coreDNS; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestChecksumsComeFromTheUsersKK(t *testing.T) {
	withTable := func(s *site) {
		s.checksums = map[string]map[string]map[string]string{}
		for _, wanted := range planOf(t, all()).Needs {
			s.checksums[wanted.Name] = map[string]map[string]string{"amd64": {wanted.Version: "sum-of-" + wanted.Name}}
		}
	}
	plan := planOf(t, withTable)
	want := need.Need{
		Kind: need.File, Name: "helm", Version: "v3.18.5", Arch: "amd64", Nodes: []string{"node1", "node2", "node3"}, At: "helm/v3.18.5/amd64/helm",
		Checksum: "sha256:sum-of-helm", Source: need.Source{
			Address: "https://get.helm.sh/helm-v3.18.5-linux-amd64.tar.gz", Member: "linux-amd64/helm",
			China: "https://kubernetes-helm.pek3b.qingstor.com/linux-amd64/v3.18.5/helm",
		},
	}
	if diff := cmp.Diff(want, plan.Needs[3]); diff != "" || plan.Findings != nil {
		t.Errorf("%s%v", diff, plan.Findings)
	}
	if findings := planOf(t, all()).Findings; len(findings) != 1 || !findings[0].NotMade {
		t.Errorf("a kk without a table gives %v", findings)
	}
	testRules(t, []ruleCase{
		{"unsupported Kubernetes", all(withTable, replace("v1.28.8", "v1.34.1")), fails("kubernetes")},
		{"binary that kk has no checksum for", all(withTable, func(s *site) { delete(s.checksums, "runc") }), []finding{{report.Binaries, report.Fail, "runc"}}},
	})
}

func TestInstallCommands(t *testing.T) {
	const create = "./kk create cluster -f config.yaml"
	artifact := func(s *site) { s.files["artifact.tgz"] = "not read here" }
	images := withImages("docker.io/calico/cni:v3.27.4", "docker.io/calico/node:v3.27.4", "docker.io/coredns/coredns:1.9.3")
	external := replace(", registry: [node3]", "")
	project := func(name string) string {
		return `curl --cacert kubekey/pki/registry/ca.pem -u admin -H 'Content-Type: application/json' -d '{"project_name":"` + name + `","public":true}' https://hub.test/api/v2.0/projects`
	}
	for _, c := range []struct {
		name string
		edit edit
		want []string
	}{
		{"artifact", all(external, artifact, images), []string{create + " -a artifact.tgz"}},
		{"artifact without images", all(external, artifact), []string{create + " -a artifact.tgz --skip-push-images"}},
		{"no artifact", all(external, images), []string{"./kk artifact images push -f config.yaml --images-dir kubekey/images", create}},
		{"Harbor's projects come between the two commands", all(withHarbor, artifact, images),
			[]string{"./kk init registry -f config.yaml -a artifact.tgz", project("calico"), project("coredns"), create + " -a artifact.tgz"}},
		{"release that is not known", onRelease("v3.2.0"), nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			for _, step := range planOf(t, c.edit).Steps {
				got = append(got, words.Command(step.Args...))
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}
