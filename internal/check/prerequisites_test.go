package check

import (
	"net/netip"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/healthy"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// unmetDemands returns "STATUS SUBJECT" of each finding but a pass. Each must have a command that a shell can read.
func unmetDemands(t *testing.T, node *facts.Node, demands installer.Demands) string {
	t.Helper()
	install := &choose.Install{Manifest: &manifests.Manifest{Title: "The installer"}, Node: node, Planned: installer.Node{Demands: &demands}}
	var found []string
	plan := installer.Plan{Registries: []installer.Registry{{Host: "hub.lab", Runtime: "containerd", Nodes: []string{node.Name}}}}
	for _, finding := range Prerequisites(install, plan, nil) {
		if finding.Status == report.Pass {
			continue
		}
		found = append(found, string(finding.Status)+" "+finding.Subject)
		if !finding.Remedy.Any() {
			t.Fatalf("%s has no command", finding.Subject)
		}
		rig.Output(t, exec.Command("sh", "-n", "-c", finding.Remedy.Commands[0].Shell))
	}
	return strings.Join(found, ", ")
}

// Each row's node is healthy until its edit, and then gives the findings in want.
func TestDemandsOnANode(t *testing.T) {
	type node = *facts.Node
	type demands = installer.Demands
	listen := func(program, at string) func(node) { return func(n node) { healthy.Listen(n, program, at) } }
	state := func(edit func(*facts.NodeState)) func(node) { return func(n node) { edit(n.System.State) } }
	nameServers := func(servers ...string) func(node) { return func(n node) { n.System.State.NameServers = servers } }
	resolved := func(servers ...string) func(node) {
		return state(func(s *facts.NodeState) {
			s.NameServers, s.Resolved = []string{"127.0.0.53"}, &facts.Resolved{NameServers: servers}
		})
	}
	ahead := func(seconds, margin float64) func(node) {
		return func(n node) { n.Clock = &facts.Clock{AheadSeconds: seconds, ErrorSeconds: margin} }
	}
	onlyRoute := func(to string) func(node) {
		return func(n node) { n.System.State.Routes = []facts.Route{{To: netip.MustParsePrefix(to)}} }
	}
	noProxy := func(list string) func(node) {
		return func(n node) { n.System.State.Proxy = &facts.Proxy{NoProxy: list} }
	}
	containerd := func(edit func(*facts.Runtime)) func(node) {
		return func(n node) {
			runtime := facts.Runtime{Name: "containerd", Version: "1.7.13", Running: true, ConfigFile: "/c.toml", SystemdCgroup: true, PauseImage: "hub.lab/pause:3.9"}
			edit(&runtime)
			n.System.State.Runtimes = []facts.Runtime{runtime}
		}
	}
	systemd := func(version string) func(node) {
		return func(n node) {
			n.Installed, _ = deps.NewInstalled(osdetect.RPM, []*deps.Package{{Name: "systemd", Version: version, Arch: "x86_64"}}, deps.Settings{})
		}
	}
	mounted := func(folder string, disk facts.Disk) func(node) {
		disk.Path, disk.FreeMiB = folder, new(int64(facts.AmpleMiB))
		return state(func(s *facts.NodeState) { s.Disks = append(s.Disks, disk) })
	}
	locked := func(file string) func(node) { return state(func(s *facts.NodeState) { s.Locked = []string{file} }) }
	dropIn := func(file facts.DropIn) func(node) {
		file.Path = "/drop-in"
		return state(func(s *facts.NodeState) { s.DropIns = []facts.DropIn{file} })
	}
	const publicPause = "registry.k8s.io/pause:3.8"
	api := demands{Ports: []installer.Port{{Number: 6443}}}
	etcd := demands{Ports: []installer.Port{{Number: 2379, Addresses: []string{"10.0.0.1"}, Reuses: []string{"etcd"}}}}
	room := demands{Room: []installer.Room{{Folder: "/var/lib/etcd", MinimumMiB: 128, AdvisedMiB: 2048}, {Folder: "/var/lib/containerd", MinimumMiB: 512, AdvisedMiB: 4096}}}
	clock := demands{Clock: installer.Clock{Controller: true}}
	signer := healthy.Node("node9")
	dns := demands{NameServer: true}
	services := demands{Route: installer.Route{To: netip.MustParsePrefix("10.233.0.0/18")}}
	direct := demands{Direct: []string{"hub.lab:5000", "10.0.0.1", "fd00::1"}}
	kept := demands{Runtime: installer.Runtime{Name: "containerd", Kept: true, Oldest: "1.6.0", CgroupDriver: "systemd"}}
	for _, c := range []struct {
		name    string
		demands demands
		edit    func(node)
		want    string
	}{
		{"address is not on the node", demands{Addresses: []string{"10.0.0.1", "FD00:0::1"}}, func(n node) { healthy.Start(n, "fd00::1") }, "fail 10.0.0.1"},
		{"virtual IP is on the node", demands{VirtualIP: "10.0.0.9"}, func(n node) { healthy.Start(n, "10.0.0.9") }, "warn virtual-ip"},

		{"port in use", api, listen("nginx", "10.0.0.1:6443"), "fail port-6443"},
		{"port in use by an unseen program", api, listen("", "[::]:6443"), "fail port-6443"},
		{"port in use on every address", etcd, listen("nginx", "0.0.0.0:2379"), "fail port-2379"},
		{"port in use on another address", etcd, listen("nginx", "10.9.9.9:2379"), ""},
		{"port in use by an earlier run", etcd, listen("etcd", "10.0.0.1:2379"), ""},
		{"optional port in use", demands{Ports: []installer.Port{{Number: 53, Optional: true}}}, listen("dnsmasq", "0.0.0.0:53"), "warn port-53"},

		{"one CPU", demands{CPUs: 2}, state(func(s *facts.NodeState) { s.CPUs = 1 }), "fail cpus"},
		{"two CPUs", demands{CPUs: 2}, state(func(s *facts.NodeState) { s.CPUs = 2 }), ""},
		{"too little memory", demands{MemoryMiB: 1700}, state(func(s *facts.NodeState) { s.MemoryKiB = 1700<<10 - 1 }), "fail memory"},
		{"just enough memory", demands{MemoryMiB: 1700}, state(func(s *facts.NodeState) { s.MemoryKiB = 1700 << 10 }), ""},
		{"kernel of EL8", demands{Kernel: "4.19"}, func(n node) { n.System.Prerequisites.Kernel = "4.18.0-553.el8" }, "fail kernel"},
		{"kernel of Kylin", demands{Kernel: "4.19"}, func(n node) { n.System.Prerequisites.Kernel = "4.19.90-52.ky10" }, ""},
		{"memory controller is off", demands{Cgroups: []string{"cpu", "memory"}}, state(func(s *facts.NodeState) { s.Cgroups = []string{"cpu"} }), "fail cgroups"},
		{"cgroup v1", demands{CgroupV2: true}, state(func(s *facts.NodeState) { s.CgroupV1 = true }), "fail cgroups"},

		{"no room for etcd", room, func(n node) { healthy.Mount(n, "/var/lib/etcd", 20) }, "fail /var/lib/etcd"},
		{"no room for images", room, func(n node) { healthy.Mount(n, "/var/lib/containerd", 200) }, "fail /var/lib/containerd"},
		{"room for each folder but not for both", room, func(n node) { healthy.Mount(n, "/var", 600) }, "fail /var/lib/etcd"},
		{"little room", room, func(n node) { healthy.Mount(n, "/var", 3000) }, "warn /var/lib/etcd"},
		{"another disk is full", room, func(n node) { healthy.Mount(n, "/var/log", 0) }, ""},
		{"network disk", room, state(func(s *facts.NodeState) { s.Disks = append(s.Disks, facts.Disk{Path: "/var/lib/etcd"}) }), "skip /var/lib/etcd"},

		{"read-only data disk", room, mounted("/var", facts.Disk{ReadOnly: true}), "fail mount-options"},
		{"noexec data disk", room, mounted("/var", facts.Disk{NoExec: true}), ""},
		{"noexec disk for programs", demands{RunsFrom: []string{"/opt/cni/bin"}}, mounted("/opt", facts.Disk{NoExec: true}), "fail mount-options"},
		{"locked file that is edited", demands{Edits: []string{facts.HostsFile}}, locked(facts.HostsFile), "fail locked-files"},
		{"locked file that is left alone", demands{Edits: []string{facts.HostsFile}}, locked(facts.ResolvConf), ""},
		{"locked accounts", demands{Users: []string{facts.KubeUser}}, locked("/etc/passwd"), "fail locked-files"},
		{"locked accounts that have the user", demands{Users: []string{facts.KubeUser}}, state(func(s *facts.NodeState) {
			s.Locked, s.Users = facts.AccountFiles(), []string{facts.KubeUser}
		}), ""},

		{"old proxy of the runtime", api, dropIn(facts.DropIn{Service: "containerd", Proxy: &facts.Proxy{}}), "skip /drop-in"},
		{"old proxy that exempts the registry", api, dropIn(facts.DropIn{Service: "containerd", Proxy: &facts.Proxy{NoProxy: ".lab"}}), ""},
		{"old proxy of another runtime", api, dropIn(facts.DropIn{Service: "docker", Proxy: &facts.Proxy{}}), ""},
		{"old command of the runtime", api, dropIn(facts.DropIn{Service: "containerd", SetsCommand: true}), "skip /drop-in"},

		{"clock 8 hours behind", clock, ahead(-8*3600, 1), "fail clock"},
		{"clock a minute behind", clock, ahead(-60, 1), "warn clock"},
		{"clock within the error", clock, ahead(-8, 4), ""},
		{"clock ahead", clock, ahead(8*3600, 1), ""},
		{"clock behind the signing node's", demands{Clock: installer.Clock{Signer: signer}}, ahead(-600, 1), "fail clock"},
		{"clock that the installer sets", demands{Clock: installer.Clock{Controller: true, Synchronised: true}}, ahead(-600, 1), "warn clock"},
		{"clock not measured", clock, func(n node) { n.Clock = nil }, "skip clock"},
		{"clock of the controller itself", clock, func(n node) { n.Clock, n.Remote = nil, false }, ""},

		{"no name server", dns, nameServers(), "fail name-server"},
		{"only a loopback name server", dns, nameServers("127.0.1.1"), "fail name-server"},
		{"a loopback name server among others", dns, nameServers("::1", "10.0.0.2"), "warn name-server"},
		{"systemd-resolved with a server", dns, resolved("10.0.0.2"), ""},
		{"systemd-resolved without a server", dns, resolved(), "fail name-server"},
		{"the stub of systemd-resolved alone", dns, nameServers("127.0.0.53"), "warn name-server"},

		{"no default route, and none needed", api, onlyRoute("10.0.0.0/24"), ""},
		{"no route to the services", services, onlyRoute("10.233.0.0/24"), "fail route"},
		{"a wider route to the services", services, onlyRoute("10.0.0.0/8"), ""},
		{"no default route", demands{Route: installer.Route{To: netip.MustParsePrefix("0.0.0.0/0")}}, onlyRoute("10.0.0.0/8"), "fail route"},

		{"proxy for everything", direct, noProxy(""), "warn proxy"},
		{"proxy for the registry", direct, noProxy("10.0.0.0/24,fd00::/64"), "warn proxy"},
		{"proxy with every exception", direct, noProxy(".lab,10.0.0.0/24,fd00::/64"), ""},

		{"leftover", demands{Leftovers: []installer.Leftover{{Subject: "old", Files: []string{facts.AdminConf}, Stops: true}}},
			state(func(s *facts.NodeState) { s.ClusterFiles = []string{facts.AdminConf} }), "fail old"},
		{"kubelet of another version", demands{KubeletVersion: "v1.33.4"}, func(n node) { healthy.Join(n, "v1.32.1", false) }, "fail kubelet"},
		{"kubelet of that version", demands{KubeletVersion: "v1.33.4"}, func(n node) { healthy.Join(n, "v1.33.4", false) }, ""},

		{"usable containerd", kept, containerd(func(*facts.Runtime) {}), ""},
		{"containerd without CRI", kept, containerd(func(r *facts.Runtime) { r.CRIDisabled = true }), "fail runtime"},
		{"containerd that will be replaced", api, containerd(func(r *facts.Runtime) { r.CRIDisabled = true }), ""},
		{"old containerd", kept, containerd(func(r *facts.Runtime) { r.Version = "1.4.9" }), "fail runtime"},
		{"stopped containerd", kept, containerd(func(r *facts.Runtime) { r.Running = false }), "fail runtime"},
		{"containerd's settings not read", kept, containerd(func(r *facts.Runtime) { r.Unread = "why" }), "skip runtime"},
		{"pause image on the internet", kept, containerd(func(r *facts.Runtime) { r.PauseImage = publicPause }), "fail pause-image"},
		{"pause image in the local store", kept, containerd(func(r *facts.Runtime) { r.PauseImage, r.HasPauseImage = publicPause, true }), ""},
		{"pause image behind a mirror", kept, containerd(func(r *facts.Runtime) {
			r.PauseImage, r.Mirrors = publicPause, map[string][]string{"registry.k8s.io": {"https://hub.lab/v2/k8s"}}
		}), ""},
		{"other cgroup driver", kept, containerd(func(r *facts.Runtime) { r.SystemdCgroup = false }), "warn cgroup-driver"},

		{"no iptables", demands{Tools: []string{"iptables"}}, func(n node) { n.System.Prerequisites.Has["iptables"] = false }, "fail iptables"},
		{"systemd of CentOS 7", demands{Systemd: 230}, systemd("219-78.el7_9.9"), "fail systemd"},
		{"systemd of EL8", demands{Systemd: 230}, systemd("239-82.el8"), ""},

		{"facts of an earlier release", demands{CPUs: 2, Tools: []string{"iptables"}}, func(n node) {
			n.System.State = nil
			delete(n.System.Prerequisites.Has, "iptables")
		}, "skip programs, skip state"},
	} {
		t.Run(c.name, func(t *testing.T) {
			node := healthy.Node("node1", "10.0.0.1", "fd00::1")
			if got := unmetDemands(t, node, c.demands); got != "" {
				t.Errorf("the healthy node gives %q", got)
			}
			c.edit(node)
			if got := unmetDemands(t, node, c.demands); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestMovingLeftoversAsideDeletesNothing(t *testing.T) {
	n := liveNode{state: &facts.NodeState{Running: []string{"kubelet"}}}
	got := strings.Split(n.moveAside([]string{facts.AdminConf, facts.APIServerPod, "/etc/systemd/system/etcd.service"}).Commands[0].Shell, " && ")
	want := []string{
		"systemctl stop kubelet",
		"mv -T --backup=numbered /etc/kubernetes /etc/kubernetes.old",
		"mv -T --backup=numbered /etc/systemd/system/etcd.service /etc/systemd/system/etcd.service.old",
		"systemctl daemon-reload",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
