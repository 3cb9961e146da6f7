package rpmfile

import (
	"bytes"
	"crypto/md5"
	"encoding/binary"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/repo/pgp"
)

// No digest covers the lead or the signature header, so they are held to the rules by which rpm refuses them.

const errSignatureHeader = words.Error("its signature header is damaged")

// firstOrdinaryTag is the lowest that is not a region's.
const firstOrdinaryTag = 100

// isSoundLead follows rpmLeadCheck.
func isSoundLead(lead []byte) bool {
	const headerSignature = 5
	major := lead[4]
	return (major == 3 || major == 4) && binary.BigEndian.Uint16(lead[78:]) == headerSignature
}

// entry is one line of a header's index.
type entry struct {
	tag           tag
	kind          uint32
	offset, count int
}

func entryAt(data []byte) entry {
	return entry{
		tag:    tag(binary.BigEndian.Uint32(data)),
		kind:   binary.BigEndian.Uint32(data[4:]),
		offset: int(int32(binary.BigEndian.Uint32(data[8:]))),
		count:  int(int32(binary.BigEndian.Uint32(data[12:]))),
	}
}

// isSoundSignature follows rpm's hdrblobVerifyInfo and headerMergeLegacySigs.
func (h *header) isSoundSignature() bool {
	index := h.index
	trailerAt := len(h.store)
	if len(index) > 0 && entryAt(index).tag == sigRegion {
		if !h.isSoundRegion(entryAt(index)) {
			return false
		}
		trailerAt = entryAt(index).offset
		index = index[entrySize:]
	}
	end := 0
	for ; len(index) > 0; index = index[entrySize:] {
		e := entryAt(index)
		length := h.lengthOf(e)
		if e.tag < firstOrdinaryTag || e.offset < end || length <= 0 {
			return false
		}
		end = e.offset + length
		overlapsTrailer := e.offset < trailerAt+entrySize && end > trailerAt
		if overlapsTrailer || !suitsItsTag(e, h.store[e.offset:end]) {
			return false
		}
	}
	return end == len(h.store) || trailerAt+entrySize == len(h.store)
}

// isSoundRegion follows hdrblobVerifyRegion. The region's entry points to a trailer, which counts the entries in it.
func (h *header) isSoundRegion(region entry) bool {
	isTrailer := func(e entry) bool { return e.kind == typeBinary && e.count == entrySize }
	if !isTrailer(region) || region.offset < 0 || region.offset+entrySize > len(h.store) {
		return false
	}
	trailer := entryAt(h.store[region.offset:])
	if !isTrailer(trailer) || (trailer.tag != sigRegion && trailer.tag != sigOldRegion) {
		return false
	}
	indexSize := -trailer.offset
	return indexSize > 0 && indexSize%entrySize == 0 && indexSize <= len(h.index)
}

// lengthOf returns how many bytes an entry's values take, or 0 if they do not lie whole and aligned in the store.
func (h *header) lengthOf(e entry) int {
	if e.offset < 0 || e.offset > len(h.store) || e.count <= 0 {
		return 0
	}
	data := h.store[e.offset:]
	width := numberWidth(e.kind)
	switch e.kind {
	case typeChar, typeInt8, typeBinary:
		width = 1
	case typeString:
		if e.count != 1 {
			return 0
		}
		return lengthOfTexts(data, 1)
	case typeStrings, typeI18N:
		return lengthOfTexts(data, e.count)
	}
	if width == 0 || e.offset%width != 0 || e.count*width > len(data) {
		return 0
	}
	return e.count * width
}

func lengthOfTexts(data []byte, count int) int {
	length := 0
	for range count {
		end := bytes.IndexByte(data[length:], 0)
		if end < 0 {
			return 0
		}
		length += end + 1
	}
	return length
}

// suitsItsTag says whether a value has the form that rpm expects of its tag. It knows nothing of other tags.
func suitsItsTag(e entry, value []byte) bool {
	switch e.tag {
	case sigSize, sigArchive, sigFileSignatureLength, sigVerityAlgo:
		return e.kind == typeInt32 && e.count == 1
	case sigLongSize, sigLongArchive:
		return e.kind == typeInt64 && e.count == 1
	case sigSHA1, sigSHA256:
		return e.kind == typeString && len(value) > 1
	case sigFileSignatures, sigVeritySignatures:
		return e.kind == typeStrings
	case sigMD5:
		return e.kind == typeBinary && e.count == md5.Size
	case sigDSA, sigRSA, sigPGP, sigGPG:
		return e.kind == typeBinary && pgp.IsSignature(value)
	}
	return true
}
