package gather

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/deb/aptconf"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/osdetect"
)

// fingerprintSize is how much of an index is hashed.
const fingerprintSize = 16 << 20

func readSources(ctx context.Context, root rootfs.Root, manager deps.Manager, release osdetect.Release) facts.Sources {
	var found facts.Sources
	n := nodeFiles{root, &found.Unread}
	var conf aptconf.Conf
	var user aptUser
	if manager == deps.Apt {
		var err error
		if conf, err = aptconf.Read(root); err != nil {
			found.Unread = append(found.Unread, err.Error())
		}
		user = aptUserIn(root, conf)
		found.AptAsRoot = user.uid == 0
	}
	reader, names, diverted := sourceLists(n, manager, release, conf)
	found.Diverted, found.AptConf = diverted, conf.Malformed
	count, mirrors := 0, map[string]sources.Location{}
	for _, name := range n.distinct(names) {
		content := n.read(name)
		if !content.Exists {
			continue
		}
		file := reader.Parse(name, content.Data)
		for _, entry := range file.Entries {
			count += max(len(entry.Locations), 1)
		}
		if n.exceeds(name, count, MaxSources, "enabled source") {
			break
		}
		followMirrorLists(n, file, mirrors)
		found.Files = append(found.Files, facts.SourceFile{File: file, Editable: content})
	}
	found.Ours = n.read(sources.OurFile(manager))
	found.Folders = localFolders(ctx, n, found.Files, user, newAptTrust(ctx, root, release, conf))
	return found
}

// sourceLists returns the files that the manager reads, in its order, and the setting that hides the usual folder, if any.
func sourceLists(n nodeFiles, manager deps.Manager, release osdetect.Release, conf aptconf.Conf) (sources.Reader, []string, *facts.Place) {
	reader := sources.Reader{Manager: manager}
	const parts = "dir::etc::sourceparts"
	main, dirs := conf.Path("dir::etc::sourcelist", sources.MainList), []string{conf.Path(parts, sources.ListDir)}
	setting := &facts.Place{File: conf.Settings[parts].File, Line: conf.Settings[parts].Line}
	if manager != deps.Apt {
		main, dirs = sources.YumConf, []string{sources.RepoDir, "/etc/yum/repos.d"}
		if manager == deps.Dnf {
			main, dirs = sources.DnfConf, append(dirs, "/etc/distro.repos.d")
		}
		reader.Vars = yumVars(n, manager, release)
		if named, line := reader.Configure(n.read(main).Data); line > 0 {
			dirs, setting = named, &facts.Place{File: main, Line: line}
		}
	}
	names, usual := []string{main}, path.Dir(sources.OurFile(manager))
	for _, dir := range dirs {
		// A link to the usual folder leads to whatever an installer puts in its place.
		if dir = path.Join("/", dir); dir == usual || n.real(dir) == n.realParent(usual) {
			dir, setting = usual, nil
		}
		for _, name := range n.list(dir) {
			if reader.Reads(path.Base(name)) && !n.isFolder(name) {
				names = append(names, name)
			}
		}
	}
	return reader, slices.DeleteFunc(names, func(name string) bool { return name == "/dev/null" }), setting
}

