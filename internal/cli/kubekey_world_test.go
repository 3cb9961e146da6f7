package cli_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/healthy"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

// install is a valid KubeKey 3 bundle for one Ubuntu node, which a test may damage before it is written.
type install struct {
	*world
	release, workFolder, iso string
	config                   string
	// files are those of the artifact, but for the container images, which are given with the arch that they were built for.
	files  map[string]string
	images map[string]string
	// sums is kk's table, by component.
	sums map[string]map[string]map[string]string
	// system and installed describe the node.
	system    map[string]string
	installed []string
	// alter changes the node's facts, and spoil the files of the artifact, once they are made.
	alter func(*facts.Node)
	spoil func(files map[string]string)
}

const version3Config = `apiVersion: kubekey.kubesphere.io/v1alpha2
kind: Cluster
metadata: {name: sample}
spec:
  hosts:
  - {name: node1, address: 127.0.0.1, password: "s3cr3t"}
  roleGroups: {etcd: [node1], control-plane: [node1], worker: [node1], registry: [node1]}
  kubernetes: {version: v1.28.8, containerManager: containerd}
  registry:
    privateRegistry: hub.test
    auths: {hub.test: {username: admin, password: "s3cr3t", skipTLSVerify: true}}
`

func newInstall(t testing.TB, release, workFolder, iso, images string) *install {
	in := &install{
		world: newWorld(t), release: release, workFolder: workFolder, iso: iso, files: map[string]string{}, images: map[string]string{},
		system: ubuntu("22.04.3"), installed: []string{"bash 5.1-6 amd64"},
		alter: func(*facts.Node) {}, spoil: func(map[string]string) {},
	}
	maps.Copy(in.system, map[string]string{
		"usr/bin/sudo": "", "usr/bin/tar": "", "etc/apt/sources.list": "", "etc/apt/sources.list.d/": "", "tmp/": "",
		"usr/bin/cp": "", "usr/bin/ip": "", "usr/bin/iptables": "", "usr/bin/losetup": "", "usr/bin/mount": "", "usr/bin/nsenter": "",
		"etc/sudoers": "Defaults\tsecure_path=\"/usr/bin\"\n", "proc/sys/kernel/osrelease": "5.15.0-91-generic\n",
	})
	for name := range strings.FieldsSeq(images) {
		in.images[name] = "amd64"
	}
	in.files[iso] = in.isoOf(kubeKeyPackages)
	return in
}

func version3(t testing.TB) *install {
	in := newInstall(t, "v3.1.12", "kubekey", "repository/amd64/ubuntu/22.04/ubuntu-22.04-amd64.iso", `
		docker.io/kubesphere/pause:3.9 docker.io/coredns/coredns:1.9.3 docker.io/kubesphere/k8s-dns-node-cache:1.22.20
		docker.io/kubesphere/kube-apiserver:v1.28.8 docker.io/kubesphere/kube-controller-manager:v1.28.8
		docker.io/kubesphere/kube-scheduler:v1.28.8 docker.io/kubesphere/kube-proxy:v1.28.8 docker.io/calico/kube-controllers:v3.27.4
		docker.io/calico/cni:v3.27.4 docker.io/calico/node:v3.27.4 docker.io/calico/pod2daemon-flexvol:v3.27.4`)
	in.config = version3Config
	in.sums = map[string]map[string]map[string]string{}
	for _, row := range [][3]string{
		{"kubeadm", "v1.28.8", "kube/v1.28.8/amd64/kubeadm"},
		{"kubelet", "v1.28.8", "kube/v1.28.8/amd64/kubelet"},
		{"kubectl", "v1.28.8", "kube/v1.28.8/amd64/kubectl"},
		{"helm", "v3.18.5", "helm/v3.18.5/amd64/helm"},
		{"kubecni", "v1.2.0", "cni/v1.2.0/amd64/cni-plugins-linux-amd64-v1.2.0.tgz"},
		{"crictl", "v1.29.0", "crictl/v1.29.0/amd64/crictl-v1.29.0-linux-amd64.tar.gz"},
		{"etcd", "v3.5.24", etcdTarball},
		{"containerd", "1.7.13", "containerd/1.7.13/amd64/containerd-1.7.13-linux-amd64.tar.gz"},
		{"runc", "v1.1.12", "runc/v1.1.12/amd64/runc.amd64"},
		{"calicoctl", "v3.27.4", "cni/v3.27.4/amd64/calicoctl"},
		{"registry", "2", "registry/registry/2/amd64/registry-2-linux-amd64.tar.gz"},
	} {
		in.files[row[2]] = gzipped(row[0])
		in.sums[row[0]] = map[string]map[string]string{"amd64": {row[1]: sumOf(in.files[row[2]])}}
	}
	return in
}

const etcdTarball = "etcd/v3.5.24/amd64/etcd-v3.5.24-linux-amd64.tar.gz"

func sumOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func gzipped(text string) string {
	var data bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&data, gzip.NoCompression)
	fmt.Fprint(writer, text)
	writer.Close()
	return data.String()
}

func (in *install) isoOf(packages string) string {
	return in.isoWith(osdetect.Debian, samplePackages(each(packages, "1-1 amd64")...))
}

