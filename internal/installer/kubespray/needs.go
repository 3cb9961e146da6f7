package kubespray

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/machine"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock"
	"github.com/gapready/gapready/internal/stock/files"
	"github.com/gapready/gapready/internal/stock/images"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// lookups has the needs, and where Kubespray looks for each. Its maps are by At.
type lookups struct {
	*site
	server     files.Server
	fileCache  files.Cache
	imageCache imageCache
	// pulled has the images that a registry may be asked for.
	pulled map[string]bool
	// doubts say why a need may be there although no place has it.
	doubts map[string]string
	// variables are those that give each address its host.
	variables map[string]string
	// pullers are the hosts that pull from each registry, for each kind.
	pullers map[*kind]map[string][]string
	// onLoopback has the hosts that are sent to a loopback address of another machine, by that address.
	onLoopback map[string][]string
}

// addNeeds lists the files and container images, and the places in which Kubespray looks for them.
func (s *site) addNeeds() {
	l := &lookups{
		site:       s,
		server:     files.Server{Addresses: map[string]secret.Text{}, Probe: s.request.Probe, Deep: s.request.Deep},
		fileCache:  files.Cache{Paths: map[string]string{}, Deep: s.request.Deep},
		imageCache: imageCache{paths: map[string]string{}, deep: s.request.Deep},
		pulled:     map[string]bool{}, doubts: map[string]string{}, variables: map[string]string{},
		pullers: map[*kind]map[string][]string{}, onLoopback: map[string][]string{},
	}
	downloaded := map[string]bool{}
	for _, kind := range s.answer.Kinds {
		for _, entry := range kind.Downloads {
			downloaded[ref.Parse(entry.Image).String()] = true
			switch {
			case len(s.namesOf(kind)) == 0:
			case entry.Image != "":
				l.addImage(kind, entry, true)
			default:
				l.addFile(kind, entry)
			}
		}
	}
	l.addAddOnImages(downloaded)
	l.noteSharedCache()
	known := l.addRegistries()
	for _, address := range slices.Sorted(maps.Keys(l.onLoopback)) {
		s.add(fail(report.Config, address, words.Sprintf("The inventory downloads %s from %s, a loopback address, so each node would ask itself. Use the server's own address.",
			words.List(l.onLoopback[address], 3), address)))
	}
	places := []stock.Place{l.fileCache, l.server, l.imageCache, only{l.pulled, images.Registries(known, s.request.Probe)}, doubtful(l.doubts)}
	s.plan.Places = []stock.Place{advised{l.variables, places}}
}

// noteSharedCache is for nodes of several arches with the cache, which has one file for each image.
func (l *lookups) noteSharedCache() {
	var arches []string
	for _, kind := range l.answer.Kinds {
		if kind.usesCache() {
			arches = lists.AppendNew(arches, kind.text("image_arch"))
		}
	}
	if len(arches) > 1 {
		l.add(unchecked(report.Config, "cache", words.Sprintf("Kubespray fills its cache for one arch only, and the nodes have %s.", words.List(arches, 3))))
	}
}

// addAddOnImages adds the images that are in a role's manifests and not in the table. Their pods may run on any node.
func (l *lookups) addAddOnImages(downloaded map[string]bool) {
	for _, writer := range l.answer.Kinds {
		for _, image := range writer.Images {
			for _, kind := range l.answer.Kinds {
				runsPods := slices.Contains(kind.Groups, "k8s_cluster") && len(kind.Downloads) > 0 && len(l.namesOf(kind)) > 0
				if runsPods && !downloaded[ref.Parse(image.Image).String()] {
					l.addImage(kind, image, false)
				}
			}
		}
	}
}

func (l *lookups) want(wanted need.Need, kind *kind, entry download) {
	l.variables[wanted.At] = entry.Variable
	i := slices.IndexFunc(l.plan.Needs, func(other need.Need) bool {
		return other.At == wanted.At && other.Arch == wanted.Arch && other.Checksum == wanted.Checksum
	})
	if i < 0 {
		i = len(l.plan.Needs)
		l.plan.Needs = append(l.plan.Needs, wanted)
	}
	l.plan.Needs[i].Nodes = lists.AppendNew(l.plan.Needs[i].Nodes, l.namesOf(kind)...)
}

func (k *kind) is(name string) bool { return k.Settings.get(name).isTrue() }

func (k *kind) text(name string) string { return k.Settings.get(name).text() }

