package iso

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/words"
)

// planned is a file, link or folder of an image that is being written.
type planned struct {
	Entry
	parent   *planned
	children map[string]*planned
	// shortName is the ISO 9660 name, which readers of Rock Ridge do not show.
	shortName string
	// number is a folder's place in the path table. sector and length locate its records.
	number         int
	sector, length int64
}

func newFolder(name string, parent *planned) *planned {
	return &planned{Entry: Entry{Path: name, Mode: fs.ModeDir}, parent: parent, children: map[string]*planned{}}
}

// treeOf returns the top folder of the entries.
func treeOf(entries []Entry) (*planned, error) {
	top := newFolder(".", nil)
	top.parent, top.shortName = top, "\x00"
	for _, entry := range entries {
		folder := top
		names := strings.Split(entry.Path, "/")
		for i, name := range names {
			wantsFolder := i < len(names)-1 || entry.Mode.IsDir()
			switch there := folder.children[name]; {
			case there == nil && wantsFolder:
				folder.children[name] = newFolder(name, folder)
			case there == nil:
				folder.children[name] = &planned{Entry: entry}
			case !wantsFolder || !there.Mode.IsDir():
				return nil, cannotStore(entry, words.Sprintf("its name, or that of a folder above it, is taken"))
			}
			folder = folder.children[name]
		}
	}
	return top, nil
}

// sorted gives each child a short name of its own, and returns them in the order of those names, as ISO 9660 demands.
func (p *planned) sorted() []*planned {
	byShortName := map[string]*planned{}
	for i, name := range slices.Sorted(maps.Keys(p.children)) {
		child := p.children[name]
		extension := path.Ext(name)
		stem, suffix := shortWord(strings.TrimSuffix(name, extension), 8), ""
		if !child.Mode.IsDir() {
			suffix = "." + shortWord(strings.TrimPrefix(extension, "."), 3) + ";1"
		}
		for n := i; stem == "" || byShortName[stem+suffix] != nil; n++ {
			stem = fmt.Sprintf("%08d", n)
		}
		child.shortName = stem + suffix
		byShortName[child.shortName] = child
	}
	return slices.SortedFunc(maps.Values(byShortName), func(a, b *planned) int { return strings.Compare(a.shortName, b.shortName) })
}

func shortWord(text string, length int) string {
	word := strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(text))
	return word[:min(len(word), length)]
}

// encodeHead returns the descriptors, the path tables and the folders of an image. Every file in it is still empty.
func encodeHead(top *planned, label string) []byte {
	now := time.Now().UTC()
	folders := []*planned{top}
	for i := 0; i < len(folders); i++ {
		folders[i].number = i + 1
		for _, child := range folders[i].sorted() {
			if child.Mode.IsDir() {
				folders = append(folders, child)
			}
		}
	}
	const firstTable = descriptorStart/sectorSize + 2
	tableSize := int64(len(pathTable(folders, binary.LittleEndian)))
	next := firstTable + 2*sectors(tableSize)
	for _, folder := range folders {
		folder.sector, folder.length = next, int64(len(folder.records(now)))
		next += sectors(folder.length)
	}
	head := slices.Concat(
		make([]byte, descriptorStart),
		primaryDescriptor(top, label, firstTable, tableSize, now),
		padded([]byte("\xffCD001\x01")),
		padded(pathTable(folders, binary.LittleEndian)),
		padded(pathTable(folders, binary.BigEndian)),
	)
	for _, folder := range folders {
		head = append(head, folder.records(now)...)
	}
	return head
}

// primaryDescriptor has its fields at the offsets of ECMA-119, section 8.4. The caller adds the size of the volume.
func primaryDescriptor(top *planned, label string, firstTable, tableSize int64, now time.Time) []byte {
	sector := padded([]byte("\x01CD001\x01"))
	copy(sector[8:], fmt.Sprintf("%32s%-32s", "", label))
	copy(sector[120:], slices.Concat(shortNumber(1), shortNumber(1), shortNumber(sectorSize), longNumber(tableSize)))
	binary.LittleEndian.PutUint32(sector[140:], uint32(firstTable))
	binary.BigEndian.PutUint32(sector[148:], uint32(firstTable+sectors(tableSize)))
	copy(sector[156:], top.record("\x00", nil, now))
	copy(sector[190:813], bytes.Repeat([]byte(" "), sectorSize))
	made, never := now.Format("20060102150405")+"00\x00", "0000000000000000\x00"
	copy(sector[813:], made+made+never+made+"\x01")
	return sector
}

