package gather

import (
	"context"
	"path"
	"strings"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb/aptconf"
	"github.com/gapready/gapready/internal/deb/apttrust"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/osdetect"
)

func readSources(ctx context.Context, root rootfs.Root, manager deps.Manager, release osdetect.Release) facts.Sources {
	var found facts.Sources
	n := nodeFiles{root, &found.Unread}
	var conf aptconf.Conf
	var user aptUser
	if manager == deps.Apt {
		var err error
		conf, err = aptconf.Read(root)
		if err != nil {
			n.note(err)
		}
		user = aptUserIn(root, conf)
		found.AptAsRoot = user.uid == 0
	}
	reader, names, diverted := sourceLists(n, manager, release, conf)
	found.Diverted = diverted
	found.AptConf = conf.Malformed
	mirrors := map[string]sources.Location{}
	count := 0
	for _, name := range n.distinct(names) {
		content := n.read(name)
		if !content.Exists {
			continue
		}
		file := reader.Parse(name, content.Data)
		for _, entry := range file.Entries {
			count += max(len(entry.Locations), 1)
		}
		if count > MaxSources {
			n.ok(name, words.Errorf("the limit is %d enabled sources", MaxSources))
			break
		}
		followMirrorLists(n, file, mirrors)
		found.Files = append(found.Files, facts.SourceFile{File: file, Editable: content})
	}
	found.Ours = n.read(sources.OurFile(manager))
	search := folderSearch{node: n, user: user, keyring: newAptKeyring(ctx, root), policy: apttrust.PolicyOf(conf, release.Series)}
	for _, file := range found.Files {
		for _, entry := range file.Entries {
			found.Folders = append(found.Folders, search.foldersOf(ctx, file.File, entry)...)
		}
	}
	return found
}

// sourceLists returns the files that the manager reads, in its order, and the setting that hides the usual folder, if any.
func sourceLists(n nodeFiles, manager deps.Manager, release osdetect.Release, conf aptconf.Conf) (sources.Reader, []string, *facts.Place) {
	reader := sources.Reader{Manager: manager}
	places := aptPlaces(conf)
	if manager != deps.Apt {
		reader.Vars = yumVars(n, manager, release)
		places = yumPlaces(n, &reader)
	}
	var names []string
	if places.main != "/dev/null" {
		names = append(names, places.main)
	}
	diverted := &places.setting
	usual := path.Dir(sources.OurFile(manager))
	for _, dir := range places.dirs {
		dir = path.Join("/", dir)
		// A link to the usual folder leads to whatever an installer puts in its place.
		if dir == usual || n.real(dir) == n.realParent(usual) {
			dir = usual
			diverted = nil
		}
		for _, name := range n.list(dir) {
			if reader.Reads(path.Base(name)) && !n.isFolder(name) {
				names = append(names, name)
			}
		}
	}
	return reader, names, diverted
}

// listPlaces are where a manager looks for sources: in one file, and in the folders that a setting may name.
type listPlaces struct {
	main    string
	dirs    []string
	setting facts.Place
}

func aptPlaces(conf aptconf.Conf) listPlaces {
	const parts = "dir::etc::sourceparts"
	return listPlaces{
		main:    conf.Path("dir::etc::sourcelist", sources.MainList),
		dirs:    []string{conf.Path(parts, sources.ListDir)},
		setting: facts.Place{File: conf.Settings[parts].File, Line: conf.Settings[parts].Line},
	}
}

func yumPlaces(n nodeFiles, reader *sources.Reader) listPlaces {
	places := listPlaces{main: sources.YumConf, dirs: []string{sources.RepoDir, "/etc/yum/repos.d"}}
	if reader.Manager == deps.Dnf {
		places.main = sources.DnfConf
		places.dirs = append(places.dirs, "/etc/distro.repos.d")
	}
	if named, line := reader.Configure(n.read(places.main).Data); line > 0 {
		places.dirs = named
		places.setting = facts.Place{File: places.main, Line: line}
	}
	return places
}

func yumVars(n nodeFiles, manager deps.Manager, release osdetect.Release) map[string]string {
	vars := map[string]string{}
	if named, found := arch.Named(release.Arch); found {
		vars["arch"] = named.Machine
		vars["basearch"] = named.RPM
	}
	// Where the series is not a plain number, the release package has a spelling of its own, which stays unset.
	if major := release.Series; major != "" && strings.Trim(major, "0123456789") == "" {
		vars["releasever"] = major
		vars["releasever_major"] = major
		if release.ID == "rhel" && manager == deps.Yum {
			vars["releasever"] = major + "Server"
		}
	}
	names := n.list("/etc/yum/vars")
	if manager == deps.Dnf {
		names = append(names, n.list("/etc/dnf/vars")...)
	}
	for _, name := range names {
		// A variable that only root may read is a credential. It stays unset, which matters only in a local path.
		value, _, _ := strings.Cut(nodeFiles{n.root, new([]string)}.text(name), "\n")
		value = strings.TrimSpace(value)
		if value != "" {
			vars[path.Base(name)] = value
		}
	}
	return vars
}

// followMirrorLists puts, in the place of a list of mirrors on the node, the mirror that decides how it fares offline.
func followMirrorLists(n nodeFiles, file sources.File, known map[string]sources.Location) {
	for _, entry := range file.Entries {
		for i, list := range entry.Locations {
			if !list.List || list.Path == "" {
				continue
			}
			if _, read := known[list.Path]; !read {
				known[list.Path] = bestMirror(list, n.text(list.Path))
			}
			entry.Locations[i] = known[list.Path]
		}
	}
}

// bestMirror returns a public mirror only when the list has no other.
func bestMirror(list sources.Location, text string) sources.Location {
	best := list
	for line := range strings.Lines(text) {
		address, _, _ := strings.Cut(strings.TrimSpace(line), "\t")
		mirror, valid := sources.Locate(address)
		if valid && (best == list || best.Public()) {
			best = mirror
		}
	}
	return best
}
