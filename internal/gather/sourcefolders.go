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
	"time"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb/apttrust"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
)

// fingerprintSize is how much of an index is hashed.
const fingerprintSize = 16 << 20

// folderSearch looks at the repositories that a node's sources name on the node itself.
type folderSearch struct {
	node    nodeFiles
	user    aptUser
	keyring aptKeyring
	policy  apttrust.Policy
	looked  int
}

// foldersOf returns the folders that the manager reads for one entry.
func (s *folderSearch) foldersOf(ctx context.Context, file sources.File, entry sources.Entry) []facts.Folder {
	suites := entry.Suites
	if file.Manager != deps.Apt {
		suites = []string{""}
	}
	var folders []facts.Folder
	for _, location := range entry.Locations {
		if !location.Local() || entry.SourceOnly {
			continue
		}
		for _, suite := range suites {
			s.looked++
			if s.looked > MaxLocalSources {
				s.noteLimit(file)
				return folders
			}
			if folder, seen := s.look(ctx, file, entry, location.Path, suite); seen {
				folders = append(folders, folder)
			}
		}
	}
	if file.Manager != deps.Apt {
		return firstAlternative(folders, len(entry.Locations), file.FallsOnline(entry))
	}
	return folders
}

// noteLimit names the first file that is past the limit.
func (s *folderSearch) noteLimit(file sources.File) {
	if s.looked == MaxLocalSources+1 {
		s.node.ok(file.Path, words.Errorf("the limit is %d local sources", MaxLocalSources))
	}
}

func (s *folderSearch) look(ctx context.Context, file sources.File, entry sources.Entry, dir, suite string) (facts.Folder, bool) {
	folder, err := stall.Do(ctx, func() (facts.Folder, error) { return lookAtFolder(s.node.root, s.user, dir, suite) })
	if !s.node.ok(dir, err) {
		return facts.Folder{}, false
	}
	folder.Place = facts.Place{File: file.Path, Line: entry.Line}
	folder.Optional = entry.Optional
	folder.Unverified = entry.Unverified
	switch {
	case folder.Fingerprint == "":
	case file.Manager == deps.Apt:
		source := s.keyring.observe(entry, dir, suite)
		folder.Untrusted, folder.Listed = s.policy.Judge(source)
		if s.policy.Expired(source, time.Now()) {
			folder.Expired = source.ValidUntil.Format(time.DateOnly)
		}
		folder.OffersNothing = s.whyNoLists(entry, dir, suite)
	default:
		folder.Excludes = entry.Excludes
		folder.Includes = entry.Includes
		folder.VerifiesPackages = !entry.Unverified
		// A key may lie on another mount than the folder, and that may be dead.
		observeYumTrust(optional.Files{FS: stall.FS(ctx, s.node.root), Report: s.node.note}, entry, &folder)
	}
	return folder, true
}

// whyNoLists returns why apt reads none of a suite's lists of packages for the node, or nothing. It only warns of that.
func (s *folderSearch) whyNoLists(entry sources.Entry, dir, suite string) string {
	hasComponent := func(name string) bool { return s.node.isFolder(path.Join(sources.ReleaseDir(dir, suite), name)) }
	switch {
	case sources.Flat(suite):
	case entry.OtherArch:
		return words.Sprintf("its arch option does not include the node's arch")
	case !slices.ContainsFunc(entry.Components, hasComponent):
		return words.Sprintf("the folder has none of the source's components")
	}
	return ""
}

// firstAlternative returns the folder that yum ends up with. An empty one matters only when yum has nowhere else to go offline.
func firstAlternative(folders []facts.Folder, alternatives int, fallsOnline bool) []facts.Folder {
	if i := slices.IndexFunc(folders, func(f facts.Folder) bool { return f.Fingerprint != "" }); i >= 0 {
		return folders[i : i+1]
	}
	hasOtherWay := len(folders) < alternatives && !fallsOnline
	if len(folders) == 0 || hasOtherWay {
		return nil
	}
	folders[0].FallsOnline = fallsOnline
	return folders[:1]
}

func lookAtFolder(root rootfs.Root, user aptUser, dir, suite string) (facts.Folder, error) {
	n := nodeFiles{root: root}
	folder := facts.Folder{Path: dir, Real: n.real(dir)}
	sum, err := fingerprint(root, dir, suite)
	folder.Fingerprint = sum
	if sum != "" && suite != "" {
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
	names := []string{path.Join(dir, "InRelease"), path.Join(dir, "Release")}
	folders := []string{dir}
	if !sources.Flat(suite) {
		folders = nil
		if below, err := fs.Sub(fsys, strings.TrimPrefix(dir, "/")); err == nil {
			matches, _ := fs.Glob(below, "*/binary-*") // the pattern is valid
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
