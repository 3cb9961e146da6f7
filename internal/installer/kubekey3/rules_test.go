package kubekey3

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

type ruleCase struct {
	name string
	edit edit
	want []finding
}

func testRules(t *testing.T, cases []ruleCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			plan := planOf(t, c.edit)
			if diff := cmp.Diff(c.want, findingsOf(plan)); diff != "" {
				t.Errorf("-want +got:\n%s%v", diff, plan.Findings)
			}
		})
	}
}

func fails(subject string) []finding { return []finding{{report.Config, report.Fail, subject}} }
func warns(subject string) []finding { return []finding{{report.Config, report.Warn, subject}} }

func TestValueTypes(t *testing.T) {
	testRules(t, []ruleCase{
		{"valid config", all(), nil},
		{"port in quotes", replace("name: node2,", `name: node2, port: "22",`), fails("spec.hosts.port")},
		{"port without quotes", replace("name: node2,", "name: node2, port: 22,"), nil},
		{"keys in place of a list", add("addons: {}"), fails("spec.addons")},
		{"empty list", add("addons: []"), nil},
		{"key without a value", add("addons:"), nil},
		{"number for a password", replace(`192.0.2.1, password: "s3cr3t"`, "192.0.2.1, password: 123456"), fails("spec.hosts.password")},
		{"number for a registry's password", replace(`admin, password: "s3cr3t"`, "admin, password: 1.5"), fails("spec.registry.auths.hub.test.password")},
		{"yes for a label", replace("name: node2,", "name: node2, labels: {gpu: yes},"), fails("spec.hosts.labels.gpu")},
		{"yes for a switch", add("network: {multusCNI: {enabled: yes}}"), nil},
		{"true in quotes", add(`network: {multusCNI: {enabled: "true"}}`), fails("spec.network.multusCNI.enabled")},
		{"key in another case", add(`System: {NTPServers: time.test}`), fails("spec.System.NTPServers")},
		{"wrong type behind an alias", add("x: &x {port: a}\n  controlPlaneEndpoint: {<<: *x}"), fails("spec.controlPlaneEndpoint.port")},
		{"key that kk ignores", add("comment: [1, 2]"), nil},
	})
}

func TestHostsAndRoles(t *testing.T) {
	renamed := func(name string) edit {
		return all(replace("name: node2", "name: "+name), replace(`"node[1:2]"`, name))
	}
	testRules(t, []ruleCase{
		{"capital in a name", renamed("Node2"), fails("Node2")},
		{"underscore in a name", renamed("node_2"), fails("node_2")},
		{"dashes and dots in a name", renamed("k8s--node.2"), nil},
		{"capital in the name of a host that is no node", replace("node3", "Hub"), nil},
		{"two hosts with one address", replace("192.0.2.2", "192.0.2.1"), fails("node2")},
		{"registry under a second name of a node", replace("192.0.2.3", "192.0.2.1"), nil},
		{"member that is no host", replace("node[1:2]", "node[1:4]"), fails("worker/node4")},
		{"no control plane", replace("control-plane: [node1], ", ""), fails("control-plane")},
		{"control plane under its old name", replace("control-plane:", "master:"), nil},
		{"no etcd", replace("etcd: [node1], ", ""), fails("etcd")},
		{"no etcd hosts where kubeadm runs it", all(replace("etcd: [node1], ", ""), add("etcd: {type: kubeadm}")), nil},
		{"two etcd members", replace("etcd: [node1]", "etcd: [node1, node2]"), warns("etcd")},
		{"three etcd members", replace("etcd: [node1]", "etcd: [node1, node2, node3]"), nil},
		{"external etcd without endpoints", add("etcd: {type: external}"), fails("etcd")},
		{"mistyped kind of etcd", add("etcd: {type: KubeKey}"), fails("etcd")},
		{"no name", replace("metadata: {name: sample}\n", ""), fails("name")},
		{"node of another arch", func(s *site) { s.nodes[1].OS.Arch = "arm64" }, fails("arch")},
		{"unlisted node of another arch", func(s *site) { s.nodes[1].Name, s.nodes[1].OS.Arch = "other", "arm64" }, fails("arch")},
		{"comment in GBK", replace("spec:", "spec: # \xb1\xbe"), fails("encoding")},
		{"damaged YAML", replace(`"s3cr3t"}`, "@s3cr3t}"), fails("")},
	})
}

