package check

import (
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/ansible/variables"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// playbookSite is one Rocky node of an inventory, and a checkout with a few addresses.
func playbookSite(release string, groups []string, own variables.Set) Input {
	all := manifests.Builtin()
	manifest := all[slices.IndexFunc(all, func(m *manifests.Manifest) bool { return m.Playbooks.Format != "" })]
	node := &facts.Node{Name: "n", OS: osdetect.Release{ID: "rocky", Series: "9", Family: osdetect.RPM}, Host: &facts.Host{Groups: groups, Variables: own}}
	playbooks := &facts.Playbooks{Release: release, Defaults: variables.Set{
		"github_url": "https://github.com", "runc_download_url": "{{ github_url }}/runc/{{ version | trim }}",
		"helm_download_url": "https://get.helm.sh/helm", "kube_image_repo": "registry.k8s.io",
		"coredns_image_repo": "{{ kube_image_repo }}{{ '/coredns' if new else '' }}/coredns",
	}}
	return Input{Manifest: manifest, Survey: facts.Survey{Nodes: []*facts.Node{node}, Bundle: &facts.Bundle{Playbooks: playbooks}}}
}

func decided(in Input) Input {
	in.Decisions = choose.Decide(choose.Request{Survey: in.Survey, Manifest: in.Manifest})
	return in
}

func spelt(findings []report.Finding) string {
	var lines []string
	for _, finding := range findings {
		lines = append(lines, string(finding.Status)+" "+finding.Summary)
	}
	return strings.Join(lines, "\n")
}

func TestOfflineSettings(t *testing.T) {
	files, registry := facts.Endpoint{Scheme: "http", Host: "files:8080"}, facts.Endpoint{Host: "harbor.corp"}
	answered := map[facts.Endpoint]facts.Answer{files: {}, registry: {}}
	for _, c := range []struct {
		name, value string
		answers     map[facts.Endpoint]facts.Answer
		want        string
	}{
		{"unused", "", answered, "pass No address"},
		{"unused", "", nil, "skip files:8080, which files_repo names, was not tried"},
		{"unused", "", map[facts.Endpoint]facts.Answer{files: {Trouble: facts.NoAnswer}}, "fail files:8080, which files_repo names, does not answer"},
		{"unused", "", map[facts.Endpoint]facts.Answer{registry: {Trouble: facts.NotFound}}, "fail harbor.corp, which kube_image_repo names, answers, but is no registry"},
		{"github_url", "https://files.m.daocloud.io/github.com", answered, "fail github_url points at files.m.daocloud.io"},
		{"helm_enabled", "true", answered, "fail helm_download_url points at get.helm.sh"},
		{"helm_enabled", "{{ a | b }}", answered, "skip helm_download_url points at get.helm.sh, on the internet, and only Ansible"},
		{"github_url", "{{ file_repo }}/github.com", answered, "fail file_repo is used, but neither"},
		{"files_repo", "files:8080", answered, "fail files_repo does not start with a scheme"},
		{"files_repo", "http://{{ groups.all[0] }}", answered, "skip Only Ansible can work out the host in files_repo"},
		{"kube_image_repo", "http://harbor.corp", answered, "fail kube_image_repo must start with a registry's host"},
		{"kube_image_repo", "admin:secret@harbor.corp", nil, "skip files:8080"},
		{"kube_image_repo", "admin:secret@harbor.corp", answered, "fail kube_image_repo must start with a registry's host"},
		{"kube_image_repo", "harbor", answered, "fail kube_image_repo points at docker.io"},
		{"coredns_image_repo", "quay.io/coredns", answered, "fail coredns_image_repo points at quay.io"},
	} {
		own := variables.Set{"files_repo": "http://user:secret@files:8080", "github_url": "{{ files_repo }}/github.com", "kube_image_repo": "harbor.corp"}
		own[c.name] = c.value
		in := decided(playbookSite("2.28.1", []string{"kube_control_plane"}, own))
		got := spelt(OfflineSettings(in.Manifest, in.Bundle.Playbooks, in.Installs, c.answers))
		if !strings.HasPrefix(got, c.want) || strings.Contains(got, "secret") {
			t.Errorf("%s: %s: got\n%s\nwant %s", c.name, c.value, got, c.want)
		}
	}
}

func TestAMirrorMakesAPublicRegistryAWarning(t *testing.T) {
	own := variables.Set{"github_url": "file:///srv", "containerd_registries_mirrors": `[{"prefix":"registry.k8s.io"}]`}
	in := decided(playbookSite("2.28.1", []string{"kube_node"}, own))
	got := spelt(OfflineSettings(in.Manifest, in.Bundle.Playbooks, in.Installs, nil))
	if !strings.HasPrefix(got, "warn kube_image_repo points at registry.k8s.io") || len(in.EndpointsToTry()) > 0 {
		t.Errorf("got %s, and would try %v", got, in.EndpointsToTry())
	}
}

func TestOraclesPublicRepository(t *testing.T) {
	for _, c := range []struct {
		release string
		own     variables.Set
		fails   bool
	}{{"2.24.3", nil, true}, {"2.24.3", variables.Set{"use_oracle_public_repo": "false"}, false}, {"2.25.0", nil, false}} {
		in := playbookSite(c.release, []string{"etcd"}, c.own)
		in.Nodes[0].OS.ID = "ol"
		if got := onlineSwitches(decided(in).Installs); (len(got) > 0) != c.fails {
			t.Errorf("%+v: got %s", c, spelt(got))
		}
	}
}

func TestGroupsAndSettingsChooseThePackages(t *testing.T) {
	for _, c := range []struct {
		group, mode, has, lacks, unchecked string
	}{
		{"kube-node", "ipvs", "ipvsadm", "ipset", ""},
		{"kube_node", "nftables", "nftables", "ipvsadm", ""},
		{"etcd", "ipvs", "socat", "conntrack", ""},
		{"ungrouped", "ipvs", "conntrack", "ipset", ""},
		{"kube_node", "{{ a | b }}", "socat", "ipvsadm", "installs ipvsadm, ipset and nftables"},
	} {
		install := decided(playbookSite("2.28.1", []string{c.group}, variables.Set{"kube_proxy_mode": c.mode})).Installs[0]
		gap := spelt(beyondTable(install))
		if !slices.Contains(install.Required, c.has) || slices.Contains(install.Required, c.lacks) || !strings.Contains(gap, c.unchecked) || (gap == "") != (c.unchecked == "") {
			t.Errorf("%+v: wants %q, and says %q", c, install.Required, gap)
		}
	}

	in := playbookSite("2.28.1", []string{"etcd"}, nil)
	in.Nodes = append(in.Nodes, &facts.Node{Name: "storage", OS: in.Nodes[0].OS, Host: &facts.Host{Groups: []string{"nfs"}}})
	if outside := decided(in).Installs[1]; outside.WantsPackages() || len(outside.Addresses()) > 0 {
		t.Errorf("a host outside the cluster wants %q", outside.Required)
	}
}

func TestAReleaseOutsideTheTableIsUnchecked(t *testing.T) {
	for release, covered := range map[string]bool{"": false, "2.19.1": false, "2.20": true, "v2.32.4": true, "2.33.0": false} {
		in := decided(playbookSite(release, nil, nil))
		if got := PackageTable(in.Manifest, in.Bundle.Playbooks, in.Release, in.Installs); (len(got) == 0) != covered {
			t.Errorf("%q: got %s", release, spelt(got))
		}
	}
}

func TestAnsibleRange(t *testing.T) {
	playbooks := &facts.Playbooks{AnsibleFrom: "2.16.4", AnsibleBelow: "2.17.0"}
	for version, fits := range map[string]bool{"2.9.27": false, "2.16.3": false, "2.16.4": true, "2.16.14": true, "2.17.0": false} {
		if got := AnsibleRange("Kubespray", &facts.Ansible{Version: version}, playbooks); (len(got) == 0) != fits {
			t.Errorf("%s: got %s", version, spelt(got))
		}
	}
}
