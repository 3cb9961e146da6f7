package kubespray

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/osdetect"
)

// nodeFacts is a node as Ansible would see it. What gapready does not know is left out, so that no task is decided by a guess.
type nodeFacts struct {
	// Facts have Ansible's names, without "ansible_".
	Facts map[string]any `json:"facts"`
	// Files has the parts of the node's files that Kubespray reads.
	Files map[string]string `json:"files"`
}

// distributions has Ansible's name for each system, by its ID. For any other, Ansible takes the name that the system gives itself.
var distributions = map[string]string{
	"almalinux": "AlmaLinux", "amzn": "Amazon", "anolis": "Anolis", "centos": "CentOS", "debian": "Debian", "fedora": "Fedora",
	"kylin": "Kylin Linux Advanced Server", "ol": "OracleLinux", "openeuler": "openEuler", "rhel": "RedHat", "rocky": "Rocky",
	"tencentos": "TencentOS", "ubuntu": "Ubuntu", "uos": "UnionTech",
}

func wasRead(node *facts.Node) bool { return node.Unreachable == "" && node.OS.ID != "" }

func questionAbout(checkout string, nodes []*facts.Node) question {
	asked := question{Checkout: checkout, Nodes: map[string]nodeFacts{}}
	assumed := osdetect.Release{ID: "debian", Series: "12", Family: osdetect.Debian}
	for _, node := range slices.Backward(nodes) {
		if wasRead(node) {
			assumed = node.OS
			asked.Nodes[node.Name] = factsOf(node)
		}
	}
	asked.Assumed = factsOf(&facts.Node{OS: assumed})
	return asked
}

func factsOf(node *facts.Node) nodeFacts {
	found := nodeFacts{Facts: systemFacts(node.OS), Files: map[string]string{"/etc/os-release": osRelease(node.OS)}}
	if known := node.System.Prerequisites; known != nil && known.Kernel != "" {
		found.Facts["kernel"] = known.Kernel
	}
	state := node.System.State
	if state == nil {
		return found
	}
	found.Facts["hostname"], _, _ = strings.Cut(state.Hostname, ".")
	found.Facts["nodename"] = state.Hostname
	found.Facts["memtotal_mb"] = state.MemoryKiB >> 10
	found.Facts["processor_vcpus"] = state.CPUs
	found.Facts["service_mgr"] = "service"
	if state.Systemd {
		found.Facts["service_mgr"] = "systemd"
	}
	addNetwork(found.Facts, state, "ipv4", netip.Addr.Is4)
	addNetwork(found.Facts, state, "ipv6", netip.Addr.Is6)
	found.Files[facts.ResolvConf] = ""
	for _, server := range state.NameServers {
		found.Files[facts.ResolvConf] += "nameserver " + server + "\n"
	}
	return found
}

func systemFacts(system osdetect.Release) map[string]any {
	processor, _ := arch.Named(cmp.Or(system.Arch, "amd64"))
	version := cmp.Or(system.VersionID, system.Series)
	if system.ID == "centos" || system.ID == "debian" {
		version = cmp.Or(system.Release, version) // their os-release has only the major
	}
	major, _, _ := strings.Cut(version, ".")
	found := map[string]any{
		"system": "Linux", "architecture": cmp.Or(processor.Machine, system.Arch), "machine": cmp.Or(processor.Machine, system.Arch),
		"distribution":         cmp.Or(distributions[strings.ToLower(system.ID)], system.Name),
		"distribution_version": version, "distribution_major_version": major, "distribution_release": cmp.Or(system.Codename, "NA"),
		"pkg_mgr": "dnf", "user_id": "root", "env": map[string]string{"HOME": "/root"},
	}
	switch {
	case system.Family == osdetect.Debian:
		found["pkg_mgr"] = "apt"
		if found["distribution"] == "UnionTech" {
			found["distribution"] = "Uos"
		}
	case major == "7" || major == "2":
		found["pkg_mgr"] = "yum"
	}
	return found
}

// osRelease quotes the ID as each system does, since Kubespray compares whole lines.
func osRelease(system osdetect.Release) string {
	id := system.ID
	if system.Family == osdetect.RPM && id != "fedora" {
		id = `"` + id + `"`
	}
	return "ID=" + id + "\nVERSION_ID=\"" + cmp.Or(system.VersionID, system.Series) + "\"\n"
}

// addNetwork adds the addresses of one family. As in Ansible, 127.0.0.0/8 and ::1 are left out.
func addNetwork(found map[string]any, state *facts.NodeState, family string, isOfFamily func(netip.Addr) bool) {
	all, byDefault := []string{}, map[string]string{}
	route := slices.IndexFunc(state.Routes, func(route facts.Route) bool { return route.To.Bits() == 0 && isOfFamily(route.To.Addr()) })
	for _, device := range state.Interfaces {
		for _, network := range device.Addresses {
			address := network.Addr()
			if !isOfFamily(address) || address.IsLoopback() {
				continue
			}
			all = append(all, address.String())
			if route >= 0 && state.Routes[route].Interface == device.Name && len(byDefault) == 0 {
				byDefault = map[string]string{"address": address.String(), "interface": device.Name}
			}
		}
	}
	found["all_"+family+"_addresses"], found["default_"+family] = all, byDefault
}
