package gather

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/manifests"
)

// MaxBackupDepth bounds how deep reruns can have nested one backup in another.
const MaxBackupDepth = 8

func (l leftoverSearch) findSwaps() {
	patterns := map[string][]string{}
	originals := l.all(func(m manifests.Leftovers) (originals []string) {
		for _, backup := range m.Backups {
			originals = append(originals, backup.Of)
			patterns[backup.Of] = append(patterns[backup.Of], backup.Pattern)
		}
		return originals
	})
	for _, original := range originals {
		search := backupSearch{l, original, patterns[original], map[string]facts.Backup{}}
		if swap := search.run(); len(swap.Backups) > 0 {
			l.found.Swaps = append(l.found.Swaps, swap)
		}
	}
}

// backupSearch finds the backups of one file or folder.
type backupSearch struct {
	leftoverSearch
	original string
	patterns []string
	backups  map[string]facts.Backup
}

func (b backupSearch) run() facts.Swap {
	swap := facts.Swap{Path: b.realParent(b.original)}
	_, err := b.root.Lstat(swap.Path)
	swap.Exists = b.ok(swap.Path, err)
	for _, pattern := range b.patterns {
		for _, name := range b.list(path.Dir(pattern)) {
			if matched, _ := path.Match(pattern, name); matched && name != b.original {
				b.visit(name, "", 0)
			}
		}
	}
	// Moving a backup back while the folder is there puts it inside. A folder of the same name in there is only debris.
	for _, name := range b.list(b.original) {
		if _, matched := b.stampOf(name); matched {
			b.visit(name, "", 1)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.backups)) {
		swap.Backups = append(swap.Backups, b.backups[name])
	}
	return swap
}

// stampOf returns the digits in a name that one of the patterns matches.
func (b backupSearch) stampOf(name string) (stamp string, matched bool) {
	base := path.Base(name)
	if base == path.Base(b.original) {
		return "", false
	}
	for _, pattern := range b.patterns {
		if matched, _ := path.Match(path.Base(pattern), base); matched {
			b.seen[pattern] = true
			return digitsOf(base), true
		}
	}
	return "", false
}

func digitsOf(name string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, name)
}

func (b backupSearch) visit(name, outerStamp string, depth int) {
	stamp, _ := b.stampOf(name)
	backup := facts.Backup{Path: b.realParent(name), Stamp: cmp.Or(stamp, outerStamp)}
	if _, again := b.backups[backup.Path]; again {
		return // links lead in a circle
	}
	b.backups[backup.Path] = backup
	switch {
	case b.isFolder(name):
		for _, inner := range b.list(name) {
			_, matched := b.stampOf(inner)
			isNested := matched || path.Base(inner) == path.Base(b.original)
			switch {
			case isNested && depth < MaxBackupDepth:
				b.visit(inner, backup.Stamp, depth+1)
			case b.holdsOnlyInstallers(inner, path.Join(b.original, path.Base(inner))):
				backup.Written = append(backup.Written, b.realParent(inner))
			default:
				backup.Own = true
			}
		}
	case b.holdsOnlyInstallers(name, b.original):
		backup.Written = []string{backup.Path}
	default:
		backup.Own = len(b.read(name).Data) > 0
	}
	b.backups[backup.Path] = backup
}

// holdsOnlyInstallers says whether a file in a backup is an installer's work and not the node's own.
// formerName is the path that it had before the backup was made.
func (b backupSearch) holdsOnlyInstallers(file, formerName string) bool {
	reader := sources.Reader{Manager: deps.Apt}
	if path.Ext(formerName) == ".repo" {
		reader.Manager = deps.Dnf
	}
	if b.written(file, formerName) {
		return true
	}
	if !reader.Reads(path.Base(formerName)) || b.isFolder(file) {
		return false
	}
	// A file that only root may read is the node's own, since no installer hides its list.
	entries := reader.Parse(formerName, nodeFiles{b.root, new([]string)}.read(file).Data).Entries
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(entry sources.Entry) bool { return !b.pointsAtInstaller(entry) })
}