func TestLoadBalancer(t *testing.T) {
	two := replace("control-plane: [node1]", "control-plane: [node1, node2]")
	three := replace("control-plane: [node1]", "control-plane: [node1, node2, node3]")
	endpoint := func(settings string) edit { return add("controlPlaneEndpoint: {" + settings + "}") }
	early := onRelease("v3.0.7")
	testRules(t, []ruleCase{
		{"two control planes and none", two, fails("load-balancer")},
		{"two control planes and haproxy", all(two, endpoint("internalLoadbalancer: haproxy")), nil},
		{"two control planes and an address", all(two, endpoint("address: 192.0.2.9")), nil},
		{"two control planes and DNS", all(two, endpoint("externalDNS: true")), nil},
		{"haproxy and an address", endpoint("internalLoadbalancer: haproxy, address: 192.0.2.9"), fails("load-balancer")},
		{"kube-vip without an address", endpoint("internalLoadbalancer: kube-vip"), warns("load-balancer")},
		{"one control plane and an address", endpoint("address: 192.0.2.9"), nil},
		{"3.0.7 with one control plane and an address", all(early, endpoint("address: 192.0.2.9")), fails("load-balancer")},
		{"3.0.7 with three control planes and none", all(early, three), fails("load-balancer")},
		{"3.0.7 with three control planes and a bare kube-vip", all(early, three, endpoint("internalLoadbalancer: kube-vip")), fails("load-balancer")},
		{"capital in the domain", endpoint("domain: LB.local"), fails("domain")},
	})
}

func TestNetworkAndRuntime(t *testing.T) {
	network := func(settings string) edit { return add("network: {" + settings + "}") }
	unchecked := []finding{{report.Binaries, report.Skip, ""}, {report.ContainerImages, report.Skip, ""}}
	testRules(t, []ruleCase{
		{"pod range smaller than a node's share", network("kubePodsCIDR: 10.233.64.0/25"), fails("pod-range")},
		{"the same with a smaller share", all(network("kubePodsCIDR: 10.233.64.0/25"), replace("v1.28.8,", "v1.28.8, nodeCidrMaskSize: 26,")), nil},
		{"pod range too large", network("kubePodsCIDR: 100.0.0.0/7"), fails("pod-range")},
		{"pod range without a length", network("kubePodsCIDR: 10.233.64.0"), fails("pod-range")},
		{"two IPv4 pod ranges", network(`kubePodsCIDR: "10.1.0.0/16,10.2.0.0/16"`), fails("pod-range")},
		{"dual stack", network(`kubePodsCIDR: "10.1.0.0/16,fd85:ee78:d8a6:8607::/56", kubeServiceCIDR: "10.2.0.0/16,fd00::/116"`), nil},
		{"one share for two nodes", network("kubePodsCIDR: 10.233.64.0/24"), warns("pod-range")},
		{"one share for two nodes of flannel", network("plugin: flannel, kubePodsCIDR: 10.233.64.0/24"), fails("pod-range")},
		{"service range too large", network("kubeServiceCIDR: 172.0.0.0/11"), fails("service-range")},
		{"service range too small", network("kubeServiceCIDR: 10.96.0.0/29"), fails("service-range")},
		{"pod range holds the nodes", network("kubePodsCIDR: 192.0.0.0/16"), warns("overlapping-ranges")},
		{"ranges overlap", network("kubePodsCIDR: 10.233.0.0/16"), warns("overlapping-ranges")},
		{"mistyped plugin", network("plugin: Calico"), fails("network-plugin")},
		{"no plugin, on purpose", network("plugin: none"), nil},
		{"mistyped runtime", replace("Manager: containerd", "Manager: Containerd"), fails("runtime")},
		{"Docker for 1.28 before 3.1", all(onDocker, onRelease("v3.0.13")), fails("runtime")},
		{"k3s", replace("v1.28.8", "v1.21.4-k3s"), unchecked},
		{"release that is not known", onRelease("v3.2.0"), unchecked},
		{"kk cut short", withFile("kk", rig.EmptyProgram[:30]), append([]finding{{report.Binaries, report.Fail, "kk"}}, unchecked...)},
		{"web page for kk", withFile("kk", "<html><body>Not found</body></html>"), append([]finding{{report.Binaries, report.Fail, "kk"}}, unchecked...)},
	})
}

