package kubekey4

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey4/kktest"
	"github.com/gapready/gapready/internal/installer/kubekey4/program"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// released reads the binaries that GAPREADY_KK4 names, with colons between them.
func released(t testing.TB) (programs []kk) {
	for _, name := range filepath.SplitList(os.Getenv("GAPREADY_KK4")) {
		data, err := os.ReadFile(name)
		rig.Must(t, err)
		found, err := program.Read(strings.NewReader(string(data)), int64(len(data)))
		rig.Must(t, err)
		programs = append(programs, kk{found.Release, found.Files})
	}
	if len(programs) == 0 {
		t.Skip("GAPREADY_KK4 names no kk")
	}
	return programs
}

func with(program kk) edit {
	return func(s *site) { s.program = kk{program.release, maps.Clone(program.files)} }
}

func TestAReleasedKKIsUnderstood(t *testing.T) {
	for _, program := range released(t) {
		for name, edit := range map[string]edit{
			"defaults":     all(),
			"Docker":       set("cri: {container_manager: docker}"),
			"flannel":      set("cni: {type: flannel}"),
			"haproxy":      set("kubernetes: {control_plane_endpoint: {type: haproxy}}"),
			"Harbor":       all(set("image_registry: {type: harbor, auth: {skip_tls_verify: true, insecure: true}}"), inInventory("groups: {image_registry: {hosts: [node3]}}")),
			"no inventory": func(s *site) { s.inventory, s.nodes, s.nodes[0].Remote = nil, s.nodes[:1], false },
			"arm64":        func(s *site) { s.nodes[2].OS.Arch = "arm64" },
		} {
			t.Run(program.release+"/"+name, func(t *testing.T) {
				plan := planOf(t, with(program), edit)
				if broken := []string{"v4.0.0/haproxy", "v4.0.1/haproxy", "v4.0.3/Harbor", "v4.0.4/Docker"}; slices.Contains(broken, program.release+"/"+name) {
					if !hasFailure(plan) {
						t.Error("a template of this release is broken, and nothing failed")
					}
					return
				}
				requireUnderstood(t, program, plan)
			})
		}
	}
}

func requireUnderstood(t *testing.T, program kk, plan *installer.Plan) {
	for _, finding := range plan.Findings {
		// Before 4.0.4, kk needs an artifact, and has no lists of the images of its charts.
		if program.hasFetchSwitch() || finding.ID != "artifact" && finding.ID != "container-images" {
			t.Error(finding.Summary)
		}
	}
	for _, wanted := range plan.Needs {
		if wanted.Name == "flannel" && program.isBefore("v4.0.3") { // kk has no address for it
			continue
		}
		if wanted.Source.Address == "" || wanted.Source.China == "" || wanted.Kind == need.Image && !ref.Valid(wanted.At) {
			t.Errorf("%s at %s, from %+v", wanted, wanted.At, wanted.Source)
		}
	}
	t.Log(needsOf(plan, need.File), needsOf(plan, need.Image))
}

func TestWhatAReleasedKKRefuses(t *testing.T) {
	for _, program := range released(t) {
		for _, c := range []struct {
			name string
			edit edit
			// from and before limit the releases that refuse it.
			from, before string
		}{
			{"two etcd hosts", inInventory("groups: {etcd: {hosts: [node1, node2]}}"), "v4.0.0", ""},
			{"no internal address", inInventory(`hosts: {node3: {internal_ipv4: ""}}`), "v4.0.0", ""},
			{"Kubernetes 1.22", set("kubernetes: {kube_version: v1.22.0}"), "v4.0.0", ""},
			{"a plugin that no task installs", set("cni: {type: kube-ovn}"), "v4.0.0", ""},
			{"a Calico too old for Kubernetes", set("cni: {calico_version: v3.28.5}"), "v4.0.3", ""},
			{"a pod too many", set("kubernetes: {kubelet: {max_pods: 255}}"), "v4.0.4", ""},
			{"Cilium, whose template is broken", set("cni: {type: cilium}"), "v4.0.6", "v4.0.7"},
			{"Multus, whose path is wrong", set("cni: {multi_cni: multus}"), "v4.0.6", "v4.0.7"},
			{"a virtual address outside the nodes' network", set("kubernetes: {control_plane_endpoint: {type: kube-vip, kube_vip: {address: 198.51.100.1}}}"), "v4.0.5", ""},
		} {
			if program.isBefore(c.from) || c.before != "" && !program.isBefore(c.before) {
				continue
			}
			t.Run(program.release+"/"+c.name, func(t *testing.T) {
				plan := planOf(t, with(program), c.edit)
				if !hasFailure(plan) {
					t.Fatal(findingsOf(plan))
				}
				t.Log(plan.Findings[0].Summary)
			})
		}
	}
}

