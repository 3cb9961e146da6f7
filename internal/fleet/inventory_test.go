package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
)

const cluster = `# made by kk create config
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

const clusterAsAnsible = `all:
    children:
        worker:
            hosts:
                node2: null
                node10: null
    hosts:
        node1:
            ansible_become: true
            ansible_become_pass: "0123"
            ansible_host: "10.0.0.1"
            ansible_port: 22
            ansible_ssh_pass: "0123"
            ansible_user: "ubuntu"
        node2:
            ansible_become_pass: !unsafe "{{ x }}"
            ansible_host: "10.1.0.2"
            ansible_port: 2222
            ansible_ssh_pass: !unsafe "{{ x }}"
            ansible_user: "root"
        node10:
            ansible_host: "10.0.0.10"
            ansible_port: 22
            ansible_ssh_private_key_file: "~/.ssh/key"
            ansible_user: "root"
`

const version4 = `apiVersion: kubekey.kubesphere.io/v1
kind: Inventory
spec:
  vars: {connector: {user: ops}}
  hosts:
    node1: {connector: {host: 192.0.2.1, port: 2222, private_key: /key}}
  groups:
    k8s_cluster: {groups: [kube_worker, k8s_cluster]}
    kube_worker: {hosts: [node1, localhost], vars: {connector: {port: 23}}}
`

const version4AsAnsible = `all:
    children:
        k8s_cluster:
            hosts:
                localhost: null
                node1: null
        kube_worker:
            hosts:
                localhost: null
                node1: null
    hosts:
        localhost:
            ansible_connection: local
            ansible_host: "localhost"
            ansible_port: 23
            ansible_user: "ops"
        node1:
            ansible_become: true
            ansible_host: "192.0.2.1"
            ansible_port: 2222
            ansible_ssh_private_key_file: "/key"
            ansible_user: "ops"
`

// prepare returns what Ansible would be given for a file with that text.
func prepare(t *testing.T, name, text string) (inventory, string, error) {
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{name: text})
	kubeKey, err := readKubeKey(filepath.Join(dir, name))
	if err != nil {
		return inventory{}, "", err
	}
	var prepared inventory
	if kubeKey != nil {
		prepared, err = convertKubeKey(kubeKey, t.TempDir())
	} else {
		prepared, err = prepareInventory(filepath.Join(dir, name), t.TempDir())
	}
	given, _ := os.ReadFile(prepared.path)
	return prepared, string(given), err
}

func TestKubeKeyConfigsInEveryForm(t *testing.T) {
	version4Wanted := version4AsAnsible
	if os.Geteuid() != 0 {
		version4Wanted = strings.Replace(version4Wanted, "ansible_connection:", "ansible_become: true\n            ansible_connection:", 1)
	}
	for original, want := range map[string]string{cluster: clusterAsAnsible, version4: version4Wanted} {
		for form, text := range rig.Forms(original) {
			_, got, err := prepare(t, "config.yaml", text)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%s: %v\n%s", form, err, diff)
			}
		}
	}
}

func TestWhichHostsKubeKeyRunsWithoutALogin(t *testing.T) {
	self, err := os.Hostname()
	rig.Must(t, err)
	for _, c := range []struct {
		host config.Host
		want bool
	}{
		{config.Host{Name: self, Address: "192.0.2.1"}, true},
		{config.Host{Name: "other", Address: "127.0.0.1", Port: 2222}, true},
		{config.Host{Name: "other", Address: "192.0.2.1", Connector: config.Local}, true},
		{config.Host{Name: "other", Address: "192.0.2.1"}, false},
		{config.Host{Name: "other", Address: "localhost"}, false},
		{config.Host{Name: self, Address: "127.0.0.1", Connector: config.SSH}, false},
	} {
		if got := isLocal(c.host); got != c.want {
			t.Errorf("%+v is local: %t, want %t", c.host, got, c.want)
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
		_, _, err := prepare(t, "config.yaml", strings.Replace(cluster, c.old, c.new, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s: got %v, want %q", c.new, err, c.want)
		}
	}
}

func TestOnlyAFlawedInventoryIsCopied(t *testing.T) {
	for text, want := range map[string]string{
		"a\r\n#\xb1\n":                   "",
		"\ufeffa\n":                      "a\n",
		"a pass='x #y' # \xb1\n ;\xb1\n": "a pass='x #y' \n\n",
		"a pass=x#y\t#\xb1":              "a pass=x#y\t",
	} {
		prepared, got, err := prepare(t, "hosts.ini", text)
		rig.Must(t, err)
		if want == "" && (got != text || prepared.notes != nil) || want != "" && (got != want || len(prepared.notes) != 1) {
			t.Errorf("%q became %q, with the notes %q", text, got, prepared.notes)
		}
		if info, _ := os.Stat(prepared.path); want != "" && info.Mode() != 0o600 {
			t.Errorf("the copy has mode %s", info.Mode())
		}
	}
}

func TestInventoriesThatCannotBeOpened(t *testing.T) {
	for name, want := range map[string]string{"absent.ini": "cannot open absent.ini: no such file", os.DevNull: "not a regular file"} {
		if _, err := prepareInventory(name, t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzInventory(f *testing.F) {
	for _, text := range []string{cluster, version4, "a pass='x #y' # \xb1\n", rig.Forms(cluster)["utf-16"]} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := cleanSource("hosts", data)
		if err != nil {
			return
		}
		if !utf8.ValidString(file.text) {
			t.Errorf("the clean copy is not UTF-8: %q", file.text)
		}
		kubeKey, err := config.Parse(file.text)
		if err != nil {
			return
		}
		files, _ := inventoryFiles(kubeKey, "/private")
		for line := range strings.Lines(string(files["hosts.yml"])) {
			if strings.Contains(strings.TrimSuffix(line, " {}\n"), "{") && !strings.Contains(line, `: !unsafe "`) {
				t.Errorf("Ansible would evaluate %s", line)
			}
		}
	})
}
