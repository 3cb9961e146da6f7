package kubekey4

import (
	"net/netip"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer/kubekey4/kktest"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/osdetect"
)

const checks = "roles/checks/tasks/main.yaml"

var stopped = []string{"unchecked binaries:", "unchecked container-images:"}

// ownRegistry has kk install a registry on node3, with a CA that the controller has.
func ownRegistry(s *site) {
	s.files["ca.crt"] = "certificate"
	s.config = playbook.With(s.config, "image_registry.auth.ca_file", filepath.Join(s.top, "ca.crt"))
	all(set("image_registry: {type: harbor}"), inInventory("groups: {image_registry: {hosts: [node3]}}"))(s)
}

func clones(s *site) {
	s.nodes[1].System.State.Hostname, s.nodes[2].System.State.Hostname = "ubuntu", "ubuntu"
}

func TestFindings(t *testing.T) {
	for _, c := range []struct {
		name string
		edit edit
		want []string
	}{
		{"a valid site", all(), nil},
		{"a release that is newer than gapready", onRelease("v4.3.0"), nil},
		{"two etcd hosts", inInventory("groups: {etcd: {hosts: [node1, node2]}}"), []string{"fail config:etcd-count"}},
		{"three etcd hosts", inInventory("groups: {etcd: {hosts: [node1, node2, node3]}}"), nil},
		{"a host name among others of its kind", inInventory("{hosts: {node_4: {internal_ipv4: 192.0.2.4}}, groups: {kube_worker: {hosts: [node2, node_4]}}}"), []string{"fail config:host-name"}},
		{"an old kernel on one node", func(s *site) { s.nodes[2].System.Prerequisites.Kernel = "3.10.0" }, []string{"fail prerequisites:kernel node3"}},
		{
			"an old kernel hides no fault of the config", all(set("dns: {domain: A}"), func(s *site) { s.nodes[2].System.Prerequisites.Kernel = "3.10.0" }),
			[]string{"fail prerequisites:kernel node3", "fail config:dns.domain"},
		},
		{"a kernel that is not known", func(s *site) { s.nodes[2].System.Prerequisites = nil }, []string{"unchecked prerequisites:kernel node3"}},
		{"a node that is down", func(s *site) { s.nodes[2].OS, s.nodes[2].Unreachable = osdetect.Release{}, "refused" }, nil},
		{"an ID that os-release quotes", func(s *site) { s.nodes[1].OS.ID, s.nodes[1].OS.Family = "centos", osdetect.RPM }, nil},
		{"another system", func(s *site) { s.nodes[1].OS.ID = "debian" }, []string{"fail prerequisites:system node2"}},
		{"a Kubernetes that kk has no versions for", set("kubernetes: {kube_version: v1.35.0}"), append([]string{"fail config:versions"}, stopped...)},
		{"a text in the place of a section", set("cni: calico"), append([]string{"fail config:roles-defaults"}, stopped...)},
		{"a template that is broken in kk", set("cni: {type: broken}"), []string{"fail config:broken-values"}},
		{"a plugin that no task installs", set("cni: {type: kube-ovn}"), []string{"fail config:cni.type"}},
		{"no plugin", set("cni: {type: none}"), nil},
		{
			"a chart that the export names otherwise", all(set("cni: {type: kubeovn}"), inWork("cni/kube-ovn-v1.0.0.tgz", "chart")),
			[]string{"fail binaries:kubeovn/exported"},
		},
		{"a function of a later release", inKK(checks, "eq .kubelet.stdout", "novel .kubelet.stdout"), []string{"unchecked config:fresh-node"}},
		{"a module of a later release", inKK(checks, "assert: {that: eq .kubelet", "novel: {that: eq .kubelet"), []string{"unchecked config:fresh-node"}},
		{"a command of a later release", inKK("roles/defaults/tasks/main.yaml", "-p LoadState", "-p Novel"), []string{"unchecked config:fresh-node"}},
		{"a virtual address in the nodes' network", set("kubernetes: {vip: 192.0.2.250}"), nil},
		{"a virtual address elsewhere", set("kubernetes: {vip: 198.51.100.1}"), []string{"fail config:virtual-address"}},
		{"a control-plane node in another network", func(s *site) {
			all(set("kubernetes: {vip: 192.0.2.250}"), inInventory("groups: {kube_control_plane: {hosts: [node1, node2, node3]}}"))(s)
			s.nodes[2].System.State.Interfaces[0].Addresses[0] = netip.MustParsePrefix("192.0.2.3/28")
		}, []string{"fail config:virtual-address"}},
		{"a pod range below one node's share", set("cni: {pod_cidr: 10.233.64.0/25}"), []string{"fail config:pod-range"}},
		{"a service range that is too large", set("cni: {service_cidr: 172.0.0.0/8}"), []string{"fail config:service-range"}},
		{"a domain with a capital", set("dns: {domain: Cluster.local}"), []string{"fail config:dns.domain"}},
		{"a cluster name with an underscore", set("kubernetes: {cluster_name: my_cluster}"), []string{"fail config:kubernetes.cluster_name"}},
		{"a worker outside k8s_cluster", inInventory("groups: {k8s_cluster: {groups: [kube_control_plane]}}"), []string{"fail config:k8s_cluster"}},
		{"etcd's election too soon", set("etcd: {env: {heartbeat_interval: 250, election_timeout: 1000}}"), []string{"fail config:etcd-timing"}},
		{"a label with a space", inInventory("hosts: {node2: {kubernetes: {custom_labels: {room: Room 2}}}}"), []string{"fail config:labels"}},
		{"a taint without an effect", inInventory("hosts: {node2: {kubernetes: {custom_taints: [gpu=true]}}}"), []string{"fail config:taints"}},
		{"a valid label and taint", inInventory("hosts: {node2: {kubernetes: {custom_labels: {gpu: true}, custom_taints: ['gpu=true:NoSchedule']}}}"), nil},
		{"a feature gate that was removed", set("kubernetes: {kubelet: {feature_gates: {TTLAfterFinished: true}}}"), []string{"fail config:TTLAfterFinished"}},
		{"an admission plugin that was removed", set("kubernetes: {apiserver: {extra_args: {enable-admission-plugins: 'NodeRestriction,PodSecurityPolicy'}}}"), []string{"fail config:PodSecurityPolicy"}},
		{"an endpoint's port without a load balancer", set("kubernetes: {control_plane_endpoint: {type: local, port: 8443}}"), []string{"fail config:load-balancer"}},
		{"two nodes with one host name, which kk sets", clones, nil},
		{"two nodes that keep one host name", all(clones, set("native: {set_hostname: false}")), []string{"fail prerequisites:host-name node3"}},
		{"a port in quotes", set(`etcd: {port: "2379"}`), []string{"fail config:kubeadm-config.yaml"}},
		{"two hosts with one address", inInventory("hosts: {node3: {internal_ipv4: 192.0.2.2}}"), []string{"fail config:same-address"}},
		{"a password that is a number", inInventory("hosts: {node3: {connector: {password: 123456}}}"), []string{"fail config:password"}},
		{"a file that was not carried", set("kubernetes: {ca_file: /absent/ca.crt}"), []string{"fail config:/absent/ca.crt"}},
		{"a version that kk reads and does not set", inKK("roles/etcd/tasks/main.yaml", ".etcd.etcd_version", ".etcd.other"), []string{"fail config:unset"}},
		{"download.fetch", set("download: {fetch: true}"), []string{"warn config:download.fetch"}},
		{"more playbooks", set("playbooks: [{order: 1, path: more.yaml}]"), []string{"unchecked config:playbooks"}},
		{"a work folder outside the bundle", set("binary_dir: /elsewhere"), []string{"unchecked binaries:binary_dir", "unchecked container-images:binary_dir"}},
		{"a damaged list in the artifact", all(packed, inWork("manifests.yaml", "a: [")), append([]string{"fail config:exported-settings"}, stopped...)},
		{"another MD5 sum", all(packed, withImages(), set("download: {artifact_md5: abc}")), []string{"fail artifact:md5"}},
		{"a release that needs an artifact", onRelease("v4.0.3"), []string{"unchecked artifact:"}},
		{"values that are no YAML", set(`cni: {values: "a: [s3cr3t"}`), []string{"fail config:custom.yaml"}},
		{"a chart that is cut short", inWork(calicoChart, string(kktest.Chart(calico))[:50]), []string{"fail binaries:tigera-operator/chart", "unchecked container-images:tigera-operator"}},
		{"a missing chart that kk has no list for", set("cni: {calico_version: v3.9.0}"), []string{"unchecked container-images:tigera-operator"}},
		{"no registry", set(`image_registry: {auth: {registry: ""}}`), []string{"fail registry:none"}},
		{"a push over HTTP to kk's own registry, and pulls over HTTPS", all(ownRegistry, set("image_registry: {auth: {plain_http: true}}")), []string{"fail registry:nodes"}},
		{"HTTP for both", set("{image_registry: {auth: {plain_http: true}}, cri: {registry: {insecure_registries: [hub.test]}}}"), nil},
		{"a password that breaks containerd's config", set(`image_registry: {auth: {password: 's3cr3t"'}}`), []string{"fail config:runtime"}},
		{"a slash too many in a name", all(set("cni: {type: none}"), set("image_registry: {dockerio_registry: hub.test/}")), []string{"fail config:image-name"}},
		{"a login in a name", set("kubernetes: {image_repository: 'me:s3cr3t@other.test/k8s'}"), []string{"fail config:login-in-name"}},
		{"kk's own registry, from a controller that is no node", ownRegistry, []string{"fail registry:own-ca"}},
		{"kk's own registry, from a node", all(ownRegistry, func(s *site) { s.nodes[0].Remote = false }), nil},
		{"kk's own registry, unverified", all(ownRegistry, set("image_registry: {auth: {skip_tls_verify: true}}")), nil},
		{
			"no kk", func(s *site) { s.program = kk{} },
			[]string{"unchecked config:kk", "unchecked binaries:kk", "unchecked container-images:kk", "unchecked registry:kk"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			plan := planOf(t, c.edit)
			if diff := cmp.Diff(c.want, findingsOf(plan)); diff != "" {
				t.Errorf("%s\n%+v", diff, plan.Findings)
			}
		})
	}
}

