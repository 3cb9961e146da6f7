package cli_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

// asSystem makes the node one of the RPM family, with an ISO for it in which conntrack is only provided.
func (in *install) asSystem(system map[string]string, tag, iso string) *install {
	delete(in.files, in.iso)
	delete(in.system, "etc/apt/sources.list")
	delete(in.system, "etc/apt/sources.list.d/")
	maps.Copy(in.system, system)
	in.system["etc/yum.repos.d/"] = ""
	in.installed = []string{"bash 5-1." + tag + " x86_64"}
	packages := samplePackages(each("conntrack-tools socat ipset ebtables chrony ipvsadm openssl", "1-1."+tag+" x86_64")...)
	packages[0].Provides = []string{"conntrack"}
	in.iso = iso
	in.files[iso] = in.isoWith(osdetect.RPM, packages)
	return in
}

func onRocky(t testing.TB) *install {
	return version3(t).asSystem(rocky("9.3"), "el9", "repository/amd64/rocky/9.3/rocky-9.3-amd64.iso")
}

func onKylin11(t testing.TB) *install {
	return version4(t).asSystem(describedAs("Kylin Linux Advanced Server", "kylin", "V11", "V11 (Swan25)"), "ky11", "repository/kylin-v11-rpms-amd64.iso")
}

func onRelease(release string) func(*install) { return func(in *install) { in.release = release } }

// adding gives the config one more section.
func adding(section string) func(*install) {
	return func(in *install) { in.config += "  " + section + "\n" }
}

func both(first, second func(*install)) func(*install) {
	return func(in *install) {
		first(in)
		second(in)
	}
}

func TestKubeKey3OnRPM(t *testing.T) {
	diagnoses(t, onRocky, []damage{
		{"sound", func(*install) {}, report.Packages, report.Pass, "7 to install"},
		{"no yum.repos.d", lacking("etc/yum.repos.d/"), report.Prerequisites, report.Fail, "/etc/yum.repos.d does not exist"},
		{"extra RPM", adding("system: {rpms: [nfs-utils]}"), report.Packages, report.Fail, "nfs-utils"},
		{"extra package of the other family", adding("system: {debs: [nfs-common]}"), report.Packages, report.Pass, "7 to install"},
		{"no openssl", func(in *install) {
			in.files[in.iso] = in.isoWith(osdetect.RPM, samplePackages(each("conntrack socat ipset ebtables chrony ipvsadm", "1-1.el9 x86_64")...))
		}, report.Packages, report.Fail, "openssl"},
	})
}

func TestTarMayComeWithThePackages(t *testing.T) {
	in := onRocky(t)
	delete(in.system, "usr/bin/tar")
	in.config += "  system: {rpms: [tar]}\n"
	in.files[in.iso] = in.isoWith(osdetect.RPM, samplePackages(each("conntrack socat ipset ebtables chrony ipvsadm openssl tar", "1-1.el9 x86_64")...))
	in.packed().check(1).has(report.Prerequisites, report.Fail, "tar is not installed") // kk init registry comes before the packages
	in.set(", registry: [node1]", "")
	in.packed().check(0).has(report.Prerequisites, report.Pass, "meets")
}

func TestKubeKey4OnKylin11(t *testing.T) {
	diagnoses(t, onKylin11, []damage{
		{"sound", func(*install) {}, report.Packages, report.Pass, "6 to install"},
		{"release from before Kylin", onRelease("v4.0.1"), report.Prerequisites, report.Fail, `this node is "kylin"`},
	})
}

