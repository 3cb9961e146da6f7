package kubekey3_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/healthy"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/dev/unmet"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey3"
	"github.com/gapready/gapready/manifests"
)

const twoNodeConfig = `apiVersion: kubekey.kubesphere.io/v1alpha2
kind: Cluster
metadata: {name: sample}
spec:
  hosts:
  - {name: master, address: 10.0.0.1, internalAddress: 10.0.0.1}
  - {name: worker, address: 10.0.0.2, internalAddress: 10.0.0.2}
  roleGroups: {etcd: [master], control-plane: [master], worker: [worker]}
  kubernetes: {version: v1.33.4, containerManager: containerd}
  registry: {privateRegistry: hub.lab}
`

func unmetDemands(t *testing.T, config string, nodes ...*facts.Node) (found, evidence string) {
	t.Helper()
	return unmet.Demands(planFor(t, config, nodes...), nodes...)
}

func planFor(t *testing.T, config string, nodes ...*facts.Node) *installer.Plan {
	t.Helper()
	top := t.TempDir()
	rig.Write(t, top, map[string]string{"config.yaml": config})
	profiles := manifests.Builtin()
	profile := profiles[slices.IndexFunc(profiles, func(m *manifests.Manifest) bool { return m.Name == "kubekey-3" })]
	kk, err := kubekey3.Open(t.Context(), installer.Request{Profile: profile, Top: top, Config: filepath.Join(top, "config.yaml"), Release: "v3.1.12"})
	rig.Must(t, err)
	defer kk.Close()
	plan, err := kk.Plan(t.Context(), nodes)
	rig.Must(t, err)
	return plan
}