func pathTable(folders []*planned, order binary.AppendByteOrder) []byte {
	var table []byte
	for _, folder := range folders {
		table = order.AppendUint32(append(table, byte(len(folder.shortName)), 0), uint32(folder.sector))
		table = evenLength(append(order.AppendUint16(table, uint16(folder.parent.number)), folder.shortName...))
	}
	return table
}

// records lists a folder. No record crosses the end of a sector.
func (p *planned) records(now time.Time) []byte {
	own := p.attributes(now)
	if p.parent == p {
		const name, about, source = "RRIP_1991A", "ROCK RIDGE", "RRIP"
		announcement := systemField("ER", append([]byte{byte(len(name)), byte(len(about)), byte(len(source)), 1}, name+about+source...))
		own = slices.Concat(systemField("SP", []byte{0xbe, 0xef, 0}), own, announcement)
	}
	list := slices.Concat(p.record("\x00", own, now), p.parent.record("\x01", p.parent.attributes(now), now))
	for _, child := range p.sorted() {
		fields := slices.Concat(child.attributes(now), systemField("NM", append([]byte{0}, path.Base(child.Path)...)), child.linkField())
		record := child.record(child.shortName, fields, now)
		if len(list)%sectorSize+len(record) > sectorSize {
			list = padded(list)
		}
		list = append(list, record...)
	}
	return padded(list)
}

func (p *planned) record(name string, fields []byte, now time.Time) []byte {
	var flags byte
	if p.Mode.IsDir() {
		flags = 2
	}
	record := slices.Concat([]byte{0, 0}, longNumber(p.sector), longNumber(p.length), shortDate(now), []byte{flags, 0, 0}, shortNumber(1))
	record = evenLength(append(append(record, byte(len(name))), name...))
	record = evenLength(append(record, fields...))
	record[0] = byte(len(record))
	return record
}

// attributes are Rock Ridge's mode, links, owner and date of change.
func (p *planned) attributes(now time.Time) []byte {
	mode, links := int64(0o100444), int64(1)
	switch {
	case p.Mode.IsDir():
		mode, links = 0o040755, 2
		for _, child := range p.children {
			if child.Mode.IsDir() {
				links++
			}
		}
	case p.Mode.Type() == fs.ModeSymlink:
		mode = 0o120777
	case p.Mode&0o111 != 0:
		mode = 0o100555
	}
	const modified = 2
	return slices.Concat(
		systemField("PX", slices.Concat(longNumber(mode), longNumber(links), longNumber(0), longNumber(0))),
		systemField("TF", append([]byte{modified}, shortDate(now)...)),
	)
}

// linkField spells a link's target name by name. It is empty for anything but a link.
func (p *planned) linkField() []byte {
	if p.Mode.Type() != fs.ModeSymlink {
		return nil
	}
	const current, parent, root = 2, 4, 8
	data := []byte{0}
	if path.IsAbs(p.Target) {
		data = append(data, root, 0)
	}
	for name := range strings.SplitSeq(p.Target, "/") {
		switch name {
		case "":
		case ".":
			data = append(data, current, 0)
		case "..":
			data = append(data, parent, 0)
		default:
			data = append(append(data, 0, byte(len(name))), name...)
		}
	}
	return systemField("SL", data)
}

func systemField(kind string, data []byte) []byte {
	return append([]byte{kind[0], kind[1], byte(4 + len(data)), 1}, data...)
}

func shortDate(t time.Time) []byte {
	return []byte{byte(t.Year() - 1900), byte(t.Month()), byte(t.Day()), byte(t.Hour()), byte(t.Minute()), byte(t.Second()), 0}
}

// shortNumber and longNumber store a number in both byte orders.
func shortNumber(value uint16) []byte {
	return binary.BigEndian.AppendUint16(binary.LittleEndian.AppendUint16(nil, value), value)
}

func longNumber(value int64) []byte {
	return binary.BigEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, uint32(value)), uint32(value))
}

func evenLength(data []byte) []byte { return append(data, make([]byte, len(data)%2)...) }

// padded fills the last sector with zeros.
func padded(data []byte) []byte {
	return append(data, make([]byte, int(sectors(int64(len(data))))*sectorSize-len(data))...)
}