func TestWhatTheConfigMakesKubeKey3Need(t *testing.T) {
	const fail, unknown, binaries, images = report.Fail, report.Unknown, report.Binaries, report.ContainerImages
	harbor := setting("    privateRegistry", "    type: harbor\n    privateRegistry")
	fiftyMore := func(in *install) {
		var hosts strings.Builder
		for number := 2; number <= 51; number++ {
			fmt.Fprintf(&hosts, "  - {name: node%d}\n", number)
		}
		in.set("  roleGroups:", hosts.String()+"  roleGroups:")
		in.set("worker: [node1]", `worker: ["node[1:51]"]`)
	}
	diagnoses(t, version3, []damage{
		{"etcd of any type", both(adding("etcd: {type: external}"), lacking(etcdTarball)), binaries, fail, etcdTarball},
		{"no calicoctl for another plugin", both(adding("network: {plugin: none}"), lacking("cni/v3.27.4/amd64/calicoctl")), binaries, report.Pass, "All 10"},
		{"docker before 1.24", setting("v1.28.8, containerManager: containerd", "v1.23.17"), binaries, fail, "kubectl v1.23.17 amd64 and docker 24.0.9 amd64."},
		{"harbor", harbor, binaries, fail, "registry/harbor/v2.10.2/amd64/harbor-offline-installer-v2.10.2.tgz"},
		{"harbor's docker", harbor, binaries, fail, "docker/24.0.9/amd64/docker-24.0.9.tgz"},
		{"flannel", adding("network: {plugin: flannel}"), images, unknown, "flannel/flannel-cni-plugin:v1.1.2"},
		{"cilium", adding("network: {plugin: cilium}"), images, unknown, "cilium/operator-generic:v1.15.3"},
		{"kube-ovn", adding("network: {plugin: kubeovn}"), images, unknown, "kubeovn/kube-ovn:v1.10.10"},
		{"hybridnet", adding("network: {plugin: hybridnet}"), images, unknown, "hybridnetdev/hybridnet:"},
		{"multus", adding("network: {multusCNI: {enabled: true}}"), images, unknown, "kubesphere/multus-cni:"},
		{"haproxy", adding("controlPlaneEndpoint: {internalLoadbalancer: haproxy}"), images, unknown, "library/haproxy:2.9.6-alpine"},
		{"kube-vip", adding("controlPlaneEndpoint: {internalLoadbalancer: kube-vip}"), images, unknown, "plndr/kube-vip:v0.7.2"},
		{"etcd by kubeadm", adding("etcd: {type: kubeadm}"), images, unknown, "kubesphere/etcd:v3.5.24"},
		{"typha", fiftyMore, images, unknown, "calico/typha:v3.27.4"},
		{"OpenEBS", func(in *install) {
			in.config += "---\nkind: ClusterConfiguration\nmetadata: {labels: {version: v3.4.1}}\n"
		}, images, unknown, "openebs/linux-utils:3.3.0"},
		{"mistyped runtime", setting("containerd", "Containerd"), report.Config, fail, "containerManager = Containerd"},
		{"mistyped plugin", adding("network: {plugin: Calico}"), images, report.Skip, "network.plugin = Calico"},
		{"a mirror and no registry", setting("privateRegistry: hub.test", "registryMirrors: [mirror.test]"), report.Registry, report.Skip, "mirror"},
	})
}

func TestWhatTheConfigMakesKubeKey4Need(t *testing.T) {
	const fail, binaries = report.Fail, report.Binaries
	calico := setting("flannel", "calico")
	debian := onNode(osRelease(`NAME="Debian GNU/Linux"`, "ID=debian", `VERSION_ID="12"`))
	diagnoses(t, version4, []damage{
		{"calicoctl", calico, binaries, fail, "cni/calico/v3.31.3/amd64/calicoctl-linux-amd64"},
		{"Calico's chart", calico, binaries, fail, "cni/calico/tigera-operator-v3.31.3.tgz"},
		{"Cilium's chart", setting("flannel", "cilium"), binaries, fail, "cni/cilium/cilium-1.19.1.tgz"},
		{"kube-ovn's chart", both(setting("flannel", "kubeovn"), adding("cluster_require: {require_network_plugin: [kubeovn]}")),
			binaries, fail, "cni/kubeovn/kubeovn-v1.15.0.tgz"},
		{"docker", adding("cri: {container_manager: docker}"), binaries, fail, "cri-dockerd/v0.3.21/amd64/cri-dockerd-0.3.21.amd64.tgz"},
		{"local storage", setting("enabled: false", "enabled: true"), binaries, fail, "storageclass/local/localpv-provisioner-4.4.0.tgz"},
		{"harbor", setting("docker-registry", "harbor"), binaries, fail, "image-registry/harbor/v2.10.2/amd64/"},
		{"keepalived", func(in *install) {
			in.set("type: docker-registry", "type: docker-registry, ha_vip: 192.0.2.9")
			in.set("  groups:\n", "    node2: {}\n  groups:\n")
			in.set("image_registry: {hosts: [node1]}", "image_registry: {hosts: [node1, node2]}")
		}, binaries, fail, "image-registry/keepalived/2.3.4/amd64/"},
		{"defaults of another minor", setting("v1.33.3", "v1.34.3"), binaries, fail, "etcd/v3.6.5/amd64/"},
		{"Debian before 4.0.6", both(debian, onRelease("v4.0.5")), report.Prerequisites, fail, "this node is debian"},
		{"Debian gets no packages", debian, report.Packages, fail, "installs nothing on Debian"},
		{"only what is absent is installed", func(in *install) {
			in.files[in.iso] = in.isoOf("socat")
			in.installed = each("conntrack ipset ebtables chrony ipvsadm", "1-1 amd64")
		}, report.Packages, report.Pass, "1 to install"},
		{"mistyped plugin", setting("flannel", "Flannel"), report.Config, fail, "cni.type = Flannel"},
		{"plugin that its own list lacks", setting("flannel", "kubeovn"), report.Config, fail, "require_network_plugin"},
		{"plugin that no role installs", setting("flannel", "kube-ovn"), report.ContainerImages, report.Skip, "cni.type = kube-ovn"},
		{"damaged layout", spoiling(func(_ *install, files map[string]string) {
			files["images/hub.kubesphere.com.cn/kubernetes/pause/manifests/layout"] = "{"
		}), report.ContainerImages, fail, "layout: it is not the JSON"},
	})
}

