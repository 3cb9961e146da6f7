package kubekey4

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/kubekey4/chart"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// pulled is a container image that some hosts pull.
type pulled struct {
	name string
	// original is its repository on kk's own mirror, if the config may have renamed it.
	original string
	hosts    []string
	optional bool
}

// listImages adds the images that the files which kk writes will make the nodes pull.
func (e *evaluated) listImages(ctx context.Context, from origins) {
	images := e.pauseImages()
	e.manifests(func(event playbook.Event, objects []chart.Object, _ error) {
		for _, object := range objects {
			hosts := e.Groups["k8s_cluster"]
			switch object["kind"] {
			case "ClusterConfiguration":
				images = append(images, e.kubeadmImages(object, objects)...)
			case "Pod": // a static one
				hosts = event.Hosts
			}
			for _, name := range chart.Images(object) {
				images = append(images, pulled{name: name, hosts: hosts})
			}
		}
	})
	if !slices.ContainsFunc(images, func(image pulled) bool { return image.original == "kubernetes/kube-apiserver" }) {
		e.plan.NotChecked(report.ContainerImages, "kubeadm", words.Sprintf("kubeadm's config was not found among what kk writes, so its container images are not known."), report.Remedy{})
	}
	for _, image := range append(images, e.chartImages(ctx, from)...) {
		e.addImage(image, from)
	}
}

var (
	sandboxSetting = regexp.MustCompile(`(?m)^\s*sandbox_image *= *"([^"]+)"`)
	sandboxFlag    = regexp.MustCompile(`pod-infra-container-image:?(?:\s+value:)?\s*"([^"]+)"`)
)

// pauseImages takes containerd's setting. With Docker, it takes the flag of cri-dockerd or the kubelet.
func (e *evaluated) pauseImages() (images []pulled) {
	for _, event := range e.Of(playbook.Writes) {
		pattern := sandboxSetting
		if playbook.Text(e.Settings(event.Hosts[0]), "cri.container_manager") == "docker" {
			pattern = sandboxFlag
		}
		if found := pattern.FindStringSubmatch(event.Text); found != nil && slices.Contains(e.Groups["k8s_cluster"], event.Hosts[0]) {
			images = append(images, pulled{name: found[1], original: "kubernetes/pause", hosts: event.Hosts})
		}
	}
	return images
}

// kubeadmImages returns the images that kubeadm makes of its config.
func (e *evaluated) kubeadmImages(cluster chart.Object, documents []chart.Object) (images []pulled) {
	var skipped []string
	for _, document := range documents {
		skipped = append(skipped, playbook.Texts(document, "skipPhases")...)
	}
	installs := func(addon string) bool {
		return !slices.Contains(skipped, "addon") && !slices.Contains(skipped, "addon/"+addon)
	}
	add := func(section, namespace, name, group string) {
		repository := cmp.Or(playbook.Text(cluster, section+".imageRepository"), playbook.Text(cluster, "imageRepository"))
		tag := playbook.Text(cluster, "kubernetesVersion")
		if section != "" {
			tag = cmp.Or(playbook.Text(cluster, section+".imageTag"), playbook.Unknown)
		}
		images = append(images, pulled{name: repository + "/" + name + ":" + tag, original: namespace + "/" + name, hosts: e.Groups[group]})
	}
	for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		add("", "kubernetes", name, "kube_control_plane")
	}
	if installs("kube-proxy") {
		add("", "kubernetes", "kube-proxy", "k8s_cluster")
	}
	if installs("coredns") {
		add("dns", "coredns", "coredns", "k8s_cluster")
	}
	if playbook.Value(cluster, "etcd.local") != nil {
		add("etcd.local", "kubernetes", "etcd", "kube_control_plane")
	}
	return images
}

// addImage adds a need for each arch among the hosts that pull an image.
func (e *evaluated) addImage(image pulled, from origins) {
	name := withoutLogin(image.name)
	parsed := ref.Parse(name)
	if strings.Contains(name, playbook.Unknown) {
		e.plan.Unlisted(report.ContainerImages, parsed.Name, words.Sprintf("The full name of the container image %s is decided during the install.", parsed.Name))
		return
	}
	if name != image.name {
		e.failOnce("login-in-name", words.Sprintf("The config puts a login in front of %s in the names of container images, which container runtimes refuse.", parsed.Host))
	}
	if parsed.Digest != "" && parsed.Tag != "" {
		e.plan.Unlisted(report.ContainerImages, parsed.Name, words.Sprintf(
			"The nodes pull %s by its digest, and the digest changes when only some arches are pushed. Disable digests in the chart's values.", parsed.Repository()))
		name, _, _ = strings.Cut(name, "@")
	}
	if !ref.Valid(name) {
		e.failOnce("image-name", words.Sprintf("The nodes will pull %s, which is not a valid name. Check the settings of that container image.", quoted(name)))
		return
	}
	name = ref.Parse(name).String()
	original := cmp.Or(image.original, e.originalOf(parsed, from))
	byArch := map[string][]string{}
	for _, host := range image.hosts {
		if arch := e.archOf(host); arch != "" {
			byArch[arch] = append(byArch[arch], host)
		}
	}
	for _, arch := range slices.Sorted(maps.Keys(byArch)) {
		i := slices.IndexFunc(e.plan.Needs, func(listed need.Need) bool { return listed.At == name && listed.Arch == arch })
		if i < 0 {
			i = len(e.plan.Needs)
			e.plan.Needs = append(e.plan.Needs, need.Need{
				Kind: need.Image, Name: original, Version: parsed.Tag, Arch: arch, At: name,
				Source: from.imageSource(original, parsed.Tag), Optional: image.optional,
			})
		}
		e.plan.Needs[i].Nodes = lists.AppendNew(e.plan.Needs[i].Nodes, e.nodeNames(byArch[arch])...)
	}
}

// originalOf returns the repository that an image has on kk's own mirror, without any folder that the config put before it.
func (e *evaluated) originalOf(image ref.Ref, from origins) string {
	for _, listed := range from.listedImages("", "") {
		if strings.HasSuffix("/"+image.Repository(), "/"+listed.Repository()) {
			return listed.Repository()
		}
	}
	return path.Join(path.Base(cmp.Or(image.Namespace, "kubernetes")), image.Name)
}
