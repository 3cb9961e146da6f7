package cli_test

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer/kubekey4/kktest"
	"github.com/gapready/gapready/internal/report"
)

const version4Config = `apiVersion: kubekey.kubesphere.io/v1
kind: Config
spec:
  kubernetes: {kube_version: v1.33.4}
  cni: {type: none}
  image_registry: {type: docker-registry, auth: {registry: hub.test, password: s3cr3t, skip_tls_verify: true}}
`

const version4Inventory = `apiVersion: kubekey.kubesphere.io/v1
kind: Inventory
spec:
  hosts:
    node1: {internal_ipv4: 192.0.2.1}
  groups:
    k8s_cluster: {hosts: [node1]}
    kube_control_plane: {hosts: [node1]}
    etcd: {hosts: [node1]}
    image_registry: {hosts: [node1]}
`

// kk4 writes a stand-in for KubeKey 4, with small playbooks.
func (w *world) kk4(release string) {
	w.write(map[string]string{"kk": string(kktest.Program(w, release, "amd64", kktest.Playbooks()))})
}

// version4 writes a valid, packed bundle whose kk is newer than gapready, and returns the files of its artifact.
func version4(t *testing.T) (*install, map[string]string) {
	in := newInstall(t, "v4.9.0", "kubekey/kubekey", "repository/ubuntu-22.04.iso", "")
	in.config = version4Config
	in.system["usr/bin/nc"] = ""
	in.describe()
	var images []string
	for name := range strings.FieldsSeq(`kubernetes/pause:3.10 coredns/coredns:v1.1.0 kubernetes/kube-apiserver:v1.33.4
		kubernetes/kube-controller-manager:v1.33.4 kubernetes/kube-scheduler:v1.33.4 kubernetes/kube-proxy:v1.33.4`) {
		images = append(images, "mirror.test/"+name)
	}
	files := kktest.Store(images...)
	maps.Copy(files, in.files)
	files["kube/v1.33.4/amd64/kubelet"], files["etcd/v3.5.1/amd64/etcd.tar.gz"] = "program", gzipped("etcd")
	in.kk4(in.release)
	in.write(map[string]string{"inventory.yaml": version4Inventory, "artifact.tgz": string(kktest.Tarball(files))})
	return in, files
}

func TestKubeKey4FromItsArtifactToARepairedWorkFolder(t *testing.T) {
	const create = "./kk create cluster -i inventory.yaml -c config.yaml"
	in, files := version4(t)
	packed := in.check(0)
	packed.isReady()
	packed.installsWith(create + " -a artifact.tgz --set download.fetch=false")

	// With -a, kk would unpack again and replace the link.
	iso := in.path(in.workFolder + "/" + in.iso)
	rig.Write(t, in.path(in.workFolder), files)
	rig.Must(t, os.Rename(iso, in.path("mine.iso")))
	rig.Must(t, os.Symlink(in.path("mine.iso"), iso))
	linked := in.check(0)
	linked.isReady()
	linked.installsWith(create + " --set download.fetch=false")

	in.remove("artifact.tgz", in.workFolder+"/kube/v1.33.4/amd64/kubelet")
	in.check(1).has(report.Binaries, report.Fail, "kubelet")
}

func TestKubeKey4WithoutKKIsIncomplete(t *testing.T) {
	in, _ := version4(t)
	in.remove("kk")
	in.check(3, "--profile", "kubekey-4").has(report.Binaries, report.Skip, "Put kk")
}
