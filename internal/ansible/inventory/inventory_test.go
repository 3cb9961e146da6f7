package inventory_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/ansible/inventory"
	"github.com/gapready/gapready/internal/facts"
)

func TestHosts(t *testing.T) {
	want := []facts.InventoryHost{{Name: "master", Address: "master", Local: true}, {Name: "node1", Address: "10.0.0.2"}, {Name: "node2", Address: "node2"}}
	for name, text := range map[string]string{
		"hosts.ini": `; a comment
[all]
master ansible_connection=local  ip=10.0.0.1
  node1 ansible_host="10.0.0.2" ansible_ssh_pass=secret
# node3
[kube-node]
node1
node2 # ansible_host=10.0.0.9
[k8s-cluster:children]
kube-node
[all:vars]
ansible_user=root
`,
		"hosts.yaml": `all:
  hosts:
    master: {ansible_connection: local, labels: {a: b}}
    node1: {ansible_host: 10.0.0.2}
  vars: {ansible_user: root}
  children:
    kube_node:
      hosts: {node1: , node2: }
    calico_rr:
`,
	} {
		got, err := inventory.Hosts(name, text)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
	if _, err := inventory.Hosts("hosts.yml", "all: ["); err == nil {
		t.Error("malformed YAML is taken")
	}
}
