package gather

import (
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/fstab"
	"github.com/gapready/gapready/internal/node/mounts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/manifests"
)

// leftoverSearch looks for what any of some installers left. Two versions of one can both have been tried.
type leftoverSearch struct {
	nodeFiles
	installers []*manifests.Manifest
	found      *facts.Leftovers
	// seen holds the folders, files, patterns and ports, as manifests spell them, at which something was found.
	seen map[string]bool
}

// findLeftovers returns what the installers left, and removes that from the mount tables and the node's local sources.
func findLeftovers(root rootfs.Root, installers []*manifests.Manifest, tables *mountTables, lists *facts.Sources) facts.Leftovers {
	found := facts.Leftovers{Unread: slices.Clone(tables.unread)}
	l := leftoverSearch{nodeFiles{root, &found.Unread}, installers, &found, map[string]bool{}}
	for _, dir := range l.all(func(m manifests.Leftovers) []string { return m.Mounts }) {
		l.findMounts(dir, tables)
	}
	for _, name := range l.all(func(m manifests.Leftovers) []string { return m.Files }) {
		l.seen[name] = l.written(name, name)
		if l.seen[name] {
			found.Files = append(found.Files, facts.InstallerFile{Path: name, Real: l.realParent(name)})
		}
	}
	l.findStrays(lists)
	l.findSwaps()
	found.Searched = l.all(facts.Traces)
	var programs []string
	for _, installer := range installers {
		if slices.ContainsFunc(facts.Traces(installer.Leftovers), func(name string) bool { return l.seen[name] }) {
			programs = append(programs, installer.Leftovers.Processes...)
		}
	}
	found.Running = running(l.nodeFiles, programs)
	return found
}

// all returns one part of every manifest, sorted and without repeats.
func (l leftoverSearch) all(part func(manifests.Leftovers) []string) []string {
	var names []string
	for _, installer := range l.installers {
		names = append(names, part(installer.Leftovers)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// findMounts records the mounts in an installer's folder. A filesystem on the folder itself is the node's own disk, and is left
// out.
func (l leftoverSearch) findMounts(dir string, tables *mountTables) {
	folder := facts.InstallerFolder{Path: dir}
	resolved := l.real(dir)
	inside := func(target string, image bool) bool {
		if !image {
			target = path.Dir(target)
		}
		return facts.Within(target, resolved) || facts.Within(target, dir)
	}
	tables.active = slices.DeleteFunc(tables.active, func(m facts.Mount) bool {
		if !inside(m.Target, isDisc(m)) {
			return false
		}
		m.Holders = mounts.Holders(m.Target)
		folder.Active = append(folder.Active, m)
		return true
	})
	tables.boot = slices.DeleteFunc(tables.boot, func(entry fstab.Entry) bool {
		if !inside(entry.Target, entry.Image != "") {
			return false
		}
		folder.Boot = append(folder.Boot, entry)
		return true
	})
	l.seen[dir] = len(folder.Active)+len(folder.Boot) > 0
	if l.seen[dir] {
		l.found.Folders = append(l.found.Folders, folder)
	}
}

// written says whether the file is one that an installer wrote as formerName. The name alone does not tell:
// people call their own file CentOS-local.repo too.
func (l leftoverSearch) written(file, formerName string) bool {
	for _, installer := range l.installers {
		if !slices.Contains(installer.Leftovers.Files, formerName) {
			continue
		}
		content := l.read(file)
		if !content.Exists {
			continue
		}
		dirs := installer.Leftovers.Mounts
		mentions := func(dir string) bool { return strings.Contains(string(content.Data), dir) }
		nothingTells := len(content.Data) == 0 || len(dirs) == 0
		if nothingTells || slices.ContainsFunc(dirs, mentions) {
			return true
		}
	}
	return false
}

// pointsAtInstaller says whether a source is in an installer's folder, or on the port where one serves its image.
func (l leftoverSearch) pointsAtInstaller(entry sources.Entry) bool {
	for _, installer := range l.installers {
		for _, location := range entry.Locations {
			inFolder := func(dir string) bool { return facts.Within(location.Path, dir) }
			onPort := func(port string) bool { return strings.HasSuffix(location.Host, ":"+port) }
			if slices.ContainsFunc(installer.Leftovers.Mounts, inFolder) || slices.ContainsFunc(installer.Leftovers.Ports, onPort) {
				return true
			}
		}
	}
	return false
}

// findStrays notes the sources that point at an installer from a file that it did not write.
func (l leftoverSearch) findStrays(lists *facts.Sources) {
	theirs := map[facts.Place]bool{}
	for _, file := range lists.Files {
		for _, entry := range file.Entries {
			place := facts.Place{File: file.Path, Line: entry.Line}
			switch {
			case l.seen[file.Path]:
				theirs[place] = true
			case file.Path != sources.OurFile(file.Manager) && l.pointsAtInstaller(entry):
				theirs[place] = true
				l.found.Strays = append(l.found.Strays, place)
			}
		}
	}
	lists.Folders = slices.DeleteFunc(lists.Folders, func(f facts.Folder) bool { return theirs[f.Place] })
}
