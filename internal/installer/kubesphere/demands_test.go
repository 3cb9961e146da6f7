package kubesphere_test

import (
	"testing"

	"github.com/gapready/gapready/internal/dev/healthy"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/dev/unmet"
	"github.com/gapready/gapready/internal/facts"
)

const hostsWithRoles = twoHosts + "[kube-master]\nmaster\n[kube-node]\nnode1\n[etcd]\nmaster\n"

func unmetBy(t *testing.T, nodes ...*facts.Node) string {
	plan, err := open(t, map[string]string{"conf/hosts.ini": hostsWithRoles}).Plan(t.Context(), nodes)
	rig.Must(t, err)
	found, _ := unmet.Demands(plan, nodes...)
	return found
}

func TestDemandsOfEachRole(t *testing.T) {
	for _, c := range []struct {
		name string
		// edit is made on both nodes.
		edit func(*facts.Node)
		want string
	}{
		{"healthy", func(*facts.Node) {}, ""},
		{"ip is not on the node", func(n *facts.Node) { healthy.Start(n, "192.168.0.1") }, "node1 fail 192.168.0.2"},
		{"API port in use", func(n *facts.Node) { healthy.Listen(n, "nginx", "0.0.0.0:6443") }, "master fail port-6443"},
		{"port in use by an earlier run", func(n *facts.Node) { healthy.Listen(n, "kube-controller", "127.0.0.1:10257") }, ""},
		{"no room for images", func(n *facts.Node) { healthy.Mount(n, "/var/lib/docker", 1) }, "master fail /var/lib/docker, node1 fail /var/lib/docker"},
		{"worker's clock behind the master's", func(n *facts.Node) { n.Clock.AheadSeconds = map[string]float64{"master": 3600}[n.Name] }, "node1 fail clock"},
		{"working cluster", func(n *facts.Node) { healthy.Join(n, "v1.15.5", n.Name == "master") }, ""},
		{"one CPU, which kubeadm is told to ignore", func(n *facts.Node) { n.System.State.CPUs = 1 }, ""},
	} {
		master, worker := healthy.Node("master", "192.168.0.1"), healthy.Node("node1", "192.168.0.2")
		c.edit(master)
		c.edit(worker)
		if got := unmetBy(t, master, worker); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAnAllInOneNodeHasEveryRole(t *testing.T) {
	node := healthy.Node("alone", "10.0.0.1")
	node.Remote, node.FromInventory = false, false
	healthy.Listen(node, "nginx", "0.0.0.0:2379")
	if got := unmetBy(t, node); got != "alone fail port-2379" {
		t.Errorf("got %q", got)
	}
}