func TestDemandsOfEachRole(t *testing.T) {
	type edit = func(master, worker *facts.Node)
	both := func(change func(*facts.Node)) edit {
		return func(master, worker *facts.Node) { change(master); change(worker) }
	}
	listen := func(at string) edit { return both(func(n *facts.Node) { healthy.Listen(n, "other", at) }) }
	files := func(names ...string) edit { return both(func(n *facts.Node) { n.System.State.ClusterFiles = names }) }
	containerdWithoutCRI := func(running bool) edit {
		return func(_, worker *facts.Node) {
			worker.System.State.Runtimes = []facts.Runtime{{Name: "containerd", Version: "1.6.20", Running: running, CRIDisabled: true}}
		}
	}
	noRoute := both(func(n *facts.Node) { n.System.State.Routes = nil })
	noDNS := func(_, worker *facts.Node) { worker.System.State.NameServers = nil }
	noIPTables := func(_, worker *facts.Node) { worker.System.Prerequisites.Has["iptables"] = false }
	oldKernel := func(_, worker *facts.Node) { worker.System.Prerequisites.Kernel = "4.18.0-553.el8" }
	behind := both(func(n *facts.Node) { n.Clock.AheadSeconds = -8 * 3600 })
	add := func(line string) []string { return []string{"  registry:", "  " + line + "\n  registry:"} }
	skipsSetUp := add("system: {skipConfigureOS: true}")
	fresh := func(_, worker *facts.Node) {
		worker.System.State.Hostname, worker.System.State.Forwards, worker.System.Prerequisites.Has[facts.CNIFolder] = "ubuntu", false, false
	}
	version := func(text string) []string { return []string{"v1.33.4", text} }
	for _, c := range []struct {
		name string
		// config has pairs of an old and a new text.
		config         []string
		edit           edit
		want, evidence string
	}{
		{name: "address is not on the node", edit: func(master, _ *facts.Node) { healthy.Start(master, "10.0.0.7") }, want: "master fail 10.0.0.1"},
		{name: "virtual IP is a node's", config: add("controlPlaneEndpoint: {internalLoadbalancer: kube-vip, address: 10.0.0.9}"),
			edit: func(master, _ *facts.Node) { healthy.Start(master, "10.0.0.1", "10.0.0.9") }, want: "master warn virtual-ip"},
		{name: "API port", edit: listen("0.0.0.0:6443"), want: "master fail port-6443"},
		{name: "API port with haproxy", config: add("controlPlaneEndpoint: {internalLoadbalancer: haproxy}"), edit: listen("0.0.0.0:6443"), want: "master fail port-6443, worker fail port-6443"},
		{name: "kubelet's port", edit: listen("127.0.0.1:10250"), want: "master fail port-10250, worker fail port-10250"},
		{name: "etcd's port", edit: listen("127.0.0.1:2379"), want: "master fail port-2379"},
		{name: "etcd on another port", config: add("etcd: {port: 12379}"), edit: listen("127.0.0.1:2379")},
		{name: "registry's port", config: []string{"etcd: [master]", "etcd: [master], registry: [worker]"}, edit: listen("0.0.0.0:443"), want: "worker fail port-443"},
		{name: "one CPU and 1 GB", edit: both(func(n *facts.Node) { n.System.State.CPUs, n.System.State.MemoryKiB = 1, 1<<20 }), want: "master fail cpus, master fail memory"},
		{name: "no room for etcd", edit: both(func(n *facts.Node) { healthy.Mount(n, "/var/lib/etcd", 20) }), want: "master fail /var/lib/etcd"},
		{name: "no room in the configured folder", config: []string{"hub.lab", "hub.lab, containerdDataDir: /data/c"},
			edit: func(_, worker *facts.Node) { healthy.Mount(worker, "/data", 20) }, want: "worker fail /data/c"},
		{name: "static pods", edit: files(facts.APIServerPod), want: "master fail earlier-cluster, worker warn earlier-cluster"},
		{name: "stopped kubelet unit", edit: files(facts.UnitFiles("kubelet")[0])},
		{name: "stopped etcd", edit: files(facts.EtcdEnv), want: "master fail etcd"},
		{name: "working cluster gets a node", edit: func(master, _ *facts.Node) { healthy.Join(master, "v1.33.4", true) }},
		{name: "working cluster", edit: func(master, worker *facts.Node) {
			healthy.Join(master, "v1.33.4", true)
			healthy.Join(worker, "v1.33.4", false)
		}},
		{name: "worker of another cluster", edit: func(_, worker *facts.Node) { healthy.Join(worker, "v1.33.4", false) }, want: "worker warn earlier-cluster"},
		{name: "Docker's containerd runs", edit: containerdWithoutCRI(true), want: "worker fail runtime"},
		{name: "Docker's containerd is stopped", edit: containerdWithoutCRI(false)},
		{name: "Docker's containerd under Docker", config: []string{"containerd", "docker"}, edit: containerdWithoutCRI(true)},
		{name: "all clocks behind the controller's", edit: behind, want: "master fail clock"},
		{name: "worker's clock behind the master's", edit: func(master, _ *facts.Node) { master.Clock.AheadSeconds = 3600 }, want: "worker fail clock"},
		{name: "clocks that kk sets", config: add("system: {ntpServers: [10.0.0.99]}"), edit: behind, want: "master warn clock"},
		{name: "clocks that kk sets from the internet", config: add("system: {ntpServers: [ntp.aliyun.com]}"), edit: behind, want: "master fail clock"},
		{name: "no name server", edit: noDNS, want: "worker fail name-server"},
		{name: "no name server, and none used", config: append(add("dns: {coredns: {upstreamDNSServers: [10.0.0.53]}}"), version("v1.33.4, nodelocaldns: false")...), edit: noDNS},
		{name: "no default route", edit: noRoute},
		{name: "no default route in iptables mode", config: version("v1.33.4, proxyMode: iptables"), edit: noRoute, want: "master fail route, worker fail route"},
		{name: "no default route with flannel", config: add("network: {plugin: flannel}"), edit: noRoute, want: "master fail route, worker fail route"},
		{name: "no iptables for 1.33", edit: noIPTables},
		{name: "no iptables for 1.32", config: append(add("system: {debs: [nfs-common]}"), version("v1.32.8")...), edit: noIPTables,
			want: "worker fail iptables", evidence: "spec.system.debs to [nfs-common, iptables]"},
		{name: "kernel 4.18 for 1.33", edit: oldKernel, want: "worker fail kernel"},
		{name: "kernel 4.18 for 1.31", config: version("v1.31.2"), edit: oldKernel},
		{name: "locked accounts", edit: both(func(n *facts.Node) { n.System.State.Locked = facts.AccountFiles() }), want: "master fail locked-files, worker fail locked-files"},
		{name: "locked sysctl.conf on a node that forwards", edit: both(func(n *facts.Node) { n.System.State.Locked = []string{facts.SysctlConf} })},
		{name: "swap that kk turns off", edit: both(func(n *facts.Node) { n.System.State.Swap = true })},
		{name: "no set-up, and swap", config: skipsSetUp, edit: func(_, worker *facts.Node) { worker.System.State.Swap = true }, want: "worker fail swap"},
		{name: "no set-up, and a fresh node", config: skipsSetUp, edit: fresh, want: "worker fail host-name, worker fail /opt/cni/bin, worker fail ip-forward"},
		{name: "set-up by the user's script", config: add("system: {skipConfigureOS: true, preInstall: [{bash: ./mine}]}"), edit: fresh,
			want: "worker skip host-name, worker skip /opt/cni/bin, worker skip ip-forward"},
		{name: "proxy", edit: func(_, worker *facts.Node) { worker.System.State.Proxy = &facts.Proxy{NoProxy: "10.0.0.0/8,.local"} }, want: "worker warn proxy"},
	} {
		t.Run(c.name, func(t *testing.T) {
			config := strings.NewReplacer(c.config...).Replace(twoNodeConfig)
			master, worker := healthy.Node("master", "10.0.0.1"), healthy.Node("worker", "10.0.0.2")
			if got, _ := unmetDemands(t, config, master, worker); got != "" {
				t.Errorf("the healthy nodes give %q", got)
			}
			c.edit(master, worker)
			if got, evidence := unmetDemands(t, config, master, worker); got != c.want || !strings.Contains(evidence, c.evidence) {
				t.Errorf("got %q, want %q, with the evidence %q", got, c.want, evidence)
			}
		})
	}
}

