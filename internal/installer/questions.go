package installer

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// This file says what a plan's servers are to be asked. Package servers asks them, and package check reads the answers.

// Serves reports whether the nodes ask the registry for the images whose names start with host.
func (r Registry) Serves(host string) bool {
	return r.Host == host || slices.Contains(r.MirrorOf, host)
}

// Repository returns the name, in this registry, of the repository of an image that it serves.
func (r Registry) Repository(name ref.Ref) string {
	if r.Host == name.Host {
		return name.Repository()
	}
	return path.Join(r.Prefix, name.Repository())
}

// CanBeAsked is false for a registry on the internet, and for one that is yet to be installed.
func (r Registry) CanBeAsked() bool { return !r.Installed && !sources.PublicHost(r.Host) }

// PushQuestion names the test of the right to push.
func (r Registry) PushQuestion() string {
	return question("push to "+r.Host, r.Push, r.Pushed)
}

// Pull is a registry that nodes pull from, with one image of each project that they pull.
type Pull struct {
	Registry
	Question string
	Samples  []string
}

// Pulls returns the registries that each of their Nodes is to ask.
func (p *Plan) Pulls() (pulls []Pull) {
	for _, registry := range p.Registries {
		var names []string
		for _, wanted := range p.Needs {
			if wanted.Kind == need.Image && !wanted.Optional && ref.Valid(wanted.At) && registry.Serves(ref.Parse(wanted.At).Host) {
				names = append(names, wanted.At)
			}
		}
		if registry.CanBeAsked() && len(names)+len(registry.Pushed) > 0 {
			pulls = append(pulls, Pull{registry, question("pull from "+registry.Host+" with "+registry.Runtime, registry.Pull, names), OnePerProject(names)})
		}
	}
	return pulls
}

// OnePerProject returns the first of the image names in each project of each host.
func OnePerProject(names []string) (samples []string) {
	seen := map[string]bool{}
	for _, name := range names {
		if project := projectOf(name); !seen[project] {
			seen[project] = true
			samples = append(samples, name)
		}
	}
	return samples
}

func projectOf(name string) string {
	parsed := ref.Parse(name)
	project, _, _ := strings.Cut(parsed.Namespace, "/")
	return parsed.Host + "/" + project
}

// question ends the title with a hash of the settings and the projects. It leaves out the password, which could be guessed
// from a hash, and the folders of files, which differ between the site and the office.
func question(title string, access Access, names []string) string {
	var parts []string
	for _, name := range names {
		parts = lists.AppendNew(parts, projectOf(name))
	}
	slices.Sort(parts)
	for _, file := range slices.Concat(access.CAFiles, access.CertFolders, []string{access.CertFile}) {
		parts = append(parts, path.Base(file))
	}
	settings := fmt.Sprintln(access.PlainHTTP, access.EitherScheme, access.SkipVerify, access.InsecureRanges, access.Address, access.User, parts)
	sum := sha256.Sum256([]byte(settings))
	return fmt.Sprintf("%s #%x", title, sum[:4])
}

// Downloads is how nodes download files.
type Downloads struct {
	SkipVerify bool
	// Addresses has the whole address of each file whose At is not all of it, as when the address has a password.
	Addresses map[string]secret.Text
	// Delegates are the only hosts that download, if the installer copies the files to the others.
	Delegates []string
	// Copies are where the nodes may have the files already.
	Copies []NodeCopy
}

// FileServer is a server of the site from which nodes download.
type FileServer struct {
	// Origin is the scheme, host and port.
	Origin, Question string
	// Sample is the address of one file, with its password. It is empty if the server has none of the files.
	Sample     string
	SkipVerify bool
	Nodes      []string
}

// FileServers returns the servers that each of their Nodes is to ask.
func (p *Plan) FileServers(gaps []need.Gap) (servers []FileServer) {
	for _, gap := range gaps {
		address, err := url.Parse(gap.At)
		if gap.Kind != need.File || gap.OnNodes || err != nil || !isOnSiteServer(address) {
			continue
		}
		origin := address.Scheme + "://" + address.Host
		i := slices.IndexFunc(servers, func(server FileServer) bool { return server.Origin == origin })
		if i < 0 {
			i = len(servers)
			servers = append(servers, FileServer{
				Origin: origin, Question: question("download from "+origin, Access{SkipVerify: p.Downloads.SkipVerify}, nil),
				SkipVerify: p.Downloads.SkipVerify, Nodes: p.Downloads.Delegates,
			})
		}
		if servers[i].Sample == "" && gap.State == need.Present {
			servers[i].Sample = cmp.Or(string(p.Downloads.Addresses[gap.At]), gap.At)
		}
		if len(p.Downloads.Delegates) == 0 {
			servers[i].Nodes = lists.AppendNew(servers[i].Nodes, gap.Nodes...)
		}
	}
	return servers
}

func isOnSiteServer(address *url.URL) bool {
	return (address.Scheme == "http" || address.Scheme == "https") && !sources.PublicHost(address.Hostname())
}
