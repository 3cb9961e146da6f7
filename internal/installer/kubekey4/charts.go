package kubekey4

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/kubekey4/chart"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// release is a chart that kk installs with Helm.
type release struct {
	// file is the chart's name in the work folder.
	file, name, version string
	values              playbook.Vars
	// settings are those of the host that runs Helm.
	settings playbook.Vars
}

// chartImages returns the images of every chart that kk installs.
func (e *evaluated) chartImages(ctx context.Context, from origins) (images []pulled) {
	seen := map[string]bool{}
	for _, event := range e.Of(playbook.Runs) {
		if !strings.Contains(event.Text, "helm upgrade") && !strings.Contains(event.Text, "helm install") || seen[event.Text] {
			continue
		}
		seen[event.Text] = true
		if r, understood := e.releaseOf(event); understood {
			images = append(images, e.imagesOf(ctx, r, from)...)
		}
	}
	for i := range images {
		images[i].hosts = e.Groups["k8s_cluster"]
	}
	return images
}

// releaseOf reads a Helm command, and finds its chart and values among the files that kk put on the host.
func (e *evaluated) releaseOf(command playbook.Event) (r release, understood bool) {
	r.settings = e.Settings(command.Hosts[0])
	put := func(kind playbook.Kind, dest string) (playbook.Event, bool) {
		i := slices.IndexFunc(e.Events, func(event playbook.Event) bool {
			return event.Kind == kind && event.Dest == dest && slices.Contains(event.Hosts, command.Hosts[0])
		})
		return e.Events[max(i, 0)], i >= 0
	}
	fields := strings.Fields(command.Text)
	for i, field := range fields {
		switch before := fields[max(i-1, 0)]; {
		case before == "--set":
			key, value, _ := strings.Cut(field, "=")
			r.values = playbook.With(r.values, key, strings.Trim(value, `"'`))
		case before == "-f" || before == "--values":
			written, _ := put(playbook.Writes, field)
			values, err := chart.Values(written.Text)
			if err != nil && written.Dest == field {
				e.plan.Fail(report.Config, path.Base(field), words.Sprintf("Helm will refuse %s, which kk writes from the config: it is not a YAML map.", field))
				return r, false
			}
			r.values = playbook.Merge(r.values, values)
		case strings.HasSuffix(field, ".tgz"):
			if opened, found := put(playbook.Opens, field); found {
				r.file, understood = e.inWorkFolder(opened.Path)
			}
		}
	}
	if !understood {
		e.plan.Unlisted(report.ContainerImages, subjectOf(command.Task), words.Sprintf("kk's task %q installs a chart that is not in the work folder, so its container images are not known.", command.Task))
	}
	r.name, r.version = describeFile(r.file)
	return r, understood
}

// imagesOf renders a chart. If the chart is missing, kk's own lists name its images, so that one trip brings both.
func (e *evaluated) imagesOf(ctx context.Context, r release, from origins) []pulled {
	reason := words.Sprintf("The container images of %s can be listed only from that chart.", r.file)
	rendered := true
	if packed, err := e.Work.Document(r.file); err == nil {
		images, err := e.render(ctx, r, packed)
		if len(images) > 0 {
			return images
		}
		if rendered = err == nil; !rendered {
			reason = words.Sprintf("The container images of %s could not be listed: %v.", r.file, err)
		}
	}
	images, complete := listedFor(r, from)
	if !complete || !rendered {
		e.plan.Unlisted(report.ContainerImages, r.name, reason)
	}
	return images
}

func (e *evaluated) render(ctx context.Context, r release, packed []byte) (images []pulled, err error) {
	unpacked, err := chart.Read(packed)
	if err != nil {
		e.plan.Fail(report.Binaries, r.name+"/chart", words.Sprintf("Helm cannot use %s: %v.", r.file, err))
		return nil, err
	}
	objects, err := unpacked.Render(ctx, playbook.Text(r.settings, "kubernetes.kube_version"), r.values)
	for _, object := range objects {
		for _, name := range chart.Images(object) {
			images = append(images, pulled{name: name})
		}
	}
	return append(images, calicoImages(objects, r.version)...), err
}

