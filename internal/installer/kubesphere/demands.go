package kubesphere

import (
	"slices"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
)

// The groups of conf/hosts.ini.
const (
	masterGroup = "kube-master"
	workerGroup = "kube-node"
	etcdGroup   = "etcd"
)

// addDemands gives each node the demands of Kubernetes itself: addresses, ports, room and the clock.
// The installer's own checks are not known, and the Kubespray in it has kubeadm ignore its preflight errors.
func (b *bundle) addDemands(plan *installer.Plan, nodes []*facts.Node) {
	hosts := map[*facts.Node]host{}
	var firstMaster *facts.Node
	for _, h := range b.hosts.hosts {
		if i := slices.IndexFunc(nodes, func(node *facts.Node) bool { return b.isHost(node, h) }); i >= 0 {
			hosts[nodes[i]] = h
			if firstMaster == nil && slices.Contains(h.groups, masterGroup) {
				firstMaster = nodes[i]
			}
		}
	}
	if len(nodes) == 1 && len(hosts) == 0 && !nodes[0].FromInventory && len(addressesOf(nodes[0])) > 0 && b.hosts.isForAnotherMachine(addressesOf(nodes[0])) {
		hosts[nodes[0]] = host{groups: []string{masterGroup, workerGroup, etcdGroup}} // an all-in-one install
	}
	plan.Nodes = map[string]installer.Node{}
	for node, h := range hosts {
		plan.Nodes[node.Name] = installer.Node{Demands: demandsOn(node, h, firstMaster)}
	}
}

// isHost goes by the name only for a node that was read from conf/hosts.ini itself.
func (b *bundle) isHost(node *facts.Node, h host) bool {
	if node.FromInventory && (b.Inventory == "" || b.readsOwnHosts()) {
		return node.Name == h.name
	}
	return h.isAt(addressesOf(node))
}

func demandsOn(node *facts.Node, h host, firstMaster *facts.Node) *installer.Demands {
	demands := &installer.Demands{}
	isMaster, isEtcd := slices.Contains(h.groups, masterGroup), slices.Contains(h.groups, etcdGroup)
	hasKubelet := isMaster || slices.Contains(h.groups, workerGroup)
	if h.ip != "" && (hasKubelet || isEtcd) {
		demands.Addresses = []string{h.ip}
	}
	if node.System.State.InCluster() {
		return demands
	}
	if hasKubelet {
		demands.AddKubelet(installer.ProgramFolder, "/var/lib/docker")
		demands.Clock.Signer = firstMaster
	}
	if isMaster {
		demands.AddControlPlane(6443)
	}
	if isEtcd {
		demands.AddEtcd(h.ip, 2379, 2380, "/var/lib/etcd")
	}
	demands.AllowRerun()
	return demands
}
