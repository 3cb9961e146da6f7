package known_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/known"
)

const clusterConfig = `# made by kk create config
apiVersion: kubekey.kubesphere.io/v1alpha2
kind: Cluster
spec:
  hosts:
  - {name: node1, address: 10.0.0.1, internalAddress: 10.1.0.1, user: ubuntu, password: 0123}
  - {name: node2, internalAddress: "10.1.0.2,fd00::2", port: 2222, password: "{{ x }}", arch: arm64}
  - {name: node10, address: 10.0.0.10, privateKeyPath: ~/.ssh/key}
  roleGroups:
    worker:
    - node[2:10]
  system:
    rpms: [nfs-utils]
---
apiVersion: installer.kubesphere.io/v1alpha1
kind: ClusterConfiguration
`

const version4Inventory = `apiVersion: kubekey.kubesphere.io/v1
kind: Inventory
spec:
  vars: {connector: {user: ops}}
  hosts:
    node1: {connector: {host: 192.0.2.1, port: 2222, private_key: /key}}
  groups:
    k8s_cluster: {groups: [kube_worker, k8s_cluster]}
    kube_worker: {hosts: [node1, localhost], vars: {connector: {port: 23}}}
`

func readInventory(t *testing.T, name, text, profile string) (installer.Inventory, error) {
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{name: text})
	return known.ReadInventory(filepath.Join(dir, name), profile)
}

func TestKubeKeyLoginsInEveryForm(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       []string
	}{
		{"version 3", clusterConfig, []string{
			"node1 [] idle=true local=false ubuntu:0123@10.0.0.1:22 key=",
			"node10 [worker] idle=false local=false root:@10.0.0.10:22 key=~/.ssh/key",
			"node2 [worker] idle=false local=false root:{{ x }}@10.1.0.2:2222 key=",
		}},
		{"version 4", version4Inventory, []string{
			"localhost [k8s_cluster kube_worker] idle=false local=true ops:@localhost:23 key=",
			"node1 [k8s_cluster kube_worker] idle=false local=false ops:@192.0.2.1:2222 key=/key",
		}},
	} {
		for form, text := range rig.Forms(c.text) {
			logins, err := readInventory(t, "config.yaml", text, "")
			var got []string
			for _, h := range logins.Hosts {
				got = append(got, fmt.Sprintf("%s %v idle=%t local=%t %s:%s@%s:%d key=%s",
					h.Name, h.Groups, h.Idle, h.Local, h.User, string(h.Password), h.Address, h.Port, h.KeyFile))
			}
			if diff := cmp.Diff(c.want, got); err != nil || diff != "" || !logins.Direct {
				t.Errorf("%s, %s: direct is %t; %v\n%s", c.name, form, logins.Direct, err, diff)
			}
		}
	}
}

func TestWhichHostsKubeKeyRunsWithoutALogin(t *testing.T) {
	self, err := os.Hostname()
	rig.Must(t, err)
	for _, c := range []struct {
		name, host string
		want       bool
	}{
		{"this machine's name", self + ": {connector: {host: 192.0.2.1}}", true},
		{"this machine's address", "other: {connector: {host: 127.0.0.1, port: 2222}}", true},
		{"type local", "other: {connector: {host: 192.0.2.1, type: local}}", true},
		{"another address", "other: {connector: {host: 192.0.2.1}}", false},
		{"a name for an address", "other: {connector: {host: localhost}}", false},
		{"type ssh", self + ": {connector: {host: 127.0.0.1, type: ssh}}", false},
	} {
		logins, err := readInventory(t, "hosts.yaml", "apiVersion: kubekey.kubesphere.io/v1\nkind: Inventory\nspec:\n  hosts:\n    "+c.host+"\n", "")
		rig.Must(t, err)
		if got := logins.Hosts[0].Local; got != c.want {
			t.Errorf("%s: local is %t, want %t", c.name, got, c.want)
		}
	}
}

func TestWhichINIInventoriesAlwaysUseTheBuiltInSSH(t *testing.T) {
	for _, c := range []struct {
		name, text, profile string
		want                bool
	}{
		{"KubeSphere 2 with a password", "a ansible_become_pass=x", "kubesphere-2", true},
		{"KubeSphere 2 with keys", "a", "kubesphere-2", false},
		{"another installer", "a ansible_become_pass=x", "kubespray", false},
	} {
		logins, err := readInventory(t, "hosts.ini", c.text, c.profile)
		if err != nil || logins.Direct != c.want || len(logins.Hosts) != 1 {
			t.Errorf("%s: got %+v and %v", c.name, logins, err)
		}
	}
}

func TestBadKubeKeyConfigsNeverShowAValue(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"0123", "*s3cr3t", "not valid YAML"},
		{"0123", "@s3cr3t", "line 6"},
		{"0123", "!!int s3cr3t", "not valid YAML"},
		{"0123", "[s3cr3t]", "line 6"},
		{"0123", "s3cr3t\xb1", "line 6 is not UTF-8"},
		{"2222", "s3cr3t", "the port of node2"},
		{"10.0.0.1,", "-oProxyCommand=s3cr3t,", "address or user of node1"},
		{"ubuntu", `"{{ s3cr3t }}"`, "address or user of node1"},
		{"name: node1,", "name: node1 s3cr3t,", "a host has no name"},
		{"name: node1,", "name: node2,", "host 2 has the name of an earlier one"},
		{"nfs-utils", "--nogpgcheck", "not one package name"},
		{"kind: Cluster\n", "kind: Manifest\n", "not of kind Cluster or Inventory"},
		{"  hosts:", "  nodes:", "lists no hosts"},
	} {
		_, err := readInventory(t, "config.yaml", strings.Replace(clusterConfig, c.old, c.new, 1), "")
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s: got %v, want %q", c.new, err, c.want)
		}
	}
}
