package gather

import (
	"cmp"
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
	"github.com/gapready/gapready/internal/rpm/yumconf"
)

// readSources reads the node's package sources. system has the installed packages, if they are known, for yum's $releasever.
func readSources(ctx context.Context, root rootfs.Root, manager deps.Manager, system yumconf.System) facts.Sources {
	found := facts.Sources{OptionsRead: true}
	n := nodeFiles{root, &found.Unread}
	reader := sources.Reader{Manager: manager}
	search := folderSearch{node: n}
	var places listPlaces
	if manager == deps.Apt {
		conf, err := aptconf.Read(root)
		if err != nil {
			n.note(err)
		}
		search.user = aptUserIn(n, conf)
		search.keyring = newAptKeyring(ctx, n)
		search.policy = apttrust.PolicyOf(conf, system.Release.Series)
		found.AptAsRoot = search.user.uid == 0
		found.RecentAptLists = recentAptLists(n.root)
		found.AptConf = conf.Malformed
		named, _ := arch.Named(system.Release.Arch)
		reader.Arch = cmp.Or(conf.Settings["apt::architecture"].Value, named.Debian)
		places = aptPlaces(conf)
	} else {
		reader.Conf = yumconf.Read(n.files(), manager, system)
		reader.Vars = reader.Conf.Vars
		found.Imposed = imposedOptions(reader.Conf)
		places = yumPlaces(reader.Conf)
	}
	names, diverted := sourceLists(n, reader, places)
	found.Diverted = diverted
	found.Files = readLists(n, reader, names)
	if manager != deps.Apt {
		readSubscription(n, reader.Conf, &found)
	}
	found.Ours = n.read(sources.OurFile(manager))
	for _, file := range found.Files {
		for _, entry := range file.Entries {
			found.Folders = append(found.Folders, search.foldersOf(ctx, file.File, entry)...)
		}
	}
	return found
}

func readLists(n nodeFiles, reader sources.Reader, names []string) []facts.SourceFile {
	var files []facts.SourceFile
	mirrors := map[string]sources.Location{}
	ids := map[string]bool{}
	count := 0
	for _, name := range n.distinct(names) {
		content := n.read(name)
		if !content.Exists {
			continue
		}
		file := reader.Parse(name, content.Data)
		file.DropRepeated(ids)
		for _, entry := range file.Entries {
			count += max(len(entry.Locations), 1)
		}
		if count > MaxSources {
			n.ok(name, words.Errorf("the limit is %d enabled sources", MaxSources))
			break
		}
		followMirrorLists(n, file, mirrors)
		noteWhatYumKnows(n, reader.Conf, file)
		files = append(files, facts.SourceFile{File: file, Editable: content})
	}
	return files
}

// sourceLists returns the files that the manager reads, in its order, and the setting that hides the usual folder, if any.
func sourceLists(n nodeFiles, reader sources.Reader, places listPlaces) (names []string, diverted *facts.Place) {
	if places.main != "/dev/null" {
		names = append(names, places.main)
	}
	diverted = &places.setting
	usual := path.Dir(sources.OurFile(reader.Manager))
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
	return names, diverted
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

func yumPlaces(conf yumconf.Conf) listPlaces {
	dirs, option := conf.RepoDirs()
	places := listPlaces{main: conf.MainFile(), dirs: dirs}
	if option != nil {
		places.setting = placeOf(option)
	}
	return places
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
