package cli_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/dev/randomsite"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer/kubekey4/kktest"
)

// exported are the settings that every random bundle was made for, whatever its config asks for later.
var exported = map[string]string{"version": "1.33.4", "runtime": "containerd", "plugin": "calico", "balancer": "haproxy", "storage": "local"}

const helmTarball = "helm-v3.18.5-linux-amd64.tar.gz"

// installed is the content of a download in the work folder, and download that on the internet.
func installed(name string) string { return gzipped(name) }

func download(name string) string {
	if name == helmTarball { // kk 3 keeps only the program
		return string(kktest.Tarball(map[string]string{"linux-amd64/helm": installed(name)}))
	}
	return installed(name)
}

// chosen returns the words of the table's rows that apply: that of "", and those of each SETTING=VALUE.
func chosen(table map[string]string, value func(setting string) string) []string {
	text := table[""]
	for _, setting := range randomsite.Settings {
		text += " " + table[setting+"="+value(setting)]
	}
	return strings.Fields(strings.ReplaceAll(text, "VERSION", "v"+value("version")))
}

// version3Files are those that KubeKey 3.1.12 opens, each as COMPONENT,PATH or COMPONENT,PATH,NAME IN ITS ADDRESS.
var version3Files = map[string]string{
	"": `kubeadm,kube/VERSION/amd64/kubeadm kubelet,kube/VERSION/amd64/kubelet kubectl,kube/VERSION/amd64/kubectl
		helm,helm/v3.18.5/amd64/helm,` + helmTarball + ` kubecni,cni/v1.2.0/amd64/cni-plugins-linux-amd64-v1.2.0.tgz
		registry,registry/registry/2/amd64/registry-2-linux-amd64.tar.gz crictl,crictl/v1.29.0/amd64/crictl-v1.29.0-linux-amd64.tar.gz etcd,` + etcdTarball,
	"runtime=containerd": "containerd,containerd/1.7.13/amd64/containerd-1.7.13-linux-amd64.tar.gz runc,runc/v1.1.12/amd64/runc.amd64",
	"runtime=docker":     "docker,docker/24.0.9/amd64/docker-24.0.9.tgz cri-dockerd,cri-dockerd/0.3.10/amd64/cri-dockerd-0.3.10.tgz,cri-dockerd-0.3.10.amd64.tgz",
	"plugin=calico":      "calicoctl,cni/v3.27.4/amd64/calicoctl,calicoctl-linux-amd64",
}

var version3Images = map[string]string{
	"": `kubesphere/pause:3.9 coredns/coredns:1.9.3 kubesphere/k8s-dns-node-cache:1.22.20 kubesphere/kube-apiserver:VERSION
		kubesphere/kube-controller-manager:VERSION kubesphere/kube-scheduler:VERSION kubesphere/kube-proxy:VERSION`,
	"plugin=calico":     "calico/kube-controllers:v3.27.4 calico/cni:v3.27.4 calico/node:v3.27.4 calico/pod2daemon-flexvol:v3.27.4",
	"plugin=flannel":    "flannel/flannel:v0.21.3 flannel/flannel-cni-plugin:v1.1.2",
	"plugin=cilium":     "cilium/cilium:v1.15.3 cilium/operator-generic:v1.15.3",
	"plugin=kubeovn":    "kubeovn/kube-ovn:v1.10.10",
	"plugin=hybridnet":  "hybridnetdev/hybridnet:v0.8.6",
	"balancer=haproxy":  "library/haproxy:2.9.6-alpine",
	"balancer=kube-vip": "plndr/kube-vip:v0.7.2",
	"storage=local":     "openebs/provisioner-localpv:3.3.0 openebs/linux-utils:3.3.0",
}

