package kubekey3

import (
	"maps"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
)

const (
	github = "https://github.com"
	// qingStor is where kk downloads most files when KKZONE is cn.
	qingStor = "https://kubernetes-release.pek3b.qingstor.com"
)

// binary says where kk keeps a file in its work folder, and where it downloads it.
// {v} is the version, {arch} is amd64 or arm64, and {machine} is x86_64 or aarch64.
type binary struct {
	path string
	need.Source
}

// binaries are keyed by their names in kk's table of checksums.
var binaries = map[string]binary{
	"kubeadm": kubernetesBinary("kubeadm"),
	"kubelet": kubernetesBinary("kubelet"),
	"kubectl": kubernetesBinary("kubectl"),
	"helm": {"helm/{v}/{arch}/helm", need.Source{
		Address: "https://get.helm.sh/helm-{v}-linux-{arch}.tar.gz", Member: "linux-{arch}/helm",
		China: "https://kubernetes-helm.pek3b.qingstor.com/linux-{arch}/{v}/helm",
	}},
	"kubecni": {"cni/{v}/{arch}/cni-plugins-linux-{arch}-{v}.tgz", mirrored(github+"/containernetworking", "https://containernetworking.pek3b.qingstor.com",
		"/plugins/releases/download/{v}/cni-plugins-linux-{arch}-{v}.tgz")},
	"crictl": {"crictl/{v}/{arch}/crictl-{v}-linux-{arch}.tar.gz", mirrored(github+"/kubernetes-sigs", qingStor,
		"/cri-tools/releases/download/{v}/crictl-{v}-linux-{arch}.tar.gz")},
	"etcd": {"etcd/{v}/{arch}/etcd-{v}-linux-{arch}.tar.gz", mirrored(github+"/coreos/etcd/releases", qingStor+"/etcd/release",
		"/download/{v}/etcd-{v}-linux-{arch}.tar.gz")},
	"containerd": {"containerd/{v}/{arch}/containerd-{v}-linux-{arch}.tar.gz", mirrored(github, qingStor,
		"/containerd/containerd/releases/download/v{v}/containerd-{v}-linux-{arch}.tar.gz")},
	"runc": {"runc/{v}/{arch}/runc.{arch}", mirrored(github, qingStor, "/opencontainers/runc/releases/download/{v}/runc.{arch}")},
	"docker": {"docker/{v}/{arch}/docker-{v}.tgz", mirrored("https://download.docker.com", "https://mirrors.aliyun.com/docker-ce",
		"/linux/static/stable/{machine}/docker-{v}.tgz")},
	"cri-dockerd": {"cri-dockerd/{v}/{arch}/cri-dockerd-{v}.tgz", mirrored(github+"/Mirantis", qingStor,
		"/cri-dockerd/releases/download/v{v}/cri-dockerd-{v}.{arch}.tgz")},
	"calicoctl": {"cni/{v}/{arch}/calicoctl", mirrored(github, qingStor, "/projectcalico/calico/releases/download/{v}/calicoctl-linux-{arch}")},
	"registry": {"registry/registry/{v}/{arch}/registry-{v}-linux-{arch}.tar.gz",
		mirrored(github+"/kubesphere/kubekey/releases/download/v2.0.0-alpha.1", qingStor+"/registry/{v}", "/registry-{v}-linux-{arch}.tar.gz")},
	"harbor": {"registry/harbor/{v}/{arch}/harbor-offline-installer-{v}.tgz", mirrored(github+"/goharbor", qingStor,
		"/harbor/releases/download/{v}/harbor-offline-installer-{v}.tgz")},
	"compose": {"registry/compose/{v}/{arch}/docker-compose-linux-{machine}", mirrored(github, qingStor,
		"/docker/compose/releases/download/{v}/docker-compose-linux-{machine}")},
}

func kubernetesBinary(name string) binary {
	return binary{"kube/{v}/{arch}/" + name, mirrored("https://dl.k8s.io", qingStor, "/release/{v}/bin/linux/{arch}/"+name)}
}

// mirrored is the source of a file whose two addresses end alike.
func mirrored(upstream, china, ending string) need.Source {
	return need.Source{Address: upstream + ending, China: china + ending}
}

// listBinaries adds the files that kk wants in its work folder. It wants the cluster's for the arch of every host, in any role or none.
func (c *cluster) listBinaries() {
	v := c.versions
	for _, row := range []struct {
		name, version string
		hosts         kubekey.Hosts
		wanted        bool
	}{
		{"kubeadm", c.kubernetes, c.hosts, true},
		{"kubelet", c.kubernetes, c.hosts, true},
		{"kubectl", c.kubernetes, c.hosts, true},
		{"helm", v.helm, c.hosts, true},
		{"kubecni", v.cni, c.hosts, true},
		{"crictl", v.crictl, c.hosts, true},
		{"etcd", v.etcd, c.hosts, true},
		{"containerd", v.containerd, c.hosts, c.runtime == containerd},
		{"runc", v.runc, c.hosts, c.runtime == containerd},
		{"docker", v.docker, c.hosts, c.runtime == docker},
		{"cri-dockerd", "0.3.10", c.hosts, c.runtime == docker && c.kubernetesIsAtLeast("v1.24") && !c.releaseIsBefore("v3.1.0")},
		{"calicoctl", v.calico, c.hosts, c.networkPlugin == "calico" && !c.releaseIsBefore("v3.0.8")},
		{"registry", "2", c.registryHosts, !c.installsHarbor()},
		{"harbor", v.harbor, c.registryHosts, c.installsHarbor()},
		{"compose", v.compose, c.registryHosts, c.installsHarbor()},
		{"docker", v.docker, c.registryHosts, c.installsHarbor() && c.runtime != docker},
	} {
		groups := byArch(row.hosts)
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			if row.wanted {
				c.addBinary(row.name, row.version, name, groups[name])
			}
		}
	}
	if c.program.checksums == nil {
		c.plan.NotChecked(report.Binaries, "checksums", words.Sprintf("The binaries' checksums were not verified, because the table of checksums could not be read from the bundle's kk."), report.Remedy{})
	}
}

func (c *cluster) addBinary(name, version, goArch string, hosts kubekey.Hosts) {
	named, _ := arch.Named(goArch)
	expand := strings.NewReplacer("{v}", version, "{arch}", goArch, "{machine}", named.Machine).Replace
	row := binaries[name]
	wanted := need.Need{
		Kind: need.File, Name: name, Version: version, Arch: goArch, Nodes: hosts.NodeNames(), At: expand(row.path),
		Source: need.Source{Address: expand(row.Address), Member: expand(row.Member), China: expand(row.China)},
	}
	switch sum := c.program.checksums[name][goArch][version]; {
	case sum != "":
		wanted.Checksum = "sha256:" + sum
	case c.program.checksums == nil:
	case !c.supportsKubernetes():
		return // the config's finding says so, and no file would help
	default:
		c.plan.Fail(report.Binaries, name, words.Sprintf("This kk has no checksum for %s, so kk cannot install that version, even online.", wanted))
		return
	}
	c.plan.Needs = append(c.plan.Needs, wanted)
}
