package cli_test

import (
	"testing"

	"github.com/gapready/gapready/internal/report"
)

func underKubernetes(line string) func(*install) { return setting("v1.33.3}", "v1.33.3, "+line+"}") }

func underImageRegistry(line string) func(*install) {
	return setting("type: docker-registry,", "type: docker-registry, "+line+",")
}

// exportedAs gives a container image of the artifact another name.
func exportedAs(usual, name string) func(*install) {
	return func(in *install) {
		in.images[name] = in.images[usual]
		delete(in.images, usual)
	}
}

func TestKubeKey4PullsTheNamesThatItsConfigGives(t *testing.T) {
	const fail, pass, registry, images = report.Fail, report.Pass, report.Registry, report.ContainerImages
	const pause = "hub.kubesphere.com.cn/kubernetes/pause:3.10"
	ownPause := underKubernetes("sandbox_image: {repository: base/sandbox}")
	diagnoses(t, version4, []damage{
		{"the usual folder", underKubernetes("image_repository: hub.test/kubernetes"), images, pass, "All 9"},
		{"another folder", underKubernetes("image_repository: hub.test/k8s"), registry, fail, "pulled as hub.test/k8s/kube-apiserver:v1.33.3"},
		{"the cure", underKubernetes("image_repository: hub.test/k8s"), registry, fail, "Take kubernetes.image_repository out"},
		{"a slash at the end", underKubernetes("image_repository: hub.test/kubernetes/"), registry, fail, "hub.test/kubernetes//kube-proxy"},
		{"pause", ownPause, registry, fail, "pulled as hub.test/base/sandbox:3.10"},
		{"pause, exported so", both(ownPause, exportedAs(pause, "hub.example/base/sandbox:3.10")), images, pass, "All 9"},
		{"CoreDNS", adding("dns: {coredns: {image: {repository: base}}}"), registry, fail, "pulled as hub.test/base/coredns:v1.12.0"},
		{"the DNS cache", adding("dns: {nodelocaldns: {image: {registry: hub.test/base}}}"), registry, fail, "hub.test/base/dns/k8s-dns-node-cache:1.25.0"},
		{"haproxy", underKubernetes("control_plane_endpoint: {type: haproxy, haproxy: {image: {repository: base/haproxy}}}"),
			registry, fail, "pulled as hub.test/base/haproxy:2.9.6-alpine"},
		{"all from one registry", underImageRegistry("ghcrio_registry: hub.test/ghcr"), registry, fail, "pulled as hub.test/ghcr/flannel-io/flannel:v0.27.4"},
		{"an image's own registry wins", both(underImageRegistry("k8sio_registry: other.test"), underKubernetes("sandbox_image: {registry: hub.test/own}")),
			registry, fail, "pulled as hub.test/own/kubernetes/pause:3.10"},
		{"another host", underKubernetes("image_repository: user:s3cr3t@other.test/k8s"), images, report.Skip, "other.test/k8s/kube-proxy:v1.33.3"},
		{"the internet", underKubernetes("image_repository: registry.aliyuncs.com/google_containers"), images, fail, "from the internet"},
		{"Docker Hub by default", underKubernetes("image_repository: kubesphere"), images, fail, "from the internet"},
	})
}

func TestAChartThatMayStartOtherContainerImagesIsUnchecked(t *testing.T) {
	olderFlannel := func(in *install) {
		in.set("type: flannel", "type: flannel, flannel_version: v0.26.0")
		in.files["cni/flannel/flannel-v0.26.0.tgz"] = gzipped("chart")
		exportedAs("ghcr.io/flannel-io/flannel:v0.27.4", "ghcr.io/flannel-io/flannel:v0.26.0")(in)
	}
	diagnoses(t, version4, []damage{
		{"its own values", setting("type: flannel", `type: flannel, flannel: {values: "token: s3cr3t"}`), report.Config, report.Skip, "cni.flannel.values"},
		{"its own values, as a mapping", setting("type: flannel", "type: flannel, flannel: {values: {token: s3cr3t}}"), report.Config, report.Skip, "cni.flannel.values"},
		{"another version", olderFlannel, report.Config, report.Skip, "cni.flannel_version = v0.26.0"},
	})
}
