package kubekey_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/manifests"
)

const (
	header    = "apiVersion: kubekey.kubesphere.io/v1\n"
	cluster   = header + "kind: Cluster\nspec:\n  hosts: [{name: node1, address: 192.0.2.1}]\n  roleGroups: {worker: [node1]}\n"
	inventory = header + "kind: Inventory\nspec: {hosts: {node1: {}}}\n"
	variables = header + "kind: Config\nspec: {}\n"
)

func open(t *testing.T, version kubekey.Version, tree map[string]string, config string) (*kubekey.Bundle, error) {
	request := installer.Request{Profile: &manifests.Manifest{}, Top: t.TempDir()}
	rig.Write(t, request.Top, tree)
	if config != "" {
		request.Config = filepath.Join(request.Top, config)
	}
	return kubekey.Open(t.Context(), request, version)
}

func TestWhichFileListsTheHosts(t *testing.T) {
	type tree = map[string]string
	sample := strings.Replace(cluster, "address: 192.0.2.1", `address: 172.16.0.2, user: ubuntu, password: "Qcloud@123"`, 1)
	padding := strings.Repeat("#\n", textfile.MaxConfigSize)
	v3, v4 := kubekey.Version3, kubekey.Version4
	for _, c := range []struct {
		name                  string
		version               kubekey.Version
		tree                  tree
		config, want, wantErr string
	}{
		{name: "the only one", version: v3, tree: tree{"a.yaml": cluster, "notes.yaml": "", "manifest.yaml": header + "kind: Manifest\n"}, want: "a.yaml"},
		{name: "none", version: v3, tree: tree{"values.yaml": "a: 1\n"}},
		{name: "two", version: v3, tree: tree{"a.yaml": cluster, "b.YML": cluster}, wantErr: "a.yaml and b.YML"},
		{name: "two, and one is named", version: v3, tree: tree{"a.yaml": cluster, "b.yaml": cluster}, config: "b.yaml", want: "b.yaml"},
		{name: "kk's sample", version: v3, tree: tree{"config-sample.yaml": sample}},
		{name: "kk's sample beside a config", version: v3, tree: tree{"config-sample.yaml": sample, "a.yaml": cluster}, want: "a.yaml"},
		{name: "the sample's password on a real host", version: v3, tree: tree{"a.yaml": strings.Replace(sample, "172.16.0.2", "10.0.0.2", 1)}, want: "a.yaml"},
		{name: "kind in lower case", version: v3, tree: tree{"a.yaml": strings.Replace(cluster, "Cluster", "cluster", 1)}, wantErr: "`kind: Cluster`"},
		{name: "no kind", version: v4, tree: tree{"a.yaml": variables, "b.yaml": header + "spec: {}\n"}, wantErr: "`kind: Inventory`"},
		{name: "empty", version: v3, tree: tree{"a.yaml": "\n"}, wantErr: "the file is empty"},
		{name: "over the size limit", version: v3, tree: tree{"a.yaml": cluster + padding}, wantErr: "cannot open the config a.yaml"},
		{name: "another program's large file", version: v3, tree: tree{"crds.yaml": padding}},
		{name: "damaged", version: v3, tree: tree{"a.yaml": cluster + "\tx: 1\n"}, wantErr: "line 6 has a tab"},
		{name: "for the other version", version: v3, tree: tree{"a.yaml": variables}, wantErr: "another major version"},
		{name: "version 4's two files", version: v4, tree: tree{"a.yaml": variables, "b.yaml": inventory}, want: "b.yaml"},
		{name: "version 4 on this machine alone", version: v4, tree: tree{"a.yaml": variables}},
		{name: "one Config for the push and one for the install", version: v4, tree: tree{"a.yaml": variables, "b.yaml": variables}, wantErr: "with --config"},
	} {
		t.Run(c.name, func(t *testing.T) {
			bundle, err := open(t, c.version, c.tree, c.config)
			var paths []string
			if err == nil {
				paths, err = bundle.Inventories(t.Context())
			}
			got := strings.TrimPrefix(strings.Join(paths, " "), bundle.Top+"/")
			if got != c.want || (err == nil) != (c.wantErr == "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestWhichHostANodeIs(t *testing.T) {
	at := func(name, address string, remote bool) *facts.Node {
		return &facts.Node{Name: name, Remote: remote, System: facts.System{Live: true, Prerequisites: &facts.Prerequisites{Addresses: []string{"127.0.0.1", address}}}}
	}
	twoHosts := strings.Replace(cluster, "}]", "}, {name: node2, address: 127.0.0.1}]", 1)
	for _, c := range []struct {
		name, config string
		node         *facts.Node
		want         string
	}{
		{"by name", twoHosts, at("NODE1.example.com", "192.0.2.9", true), "node1"},
		{"by address", twoHosts, at("localhost", "192.0.2.1", true), "node1"},
		{"loopback is this machine", twoHosts, at("laptop", "192.0.2.9", false), "node2"},
		{"loopback is no other machine", twoHosts, at("other", "192.0.2.9", true), ""},
		{"the only node that the user named is the only host", cluster, at("other", "192.0.2.9", true), "node1"},
		{"the machine that runs kk is not the only host", cluster, at("laptop", "192.0.2.9", false), ""},
		{"of two names, the one with a role", strings.Replace(cluster, "hosts: [", "hosts: [{name: alias, address: 192.0.2.1}, ", 1), at("x", "192.0.2.1", false), "node1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			bundle, err := open(t, kubekey.Version3, map[string]string{"a.yaml": c.config}, "")
			rig.Must(t, err)
			plan, hosts := bundle.NewPlan([]*facts.Node{c.node})
			got := ""
			if host := hosts.Of(c.node); host != nil {
				got = host.Name
			}
			isLeftOut := slices.ContainsFunc(plan.OtherHosts.Hosts, func(host facts.InventoryHost) bool { return host.Name == "node1" })
			if got != c.want || isLeftOut == (got == "node1") {
				t.Errorf("the node is %q, and the other hosts are %v", got, plan.OtherHosts.Hosts)
			}
		})
	}
}
