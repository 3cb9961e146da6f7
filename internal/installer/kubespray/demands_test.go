package kubespray

import (
	"encoding/json"
	"testing"

	"github.com/gapready/gapready/internal/dev/healthy"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/dev/unmet"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
)

func TestDemandsThatKubesprayDoesNotAssert(t *testing.T) {
	oneCPU := func(n *facts.Node) { n.System.State.CPUs = 1 }
	lockedResolvConf := func(n *facts.Node) { n.System.State.Locked = []string{facts.ResolvConf} }
	noRoute := func(n *facts.Node) { n.System.State.Routes = nil }
	for _, c := range []struct {
		name, settings string
		// edit is made on both nodes. Only the master has an ip in the inventory.
		edit func(*facts.Node)
		want string
	}{
		{"configured API port in use", `"kube_apiserver_port": 7443`, func(n *facts.Node) { healthy.Listen(n, "java", "[::]:7443") }, "master fail port-7443"},
		{"port in use by an earlier run", "", func(n *facts.Node) { healthy.Listen(n, "etcd", "10.0.0.1:2379") }, ""},
		{"no room for images", `"containerd_storage_dir": "/data"`, func(n *facts.Node) { healthy.Mount(n, "/data", 1) }, "master fail /data, worker fail /data"},
		{"no default route and no ip", "", noRoute, "worker fail route"},
		{"no default route with flannel", `"kube_network_plugin": "flannel", "kube_service_addresses": "10.233.0.0/18"`, noRoute, "master fail route, worker fail route"},
		{"one CPU", `"kubeadm_ignore_preflight_errors": []`, oneCPU, "master fail cpus"},
		{"one CPU, ignored", `"kubeadm_ignore_preflight_errors": ["NumCPU"]`, oneCPU, ""},
		{"one CPU in a release that ignores all", "", oneCPU, ""},
		{"kernel 4.18", `"kubeadm_ignore_preflight_errors": [], "kube_version": "1.33.4"`, func(n *facts.Node) { n.System.Prerequisites.Kernel = "4.18.0" }, "master fail kernel, worker fail kernel"},
		{"worker's clock behind", "", func(n *facts.Node) { n.Clock.AheadSeconds = map[string]float64{"worker": -3600}[n.Name] }, "worker fail clock"},
		{"locked resolv.conf", `"resolvconf_mode": "host_resolvconf"`, lockedResolvConf, "master fail locked-files, worker fail locked-files"},
		{"locked resolv.conf that is left alone", `"resolvconf_mode": "none"`, lockedResolvConf, ""},
		{"working cluster", "", func(n *facts.Node) { healthy.Join(n, "v1.33.4", n.Name == "master") }, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			master, worker := healthy.Node("master", "10.0.0.1"), healthy.Node("worker", "10.0.0.2")
			found := func() string {
				s := &site{nodes: map[string]*facts.Node{"master": master, "worker": worker}, plan: &installer.Plan{
					Nodes: map[string]installer.Node{"master": {Demands: &installer.Demands{}}, "worker": {Demands: &installer.Demands{}}},
				}}
				rig.Must(t, json.Unmarshal([]byte(`{"kinds": [
					{"hosts": [{"name": "master", "ip": "10.0.0.1"}], "groups": ["kube_control_plane", "etcd"], "settings": {`+c.settings+`}},
					{"hosts": [{"name": "worker"}], "groups": ["kube_node"], "settings": {`+c.settings+`}}]}`), &s.answer))
				s.addDemands()
				text, _ := unmet.Demands(s.plan, master, worker)
				return text
			}
			if got := found(); got != "" {
				t.Errorf("the healthy nodes give %q", got)
			}
			c.edit(master)
			c.edit(worker)
			if got := found(); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