func TestWhatKubeKey4sOwnPrecheckRefuses(t *testing.T) {
	const fail, pass, config = report.Fail, report.Pass, report.Config
	pods := func(count string) func(*install) {
		return setting("v1.33.3}", "v1.33.3, kubelet: {max_pods: "+count+"}}")
	}
	diagnoses(t, version4, []damage{
		{"capital in a name", setting("node1", "Node1"), config, fail, "refuses the host name Node1"},
		{"underscore in a name", setting("node1", "node_1"), config, fail, "refuses the host name node_1"},
		{"dashes and dots in a name", setting("node1", "k8s--node.1"), config, pass, ""},
		{"name that is no hostname", both(setting("node1", "Node1"), adding("native: {set_hostname: false}")), config, pass, ""},
		{"pods that just fit", pods("254"), config, pass, ""},
		{"one pod too many", pods("255"), config, fail, "max_pods = 255"},
		{"range too small for the default", setting("type: flannel", "type: flannel, ipv4_mask_size: 26"), config, fail, "ipv4_mask_size = 26"},
		{"Spiderpool on flannel", setting("type: flannel", "type: flannel, multi_cni: spiderpool"), config, fail, "cni.multi_cni = spiderpool"},
		{"two NFS servers", setting("  groups:\n", "    node2: {}\n  groups:\n    nfs: {hosts: [node1, node2]}\n"), config, fail, "roles.nfs = 2"},
	})
}

func TestWhatKubeKey4DemandsOfANode(t *testing.T) {
	const id = report.Prerequisites
	addressed := func(addresses string) func(*install) { return setting("node1: {", "node1: {"+addresses+", ") }
	notRunning := func(in *install) {
		in.alter = func(node *facts.Node) { node.System.Prerequisites.Addresses = nil }
	}
	diagnoses(t, version4, []damage{
		{"its own addresses", addressed(`internal_ipv4: 192.0.2.1, internal_ipv6: "2001:DB8:0::1"`), id, report.Pass, "meets"},
		{"another address", addressed("internal_ipv4: 192.0.2.7"), id, report.Fail, "internal address 192.0.2.7"},
		{"addresses not known", both(addressed("internal_ipv4: 192.0.2.1"), notRunning), id, report.Skip, "tells its addresses"},
		{"no secure_path", onNode(map[string]string{"etc/sudoers": "# Defaults secure_path=/usr/bin\n"}), id, report.Fail, "sets no secure_path"},
		{"sudoers not read", lacking("etc/sudoers"), id, report.Skip, "takes root"},
	})
}

func TestContainerImagesThatAreNotJudgedAreStillPushed(t *testing.T) {
	in := version4(t)
	in.set("type: docker-registry, ", "")
	in.set("    image_registry: {hosts: [node1]}\n", "")
	in.set("flannel}", "kube-ovn}")
	const push = "./kk artifact images --push -c config.yaml"
	in.packed().check(0).has(report.ContainerImages, report.Skip, "cni.type = kube-ovn").says(push)
	in.unpacked().check(0).says(push)
}

func TestEachFileThatKubeKeyNeedsIsMissed(t *testing.T) {
	for name, sound := range map[string]func(testing.TB) *install{"3": version3, "4": version4} {
		t.Run(name, func(t *testing.T) {
			var damages []damage
			in := sound(t)
			delete(in.files, in.iso)
			delete(in.images, "docker.io/library/haproxy:2.9.6-alpine") // exported, and not needed by this config
			for _, file := range slices.Sorted(maps.Keys(in.files)) {
				damages = append(damages, damage{path.Base(file), lacking(file), report.Binaries, report.Fail, file})
			}
			for _, image := range slices.Sorted(maps.Keys(in.images)) {
				damages = append(damages, damage{path.Base(image), lacking(image), report.ContainerImages, report.Unknown, "- " + image})
			}
			diagnoses(t, sound, damages)
		})
	}
}

