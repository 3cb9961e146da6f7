package iso

import (
	"io/fs"

	"github.com/gapready/gapready/internal/base/words"
)

// rockRidge is what the system use entries of one record say (IEEE P1281 and P1282).
type rockRidge struct {
	// name and link are buffers that the next record reuses.
	name, link []byte
	// joinLink says that the next part of the link needs a slash before it.
	joinLink bool
	mode     fs.FileMode
	hasMode  bool
	modified stamp
	// movedTo is the block of a deep folder that belongs here. moved marks that folder where it was put.
	movedTo      int64
	moved        bool
	compressed   bool
	continuation extent
}

// readRockRidge fills w.rock from a record and its continuation areas.
func (w *walker) readRockRidge(r record) error {
	rock := &w.rock
	*rock = rockRidge{name: rock.name[:0], link: rock.link[:0], modified: r.stamp()}
	area := r.systemUse(w.skip)
	for range maxContinuations {
		if err := rock.parse(area, w.blockSize); err != nil {
			return err
		}
		next := rock.continuation
		if next.size == 0 {
			return nil
		}
		if next.size > sectorSize {
			return words.Errorf("%w: a Rock Ridge area is longer than a sector", ErrCorrupt)
		}
		rock.continuation = extent{}
		var err error
		area, err = w.read(&w.continuations, next)
		if err != nil {
			return err
		}
	}
	return words.Errorf("%w: a Rock Ridge entry never ends", ErrCorrupt)
}

func (rock *rockRidge) parse(area []byte, blockSize int64) error {
	for len(area) >= 4 && area[2] >= 4 {
		if int(area[2]) > len(area) {
			return words.Errorf("%w: a Rock Ridge entry overruns its record", ErrCorrupt)
		}
		tag := area[:2]
		body := area[4:area[2]]
		area = area[area[2]:]
		switch {
		case string(tag) == "NM" && len(body) >= 1:
			rock.name = append(rock.name, body[1:]...)
		case string(tag) == "PX" && len(body) >= 8:
			rock.mode = fileMode(number(body))
			rock.hasMode = true
		case string(tag) == "TF" && len(body) >= 1:
			rock.parseTimes(body[0], body[1:])
		case string(tag) == "SL" && len(body) >= 1:
			if err := rock.parseLink(body[1:]); err != nil {
				return err
			}
		case string(tag) == "CE" && len(body) >= 24:
			rock.continuation = extent{number(body)*blockSize + number(body[8:]), number(body[16:])}
		case string(tag) == "CL" && len(body) >= 8:
			rock.movedTo = number(body)
		case string(tag) == "RE":
			rock.moved = true
		case string(tag) == "ZF" || string(tag) == "Z2":
			rock.compressed = true
		case string(tag) == "ST":
			return nil
		}
	}
	return nil
}

func (rock *rockRidge) parseTimes(flags byte, stamps []byte) {
	const created, modified, longForm = 1 << 0, 1 << 1, 1 << 7
	at := int(flags&created) * len(stamp{})
	if flags&modified != 0 && flags&longForm == 0 && len(stamps) >= at+len(stamp{}) {
		rock.modified = stamp(stamps[at:])
	}
}

func (rock *rockRidge) parseLink(parts []byte) error {
	const continued, current, parent, root = 1 << 0, 1 << 1, 1 << 2, 1 << 3
	for len(parts) >= 2 {
		flags := parts[0]
		end := 2 + int(parts[1])
		if end > len(parts) {
			return words.Errorf("%w: a link overruns its record", ErrCorrupt)
		}
		if rock.joinLink {
			rock.link = append(rock.link, '/')
		}
		switch {
		case flags&current != 0:
			rock.link = append(rock.link, '.')
		case flags&parent != 0:
			rock.link = append(rock.link, ".."...)
		case flags&root != 0:
			rock.link = append(rock.link, '/')
		default:
			rock.link = append(rock.link, parts[2:end]...)
		}
		rock.joinLink = flags&(continued|root) == 0
		parts = parts[end:]
	}
	return nil
}

func fileMode(posix int64) fs.FileMode {
	mode := fs.FileMode(posix) & fs.ModePerm
	switch posix & 0o170000 {
	case 0o100000:
		return mode
	case 0o040000:
		return mode | fs.ModeDir
	case 0o120000:
		return mode | fs.ModeSymlink
	}
	return mode | fs.ModeIrregular
}
