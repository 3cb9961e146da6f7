package kubekey4

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/opencontainers/go-digest"

	"github.com/gapready/gapready/internal/installer/kubekey4/kktest"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

const calicoChart = "cni/tigera-operator-v3.1.0.tgz"

var calico = map[string]string{
	"Chart.yaml":  "name: tigera-operator\nversion: v3.1.0\n",
	"values.yaml": "{operator: v1.5.1, installation: {}, goldmane: false}",
	"templates/all.yaml": `kind: Deployment
spec: {containers: [{name: operator, image: "{{ .Values.installation.registry }}/tigera/operator:{{ .Values.operator }}"}]}
---
{apiVersion: operator.tigera.io/v1, kind: Installation, spec: {{ toJson .Values.installation }}}
{{- if .Values.goldmane }}
---
{apiVersion: operator.tigera.io/v1, kind: Goldmane}
{{- end }}
`,
}

func TestFilesAndWhereTheyComeFrom(t *testing.T) {
	plan := planOf(t, set("cni: {type: kubeovn}"), func(s *site) { s.nodes[0].OS.Arch = "arm64" })
	file := func(name, version, arch, at string, nodes ...string) need.Need {
		return need.Need{Kind: need.File, Name: name, Version: version, Arch: arch, At: at, Nodes: nodes}
	}
	want := []need.Need{
		file("etcd", "v3.5.1", "arm64", "etcd/v3.5.1/arm64/etcd.tar.gz", "node1"),
		file("kubelet", "v1.33.4", "amd64", "kube/v1.33.4/amd64/kubelet", "node2", "node3"),
		file("kubelet", "v1.33.4", "arm64", "kube/v1.33.4/arm64/kubelet", "node1"),
		file("kubeovn", "v1.0.0", "", "cni/kubeovn-v1.0.0.tgz", "node1"),
	}
	want[0].Source = need.Source{Address: "https://etcd.example/v3.5.1/arm64.tgz", China: "https://china.example/etcd.example/v3.5.1/arm64.tgz"}
	want[3].Source = need.Source{Address: "https://ovn.example/kube-ovn.tgz", China: "https://china.example/ovn.example/kube-ovn.tgz"}
	if diff := cmp.Diff(want, slices.DeleteFunc(plan.Needs, func(n need.Need) bool { return n.Kind != need.File })); diff != "" {
		t.Error(diff)
	}
}

func TestTheVersionOfEtcd(t *testing.T) {
	noVersion := func(s *site) { s.config["kubernetes"] = playbook.Vars{} }
	for _, c := range []struct {
		name             string
		edit             edit
		etcd, kubernetes string
	}{
		{"kk's for that Kubernetes", all(), "v3.5.1", "v1.33.4"},
		{"the config's", set("etcd: {etcd_version: v3.5.9}"), "v3.5.9", "v1.33.4"},
		{"a group's", inInventory("groups: {etcd: {vars: {etcd: {etcd_version: v3.5.8}}}}"), "v3.5.8", "v1.33.4"},
		{"a group's, which 4.0.4 ignores", all(onRelease("v4.0.4"), inInventory("groups: {etcd: {vars: {etcd: {etcd_version: v3.5.8}}}}")), "v3.5.1", "v1.33.4"},
		{"the default Kubernetes", noVersion, "v3.6.1", "v1.34.3"},
		{"that of 4.0.3", all(noVersion, onRelease("v4.0.3")), "v3.5.1", "v1.33.1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			plan := planOf(t, c.edit)
			etcd, kubelet := plan.Needs[0], plan.Needs[1]
			if etcd.Version != c.etcd || kubelet.Version != c.kubernetes || !strings.Contains(etcd.Source.Address, c.etcd) {
				t.Errorf("%+v\n%+v", etcd, kubelet)
			}
		})
	}
}