func TestFilesThatTheConfigNames(t *testing.T) {
	script := add("system: {preInstall: [{name: a, bash: ./setup.sh, materials: [./setup.sh]}]}")
	addon := func(sources string) edit { return add("addons: [{name: nfs, sources: {" + sources + "}}]") }
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{"charts/index.yaml": {}}))
	defer server.Close()
	unlisted := finding{report.ContainerImages, report.Skip, "nfs"}
	testRules(t, []ruleCase{
		{"script that was not carried", script, fails("./setup.sh")},
		{"script that was", all(script, withFile("setup.sh", "")), nil},
		{"certificate of an external etcd", add("etcd: {type: external, external: {endpoints: [a], caFile: ca.pem}}"), fails("ca.pem")},
		{"chart on the internet", addon("chart: {name: nfs, repo: 'https://charts.kubesphere.io/main'}"), append(fails("addons.nfs"), unlisted)},
		{"manifest on the internet", addon("yaml: {path: ['https://raw.githubusercontent.com/a/b.yaml']}"), append(fails("addons.nfs"), unlisted)},
		{"chart that was not carried", addon("chart: {name: nfs, path: charts}"), append(fails("charts/nfs"), unlisted)},
		{"chart that was", all(addon("chart: {name: nfs, path: charts}"), withFile("charts/nfs/", "")), []finding{unlisted}},
		{"chart on the site", all(probing, addon("chart: {name: nfs, repo: '"+server.URL+"/charts'}")), []finding{unlisted}},
		{"chart that the site's server lacks", all(probing, addon("chart: {name: nfs, repo: '"+server.URL+"'}")), append(fails("addons.nfs"), unlisted)},
		{"server that was not asked", addon("chart: {name: nfs, repo: '" + server.URL + "'}"), []finding{{report.Config, report.Skip, "addons.nfs"}, unlisted}},
	})
}

func TestTheRegistryThatKKInstalls(t *testing.T) {
	fail := func(subject string) []finding { return []finding{{report.Registry, report.Fail, subject}} }
	noAuths := replace(`    auths: {hub.test: {username: admin, password: "s3cr3t", skipTLSVerify: true}}`, "")
	elsewhere := replace("address: 127.0.0.1, ", "")
	testRules(t, []ruleCase{
		{"containerd and no auths", noAuths, fail("trust")},
		{"Docker and no auths", all(noAuths, onDocker), nil},
		{"port in the name", replace("hub.test", `"hub.test:5000"`), fail("port")},
		{"plain HTTP", replace("skipTLSVerify", "plainHTTP"), fail("port")},
		{"Harbor on its own host", withHarbor, nil},
		{"Harbor on a node with containerd", all(withHarbor, replace("registry: [node3]", "registry: [node2]")), fail("harbor-host")},
		{"Harbor on a node with Docker", all(withHarbor, onDocker, replace("registry: [node3]", "registry: [node2]")), nil},
		{"Harbor without a login", all(withHarbor, replace(`username: admin, password: "s3cr3t", `, "")), fail("login")},
		{"controller that is no host", all(elsewhere, probing), fail("controller")},
		{"controller that is no host, and knows the name", all(elsewhere, probing, replace("hub.test", "localhost")), nil},
		{"the same, with no trust in the CA", all(noAuths, onDocker, elsewhere, probing, replace("hub.test", "localhost")), fail("trust")},
		{"controller that was not looked at", elsewhere, []finding{{report.Registry, report.Skip, "controller"}}},
		{"3.0.7 under another name", all(onRelease("v3.0.7"), onDocker, replace("v1.28.8", "v1.23.10")), fail("name")},
		{"3.0.7 under its own name", all(onRelease("v3.0.7"), onDocker, replace("v1.28.8", "v1.23.10"), replace("hub.test", fixedRegistryName)), nil},
		{"backslash in the password", replace(`admin, password: "s3cr3t"`, `admin, password: 's3cr3t\q'`), fails("auths")},
		{"quote in the password", replace(`admin, password: "s3cr3t"`, `admin, password: 's3cr3t"'`), fails("auths")},
		{"quote in the password, for Docker", all(onDocker, replace(`admin, password: "s3cr3t"`, `admin, password: 's3cr3t"'`)), nil},
		{"empty entry", replace("auths: {", "auths: {other.test: null, "), fails("auths")},
		{"no registry", replace("privateRegistry: hub.test", ""), fail("none")},
	})
}
