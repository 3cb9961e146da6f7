package kubekey3

import (
	"testing"

	"github.com/gapready/gapready/internal/report"
)

func TestSettingsThatKKPassesOn(t *testing.T) {
	kubernetes := func(settings string) edit { return replace("v1.28.8,", "v1.30.2, "+settings+",") }
	unchecked := func(subject string) []finding { return []finding{{report.Config, report.Skip, subject}} }
	testRules(t, []ruleCase{
		{"feature gate that was removed", kubernetes("featureGates: {TTLAfterFinished: true}"), fails("TTLAfterFinished")},
		{"feature gate of this release", kubernetes("featureGates: {RotateKubeletServerCertificate: true}"), nil},
		{"argument that was removed", kubernetes("apiserverArgs: [logtostderr=true]"), fails("logtostderr")},
		{"argument with dashes", kubernetes("schedulerArgs: [--v=2]"), fails("--v")},
		{"argument that kk drops", kubernetes(`apiserverArgs: [insecure-port, "feature-gates=TTLAfterFinished=true"]`), nil},
		{"mistyped argument", kubernetes("apiserverArgs: [service-nodeport-range=1-2]"), unchecked("service-nodeport-range")},
		{"kubelet's argument", kubernetes("kubeletArgs: [--root-dir=/data, --v 2]"), nil},
		{"kubelet's argument that was removed", kubernetes("kubeletArgs: [--network-plugin=cni]"), fails("network-plugin")},
		{"kubelet's argument without dashes", kubernetes("kubeletArgs: [root-dir=/data]"), fails("kubelet-arguments")},
		{"socket of another runtime", kubernetes(`containerRuntimeEndpoint: "unix:///var/run/cri-dockerd.sock"`), fails("runtime-socket")},
		{"containerd's socket", kubernetes("containerRuntimeEndpoint: /var/run/containerd/containerd.sock"), nil},
		{"proxy mode in capitals", kubernetes("proxyMode: IPVS"), fails("proxy-mode")},
		{"proxy mode of a later release", kubernetes("proxyMode: nftables"), fails("proxy-mode")},
		{"label with a space", replace("name: node2,", "name: node2, labels: {room: Room 2},"), fails("labels")},
		{"label with capitals and a prefix", replace("name: node2,", `name: node2, labels: {example.com/Room: B2, gpu: ""},`), nil},
		{"time zone that does not exist", add("system: {timezone: Asia/Beijing}"), fails("timezone")},
		{"time zone of China", add("system: {timezone: Asia/Shanghai}"), nil},
		{"etcd's election too soon", add("etcd: {heartbeatInterval: 2000}"), fails("etcd-timing")},
		{"insecure registry listed twice", replace("    privateRegistry", "    insecureRegistries: [a.test, a.test]\n    privateRegistry"), fails("insecure-registries")},
		{"VXLAN beside the default IPIP", add("network: {calico: {vxlanMode: Always}}"), fails("calico")},
		{"VXLAN alone", add("network: {calico: {vxlanMode: Always, ipipMode: Never}}"), nil},
		{"endpoint's port without a load balancer", add("controlPlaneEndpoint: {port: 8443}"), fails("load-balancer")},
		{"endpoint's port with one", add("controlPlaneEndpoint: {port: 8443, address: 192.0.2.9}"), nil},
		{"script without a command", add("system: {postInstall: [{name: mine}]}"), fails("system.postInstall")},
		{"the user's own config for kubeadm", withFile("kubekey/kubeadm-config.yaml", "kind: X"), unchecked("kubeadm-config")},
	})
}
