package iso

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// Limits. A RHEL DVD has about 10,000 entries, and a mirror of all of Debian for one machine about 100,000.
const (
	maxEntries     = 1_000_000
	maxDepth       = 64
	maxFolderBytes = 512 << 20
	// These three are the kernel's.
	maxNameLength    = 255
	maxLinkLength    = 4096
	maxContinuations = 32
)

// defaultPermissions are those that Linux shows without Rock Ridge.
const defaultPermissions = 0o555

// walker reads every folder of an image.
type walker struct {
	data            io.ReaderAt
	size, blockSize int64
	naming          Naming
	// skip is how many bytes come before Rock Ridge in each record.
	skip int

	// budget is how many more bytes of folders may be read. It stops folders that overlap.
	budget  int64
	entries int
	seen    map[int64]struct{}
	// trail holds the names that lead to the folder being read.
	trail []string

	folders, continuations window
	rock                   rockRidge
	scratch                []node
}

func newWalker(data io.ReaderAt, size, blockSize int64) *walker {
	return &walker{data: data, size: size, blockSize: blockSize, budget: min(2*size, maxFolderBytes), seen: map[int64]struct{}{}}
}

// chooseTree picks the names that Linux would, and returns their top folder.
func (w *walker) chooseTree(v volumes) (extent, error) {
	self, err := w.selfRecord(v.primary.root.offset)
	if err != nil {
		return extent{}, err
	}
	const xaLength = 14 // CD-ROM XA puts its own data first
	for _, skip := range []int{0, xaLength} {
		area := self.systemUse(skip)
		if len(area) >= 7 && string(area[:2]) == "SP" && string(area[4:6]) == "\xbe\xef" {
			w.naming = RockRidge
			w.skip = int(area[6])
			return v.primary.root, nil
		}
	}
	if v.joliet != nil {
		w.naming = Joliet
		w.blockSize = v.joliet.blockSize
		return v.joliet.root, nil
	}
	w.naming = Plain
	return v.primary.root, nil
}

// rootPermissions are in the root's ".", since it has no record in a parent.
func (w *walker) rootPermissions(root extent) fs.FileMode {
	if w.naming != RockRidge {
		return defaultPermissions
	}
	self, err := w.selfRecord(root.offset)
	if err == nil {
		err = w.readRockRidge(slices.Clone(self))
	}
	if err != nil || !w.rock.hasMode {
		return defaultPermissions
	}
	return w.rock.mode.Perm()
}

// selfRecord reads the "." of the folder at offset.
func (w *walker) selfRecord(offset int64) (record, error) {
	data, err := w.read(&w.continuations, extent{offset, 255})
	if err != nil {
		return nil, err
	}
	self := record(data[:data[0]])
	if !self.valid() || !self.isSelf() {
		return nil, w.notFolder()
	}
	return self, nil
}

func (w *walker) walk(folder *node) error {
	if len(w.trail) > maxDepth {
		return words.Errorf("%w: its folders are more than %d deep", ErrTooLarge, maxDepth)
	}
	if _, again := w.seen[folder.offset]; again {
		return words.Errorf("%w: folder %s is also somewhere else in it", ErrCorrupt, w.path(""))
	}
	w.seen[folder.offset] = struct{}{}
	if err := w.list(folder); err != nil {
		return err
	}
	// Writers lay folders out in the order of their records, so this order reads the image forwards.
	for i := range folder.children {
		if child := &folder.children[i]; child.IsDir() {
			w.trail = append(w.trail, child.name)
			if err := w.walk(child); err != nil {
				return err
			}
			w.trail = w.trail[:len(w.trail)-1]
		}
	}
	// Of two entries with one name, Linux opens the first.
	slices.SortStableFunc(folder.children, func(a, b node) int { return strings.Compare(a.name, b.name) })
	folder.children = slices.CompactFunc(folder.children, func(a, b node) bool { return a.name == b.name })
	return nil
}

// list reads the entries of one folder.
func (w *walker) list(folder *node) error {
	w.scratch = w.scratch[:0]
	var parts []extent // of a file whose last record is yet to come
	err := w.eachRecord(extent{folder.offset, folder.size}, func(r record, at int64) error {
		if r.isSelf() || r.isParent() || r.has(flagAssociated) {
			return nil
		}
		w.entries++
		if w.entries > maxEntries {
			return words.Errorf("%w: it has more than %d entries", ErrTooLarge, maxEntries)
		}
		if r.has(flagContinued) {
			parts = append(parts, r.extent(w.blockSize))
			return nil
		}
		earlier := parts
		parts = nil
		return w.add(r, at, earlier)
	})
	if err == nil && parts != nil {
		return words.Errorf("%w: the last part of a file in %s is missing", ErrCorrupt, w.path(""))
	}
	folder.children = slices.Clone(w.scratch)
	return err
}

