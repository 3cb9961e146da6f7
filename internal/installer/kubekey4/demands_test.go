package kubekey4

import (
	"fmt"
	"testing"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/healthy"
	"github.com/gapready/gapready/internal/dev/unmet"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/osdetect"
)

// startNodes leaves a control-plane node and one worker, both healthy.
func startNodes(s *site) {
	s.nodes = s.nodes[:2]
	for i, node := range s.nodes {
		started := healthy.Node(node.Name, fmt.Sprint("192.0.2.", i+1))
		started.OS = node.OS
		s.nodes[i] = started
	}
}

func TestDemandsOfEachGroup(t *testing.T) {
	type change = func(node1, node2 *facts.Node)
	both := func(change func(*facts.Node)) change { return func(a, b *facts.Node) { change(a); change(b) } }
	listen := func(at string) change { return both(func(n *facts.Node) { healthy.Listen(n, "other", at) }) }
	files := func(names ...string) change { return both(func(n *facts.Node) { n.System.State.ClusterFiles = names }) }
	withoutCRI := func(version string) change {
		return func(_, n *facts.Node) {
			n.System.State.Runtimes = []facts.Runtime{{Name: "containerd", Version: version, Running: true, CRIDisabled: true}}
		}
	}
	noNC := both(func(n *facts.Node) { n.System.Prerequisites.Has["nc"] = false })
	registry := func(kind string) edit {
		return all(set("image_registry: {type: "+kind+"}"), inInventory("groups: {image_registry: {hosts: [node2]}}"))
	}
	wanted := set("cri: {containerd_version: v1.7.13}")
	for _, c := range []struct {
		name   string
		config edit
		change change
		want   string
	}{
		{name: "address is not on the node", change: func(_, n *facts.Node) { healthy.Start(n, "192.0.2.77") }, want: "node2 fail 192.0.2.2"},
		{name: "virtual IP is a node's second address", config: set("kubernetes: {control_plane_endpoint: {type: kube-vip, kube_vip: {address: 192.0.2.9}}}"),
			change: func(n, _ *facts.Node) { healthy.Start(n, "192.0.2.1", "192.0.2.9") }, want: "node1 warn virtual-ip"},
		{name: "API port", change: listen("0.0.0.0:6443"), want: "node1 fail port-6443"},
		{name: "configured API port", config: set("kubernetes: {apiserver: {port: 7443}}"), change: listen("0.0.0.0:7443"), want: "node1 fail port-7443"},
		{name: "haproxy's port", config: set("kubernetes: {control_plane_endpoint: {type: haproxy}}"), change: listen("0.0.0.0:8081"), want: "node2 fail port-8081"},
		{name: "etcd's port", change: listen("0.0.0.0:2380"), want: "node1 fail port-2380"},
		{name: "registry's port", config: registry("harbor"), change: listen("0.0.0.0:443"), want: "node2 fail port-443"},
		{name: "one CPU", change: both(func(n *facts.Node) { n.System.State.CPUs = 1 }), want: "node1 fail cpus"},
		{name: "no room in etcd's folder", config: set("etcd: {env: {data_dir: /data/etcd}}"), change: both(func(n *facts.Node) { healthy.Mount(n, "/data", 20) }), want: "node1 fail /data/etcd"},
		{name: "static pods", change: files(facts.SchedulerPod), want: "node1 fail earlier-cluster"},
		{name: "old CA", change: files(facts.ClusterCA), want: "node2 fail earlier-cluster"},
		{name: "stopped kubelet unit", change: files(facts.UnitFiles("kubelet")[0]), want: "node1 fail kubelet, node2 fail kubelet"},
		{name: "stopped etcd unit", change: files(facts.UnitFiles("etcd")[0]), want: "node1 fail etcd"},
		{name: "old data for kubeadm's etcd", config: set("etcd: {deployment_type: internal}"), change: files(facts.EtcdData), want: "node1 fail etcd"},
		{name: "a fresh disk for kubeadm's etcd", config: set("etcd: {deployment_type: internal}"), change: files(facts.EtcdLostAndFound), want: "node1 fail etcd"},
		{name: "a fresh disk for kk's etcd", change: files(facts.EtcdLostAndFound)},
		{name: "locked hosts file", change: func(_, n *facts.Node) { n.System.State.Locked = []string{facts.HostsFile} }, want: "node2 fail locked-files"},
		{name: "working cluster gets a node", change: func(n, _ *facts.Node) { healthy.Join(n, "v1.33.4", true) }},
		{name: "working cluster of another version", change: func(n, _ *facts.Node) { healthy.Join(n, "v1.32.1", true) }, want: "node1 fail kubelet"},
		{name: "containerd of the wanted version without CRI", config: wanted, change: withoutCRI("1.7.13"), want: "node2 fail runtime"},
		{name: "containerd of another version without CRI", config: wanted, change: withoutCRI("1.6.20")},
		{name: "containerd whose config is overwritten", config: all(wanted, set("cri: {containerd: {config_policy: overwrite}}")), change: withoutCRI("1.7.13")},
		{name: "clocks behind the controller's", change: both(func(n *facts.Node) { n.Clock.AheadSeconds = -8 * 3600 }), want: "node1 fail clock"},
		{name: "no name server", change: func(_, n *facts.Node) { n.System.State.NameServers = nil }, want: "node2 fail name-server"},
		{name: "no default route", change: both(func(n *facts.Node) { n.System.State.Routes = nil })},
		{name: "no default route in iptables mode", config: set("kubernetes: {kube_proxy: {mode: iptables}}"),
			change: func(_, n *facts.Node) { n.System.State.Routes = nil }, want: "node2 fail route"},
		{name: "systemd of CentOS 7", change: func(_, n *facts.Node) {
			n.Installed, _ = deps.NewInstalled(osdetect.RPM, []*deps.Package{{Name: "systemd", Version: "219-78.el7", Arch: "x86_64"}}, deps.Settings{})
		}, want: "node2 fail systemd"},
		{name: "docker-registry without nc", config: registry("docker-registry"), change: noNC, want: "node2 fail nc"},
		{name: "Harbor without nc", config: registry("harbor"), change: noNC},
	} {
		t.Run(c.name, func(t *testing.T) {
			edits := []edit{startNodes}
			if c.config != nil {
				edits = append(edits, c.config)
			}
			s := newSite(t, edits...)
			if got, _ := unmet.Demands(s.plan(), s.nodes...); got != "" {
				t.Errorf("the healthy nodes give %q", got)
			}
			c.change(s.nodes[0], s.nodes[1])
			if got, _ := unmet.Demands(s.plan(), s.nodes...); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestConnectionsOfEachGroup(t *testing.T) {
	for _, c := range []struct {
		name   string
		config edit
		want   string
	}{
		{"a worker", all(), "node1>192.0.2.2:10250 node2>192.0.2.1:6443"},
		{"etcd on a host of its own", inInventory("groups: {etcd: {hosts: [node2]}, kube_worker: {hosts: [node1]}}"), "node1>192.0.2.2:2379"},
		{
			"the site's load balancer", set("kubernetes: {control_plane_endpoint: {type: local, local: {address: 192.0.2.9}}}"),
			"node1>192.0.2.9:6443 node1>192.0.2.2:10250 node2>192.0.2.9:6443 node2>192.0.2.1:6443",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(t, startNodes, c.config)
			if got := unmet.Connections(s.plan(), s.nodes...); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