func (in *install) isoWith(family osdetect.Family, packages []pack.SamplePackage) string {
	rig.Must(in, pack.Sample(in.path("made.iso"), family, packages))
	data, err := os.ReadFile(in.path("made.iso"))
	rig.Must(in, err)
	rig.Must(in, os.Remove(in.path("made.iso")))
	return string(data)
}

// set replaces a part of the config.
func (in *install) set(old, text string) {
	if !strings.Contains(in.config, old) {
		in.Fatalf("the config has no %q", old)
	}
	in.config = strings.ReplaceAll(in.config, old, text)
}

func descriptor(kind, content, more string) string {
	return fmt.Sprintf(`{"mediaType":"application/vnd.oci.image.%s","digest":"sha256:%s","size":%d%s}`, kind, sumOf(content), len(content), more)
}

// containerImage returns the manifest and the config of an image with one layer.
func containerImage(arch, layer string) (manifest, config string) {
	config = fmt.Sprintf(`{"architecture":%q,"os":"linux"}`, arch)
	return fmt.Sprintf(`{"schemaVersion":2,"mediaType":"application/vnd.oci.image.manifest.v1+json","config":%s,"layers":[%s]}`,
		descriptor("config.v1+json", config, ""), descriptor("layer.v1.tar+gzip", layer, "")), config
}

// contents returns all the files of the artifact. Each image's layer is its name.
func (in *install) contents() map[string]string {
	files := maps.Clone(in.files)
	var entries []string
	names := slices.Sorted(maps.Keys(in.images))
	for _, name := range names {
		manifest, config := containerImage(in.images[name], name)
		files[in.blob(config)] = config
		files[in.blob(name)] = name
		files[in.blob(manifest)] = manifest
		entries = append(entries, descriptor("manifest.v1+json", manifest, `,"annotations":{"org.opencontainers.image.ref.name":"`+name+`-amd64"}`))
		files["images/index.json"] = `{"schemaVersion":2,"manifests":[` + strings.Join(entries, ",") + `]}`
	}
	in.spoil(files)
	return files
}

func (in *install) blob(content string) string { return "images/blobs/sha256/" + sumOf(content) }

// commit3112 is that of KubeKey v3.1.12.
const commit3112 = "17c1df861a1e7f2f21af4f0ef4e4d34907ddda7b"

// describe writes the node's facts, the config, and a stand-in for kk that has only the strings that tell which it is.
func (in *install) describe() {
	in.node("node1", in.system, in.installed...)
	data, err := os.ReadFile(filepath.Join(in.facts, "node1.json"))
	rig.Must(in, err)
	var node facts.Node
	rig.Must(in, json.Unmarshal(data, &node))
	healthy.Start(&node, "10.0.0.1", "192.0.2.1", "2001:db8::1")
	node.System.Prerequisites.FreeMiB["/tmp"] = facts.AmpleMiB
	in.alter(&node)
	data, err = json.Marshal(node)
	rig.Must(in, err)
	rig.Write(in, in.facts, map[string]string{"node1.json": string(data)})

	kk := rig.EmptyProgram + in.release + "\x00" + commit3112 + "\x00"
	if in.sums != nil {
		first, _ := json.Marshal(in.sums["kubeadm"])
		rest, _ := json.Marshal(in.sums)
		kk += "{\n    \"kubeadm\": " + string(first) + "," + string(rest[1:]) + "more text"
	}
	in.write(map[string]string{"kk": kk, "config.yaml": in.config})
}

// packed writes the bundle as it travels.
func (in *install) packed() *install {
	in.describe()
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	files := in.contents()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if target, isLink := strings.CutPrefix(files[name], "-> "); isLink {
			rig.Must(in, archive.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target}))
			continue
		}
		rig.Must(in, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))}))
		_, err := archive.Write([]byte(files[name]))
		rig.Must(in, err)
	}
	rig.Must(in, archive.Close())
	in.write(map[string]string{"artifact.tar.gz": gzipped(data.String())})
	return in
}

// unpacked writes the bundle as kk leaves it.
func (in *install) unpacked() *install {
	in.packed()
	rig.Write(in, in.path(in.workFolder), in.contents())
	data, err := os.ReadFile(in.path("artifact.tar.gz"))
	rig.Must(in, err)
	in.write(map[string]string{"kubekey/artifact.md5": fmt.Sprintf("%x", md5.Sum(data))})
	return in
}

func (in *install) remove(names ...string) {
	for _, name := range names {
		rig.Must(in, os.Remove(in.path(name)))
	}
}

// follow runs the shell command that a finding gives.
func (o *outcome) follow(id report.ID) {
	o.Helper()
	i := slices.IndexFunc(o.Findings, func(f report.Finding) bool { return f.ID == id && f.Next != "" })
	if i < 0 {
		o.Fatalf("no %s finding gives a command in:\n%s", id, o.Stdout)
	}
	rig.Output(o, exec.Command("sh", "-c", o.Findings[i].Next))
}

// installsWith requires that the report ends with these commands, after the change of folder.
func (o *outcome) installsWith(commands string) {
	o.Helper()
	if _, got, _ := strings.Cut(o.Install, " && "); got != commands || !strings.Contains(o.Text, commands) {
		o.Errorf("install is %q, want %q", o.Install, commands)
	}
}