func (w *walker) eachRecord(folder extent, visit func(r record, at int64) error) error {
	if folder.size == 0 {
		return w.notFolder()
	}
	for done := int64(0); done < folder.size; done += sectorSize {
		sector, err := w.read(&w.folders, extent{folder.offset + done, min(sectorSize, folder.size-done)})
		if err != nil {
			return err
		}
		// A folder that was overwritten with zeros must not pass for an empty one.
		if done == 0 && !startsFolder(sector) {
			return w.notFolder()
		}
		for at := 0; at < len(sector) && sector[at] != 0; at += int(sector[at]) {
			end := at + int(sector[at])
			if end > len(sector) || !record(sector[at:end]).valid() {
				return words.Errorf("%w: folder %s has a broken entry", ErrCorrupt, w.path(""))
			}
			if err := visit(sector[at:end], folder.offset+done+int64(at)); err != nil {
				return err
			}
		}
	}
	return nil
}

func startsFolder(sector record) bool {
	return sector.valid() && sector[0] != 0 && sector.isSelf()
}

// add makes the entry for a record, which may be the last of a file in several parts.
func (w *walker) add(r record, at int64, earlier []extent) error {
	own := r.extent(w.blockSize)
	entry := node{offset: own.offset, size: own.size, recordAt: at, mode: defaultPermissions, modified: r.stamp()}
	if r.has(flagFolder) {
		entry.mode |= fs.ModeDir
	}
	if w.naming == RockRidge {
		if err := w.readRockRidge(r); err != nil || w.rock.moved {
			return err
		}
	}
	var err error
	entry.name, err = w.entryName(r)
	if err != nil {
		return err
	}
	if w.naming == RockRidge {
		if err := w.applyRockRidge(&entry); err != nil {
			return err
		}
	}
	if entry.mode.IsRegular() {
		if r.interleaved() {
			return words.Errorf("%w: %s is interleaved", ErrCorrupt, w.path(entry.name))
		}
		if err := w.place(&entry, earlier); err != nil {
			return err
		}
	}
	w.scratch = append(w.scratch, entry)
	return nil
}

func (w *walker) entryName(r record) (string, error) {
	name := w.rock.name
	switch {
	case w.naming == Joliet:
		name = jolietName(name[:0], r.name())
	case w.naming == Plain || len(name) == 0:
		name = plainName(name[:0], r.name())
	case len(name) > maxNameLength:
		return "", words.Errorf("%w: a name in %s is longer than %d bytes", ErrCorrupt, w.path(""), maxNameLength)
	}
	w.rock.name = name
	if !isFileName(name) {
		return "", words.Errorf("%w: %q in %s cannot be the name of a file", ErrCorrupt, name, w.path(""))
	}
	return string(name), nil
}

func isFileName(name []byte) bool {
	switch string(name) {
	case "", ".", "..":
		return false
	}
	return bytes.IndexByte(name, '/') < 0 && bytes.IndexByte(name, 0) < 0
}

func (w *walker) applyRockRidge(entry *node) error {
	rock := &w.rock
	entry.modified = rock.modified
	if rock.hasMode {
		entry.mode = rock.mode
	}
	switch {
	case rock.compressed:
		return words.Errorf("%w (%s is one)", ErrZisofs, w.path(entry.name))
	case rock.movedTo != 0:
		self, err := w.selfRecord(rock.movedTo * w.blockSize)
		if err != nil {
			return err
		}
		entry.mode = fs.ModeDir | entry.mode.Perm()
		entry.offset = rock.movedTo * w.blockSize
		entry.size = self.extent(w.blockSize).size
	case entry.mode.Type() == fs.ModeSymlink:
		if len(rock.link) == 0 || len(rock.link) > maxLinkLength || bytes.IndexByte(rock.link, 0) >= 0 {
			return words.Errorf("%w: link %s has no usable target", ErrCorrupt, w.path(entry.name))
		}
		entry.rare = &rare{link: string(rock.link)}
		entry.size = int64(len(rock.link))
	}
	return nil
}

// place checks that a file lies within the image, and joins its parts.
func (w *walker) place(entry *node, earlier []extent) error {
	last := extent{entry.offset, entry.size}
	parts := []extent{last}
	if earlier != nil {
		entry.rare = &rare{parts: append(earlier, last)}
		parts = entry.rare.parts
	}
	entry.size = 0
	for _, part := range parts {
		if end := part.offset + part.size; part.size > 0 && end > w.size {
			return words.Errorf("%w: it has %d bytes, and %s ends at byte %d", ErrTruncated, w.size, w.path(entry.name), end)
		}
		entry.size += part.size
	}
	if entry.size > w.size {
		return words.Errorf("%w: %s is larger than the ISO", ErrCorrupt, w.path(entry.name))
	}
	return nil
}

func (w *walker) notFolder() error {
	return words.Errorf("%w: a list of files is not where it should be, in %s", ErrCorrupt, w.path(""))
}

// path names an entry of the folder being read, for a message.
func (w *walker) path(name string) string {
	return words.Printable(path.Join("/", path.Join(w.trail...), name))
}