func randomVersion3(t *testing.T, site randomsite.Site) (*install, asked) {
	in := version3(t)
	in.files, in.images, in.sums = map[string]string{}, map[string]string{}, map[string]map[string]map[string]string{}
	wanted := asked{files: in.learnFiles(chosen(version3Files, site.Value))}
	asExported := func(setting string) string { return exported[setting] }
	for name, source := range in.learnFiles(chosen(version3Files, asExported)) {
		in.files[name] = installed(source)
	}
	for _, name := range keptImages(site, chosen(version3Images, asExported)) {
		in.images["docker.io/"+name] = "amd64"
	}
	in.spoil = func(files map[string]string) { in.lose(site, files) }
	in.configureVersion3(site)

	rename := func(name string) string { return name }
	if site.Value("registry") == "prefix" {
		rename = func(name string) string { return "mirror/" + path.Base(name) }
	}
	for _, name := range chosen(version3Images, site.Value) {
		wanted.images = append(wanted.images, rename(name))
	}
	wanted.pushed = func() (names []string) {
		var index oci.Index
		rig.Must(t, json.Unmarshal([]byte(in.read("images/index.json")), &index))
		for _, entry := range index.Manifests {
			in.readImage("images/blobs/sha256/"+entry.Digest.Encoded(), "images/blobs/sha256/")
			_, name, _ := strings.Cut(strings.TrimSuffix(entry.Annotations[oci.AnnotationRefName], "-amd64"), "/")
			names = append(names, rename(name))
		}
		return names
	}
	return in.packed(), wanted
}

// learnFiles puts rows of version3Files into kk's table of checksums, and returns them as in asked.
func (in *install) learnFiles(rows []string) map[string]string {
	files := map[string]string{}
	for _, row := range rows {
		fields := strings.Split(row, ",")
		component, name, source := fields[0], fields[1], path.Base(fields[len(fields)-1])
		if in.sums[component] == nil {
			in.sums[component] = map[string]map[string]string{"amd64": {}}
		}
		version := path.Base(path.Dir(path.Dir(name)))
		files[name], in.sums[component]["amd64"][version] = source, sumOf(installed(source))
	}
	return files
}

func (in *install) configureVersion3(site randomsite.Site) {
	in.set("v1.28.8, containerManager: containerd", "v"+site.Value("version")+", containerManager: "+site.Value("runtime"))
	if site.Value("registry") == "prefix" {
		in.config += "    namespaceOverride: mirror\n"
	}
	in.config += "  network: {plugin: " + site.Value("plugin") + "}\n" + map[string]string{
		"haproxy":  "  controlPlaneEndpoint: {internalLoadbalancer: haproxy}\n",
		"kube-vip": "  controlPlaneEndpoint: {internalLoadbalancer: kube-vip, address: 192.0.2.100}\n",
	}[site.Value("balancer")]
	if site.Value("storage") == "local" {
		in.config += "  storage: {openebs: {basePath: /data}}\n"
	}
}

// version4Roles replace two roles of the stand-in for kk 4. Each setting names one file to copy and one image to run.
var version4Roles = map[string]string{
	"roles/defaults/vars/v1.32.yaml": "{etcd: {etcd_version: v3.5.1}}",
	"roles/defaults/vars/v1.34.yaml": "{etcd: {etcd_version: v3.5.1}}",
	"roles/download/tasks/main.yaml": `
- {when: 'fileExists (print .binary_dir "/manifests.yaml")', include_vars: "{{ .binary_dir }}/manifests.yaml"}
- when: .download.fetch
  block:
    - http_get_file: {url: "https://files.example/kubelet", dest: "{{ .binary_dir }}/kube/{{ .kubernetes.kube_version }}/amd64/kubelet"}
    - http_get_file: {url: "https://etcd.example/etcd.tar.gz", dest: "{{ .binary_dir }}/etcd/v3.5.1/amd64/etcd.tar.gz"}
    - loop: "{{ toJson .parts }}"
      http_get_file: {url: "https://files.example/{{ .item }}.tar.gz", dest: "{{ .binary_dir }}/parts/v1/amd64/{{ .item }}.tar.gz"}`,
	"roles/cni/calico/tasks/main.yaml": `
- loop: "{{ toJson .parts }}"
  copy: {src: "{{ .binary_dir }}/parts/v1/amd64/{{ .item }}.tar.gz", dest: /tmp/part}
- loop: "{{ toJson .parts }}"
  copy:
    dest: /etc/kubernetes/manifests/{{ .item }}.yaml
    content: "kind: Pod\nspec: {containers: [{name: a, image: '{{ .image_registry.dockerio_registry }}/parts/{{ .item }}:v1'}]}"`,
}

