package manifests

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/osdetect"
)

func kubespray() *Manifest {
	all := Builtin()
	return all[slices.IndexFunc(all, func(m *Manifest) bool { return m.Name == "kubespray" })]
}

// settings returns the variables of "name=value" pairs. The first of a name wins.
func settings(pairs ...string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		for _, pair := range pairs {
			if value, found := strings.CutPrefix(pair, name+"="); found {
				return value, value != "?"
			}
		}
		return "", true
	}
}

func TestKubesprayTableEqualsTheRealRoles(t *testing.T) {
	cases := map[string]struct{ groups, variables string }{
		"default":  {"k8s_cluster kube_node", ""},
		"etcd":     {"etcd", ""},
		"no-proxy": {"k8s_cluster kube_node", "kube_proxy_remove=true"},
		"iptables": {"k8s_cluster kube_node", "kube_proxy_mode=iptables ntp_enabled=true epel_enabled=true access_ip=10.0.0.1 use_oracle_public_repo=false"},
		"nftables": {"k8s_cluster kube_control_plane", "kube_proxy_mode=nftables ntp_enabled=true ntp_package=ntpsec ntp_timezone=Asia/Shanghai " +
			"helm_enabled=true kata_containers_enabled=true rbd_provisioner_enabled=true"},
	}
	recorded, err := os.ReadFile("testdata/kubespray-packages.tsv")
	if err != nil {
		t.Fatal(err)
	}
	manifest := kubespray()
	compared := 0
	for line := range strings.Lines(string(recorded)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		columns := strings.Split(line, "\t")
		id, series, _ := strings.Cut(columns[0], "-")
		system := osdetect.Release{ID: id, Series: series, Family: osdetect.RPM}
		if id == "debian" || id == "ubuntu" {
			system.Family = osdetect.Debian
		}
		host := cases[columns[1]]
		variables := settings(slices.Concat(strings.Fields(host.variables), manifest.Playbooks.Defaults)...)
		for release := range strings.FieldsSeq(columns[2]) {
			target := Target{OS: system, Release: release, Groups: strings.Fields(host.groups), Variable: variables}
			got := slices.Sorted(slices.Values(target.Select(manifest.Packages.Table).Names))
			if diff := cmp.Diff(strings.Fields(columns[3]), got); diff != "" {
				t.Errorf("%s on %s, case %s (-role +table):\n%s", release, columns[0], columns[1], diff)
			}
			compared++
		}
	}
	if want := 15 * 16 * len(cases); compared != want {
		t.Errorf("compared %d lists, want %d", compared, want)
	}
}

func TestSelectKeepsApartWhatOnlyTheInstallerCanDecide(t *testing.T) {
	rows := []Row{
		{Names: []string{"a"}},
		{Names: []string{"a", "b"}, If: []string{"mode = x"}},
		{Names: []string{"c"}, If: []string{"mode = y", "off is true"}},
		{Names: []string{"d"}, Groups: []string{"etcd"}, Since: "2.9", Before: "2.10.1"},
	}
	got := Target{Release: "v2.10", Variable: settings("mode=?", "off=No")}.Select(rows)
	want := Selection{Names: []string{"a", "d"}, Maybe: []string{"b"}, Undecided: []string{"mode"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestBadRowsAreRefused(t *testing.T) {
	for row, want := range map[string]string{
		"{names: a, since: new}":   "expected a release",
		"{names: a, if: 'x == y'}": "expected KEY is set",
		"{since: 2.20}":            "names: this key is required",
	} {
		_, err := Parse("m.yaml", []byte("schema: 1\nname: m\npackages:\n  table: "+row))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", row, err, want)
		}
	}
}