func yumVars(n nodeFiles, manager deps.Manager, release osdetect.Release) map[string]string {
	vars := map[string]string{}
	if named, found := arch.Named(release.Arch); found {
		vars["arch"] = named.Machine
		vars["basearch"] = named.RPM
	}
	// Where the series is not a plain number, the release package has a spelling of its own, which stays unset.
	if major := release.Series; major != "" && strings.Trim(major, "0123456789") == "" {
		vars["releasever"], vars["releasever_major"] = major, major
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
		if value = strings.TrimSpace(value); value != "" {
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
		if mirror, valid := sources.Locate(address); valid && (best == list || best.Public()) {
			best = mirror
		}
	}
	return best
}

func localFolders(ctx context.Context, n nodeFiles, files []facts.SourceFile, user aptUser, trust aptTrust) []facts.Folder {
	var folders []facts.Folder
	looked := 0
	look := func(file sources.File, entry sources.Entry, dir, suite string) []facts.Folder {
		if looked++; n.exceeds(file.Path, looked, MaxLocalSources, "local source") {
			return nil
		}
		folder, err := inTime(ctx, func() (facts.Folder, error) { return lookAtFolder(n.root, user, dir, suite) })
		if !n.ok(dir, err) {
			return nil
		}
		folder.Place, folder.Optional, folder.Unverified = facts.Place{File: file.Path, Line: entry.Line}, entry.Optional, entry.Unverified
		if file.Manager == deps.Apt {
			trust.judge(&folder, entry, suite)
		}
		return []facts.Folder{folder}
	}
	for _, file := range files {
		for _, entry := range file.Entries {
			suites := entry.Suites
			if file.Manager != deps.Apt {
				suites = []string{""}
			}
			var own []facts.Folder
			for _, location := range entry.Locations {
				for i := 0; location.Local() && !entry.SourceOnly && i < len(suites) && looked <= MaxLocalSources; i++ {
					own = append(own, look(file.File, entry, location.Path, suites[i])...)
				}
			}
			if file.Manager != deps.Apt {
				own = firstAlternative(own, len(entry.Locations), file.FallsOnline(entry))
			}
			folders = append(folders, own...)
		}
	}
	return folders
}

// firstAlternative returns the folder that yum ends up with. An empty one matters only when yum has nowhere else to go offline.
func firstAlternative(folders []facts.Folder, alternatives int, fallsOnline bool) []facts.Folder {
	if i := slices.IndexFunc(folders, func(f facts.Folder) bool { return f.Fingerprint != "" }); i >= 0 {
		return folders[i : i+1]
	}
	if len(folders) == 0 || len(folders) < alternatives && !fallsOnline {
		return nil
	}
	folders[0].FallsOnline = fallsOnline
	return folders[:1]
}

func lookAtFolder(root rootfs.Root, user aptUser, dir, suite string) (facts.Folder, error) {
	n := nodeFiles{root: root}
	folder := facts.Folder{Path: dir, Real: n.real(dir)}
	sum, err := fingerprint(root, dir, suite)
	if folder.Fingerprint = sum; sum != "" && suite != "" {
		folder.DeniedToApt = user.closedIndex(root, dir, suite, n.real)
	}
	return folder, err
}

// fingerprint finds the index of a repository and hashes it, so that a copy or a mount of an image can be told
// from any other. The suite is empty for yum. A repository without an index has no fingerprint, and no error.
func fingerprint(fsys fs.FS, dir, suite string) (string, error) {
	for _, index := range indexNames(fsys, dir, suite) {
		file, err := fsys.Open(index)
		if isAbsent(err) {
			continue
		}
		if err != nil {
			return "", err
		}
		hash := sha256.New()
		_, err = io.Copy(hash, io.LimitReader(file, fingerprintSize))
		file.Close()
		return hex.EncodeToString(hash.Sum(nil)), err
	}
	return "", nil
}

func indexNames(fsys fs.FS, dir, suite string) []string {
	if suite == "" {
		return []string{path.Join(dir, "repodata/repomd.xml")}
	}
	dir = sources.ReleaseDir(dir, suite)
	names, folders := []string{path.Join(dir, "InRelease"), path.Join(dir, "Release")}, []string{dir}
	if !sources.Flat(suite) {
		folders = nil
		if below, err := fs.Sub(fsys, strings.TrimPrefix(dir, "/")); err == nil {
			matches, _ := fs.Glob(below, "*/binary-*") // the pattern is sound
			for _, match := range matches {
				folders = append(folders, path.Join(dir, match))
			}
		}
	}
	for _, folder := range folders {
		for _, ending := range []string{".xz", ".bz2", ".gz", ".zst", ".lz4", ".lzma", ""} {
			names = append(names, path.Join(folder, "Packages"+ending))
		}
	}
	return names
}