// version4Asks returns the parts that those roles are given, and all that the stand-in then asks for.
func version4Asks(value func(setting string) string) (parts []string, wanted asked) {
	wanted.files = map[string]string{"kube/v" + value("version") + "/amd64/kubelet": "kubelet", "etcd/v3.5.1/amd64/etcd.tar.gz": "etcd.tar.gz"}
	wanted.images = chosen(map[string]string{"": `kubernetes/pause:3.10 coredns/coredns:v1.1.0 kubernetes/kube-apiserver:VERSION
		kubernetes/kube-controller-manager:VERSION kubernetes/kube-scheduler:VERSION kubernetes/kube-proxy:VERSION`}, value)
	parts = slices.DeleteFunc([]string{value("runtime"), value("plugin"), value("balancer"), value("storage")}, func(part string) bool { return part == "none" })
	for _, part := range parts {
		wanted.files["parts/v1/amd64/"+part+".tar.gz"] = part + ".tar.gz"
		wanted.images = append(wanted.images, "parts/"+part+":v1")
	}
	return parts, wanted
}

// randomVersion4 builds the stand-in for kk once, for all its sites.
func randomVersion4(t *testing.T) func(*testing.T, randomsite.Site) (*install, asked) {
	playbooks := kktest.Playbooks()
	maps.Copy(playbooks, version4Roles)
	kk := string(kktest.Program(t, "v4.9.0", "amd64", playbooks))
	return func(t *testing.T, site randomsite.Site) (*install, asked) {
		in := newInstall(t, "v4.9.0", "kubekey/kubekey", "repository/ubuntu-22.04.iso", "")
		parts, wanted := version4Asks(site.Value)
		in.config = version4Config + "  parts: [" + strings.Join(parts, ", ") + "]\n"
		in.set("v1.33.4", "v"+site.Value("version"))
		in.set("type: none", "type: calico") // the role that takes the parts
		switch site.Value("registry") {
		case "prefix":
			in.set("registry: hub.test,", "registry: hub.test/mirror,")
		case "http":
			in.set("registry: hub.test,", "registry: hub.test, plain_http: true,")
			in.config += "  cri: {registry: {insecure_registries: [hub.test]}}\n"
		}
		in.system["usr/bin/nc"] = ""
		in.describe()

		_, old := version4Asks(func(setting string) string { return exported[setting] })
		var stored []string
		for _, name := range keptImages(site, old.images) {
			stored = append(stored, "mirror.test/"+name)
		}
		files := kktest.Store(stored...)
		for name, source := range old.files {
			files[name] = installed(source)
		}
		in.lose(site, files)
		in.write(map[string]string{"kk": kk, "inventory.yaml": version4Inventory, "artifact.tgz": string(kktest.Tarball(files))})
		wanted.pushed = in.pushedByVersion4
		return in, wanted
	}
}

func (in *install) pushedByVersion4() (names []string) {
	var list struct {
		Download struct{ Images struct{ Manifests []string } }
	}
	rig.Must(in, yaml.Unmarshal([]byte(in.read("manifests.yaml")), &list))
	for _, image := range list.Download.Images.Manifests {
		repository, tag, _ := strings.Cut(strings.Replace(image, "docker.io/", "registry-1.docker.io/", 1), ":")
		folder := fmt.Sprintf("images/%s/manifests/", repository)
		var tags map[string]string
		var index oci.Index
		rig.Must(in, json.Unmarshal([]byte(in.read(folder+"layout")), &tags))
		rig.Must(in, json.Unmarshal([]byte(in.read(folder+tags[tag])), &index))
		in.readImage(folder+index.Manifests[0].Digest.String(), "images/blobs/sha256:")
		_, name, _ := strings.Cut(image, "/")
		names = append(names, name)
	}
	return names
}
