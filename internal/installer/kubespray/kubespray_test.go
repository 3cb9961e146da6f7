package kubespray

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/ansible/variables"
	"github.com/gapready/gapready/internal/facts"
)

func read(files map[string]string) *facts.Playbooks {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return Read(fsys)
}

func TestRead(t *testing.T) {
	files := map[string]string{
		"galaxy.yml":                          "version: 2.28.1\n",
		"requirements.txt":                    "ansible==9.13.0\n# why\nMarkupSafe==2.1 # pinned\nbcrypt<6\nold; python_version<'3'\n-r other.txt\nruamel.yaml.clib==0.2\njmespath",
		"playbooks/ansible_version.yml":       "- vars:\n    minimal_ansible_version: 2.16.4 # \xd6\xd0\n    maximal_ansible_version: 2.20\n",
		"roles/system_packages/vars/main.yml": "pkgs:\n  socat: []\n  curl: ['{{ x }}']\n",

		"roles/kubernetes/preinstall/vars/centos.yml":         "required_pkgs: [nss, curl, '{{ y }}']\n",
		"roles/kubernetes/preinstall/defaults/main.yml":       "a: role\nb: role\n",
		"roles/kubespray_defaults/defaults/main/download.yml": "a: first\na: '{{ b }}/last'\n",
	}
	want := &facts.Playbooks{
		Release: "2.28.1", Packages: []string{"curl", "nss", "socat"}, AnsibleFrom: "2.16.4", AnsibleBelow: "2.20",
		Modules: []string{"markupsafe", "bcrypt", "jmespath"}, Defaults: variables.Set{"a": "{{ b }}/last", "b": "role"},
	}
	if diff := cmp.Diff(want, read(files)); diff != "" {
		t.Error(diff)
	}
	for name, text := range files {
		files[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	}
	if diff := cmp.Diff(want, read(files)); diff != "" {
		t.Errorf("as Windows saves it: %s", diff)
	}
}

func TestReleaseWhereGalaxyIsAbsentOrWrong(t *testing.T) {
	for _, c := range []struct{ galaxy, oldestKubernetes, want string }{
		{"", "v1.22.0", "2.20"},
		{"2.21.0", "v1.24.0", "2.22"},
		{"2.23.3", "v1.25.0", "2.23.3"},
		{"2.26.1", "v1.20.0", "2.26.1"},
		{"", "", ""},
	} {
		got := read(map[string]string{
			"galaxy.yml": "version: " + c.galaxy,
			"roles/kubespray-defaults/defaults/main.yaml": "kube_version_min_required: " + c.oldestKubernetes,
		})
		if got.Release != c.want {
			t.Errorf("%+v: got %q", c, got.Release)
		}
	}
}

func TestAFileThatDoesNotParseIsNamedOnce(t *testing.T) {
	got := read(map[string]string{"roles/kubernetes/preinstall/defaults/main.yml": "a: [\n"}).Unread
	if len(got) != 1 || !strings.Contains(got[0], "preinstall/defaults/main.yml") {
		t.Errorf("got %q", got)
	}
}