func TestARefusalHasKKsOwnWords(t *testing.T) {
	plan := planOf(t, inInventory("groups: {etcd: {hosts: [node1, node2]}}"))
	if got := plan.Findings[0].Summary; !strings.Contains(got, "2 etcd hosts are an even number.") {
		t.Error(got)
	}
}

func TestWhatANodeGets(t *testing.T) {
	const packages = "roles/packages/tasks/main.yaml"
	quoted := all(onRelease("v4.0.4"), inKK(packages, "(unquote .os.release.VERSION_ID)", ".os.release.VERSION_ID"))
	for _, c := range []struct {
		name, iso, packages string
		edit                edit
		ignoresISO          bool
	}{
		{name: "the name that kk makes", edit: all(), iso: "ubuntu-22.04.iso"},
		{name: "iso_name", edit: set("iso_name: mine.iso"), iso: "mine.iso"},
		{name: "a host's own iso_name", edit: inInventory("hosts: {node2: {iso_name: own.iso}}"), iso: "own.iso"},
		{name: "iso_name without kk", edit: all(set("iso_name: mine.iso"), func(s *site) { s.program = kk{} }), iso: "mine.iso"},
		{name: "a release whose name keeps the quotes", edit: quoted, ignoresISO: true},
		{name: "that release with iso_name", edit: all(quoted, set("iso_name: mine.iso")), iso: "mine.iso"},
		{name: "the NFS server", edit: inInventory("groups: {nfs: {hosts: [node2]}}"), iso: "ubuntu-22.04.iso", packages: "nfs-kernel-server"},
		{name: "a package of a later release", edit: inKK(packages, "socat", "socat nftables"), iso: "ubuntu-22.04.iso", packages: "nftables"},
	} {
		t.Run(c.name, func(t *testing.T) {
			plan := planOf(t, c.edit)
			if got := plan.Nodes["node2"]; got.ISOName != c.iso || strings.Join(got.Packages, " ") != c.packages || plan.IgnoresISO != c.ignoresISO {
				t.Errorf("ISO %q, packages %q, ignored: %v", got.ISOName, got.Packages, plan.IgnoresISO)
			}
		})
	}
}

