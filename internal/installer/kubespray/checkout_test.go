package kubespray

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/manifests"
)

func TestReadCheckout(t *testing.T) {
	const oldest = "roles/kubespray-defaults/defaults/main.yaml"
	for _, test := range []struct {
		name  string
		files map[string]string
		want  checkout
	}{
		{"a recent release", map[string]string{
			"galaxy.yml":                    "version: 2.28.1\n",
			"requirements.txt":              "ansible==9.13.0\n# why\nMarkupSafe==2.1 # pinned\nbcrypt<6\nold; python_version<'3'\n-r other.txt\nruamel.yaml.clib==0.2\njmespath",
			"playbooks/ansible_version.yml": "- vars:\n    minimal_ansible_version: 2.16.4 # \xd6\xd0\n    maximal_ansible_version: 2.20\n",
		}, checkout{release: "2.28.1", ansibleFrom: "2.16.4", ansibleBelow: "2.20", modules: []string{"markupsafe", "bcrypt", "jmespath"}}},
		{"no galaxy.yml", map[string]string{oldest: "kube_version_min_required: v1.22.0\n"}, checkout{release: "2.20"}},
		{"galaxy.yml names the release before", map[string]string{"galaxy.yml": "version: 2.21.0\n", oldest: "kube_version_min_required: v1.24.0\n"}, checkout{release: "2.22"}},
		{"galaxy.yml is right", map[string]string{"galaxy.yml": "version: 2.23.3\n", oldest: "kube_version_min_required: v1.25.0\n"}, checkout{release: "2.23.3"}},
		{"nothing tells", nil, checkout{}},
	} {
		t.Run(test.name, func(t *testing.T) {
			plain, windows := fstest.MapFS{}, fstest.MapFS{}
			for name, text := range test.files {
				plain[name] = &fstest.MapFile{Data: []byte(text)}
				windows[name] = &fstest.MapFile{Data: []byte("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))}
			}
			for _, fsys := range []fstest.MapFS{plain, windows} {
				if diff := cmp.Diff(test.want, readCheckout(fsys), cmp.AllowUnexported(checkout{})); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
}

func open(t testing.TB, request installer.Request) installer.Installer {
	t.Helper()
	for _, profile := range manifests.Builtin() {
		if profile.Name == "kubespray" {
			request.Profile = profile
		}
	}
	opened, err := Open(t.Context(), request)
	rig.Must(t, err)
	return opened
}

func TestInventoriesAreThoseOfTheNewestCheckoutWithoutItsSamples(t *testing.T) {
	top := t.TempDir()
	rig.Write(t, top, map[string]string{
		"outputs/kubespray-2.9.0/cluster.yml": "", "outputs/kubespray-2.9.0/galaxy.yml": "version: 2.9.0",
		"outputs/kubespray-2.9.0/inventory/old/hosts.ini": "node1\n",
		"outputs/kubespray-2.30.0/cluster.yml":            "", "outputs/kubespray-2.30.0/galaxy.yml": "version: 2.30.0",
		"outputs/kubespray-2.30.0/inventory/sample/inventory.ini": "[kube_node]\n# node1\n[etcd:children]\nkube_node\n",
		"outputs/kubespray-2.30.0/inventory/local/hosts.ini":      "node1 ansible_connection=local\n[etcd]\nnode1\n",
		"outputs/kubespray-2.30.0/inventory/site/inventory.ini":   "[kube_node]\n# node1\n",
		"outputs/kubespray-2.30.0/inventory/site/hosts.yaml":      "all: {hosts: {node1: {}}}\n",
	})
	got, err := open(t, installer.Request{Top: top}).Inventories(t.Context())
	rig.Must(t, err)
	if diff := cmp.Diff([]string{filepath.Join(top, "outputs/kubespray-2.30.0/inventory/site/hosts.yaml")}, got); diff != "" {
		t.Error(diff)
	}
}
