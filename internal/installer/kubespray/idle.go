package kubespray

import (
	"context"
	"slices"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/ansible/inventory"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
)

// workedOn are the groups whose hosts Kubespray installs on, with their older names.
var workedOn = []string{"k8s_cluster", "k8s-cluster", "kube_node", "kube-node", "kube_control_plane", "kube-master", "calico_rr", "calico-rr", "etcd"}

// markIdle spares the hosts that are in none of Kubespray's groups, so that no repair changes them. It is for an inventory
// that was not evaluated with a checkout.
func (i *Installer) markIdle(ctx context.Context, plan *installer.Plan, nodes []*facts.Node) {
	if i.request.Inventory == "" {
		return
	}
	groups := i.groups(ctx, absolute(i.request.Inventory))
	for _, node := range nodes {
		isIn := func(group string) bool { return slices.Contains(groups[group], node.Name) }
		if isIn("all") && !slices.ContainsFunc(workedOn, isIn) {
			plan.Nodes[node.Name] = installer.Node{Idle: true}
		}
	}
}

// groups returns the hosts of each group. Ansible is asked only about an inventory that is not in the INI format.
func (i *Installer) groups(ctx context.Context, path string) map[string][]string {
	groups := map[string][]string{}
	if file, err := inventory.Read(path); err == nil && !inventory.IsYAML(path) && !file.Program {
		if parsed, err := inventory.ParseINI(file.Text); err == nil {
			for _, host := range parsed.Hosts {
				for _, group := range append(host.Groups, "all") {
					groups[group] = append(groups[group], host.Name)
				}
			}
			return groups
		}
	}
	fence := ansible.Fence(i.request.Top)
	if program, err := fence.Find("ansible-playbook"); err == nil {
		fence.Evaluate(ctx, i.play(program, path), "localhost", "{{ groups }}", &groups)
	}
	return groups
}

// keepChosen takes the nodes for real ones if none is in Kubespray's groups: the user gave a bare list of hosts, or chose them with --limit.
func keepChosen(plan *installer.Plan, nodes []*facts.Node) {
	if !slices.ContainsFunc(nodes, func(node *facts.Node) bool { return !plan.On(node).Idle }) {
		for _, node := range nodes {
			plan.Nodes[node.Name] = installer.Node{UpdatesAptLists: lacksPythonApt(node)}
		}
	}
}