func TestAHostThatOnlyRunsEtcdGetsNoPackages(t *testing.T) {
	plan := planOf(t, inInventory("groups: {etcd: {hosts: [node3]}, kube_worker: {hosts: [node2]}}"))
	if plan.Nodes["node2"].NoPackages || !plan.Nodes["node3"].NoPackages {
		t.Errorf("got %+v", plan.Nodes)
	}
}

func TestTheInstallCommand(t *testing.T) {
	const create, push, offline = "./kk create cluster -i inventory.yaml -c config.yaml", "./kk artifact images --push -c config.yaml", " --set download.fetch=false"
	images, binary := withImages("hub.china.example/kubernetes/pause:3.10"), inWork("kube/v1.33.4/amd64/kubelet", "program")
	unpackedToo := func(s *site) { s.files["artifact.tgz"] = string(kktest.Tarball(s.work)) }
	in := func(folder string) edit { return func(s *site) { s.workFolder = folder } }
	noVersion := func(s *site) { s.config["kubernetes"] = playbook.Vars{} }
	for _, c := range []struct {
		name string
		edit edit
		want []string
	}{
		{"nothing to push", all(), []string{create + offline}},
		{"images to push", images, []string{push + offline, create + offline}},
		{"kk's own registry, to which the install pushes", all(images, ownRegistry), []string{create + offline}},
		{"settings in the inventory", all(images, inInventory("vars: {zone: cn}")), []string{"./kk artifact images --push -i inventory.yaml -c config.yaml" + offline, create + offline}},
		{"a packed artifact", all(images, packed), []string{push + " -a artifact.tgz" + offline, create + " -a artifact.tgz" + offline}},
		{"an unpacked one, which would spoil repairs", all(binary, unpackedToo), []string{create + offline}},
		{"one that the config names", all(binary, unpackedToo, set("download: {artifact_file: artifact.tgz}")), []string{create + offline + " --set download.artifact_file="}},
		{"a release that needs it all the same", all(binary, unpackedToo, onRelease("v4.0.3")), []string{create + " -a artifact.tgz --set download.artifact_file=artifact.tgz"}},
		{"the config's work_dir", all(binary, in("work/kubekey"), set("work_dir: work")), []string{create + " --workdir work" + offline}},
		{"a work folder under another parent", all(binary, in("prepare/kubekey")), []string{create + " --workdir prepare" + offline}},
		{"the default Kubernetes", noVersion, []string{create + offline}},
		{"that of a release that is not known", all(noVersion, onRelease("v4.1.0")), []string{create + offline + " --set kubernetes.kube_version=v1.34.3"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			for _, step := range planOf(t, c.edit).Steps {
				got = append(got, strings.Join(step.Args, " "))
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOpenReadsTheBundlesOwnKK(t *testing.T) {
	whole := string(kktest.Program(t, "v4.2.0", "amd64", kktest.Playbooks()))
	second := "apiVersion: kubekey.kubesphere.io/v1\nkind: Config\nspec: {}\n"
	for _, c := range []struct {
		name, named, wantError string
		files                  map[string]string
	}{
		{name: "a release that is newer than gapready", files: map[string]string{"kk": whole}},
		{name: "another release than the named one", files: map[string]string{"kk": whole}, named: "4.0.6", wantError: "is v4.2.0"},
		{name: "cut short", files: map[string]string{"kk": whole[:len(whole)/2]}, wantError: "kk: it is cut short"},
		{name: "the two configs of kk's guide", files: map[string]string{"kk": whole, "push.yaml": second}, wantError: "--config"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(t, func(s *site) { s.files = c.files })
			request := s.request()
			request.Release = c.named
			kk, err := Open(t.Context(), request)
			if c.wantError != "" {
				if err == nil || !strings.Contains(err.Error(), c.wantError) {
					t.Errorf("error %v, want %q", err, c.wantError)
				}
				return
			}
			rig.Must(t, err)
			defer kk.Close()
			plan, err := kk.Plan(t.Context(), s.nodes)
			rig.Must(t, err)
			if plan.Release != "v4.2.0" || len(plan.Findings) > 0 || len(plan.Needs) == 0 {
				t.Errorf("release %s, findings %q, %d needs", plan.Release, findingsOf(plan), len(plan.Needs))
			}
		})
	}
}

func TestAConfigAsPeopleSaveIt(t *testing.T) {
	const head = "apiVersion: kubekey.kubesphere.io/v1\nkind: Config\n"
	const config = head + "spec:\n  kubernetes:\n    kube_version: v1.33.4\n  image_registry:\n    auth: {registry: hub.test}\n"
	saved := func(text string) edit { return func(s *site) { s.files["config.yaml"] = text } }
	clean := planOf(t, saved(config))
	for name, text := range map[string]string{
		"Windows": "\ufeff" + strings.ReplaceAll(config, "\n", "\r\n"), "markers": "# mine\n---\n" + config + "---\n", "no last line end": strings.TrimSpace(config),
	} {
		if plan := planOf(t, saved(text)); len(plan.Findings) > 0 || !cmp.Equal(plan.Needs, clean.Needs) {
			t.Errorf("%s: %q", name, findingsOf(plan))
		}
	}
	if got := findingsOf(planOf(t, saved("kind: Note\n---\n"+config))); !cmp.Equal(got, []string{"fail config:documents"}) {
		t.Errorf("after another document: %q", got)
	}
}