func TestConnectionsOfEachRole(t *testing.T) {
	const usual = "master>10.0.0.2:10250 worker>10.0.0.1:6443"
	add := func(line string) []string { return []string{"  registry:", "  " + line + "\n  registry:"} }
	for _, c := range []struct {
		name     string
		config   []string
		firewall string
		want     string
	}{
		{name: "a worker", want: usual},
		{name: "etcd on both, on other ports", config: append(add("etcd: {port: 1, peerPort: 2}"), "etcd: [master]", "etcd: [master, worker]"),
			want: "master>10.0.0.2:1 master>10.0.0.2:2 master>10.0.0.2:10250 worker>10.0.0.1:6443 worker>10.0.0.1:1 worker>10.0.0.1:2"},
		{name: "kk's own registry", config: []string{"worker: [worker]", "registry: [worker]"}, want: "master>10.0.0.2:443"},
		{name: "external etcd", config: add("etcd: {type: external, external: {endpoints: ['https://10.0.0.7:2379']}}"), want: "master>10.0.0.7:2379 " + usual},
		{name: "the site's load balancer", config: add("controlPlaneEndpoint: {address: 10.0.0.9, port: 8443}"),
			want: "master>10.0.0.9:8443 master>10.0.0.2:10250 worker>10.0.0.9:8443 worker>10.0.0.1:6443"},
		{name: "the master's own address as the endpoint", config: add("controlPlaneEndpoint: {address: 10.0.0.1}"), want: usual},
		{name: "kube-vip", config: add("controlPlaneEndpoint: {internalLoadbalancer: kube-vip, address: 10.0.0.9}"), want: usual},
		{name: "an address that the node lacks", config: []string{"internalAddress: 10.0.0.2", "internalAddress: 10.0.0.3"}},
		{name: "a firewall that kk stops", firewall: facts.Firewalld},
		{name: "a firewall that kk leaves on", config: add("system: {skipConfigureOS: true}"), firewall: facts.UFW,
			want: "master>lb.kubesphere.local:6443 master>10.0.0.2:10250 worker>lb.kubesphere.local:6443 worker>10.0.0.1:6443"},
	} {
		t.Run(c.name, func(t *testing.T) {
			master, worker := healthy.Node("master", "10.0.0.1"), healthy.Node("worker", "10.0.0.2")
			master.System.State.Firewall = c.firewall
			plan := planFor(t, strings.NewReplacer(c.config...).Replace(twoNodeConfig), master, worker)
			if got := unmet.Connections(plan, master, worker); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
