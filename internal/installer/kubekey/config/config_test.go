package config

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/dev/rig"
)

const cluster = `# made by kk create config
apiVersion: kubekey.kubesphere.io/v1alpha2
kind: Cluster
spec:
  hosts:
  - {name: node1, address: 10.0.0.1, internalAddress: 10.1.0.1, user: ubuntu, password: 0123}
  - {name: node2, INTERNALADDRESS: "10.1.0.2,fd00::2", port: 2222, password: "{{ x }}", arch: arm64}
  - {name: node10, address: 10.0.0.10, privateKeyPath: ~/.ssh/key}
  roleGroups:
    etcd: [node1]
    worker:
    - node[2:10]
  System:
    rpms: [nfs-utils]
  kubernetes: {ContainerManager: containerd}
---
apiVersion: installer.kubesphere.io/v1alpha1
kind: ClusterConfiguration
metadata: {labels: {version: v3.4.1}}
`

const inventory = `apiVersion: kubekey.kubesphere.io/v1
kind: Inventory
spec:
  vars: {connector: {user: ops}, iso_name: common.iso}
  hosts:
    node1: {connector: {host: 10.0.0.1, port: 2222, private_key: /key}, iso_name: own.iso, zone: own}
  groups:
    k8s_cluster: {groups: [kube_worker, k8s_cluster], vars: {connector: {user: nested}}}
    kube_worker: {hosts: [node1, localhost, node9], vars: {connector: {port: 23}}}
`

const variables = "kind: Config\nspec: {zone: cn, kubernetes: {sandbox_image: {tag: 3.10}}, download: {fetch: no}}\n"

var exported = cmp.Options{cmpopts.IgnoreUnexported(Config{}, Host{}), cmpopts.IgnoreTypes(Settings{})}

func TestClusterInEveryForm(t *testing.T) {
	want := &Config{
		Kinds: []Kind{Cluster},
		Hosts: []Host{
			{Name: "node1", Connector: SSH, Address: "10.0.0.1", InternalAddress: "10.1.0.1", Port: 22, User: "ubuntu", Password: "0123", Arch: "amd64", Roles: []string{"etcd"}},
			{Name: "node10", Connector: SSH, Address: "10.0.0.10", InternalAddress: "10.0.0.10", Port: 22, User: "root", KeyPath: "~/.ssh/key", Arch: "amd64", Roles: []string{"worker"}},
			{Name: "node2", Connector: SSH, Address: "10.1.0.2", InternalAddress: "10.1.0.2", Port: 2222, User: "root", Password: "{{ x }}", Arch: "arm64", Roles: []string{"worker"}},
		},
		Roles:          map[string][]string{"etcd": {"node1"}, "worker": {"node2", "node10"}},
		UnknownMembers: []Member{{"worker", "node3"}}, RPMs: []string{"nfs-utils"}, Unquoted: []int{6}, KubeSphere: "v3.4.1",
	}
	for form, saved := range rig.Forms(cluster) {
		text, _ := textfile.Decode([]byte(saved))
		got, err := Parse(text)
		rig.Must(t, err)
		if diff := cmp.Diff(want, got, exported); diff != "" || !Is(text) {
			t.Errorf("%s:\n%s", form, diff)
		}
		if manager := got.Settings.Text("kubernetes.containerManager"); manager != "containerd" {
			t.Errorf("%s: the container manager is %q", form, manager)
		}
	}
}

func TestInventoryAndVariables(t *testing.T) {
	got, err := Parse(variables, inventory)
	rig.Must(t, err)
	roles := []string{"k8s_cluster", "kube_worker"}
	want := []Host{
		{Name: "localhost", Connector: Local, Address: "localhost", Port: 23, User: "ops", Roles: roles},
		{Name: "node1", Address: "10.0.0.1", Port: 2222, User: "ops", KeyPath: "/key", Roles: roles},
		{Name: "node9", Address: "node9", Port: 23, User: "ops", Roles: roles},
	}
	if diff := cmp.Diff(want, got.Hosts, exported); diff != "" {
		t.Error(diff)
	}
	own := got.SettingsOf(got.Hosts[1])
	seen := fmt.Sprint(got.UnknownMembers, own.Text("iso_name"), " ", own.Text("zone"), " ", got.Settings.Text("iso_name"), " ",
		got.Settings.Text("kubernetes.sandbox_image.tag"), got.Settings.IsTrue("download.fetch"))
	if want := "[{kube_worker node9}]own.iso cn common.iso 3.10false"; seen != want {
		t.Errorf("got %s, want %s", seen, want)
	}
}

func TestErrorsNeverShowAValue(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"0123", "*s3cr3t", "not valid YAML"},
		{"0123", "@s3cr3t", "line 6"},
		{"0123", "!!int s3cr3t", "not valid YAML"},
		{"0123", "[s3cr3t]", "line 6"},
		{"    etcd:", "\tetcd:", "line 10 has a tab"},
		{"    worker:", "\u00a0\u00a0\u00a0\u00a0worker:", "line 11 has a tab, a non-breaking space"},
		{"    rpms: [", "    debs:\u3000x\n    rpms: [", "line 14 has a tab"},
		{"  System:", "  hosts: []\n  System:", "line 13: the key hosts is given twice; the first is on line 5"},
		{"port: 2222,", "port: 2222, port: 22,", "the key port is given twice"},
		{"[nfs-utils]", "{s3cr3t: x}", "line 14 has the wrong kind of value"},
		{"2222", "s3cr3t", "the port of node2"},
		{"10.0.0.1,", "-oProxyCommand=s3cr3t,", "address or user of node1"},
		{"ubuntu", `"{{ s3cr3t }}"`, "address or user of node1"},
		{"name: node1,", "name: node1 s3cr3t,", "a host has no name"},
		{"name: node1,", "name: node2,", "host 2 has the name of an earlier one"},
		{"nfs-utils", "--nogpgcheck", "not one package name"},
		{"kind: Cluster\n", "kind: Manifest\n", "not of kind Cluster or Inventory"},
		{"  hosts:", "  nodes:", "lists no hosts"},
	} {
		_, err := Parse(strings.Replace(cluster, c.old, c.new, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s: got %v, want %q", c.new, err, c.want)
		}
	}
}

func TestAConfigPrintsNoPassword(t *testing.T) {
	config, err := Parse(strings.Replace(cluster, "0123", "s3cr3t", 1))
	rig.Must(t, err)
	encoded, err := json.Marshal(config)
	rig.Must(t, err)
	if shown := fmt.Sprintf("%v %s", config.Hosts[0].Password, encoded); strings.Contains(shown, "s3cr3t") {
		t.Error(shown)
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{cluster, inventory, variables} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		config, err := Parse(text)
		if err != nil {
			return
		}
		for _, host := range config.Hosts {
			if strings.HasPrefix(host.Address, "-") || host.Port == 0 {
				t.Errorf("%s would be reached at %q, port %d", host.Name, host.Address, host.Port)
			}
		}
	})
}