func TestHowAReleasedKKHasTheRegistryReached(t *testing.T) {
	for _, program := range released(t) {
		for _, unverified := range []bool{false, true} {
			registry := planOf(t, with(program), set(fmt.Sprintf("image_registry: {auth: {skip_tls_verify: %v}}", unverified))).Registries[0]
			// Before 4.0.4 the setting is named "insecure". Before 4.0.5 its default of true also replaces false.
			if pull := registry.Pull; pull.SkipVerify != (unverified || program.isBefore("v4.0.5")) || pull.Password != "s3cr3t" || !registry.Push.Direct {
				t.Errorf("%s with %v has %+v", program.release, unverified, registry)
			}
		}
	}
}

func TestTheNeedsOf406(t *testing.T) {
	programs := released(t)
	i := slices.IndexFunc(programs, func(program kk) bool { return program.release == "v4.0.6" })
	if i < 0 {
		t.Skip("GAPREADY_KK4 names no 4.0.6")
	}
	var got []string
	for _, wanted := range planOf(t, with(programs[i]), set("kubernetes: {control_plane_endpoint: {type: kube-vip, kube_vip: {address: 192.0.2.250}}}")).Needs {
		got = append(got, wanted.Name+"="+wanted.Version)
	}
	want := strings.Fields(`etcd=v3.5.24 crictl=v1.33.0 runc=v1.1.12 containerd=v1.7.13 helm=v3.18.5 kubeadm=v1.33.4 kubectl=v1.33.4 kubelet=v1.33.4
		cni-plugins=v1.9.1 calicoctl=v3.31.3 tigera-operator=v3.31.3 localpv-provisioner=4.4.0
		kubernetes/pause=3.10 plndr/kube-vip=v0.7.2 kubernetes/kube-apiserver=v1.33.4 kubernetes/kube-controller-manager=v1.33.4
		kubernetes/kube-scheduler=v1.33.4 kubernetes/kube-proxy=v1.33.4 coredns/coredns=v1.12.0 dns/k8s-dns-node-cache=1.25.0
		tigera/operator=v1.40.3 calico/node=v3.31.3 calico/cni=v3.31.3 calico/kube-controllers=v3.31.3 calico/typha=v3.31.3
		calico/pod2daemon-flexvol=v3.31.3 calico/csi=v3.31.3 calico/node-driver-registrar=v3.31.3 calico/apiserver=v3.31.3
		calico/goldmane=v3.31.3 calico/whisker=v3.31.3 calico/whisker-backend=v3.31.3 openebs/provisioner-localpv=4.4.0 openebs/linux-utils=4.3.0`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// BenchmarkRealHundredNodes plans for 100 nodes of three kinds, and for one node of each kind.
// It takes the first kk in GAPREADY_KK4, or else the tests' stand-in.
func BenchmarkRealHundredNodes(b *testing.B) {
	program := kk{"v4.0.6", kktest.Playbooks()}
	if os.Getenv("GAPREADY_KK4") != "" {
		program = released(b)[0]
	}
	sized := func(controlPlane, etcd, workers int) *site {
		return newSite(b, with(program), func(s *site) {
			s.nodes, s.inventory = nil, s.yaml("groups: {k8s_cluster: {groups: [kube_control_plane, kube_worker]}}")
			for group, count := range map[string]int{"kube_control_plane": controlPlane, "etcd": etcd, "kube_worker": workers} {
				for range count {
					s.addNode(group)
				}
			}
		}, set("cni: {pod_cidr: 10.128.0.0/16}"))
	}
	sites := []*site{sized(1, 1, 1), sized(3, 3, 94)}
	took := make([]time.Duration, len(sites))
	for b.Loop() {
		for i, s := range sites {
			start := time.Now()
			if plan := s.plan(); len(plan.Findings) > 0 {
				b.Fatal(plan.Findings)
			}
			took[i] += time.Since(start)
		}
	}
	b.ReportMetric(took[0].Seconds()/float64(b.N), "s/3-nodes")
	b.ReportMetric(took[1].Seconds()/float64(b.N), "s/100-nodes")
	b.ReportMetric(took[1].Seconds()/took[0].Seconds(), "ratio")
}