func TestASpoiltConfigIsNotTakenForNone(t *testing.T) {
	diagnoses(t, version4, []damage{
		{"kind in lower case", setting("kind: Inventory", "kind: inventory"), report.Config, report.Unknown, "inventory.yaml was not read"},
		{"no kind", setting("kind: Inventory\n", ""), report.Config, report.Unknown, "inventory.yaml was not read"},
		{"empty", func(in *install) { in.inventory = "\n" }, report.Config, report.Unknown, "inventory.yaml was not read"},
		{"another file, with both found", func(in *install) { in.write(map[string]string{"notes.yaml": ""}) }, report.Config, report.Pass, ""},
	})
	in := version3(t)
	in.set("kind: Cluster", "kind: cluster")
	in.unpacked().check(3, "--strict").has(report.Config, report.Skip, "config.yaml was not read")
}

func TestKubeKey3DropsALinkInTheArtifact(t *testing.T) {
	in := version3(t)
	in.files[path.Dir(in.iso)+"/real.iso"] = in.files[in.iso]
	in.files[in.iso] = "-> real.iso"
	in.packed().check(3).has(report.ImageName, report.Unknown, "does not hold kubekey/"+in.iso)
}

func TestTheAbsentISOThatKubeKey4WouldIgnore(t *testing.T) {
	in := onKylin11(t)
	in.files["repository/kylin-v10-rpms-amd64.iso"] = in.files[in.iso]
	delete(in.files, in.iso)
	in.packed().check(3).has(report.ImageName, report.Unknown, "does not hold kubekey/kubekey/"+in.iso)
	in.unpacked().check(1).has(report.ImageName, report.Fail, "kylin-v11-rpms-amd64.iso")
}

func TestAnArtifactOfKubeKey4IsKnownByAnyFirstName(t *testing.T) {
	for _, first := range []string{"storageclass/a", "image-registry/a", "cri-dockerd/a", "manifests.yaml"} {
		in := version4(t)
		in.describe()
		in.tarball("artifact.tgz", first)
		in.check(1).has(report.Artifact, report.Pass, "artifact.tgz is whole")
	}
}

// tokenRegistry logs in as Harbor does, and has only the pause image. It gives anybody a token that is good for nothing.
func tokenRegistry(t *testing.T, tokenKey string) (host string) {
	manifest, config := containerImage("amd64", "layer")
	documents := map[string]string{
		"/v2/": "{}", "/v2/kubesphere/pause/manifests/3.9": manifest, "/v2/kubesphere/pause/blobs/sha256:" + sumOf(config): config,
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		token, hasToken := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		mayRead := r.URL.Path == "/v2/" || token == "admin@hub,repository:kubesphere/pause:pull"
		switch {
		case r.URL.Path == "/token" && (user == "" || password == "s3cr3t"):
			fmt.Fprintf(w, `{%q: "%s@%s,%s"}`, tokenKey, user, r.FormValue("service"), r.FormValue("scope"))
		case !hasToken || !mayRead:
			w.Header().Set("WWW-Authenticate", `Bearer realm="https://`+r.Host+`/token",service="hub"`)
			w.WriteHeader(http.StatusUnauthorized)
		case documents[r.URL.Path] == "":
			http.NotFound(w, r)
		default:
			fmt.Fprint(w, documents[r.URL.Path])
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestARegistryThatLogsInByToken(t *testing.T) {
	using := func(host string, change func(*install)) *install {
		in := version3(t)
		in.set(", registry: [node1]", "")
		in.set("hub.test", strconv.Quote(host))
		change(in)
		return in.packed()
	}
	using(tokenRegistry(t, "access_token"), lacking(pause3)).check(0, "--probe", "--strict")
	host := tokenRegistry(t, "token")
	using(host, lacking(pause3)).check(0, "--probe", "--strict").has(report.Registry, report.Pass, "answers")
	using(host, setting("s3cr3t", "wr0ng")).check(1, "--probe").has(report.Registry, report.Fail, "401")
	using(host, setting(`username: admin, password: "s3cr3t", `, "")).check(3, "--probe").has(report.Registry, report.Unknown, "no user to push as")
}