// calicoComponents has the images that Calico's operator starts for each kind of its objects.
var calicoComponents = map[string][]string{
	"Installation": {"node", "cni", "kube-controllers", "typha", "pod2daemon-flexvol", "csi", "node-driver-registrar"},
	"APIServer":    {"apiserver"},
	"Goldmane":     {"goldmane"},
	"Whisker":      {"whisker", "whisker-backend"},
}

// calicoImages returns the images that Calico's operator starts. No template of its chart names them.
func calicoImages(objects []chart.Object, version string) (images []pulled) {
	objects = slices.DeleteFunc(slices.Clone(objects), func(object chart.Object) bool { return object["apiVersion"] != "operator.tigera.io/v1" })
	i := slices.IndexFunc(objects, func(object chart.Object) bool { return object["kind"] == "Installation" })
	if i < 0 {
		return nil
	}
	spec := func(key string) string { return playbook.Text(objects[i], "spec."+key) }
	switchedOff := map[string]bool{
		"pod2daemon-flexvol": spec("flexVolumePath") == "None",
		"csi":                spec("kubeletVolumePluginPath") == "None", "node-driver-registrar": spec("kubeletVolumePluginPath") == "None",
	}
	folder := path.Join(cmp.Or(spec("registry"), ref.DockerHub), cmp.Or(spec("imagePath"), "calico"))
	for _, object := range objects {
		kind := playbook.Text(object, "kind")
		for _, name := range calicoComponents[kind] {
			if !switchedOff[name] {
				images = append(images, pulled{
					name: folder + "/" + spec("imagePrefix") + name + ":" + version, original: "calico/" + name,
					optional: kind == "Goldmane" || kind == "Whisker", // they only show the flows
				})
			}
		}
	}
	return images
}

// startedByDefault has, for each chart, the images that it starts with kk's values. kk's own lists have more.
var startedByDefault = map[string][]string{
	"tigera-operator":                 {"tigera/operator"},
	"flannel":                         {"flannel-io/flannel", "flannel-io/flannel-cni-plugin"},
	"kubeovn":                         {"kubeovn/kube-ovn"},
	"hybridnet":                       {"hybridnetdev/hybridnet"},
	"localpv-provisioner":             {"openebs/provisioner-localpv", "openebs/linux-utils"},
	"nfs-subdir-external-provisioner": {"sig-storage/nfs-subdir-external-provisioner"},
}

// registrySettings are the settings that take the place of each public host.
var registrySettings = map[string]string{
	ref.DockerHub: "dockerio_registry", "quay.io": "quayio_registry", "ghcr.io": "ghcrio_registry", "registry.k8s.io": "k8sio_registry",
}

// listedFor takes a chart's images from the list by which kk exports them, and reports whether that has them all.
func listedFor(r release, from origins) (images []pulled, complete bool) {
	if r.name == "cilium" { // kk has no list for its default version, and only the chart names the version of Envoy
		folder := cmp.Or(playbook.Text(r.settings, "image_registry.quayio_registry"), "quay.io") + "/cilium/"
		return []pulled{{name: folder + "cilium:v" + r.version}, {name: folder + "operator-generic:v" + r.version}}, false
	}
	listed := from.listedImages(r.name, r.version)
	find := func(repository string) int {
		return slices.IndexFunc(listed, func(image ref.Ref) bool { return image.Repository() == repository })
	}
	for _, repository := range startedByDefault[r.name] {
		if i := find(repository); i >= 0 {
			registry := cmp.Or(playbook.Text(r.settings, "image_registry."+registrySettings[listed[i].Host]), listed[i].Host)
			images = append(images, pulled{name: registry + "/" + repository + ":" + listed[i].Tag})
		}
	}
	complete = len(images) > 0 && len(images) == len(startedByDefault[r.name])
	if r.name != "tigera-operator" {
		return images, complete
	}
	var objects []chart.Object
	for _, kind := range []string{"Installation", "APIServer", "Goldmane", "Whisker"} {
		if kind == "Installation" || kind == "APIServer" || find("calico/"+calicoComponents[kind][0]) >= 0 {
			objects = append(objects, chart.Object{"apiVersion": "operator.tigera.io/v1", "kind": kind, "spec": r.values["installation"]})
		}
	}
	return append(images, calicoImages(objects, r.version)...), complete
}