func (k *kind) usesCache() bool { return k.is("download_force_cache") || k.is("download_run_once") }

func (k *kind) hasProxy() bool { return k.text("http_proxy") != "" || k.text("https_proxy") != "" }

// cachePath returns the path of a file in Kubespray's cache on this machine.
func (l *lookups) cachePath(kind *kind, name string) string {
	dir := kind.text("download_cache_dir")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(l.checkout.path, dir)
	}
	return filepath.Join(dir, name)
}

// elsewhere returns those of the hosts that are not this machine.
func (l *lookups) elsewhere(names []string) []string {
	var others []string
	for _, kind := range l.answer.Kinds {
		for _, host := range kind.Hosts {
			if slices.Contains(names, host.Name) && !isLoopback(host.Address) && !machine.HasAddress(host.Address) {
				others = append(others, host.Name)
			}
		}
	}
	return others
}

func isLoopback(host string) bool {
	host = (&url.URL{Host: host}).Hostname()
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

func (l *lookups) noteLoopback(host string, clients []string) {
	if others := l.elsewhere(clients); isLoopback(host) && len(others) > 0 {
		l.onLoopback[host] = lists.AppendNew(l.onLoopback[host], others...)
	}
}

func (l *lookups) addFile(kind *kind, entry download) {
	wanted := fileNeed(entry, kind.text("image_arch"))
	wanted.At = l.answer.shown(entry.URL)
	if strings.Contains(entry.URL, "?") {
		wanted.At += "#" + entry.Name + "-" + wanted.Arch // the query, which is not shown, may be all that tells two files apart
	}
	clients := l.namesOf(kind)
	address, err := web.Parse(entry.URL)
	isPublic := err == nil && sources.PublicHost(address.Hostname())
	if kind.usesCache() {
		// Only the delegate downloads, and it first looks in its own cache.
		clients = []string{kind.text("download_delegate")}
		l.plan.Downloads.Delegates = lists.AppendNew(l.plan.Downloads.Delegates, clients...)
		cached := l.cachePath(kind, path.Base(entry.Dest))
		switch isHere := len(l.elsewhere(clients)) == 0; {
		case isHere && (err != nil || isPublic || rootfs.IsFile(cached)):
			wanted.At, clients = cached, nil
			l.fileCache.Paths[wanted.At] = cached
		case rootfs.IsFile(cached):
			l.doubts[wanted.At] = words.Sprintf("without download_localhost, Kubespray uses the cache on %s, which was not read", clients[0])
		}
	}
	switch local, isLocal := strings.CutPrefix(entry.URL, "file://"); {
	case kind.is("skip_downloads") && !entry.Asked:
		l.doubts[wanted.At] = words.Sprintf("with skip_downloads, Kubespray expects the file on the nodes already")
	case err == nil:
		l.addDownload(kind, wanted.At, address, entry)
		l.noteLoopback(address.Host, clients)
		l.addNodeCopies(kind, wanted, entry)
	case l.fileCache.Paths[wanted.At] != "":
	case isLocal && len(l.elsewhere(clients)) > 0 && rootfs.IsFile(local):
		l.doubts[wanted.At] = words.Sprintf("each node reads a file:// address from its own disk, which was not read")
	case isLocal:
		l.fileCache.Paths[wanted.At] = local
	case strings.HasPrefix(entry.URL, "ftp://"):
		l.doubts[wanted.At] = words.Sprintf("gapready does not support FTP")
	default:
		l.addOnce(fail(report.Config, entry.Name, words.Sprintf("The address of %s is not valid: %s. Write it like http://10.0.0.5:8080/.", entry.Name, wanted.At)))
		return
	}
	l.want(wanted, kind, entry)
}

// addNodeCopies notes where get_url looks before it downloads. It keeps a file only if it has a checksum for it.
func (l *lookups) addNodeCopies(kind *kind, wanted need.Need, entry download) {
	if kind.usesCache() || wanted.Checksum == "" || !path.IsAbs(entry.Dest) {
		return
	}
	for _, name := range l.namesOf(kind) {
		l.plan.Downloads.Copies = append(l.plan.Downloads.Copies, installer.NodeCopy{At: wanted.At, Node: name, Path: entry.Dest, Checksum: wanted.Checksum})
	}
}

func (l *lookups) addDownload(kind *kind, at string, address *url.URL, entry download) {
	if entry.Username != "" {
		address.User = url.UserPassword(entry.Username, entry.Password)
	}
	l.server.Addresses[at] = secret.Text(address.String())
	l.server.SkipVerify = l.server.SkipVerify || !kind.is("download_validate_certs")
	l.plan.Downloads.SkipVerify, l.plan.Downloads.Addresses = l.server.SkipVerify, l.server.Addresses
	if kind.hasProxy() && sources.PublicHost(address.Hostname()) {
		l.doubts[at] = words.Sprintf("Kubespray will download from the internet through the inventory's proxy")
	}
}

func (s *site) addOnce(finding report.Finding) {
	if !slices.ContainsFunc(s.plan.Findings, func(other report.Finding) bool { return other.ID == finding.ID && other.Subject == finding.Subject }) {
		s.add(finding)
	}
}

func fileNeed(entry download, hostArch string) need.Need {
	wanted := need.Need{Kind: need.File, Name: entry.Name}
	if strings.Contains(entry.Checksum, ":") {
		wanted.Checksum = strings.TrimSpace(entry.Checksum)
	}
	wanted.Version = cmp.Or(entry.Version, regexp.MustCompile(`\bv?\d+\.\d+\.\d+\b`).FindString(entry.Source))
	known, _ := arch.Named(hostArch)
	if address := cmp.Or(entry.Source, entry.URL); strings.Contains(address, hostArch) || known.Machine != "" && strings.Contains(address, known.Machine) {
		wanted.Arch = hostArch
	}
	// Kubespray's manual names DaoCloud's mirrors for China.
	if source, err := web.Parse(entry.Source); err == nil && source.User == nil && source.RawQuery == "" {
		wanted.Source = need.Source{Address: entry.Source, China: "https://files.m.daocloud.io/" + source.Host + source.Path}
	}
	return wanted
}

var chinaRegistries = map[string]string{"registry.k8s.io": "k8s", "gcr.io": "gcr", "docker.io": "docker", "quay.io": "quay", "ghcr.io": "ghcr"}

// addImage adds an image that the download role fetches, if inTable is set, or else one that only the kubelet pulls.
func (l *lookups) addImage(kind *kind, entry download, inTable bool) {
	image, source := entry.Image, entry.Source
	if !ref.Valid(image) {
		host, _, _ := strings.Cut(l.answer.shown(image), "/")
		l.addOnce(fail(report.Config, host, words.Sprintf("%s is not a valid name for a container image. A registry is written as 10.0.0.5:5000, with no scheme.", l.answer.shown(image))))
		return
	}
	name := ref.Parse(image)
	wanted := need.Need{Kind: need.Image, Name: name.Repository(), Version: name.Reference(), Arch: kind.text("image_arch"), At: name.String()}
	if public := ref.Parse(source); ref.Valid(source) {
		wanted.Name, wanted.Source.Address = public.Repository(), public.String()
		if mirror := chinaRegistries[public.Host]; mirror != "" {
			public.Host = mirror + ".m.daocloud.io"
			wanted.Source.China = public.String()
		}
	}
	l.want(wanted, kind, entry)
	clients := l.namesOf(kind)
	if inTable && kind.usesCache() && kind.pullsAhead() {
		cached := l.cachePath(kind, "images/"+strings.NewReplacer("/", "_", ":", "_").Replace(image)+".tar")
		l.imageCache.paths[wanted.At] = cached
		// Kubespray loads whatever the cache has. Only with download_run_once does it pull what the cache lacks.
		if rootfs.IsFile(cached) || !kind.is("download_run_once") {
			return
		}
		clients = []string{kind.text("download_delegate")}
		l.pullsHere = l.pullsHere || kind.is("download_localhost")
	}
	l.pulled[wanted.At] = true
	if l.pullers[kind] == nil {
		l.pullers[kind] = map[string][]string{}
	}
	l.pullers[kind][name.Host] = lists.AppendNew(l.pullers[kind][name.Host], clients...)
	if kind.hasProxy() && images.IsPublic(name.Host) && len(kind.registriesFor(name.Host)) == 0 {
		l.doubts[wanted.At] = words.Sprintf("Kubespray will download from the internet through the inventory's proxy")
	}
}

// pullsAhead reports whether the download role fetches the images. Otherwise the kubelet does.
func (k *kind) pullsAhead() bool { return k.is("download_container") && !k.is("skip_downloads") }
