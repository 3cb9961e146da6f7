package iso

import (
	"bytes"
	"encoding/binary"
	"time"
	"unicode/utf16"
)

// record is one directory record (ECMA-119, 9.1).
type record []byte

const (
	extentAt = 2
	sizeAt   = 10
	nameAt   = 33

	flagFolder     = 1 << 1
	flagAssociated = 1 << 2
	flagContinued  = 1 << 7
)

// extent is a run of bytes in the image.
type extent struct{ offset, size int64 }

// valid says whether the record is long enough for its own name.
func (r record) valid() bool {
	return len(r) > nameAt && r[nameAt-1] > 0 && nameAt+int(r[nameAt-1]) <= len(r)
}

func (r record) extent(blockSize int64) extent {
	attributeBlocks := int64(r[1])
	return extent{(number(r[extentAt:]) + attributeBlocks) * blockSize, number(r[sizeAt:])}
}

func (r record) stamp() stamp       { return stamp(r[18:25]) }
func (r record) has(flag byte) bool { return r[25]&flag != 0 }
func (r record) interleaved() bool  { return r[26] != 0 }
func (r record) name() []byte       { return r[nameAt : nameAt+int(r[nameAt-1])] }

// isSelf and isParent tell the "." and ".." that start every folder.
func (r record) isSelf() bool   { return string(r.name()) == "\x00" }
func (r record) isParent() bool { return string(r.name()) == "\x01" }

// systemUse returns the area after the name, where Rock Ridge is.
func (r record) systemUse(skip int) []byte {
	end := nameAt + len(r.name())
	return r[min(end+end%2+skip, len(r)):]
}

// plainName appends the name as Linux shows it with its default of map=normal.
func plainName(out, raw []byte) []byte {
	raw, _, _ = bytes.Cut(raw, []byte{0})
	if bare, found := bytes.CutSuffix(raw, []byte(";1")); found {
		raw = bytes.TrimSuffix(bare, []byte("."))
	}
	for _, c := range raw {
		switch {
		case 'A' <= c && c <= 'Z':
			c += 'a' - 'A'
		case c == ';' || c == '/':
			c = '.'
		}
		out = append(out, c)
	}
	return out
}

// jolietName appends the name as Linux shows it: in UTF-8, without a version or trailing dots.
func jolietName(out, raw []byte) []byte {
	units := make([]uint16, 0, 128)
	for ; len(raw) >= 2 && raw[0]|raw[1] != 0; raw = raw[2:] {
		units = append(units, binary.BigEndian.Uint16(raw))
	}
	out = append(out, string(utf16.Decode(units))...)
	return bytes.TrimRight(bytes.TrimSuffix(out, []byte(";1")), ".")
}

// stamp is a time as it is stored. Few callers want times, so it is decoded on demand.
type stamp [7]byte

func (s stamp) time() time.Time {
	if s == (stamp{}) {
		return time.Time{}
	}
	local := time.Date(1900+int(s[0]), time.Month(s[1]), int(s[2]), int(s[3]), int(s[4]), int(s[5]), 0, time.UTC)
	return local.Add(-time.Duration(int8(s[6])) * 15 * time.Minute)
}