func TestImages(t *testing.T) {
	const kubernetes = `coredns/coredns:v1.1.0 kubernetes/kube-apiserver:v1.33.4 kubernetes/kube-controller-manager:v1.33.4
		kubernetes/kube-scheduler:v1.33.4 kubernetes/pause:3.10 `
	const proxy = "kubernetes/kube-proxy:v1.33.4 "
	const installation = `calico/cni:v3.1.0 calico/csi:v3.1.0 calico/kube-controllers:v3.1.0 calico/node-driver-registrar:v3.1.0
		calico/node:v3.1.0 calico/pod2daemon-flexvol:v3.1.0 calico/typha:v3.1.0 `
	noPlugin, chart := set("cni: {type: none}"), inWork(calicoChart, string(kktest.Chart(calico)))
	for _, c := range []struct {
		name string
		edit edit
		want string
	}{
		{"kubeadm's", noPlugin, kubernetes + proxy},
		{"without kube-proxy", all(noPlugin, set("kubernetes: {skip_phases: [addon/kube-proxy]}")), kubernetes},
		{"etcd in a pod", all(noPlugin, set("etcd: {deployment_type: internal}")), kubernetes + proxy + "kubernetes/etcd:v3.5.1"},
		{"a static pod", all(noPlugin, set("kubernetes: {vip: 192.0.2.250}")), kubernetes + proxy + "plndr/kube-vip:v1"},
		{
			"a missing chart's, from kk's list", all(),
			kubernetes + proxy + installation + "tigera/operator:v1.5.0 calico/apiserver:v3.1.0 calico/whisker:v3.1.0? calico/whisker-backend:v3.1.0?",
		},
		{"a chart's own", chart, kubernetes + proxy + installation + "tigera/operator:v1.5.1"},
		{"a packed chart's", all(chart, packed), kubernetes + proxy + installation + "tigera/operator:v1.5.1"},
		{
			"with the config's values", all(chart, set("cni: {values: '{goldmane: true, operator: v2}'}")),
			kubernetes + proxy + installation + "tigera/operator:v2 calico/goldmane:v3.1.0?",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			var want []string
			for name := range strings.FieldsSeq(c.want) {
				want = append(want, "hub.test/"+name)
			}
			slices.Sort(want)
			if diff := cmp.Diff(want, needsOf(planOf(t, c.edit), need.Image)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestTheImagesOfEachMissingChart(t *testing.T) {
	lists := playbook.Vars{}
	for chart, images := range map[string][]any{
		"flannel":                         {"ghcr.io/flannel-io/flannel:a", "ghcr.io/flannel-io/flannel-cni-plugin:b"},
		"kube-ovn":                        {"docker.io/kubeovn/kube-ovn:a", "docker.io/kubeovn/vpc-nat-gateway:a"},
		"hybridnet":                       {"docker.io/hybridnetdev/hybridnet:a"},
		"localpv-provisioner":             {"docker.io/openebs/linux-utils:b", "docker.io/openebs/provisioner-localpv:a"},
		"nfs-subdir-external-provisioner": {"registry.k8s.io/sig-storage/nfs-subdir-external-provisioner:a"},
	} {
		lists["repo/"+chart] = playbook.Vars{"1.0": images}
	}
	from := origins{upstream: origin{settings: playbook.With(nil, "download.images", lists)}}
	settings := playbook.Vars{"image_registry": playbook.Vars{"dockerio_registry": "d", "ghcrio_registry": "g", "k8sio_registry": "k"}}
	for chart, want := range map[string]string{
		"flannel":                         "g/flannel-io/flannel:a g/flannel-io/flannel-cni-plugin:b",
		"kubeovn":                         "d/kubeovn/kube-ovn:a",
		"hybridnet":                       "d/hybridnetdev/hybridnet:a",
		"localpv-provisioner":             "d/openebs/provisioner-localpv:a d/openebs/linux-utils:b",
		"nfs-subdir-external-provisioner": "k/sig-storage/nfs-subdir-external-provisioner:a",
		"cilium":                          "quay.io/cilium/cilium:v1.0 quay.io/cilium/operator-generic:v1.0",
	} {
		images, complete := listedFor(release{name: chart, version: "1.0", settings: settings}, from)
		var names []string
		for _, image := range images {
			names = append(names, image.name)
		}
		if got := strings.Join(names, " "); got != want || complete != (chart != "cilium") {
			t.Errorf("%s: %q, complete: %v", chart, got, complete)
		}
	}
}

func TestWhereImagesComeFromAndWhoPullsThem(t *testing.T) {
	plan := planOf(t, set("{kubernetes: {vip: 192.0.2.250, image_repository: hub.test/renamed}, image_registry: {auth: {registry: hub.test/mine}}}"))
	for at, want := range map[string]string{
		"hub.test/renamed/pause:3.10":             "registry.k8s.io/pause:3.10 hub.china.example/kubernetes/pause:3.10 node2 node3 node1",
		"hub.test/renamed/kube-scheduler:v1.33.4": "registry.k8s.io/kube-scheduler:v1.33.4 hub.china.example/kubernetes/kube-scheduler:v1.33.4 node1",
		"hub.test/mine/coredns/coredns:v1.1.0":    "registry.k8s.io/coredns/coredns:v1.1.0 hub.china.example/coredns/coredns:v1.1.0 node2 node3 node1",
		"hub.test/mine/plndr/kube-vip:v1":         "docker.io/plndr/kube-vip:v1 hub.china.example/plndr/kube-vip:v1 node1",
		"hub.test/mine/calico/node:v3.1.0":        "quay.io/calico/node:v3.1.0 hub.china.example/calico/node:v3.1.0 node2 node3 node1",
	} {
		i := slices.IndexFunc(plan.Needs, func(n need.Need) bool { return n.At == at })
		if i < 0 {
			t.Errorf("%s is not among %q", at, needsOf(plan, need.Image))
			continue
		}
		found := plan.Needs[i]
		if got := strings.Join(append([]string{found.Source.Address, found.Source.China}, found.Nodes...), " "); got != want {
			t.Errorf("%s: %s", at, got)
		}
	}
}

func TestTheImageThatTheNodesPull(t *testing.T) {
	const pause, upstream = "hub.china.example/kubernetes/pause:3.10", "registry.k8s.io/pause:3.10"
	stored := withImages(pause)
	layer := blobPath(digest.FromString(pause))
	for _, c := range []struct {
		name  string
		edit  edit
		state need.State
		cause need.Cause
	}{
		{"stored", stored, need.Present, ""},
		{"packed", all(stored, packed), need.Present, ""},
		{"from Docker Hub", withImages("docker.io/kubernetes/pause:3.10"), need.Present, ""},
		{"under another parent", all(stored, inWork("kube/x", "x"), func(s *site) { s.workFolder = "prepare/kubekey" }), need.Present, ""},
		{"no store", all(), need.Missing, need.Absent},
		{"another tag", withImages("hub.china.example/kubernetes/pause:3.9"), need.Missing, need.Absent},
		{"an absent layer", all(stored, func(s *site) { delete(s.work, layer) }), need.Missing, need.Damaged},
		{"a zeroed layer", all(stored, inWork(layer, strings.Repeat("\x00", len(pause)))), need.Missing, need.Damaged},
		{"a damaged layout", all(stored, inWork(manifestsFolder(ref.Parse(pause))+"/layout", "{")), need.Missing, need.Damaged},
		{"not in kk's list", all(stored, withImages()), need.Missing, need.OtherName},
		{"not in the config's list", all(stored, set("download: {images: {manifests: []}}")), need.Missing, need.OtherName},
		{"renamed by the config", all(stored, set("kubernetes: {image_repository: hub.test/k8s}")), need.Missing, need.OtherName},
		{"a name that kk cannot push", withImages(upstream), need.Missing, need.Damaged},
		{"that name with a later kk", all(withImages(upstream), onRelease("v4.1.0")), need.Unchecked, need.Unreadable},
	} {
		t.Run(c.name, func(t *testing.T) {
			plan := planOf(t, ownRegistry, c.edit)
			gaps := stock.Compare(t.Context(), plan.Needs, plan.Places...)
			gap := gaps[slices.IndexFunc(gaps, func(gap need.Gap) bool { return gap.Name == "kubernetes/pause" })]
			if gap.State != c.state || gap.Cause != c.cause {
				t.Errorf("%+v", gap)
			}
		})
	}
}

func TestAnArchThatWasNotExportedStopsThePush(t *testing.T) {
	for policy, want := range map[string]bool{"strict": true, "warn": false} {
		plan := planOf(t, withImages("hub.china.example/kubernetes/pause:3.10"), set("download: {arch: [amd64, arm64], images: {policy: "+policy+"}}"))
		if got := slices.ContainsFunc(plan.Needs, func(n need.Need) bool { return n.Arch == "arm64" }); got != want {
			t.Errorf("%s: arm64 is needed: %v", policy, got)
		}
	}
}

func TestAReleaseBefore404PushesAllThatItHas(t *testing.T) {
	const name = "docker.io/kubernetes/pause:3.10"
	byTag := func(s *site) { // its store has no layout, but a file for each tag
		folder := manifestsFolder(ref.Parse(name))
		s.work[folder+"/3.10"] = s.work[folder+"/"+strings.Split(s.work[folder+"/layout"], `"`)[3]]
		delete(s.work, folder+"/layout")
		delete(s.work, "manifests.yaml")
		s.program.files["roles/push/tasks/main.yaml"] = `- image: {push: {dest: "hub.test/{{ .module.image.src.reference.repository }}:3.10"}}`
	}
	plan := planOf(t, ownRegistry, onRelease("v4.0.3"), withImages(name), byTag)
	gaps := stock.Compare(t.Context(), plan.Needs, plan.Places...)
	if gap := gaps[slices.IndexFunc(gaps, func(gap need.Gap) bool { return gap.Name == "kubernetes/pause" })]; gap.State != need.Present {
		t.Errorf("%+v", gap)
	}
}

func TestTheHostOfAnImageThatKKDoesNotList(t *testing.T) {
	for host, namespaces := range map[string]string{
		"registry.k8s.io": "coredns dns sig-storage networking", "quay.io": "tigera cilium",
		"ghcr.io": "flannel-io k8snetworkplumbingwg spidernet-io", "docker.io": "library openebs",
	} {
		for namespace := range strings.FieldsSeq(namespaces) {
			want := need.Source{Address: host + "/" + namespace + "/a:1", China: "hub.kubesphere.com.cn/" + namespace + "/a:1"}
			if got := (origins{}).imageSource(namespace+"/a", "1"); got != want {
				t.Errorf("%+v, want %+v", got, want)
			}
		}
	}
}
