package kubekey4

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// origins are where kk itself would download from, on a connected machine with an empty work folder.
type origins struct{ upstream, china origin }

// origin is that for one zone.
type origin struct {
	// files has each address by the file's name in the work folder.
	files map[string]string
	// settings are those of an install without a private registry.
	settings playbook.Vars
}

// emptyDisk is a controller on which nothing was downloaded yet.
type emptyDisk struct{}

func (emptyDisk) Exists(string) bool          { return false }
func (emptyDisk) Read(string) (string, error) { return "", fs.ErrNotExist }

func (e *evaluated) findOrigins(ctx context.Context) origins {
	return origins{upstream: e.findOrigin(ctx, ""), china: e.findOrigin(ctx, "cn")}
}

// findOrigin evaluates the controller's part of an install that may download.
func (e *evaluated) findOrigin(ctx context.Context, zone string) origin {
	var arches []any
	for _, wanted := range e.plan.Needs {
		if wanted.Arch != "" {
			arches = lists.AppendNew(arches, any(wanted.Arch))
		}
	}
	input := e.input(installPlaybook)
	input.Disk, input.Inventory = emptyDisk{}, playbook.Vars{"vars": e.inventory["vars"]}
	for _, group := range []string{"k8s_cluster", "kube_control_plane", "etcd", "image_registry"} {
		input.Inventory = playbook.With(input.Inventory, "groups."+group+".hosts", nil)
	}
	if len(e.Groups["image_registry"]) > 0 {
		input.Inventory = playbook.With(input.Inventory, "groups.image_registry.hosts", []any{playbook.Localhost})
	}
	// Of the user's download settings only the addresses count: the rest says what an export is to hold.
	download := playbook.Vars{"fetch": true, "zone": zone, "arch": arches, "storage_class": playbook.Vars{"nfs": playbook.Vars{"enabled": true}}}
	for _, key := range []string{"artifact_url", "cn_host"} {
		if value := playbook.Value(input.Config, "download."+key); value != nil {
			download[key] = value
		}
	}
	input.Config = playbook.With(input.Config, "zone", zone)
	input.Config["download"] = download
	delete(input.Config, "artifact_file")
	if cluster := e.Groups["kube_control_plane"]; len(cluster) > 0 { // versions may be set for a group alone
		own := e.Settings(cluster[0])
		for _, section := range []string{"cri", "cni", "etcd", "kubernetes", "storage_class"} {
			input.Config[section] = playbook.Merge(playbook.Map(input.Config, section), versionsIn(playbook.Map(own, section)))
		}
	}
	input.Config["image_registry"] = playbook.Merge(versionsIn(playbook.Map(e.Settings(playbook.Localhost), "image_registry")),
		playbook.Vars{"auth": playbook.Vars{"registry": ""}})
	result := playbook.Evaluate(ctx, input)
	found := origin{files: map[string]string{}, settings: result.Settings(playbook.Localhost)}
	for _, event := range result.Events {
		for dest, address := range downloadsOf(event) {
			if name, inside := e.inWorkFolder(dest); inside {
				found.files[name] = withoutLogin(strings.TrimSpace(address))
			}
		}
	}
	return found
}

// versionsIn keeps the settings of a section that choose a component or its version.
func versionsIn(section playbook.Vars) playbook.Vars {
	chosen := playbook.Merge(section)
	maps.DeleteFunc(chosen, func(key string, _ any) bool {
		return !strings.HasSuffix(key, "_version") && !slices.Contains([]string{"type", "multi_cni", "container_manager", "ha_vip"}, key)
	})
	return chosen
}

var (
	assignment = regexp.MustCompile(`(?m)^\s*(\w+)=(\S+)\s*$`)
	curlOutput = regexp.MustCompile(`curl [^\n]*-L?o (\S+) +(https?://\S+)`)
)

// downloadsOf returns an event's addresses by the paths that they are saved at. Before 4.0.4, downloads are shell scripts.
func downloadsOf(event playbook.Event) map[string]string {
	if event.Kind == playbook.Downloads {
		return map[string]string{event.Dest: event.Path}
	}
	if event.Kind != playbook.Runs || event.Role != "roles/download" {
		return nil
	}
	variables, downloads := map[string]string{}, map[string]string{}
	for _, found := range assignment.FindAllStringSubmatch(event.Text, -1) {
		variables[found[1]] = found[2]
	}
	for _, found := range curlOutput.FindAllStringSubmatch(event.Text, -1) {
		downloads[os.Expand(found[1], func(name string) string { return variables[name] })] = found[2]
	}
	return downloads
}

var login = regexp.MustCompile(`^(\w+://)?[^/:]+:[^@]*@`)

// withoutLogin drops a user and password that were written into an address or the name of an image.
func withoutLogin(address string) string {
	if ref.Valid(address) { // its @ comes before a digest
		return address
	}
	return login.ReplaceAllString(address, "$1")
}

// exportedAs returns the name under which kk downloads a file. For some it differs from the one that kk opens,
// by a folder or by punctuation.
func (o origins) exportedAs(name string) string {
	if o.upstream.files[name] != "" {
		return name
	}
	bare := func(name string) string { return strings.NewReplacer("-", "", ".", "").Replace(path.Base(name)) }
	for _, exported := range slices.Sorted(maps.Keys(o.upstream.files)) {
		if folder := path.Dir(exported); bare(exported) == bare(name) && (folder == path.Dir(name) || path.Dir(folder) == path.Dir(name)) {
			return exported
		}
	}
	return name
}

// upstreamHosts are the hosts of the namespaces for which kk's own lists of images may name none.
var upstreamHosts = map[string]string{
	"coredns": "registry.k8s.io", "dns": "registry.k8s.io", "sig-storage": "registry.k8s.io", "networking": "registry.k8s.io",
	"tigera": "quay.io", "cilium": "quay.io", "flannel-io": "ghcr.io", "k8snetworkplumbingwg": "ghcr.io", "spidernet-io": "ghcr.io",
}

// listedImages returns the images that kk exports for a chart's version, or for all charts if the name is empty.
func (o origins) listedImages(chart, version string) (images []ref.Ref) {
	charts := playbook.Map(o.upstream.settings, "download.images")
	for _, key := range slices.Sorted(maps.Keys(charts)) {
		versions, _ := charts[key].(playbook.Vars)
		for _, listed := range slices.Sorted(maps.Keys(versions)) {
			if chart == "" || strings.ReplaceAll(path.Base(key), "-", "") == strings.ReplaceAll(chart, "-", "") && listed == version {
				for _, name := range playbook.Texts(playbook.Vars{"list": versions[listed]}, "list") {
					images = append(images, ref.Parse(name))
				}
			}
		}
	}
	return images
}

// imageSource returns where an image comes from. repository is its name without the private registry.
func (o origins) imageSource(repository, tag string) need.Source {
	namespace, _, _ := strings.Cut(repository, "/")
	host := cmp.Or(upstreamHosts[namespace], ref.DockerHub)
	for _, listed := range o.listedImages("", "") {
		if listed.Repository() == repository && listed.Tag == tag {
			host = listed.Host
		}
	}
	source := need.Source{Address: host + "/" + repository + ":" + tag}
	if namespace == "kubernetes" {
		source.Address = "registry.k8s.io/" + path.Base(repository) + ":" + tag
	}
	source.China = cmp.Or(strings.TrimSpace(playbook.Text(o.china.settings, "download.images.registry")), chinaRegistry) + "/" + repository + ":" + tag
	return source
}

// chinaRegistry is kk's mirror of images, for the releases that do not name it.
const chinaRegistry = "hub.kubesphere.com.cn"
