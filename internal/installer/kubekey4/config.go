package kubekey4

import (
	"cmp"
	"maps"
	"net"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/components"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/installer/kubekey4/chart"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/report"
)

// This file has the rules that kk's playbooks lack: for what kk passes on unchecked, and kubeadm then refuses.

func (e *evaluated) checkConfig() {
	for _, line := range e.Parsed.Unquoted {
		e.plan.Fail(report.Config, "password", words.Sprintf("YAML reads the password on line %d as a number or a boolean, which %s refuses. Put the password in quotes.", line, e.Profile.Title))
	}
	if playbook.Bool(e.config, "download.fetch") {
		e.plan.Warn(report.Config, "download.fetch", words.Sprintf("With download.fetch: true, kk downloads from the internet, unless you use the install command from this report."))
	}
	if e.config["playbooks"] != nil {
		e.plan.Unlisted(report.Config, "playbooks", words.Sprintf("The playbooks that spec.playbooks adds were not checked."))
	}
	e.checkNamedFiles()
	// After a refused setting, what kk would write from it says nothing new.
	if !e.Stopped && !slices.ContainsFunc(e.Of(playbook.Refused), func(event playbook.Event) bool { return !event.IsAboutFacts() }) {
		e.checkPlugin()
		e.checkHosts()
		e.checkManifests()
		e.checkPassedOn()
	}
}

// checkNamedFiles looks for the files outside the work folder that kk copies, such as the user's own certificates.
func (e *evaluated) checkNamedFiles() {
	seen := map[string]bool{}
	for _, event := range e.Of(playbook.Opens) {
		if _, inside := e.inWorkFolder(event.Path); inside || event.MayFail || seen[event.Path] {
			continue
		}
		seen[event.Path] = true
		if _, err := os.Stat(event.Path); os.IsNotExist(err) {
			e.plan.Fail(report.Config, event.Path, words.Sprintf("kk's task %q copies %s, which does not exist.", event.Task, event.Path))
		} else if err != nil {
			e.plan.NotChecked(report.Config, event.Path, words.Sprintf("kk copies %s, which could not be checked: %v.", event.Path, words.Cause(err)), report.Remedy{})
		}
	}
}

// checkPlugin finds a network plugin that kk accepts and has no tasks for. kk then exits with 0, and no node gets ready.
func (e *evaluated) checkPlugin() {
	if len(e.Groups["kube_control_plane"]) == 0 {
		return
	}
	plugin := playbook.Text(e.Settings(e.Groups["kube_control_plane"][0]), "cni.type")
	installs := slices.ContainsFunc(e.Events, func(event playbook.Event) bool { return path.Dir(event.Role) == "roles/cni" })
	if plugin == "" || plugin == "none" || plugin == "other" || installs {
		return
	}
	var advice []string
	if spelled := strings.ReplaceAll(plugin, "-", ""); spelled != plugin && e.program.files["roles/cni/"+spelled+"/tasks/main.yaml"] != "" {
		advice = []string{e.Setting("cni.type", spelled), e.Setting("cluster_require.require_network_plugin", "["+spelled+"]")}
	}
	e.plan.Fail(report.Config, "cni.type", words.Sprintf("With cni.type: %s, kk installs no network plugin, and still exits with 0.", plugin), advice...)
}

func (e *evaluated) internalAddress(host string) string {
	settings := e.Settings(host)
	return cmp.Or(playbook.Text(settings, "internal_ipv4"), playbook.Text(settings, "internal_ipv6"))
}

func (e *evaluated) checkHosts() {
	owners := map[string]string{}
	outside := slices.DeleteFunc(lists.AppendNew(nil, slices.Concat(e.Groups["kube_control_plane"], e.Groups["kube_worker"])...),
		func(host string) bool { return e.isIn("k8s_cluster", host) })
	e.plan.FailOutsideCluster(outside, words.Sprintf("In the inventory, write %s", "k8s_cluster: {groups: [kube_control_plane, kube_worker]}"))
	for _, host := range slices.Sorted(maps.Keys(e.hosts)) {
		if !e.hosts[host].HasRole("k8s_cluster", "etcd") {
			continue
		}
		address := e.internalAddress(host)
		if owner := owners[address]; owner != "" && address != "" {
			e.plan.Fail(report.Config, "same-address", words.Sprintf("%s and %s both have the internal address %s.", owner, host, address))
		}
		owners[address] = host
	}
}

// manifests returns the objects in the files that kk writes for kubeadm, the kubelet and kubectl, with their events.
func (e *evaluated) manifests(visit func(playbook.Event, []chart.Object, error)) {
	for _, event := range e.Of(playbook.Writes) {
		if strings.HasPrefix(event.Dest, "/etc/kubernetes/") && !strings.Contains(event.Dest, "/patches/") && strings.Contains("\n"+event.Text, "\nkind: ") {
			objects, err := chart.Objects(event.Text)
			visit(event, objects, err)
		}
	}
}

// checkManifests reads those files as kubeadm and kubectl will.
func (e *evaluated) checkManifests() {
	e.manifests(func(event playbook.Event, objects []chart.Object, err error) {
		// Go prints %!d(string=2379) for a value of another type than the template expects.
		if err != nil || strings.Contains(event.Text, "%!d(") {
			e.failOnce(path.Base(event.Dest), words.Sprintf("kk will write a %s that is not valid. A setting for it has the wrong type, such as a port in quotes.", event.Dest))
		}
		for _, object := range objects {
			if object["kind"] == "ClusterConfiguration" {
				e.checkKubeadm(object, e.Settings(event.Hosts[0]))
			}
		}
	})
}

func (e *evaluated) checkKubeadm(cluster chart.Object, settings playbook.Vars) {
	network := kubekey.Network{
		Pods:          kubekey.Range{Key: "cni.pod_cidr", Value: playbook.Text(cluster, "networking.podSubnet")},
		Services:      kubekey.Range{Key: "cni.service_cidr", Value: playbook.Text(cluster, "networking.serviceSubnet")},
		NodeMask4:     cmp.Or(playbook.Int(settings, "cni.ipv4_mask_size"), 24),
		NodeMask6:     cmp.Or(playbook.Int(settings, "cni.ipv6_mask_size"), 64),
		SharesAreUsed: playbook.Text(settings, "cni.type") == "flannel",
	}
	for _, host := range e.Groups["k8s_cluster"] {
		network.NodeAddresses = append(network.NodeAddresses, e.internalAddress(host))
	}
	kubekey.CheckNetwork(e.plan, network)
	// kk makes the names in the API server's certificate from these.
	for _, key := range []string{"dns.domain", "kubernetes.cluster_name", endpoint + "host"} {
		if name := playbook.Text(settings, key); name != "" && !components.IsDNSName(name) && net.ParseIP(name) == nil {
			e.plan.Fail(report.Config, key, words.Sprintf("kubeadm refuses %s: %q is not a DNS name in lower case.", key, name))
		}
	}
	const certNames = "kubernetes.apiserver.certSANs"
	components.CheckCertNames(e.plan, certNames, playbook.Texts(settings, certNames))
}
