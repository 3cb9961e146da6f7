package rpmfile

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/gapready/gapready/internal/base/words"
)

// Limits of one header. The largest packages of a distribution have about 100,000 files and a header of 15 MiB.
const (
	maxHeaderSize = 64 << 20
	maxTags       = 0xffff
	maxValues     = 1 << 20
)

const headerMagic = "\x8e\xad\xe8\x01\x00\x00\x00\x00"

// A header is an intro, an index with an entry for each tag, and a store with the values.
const (
	introSize = 16
	entrySize = 16
)

// The values of tagPayloadAlgo.
const (
	algoSHA256 = 8
	algoSHA512 = 10
)

// The types of a tag's values.
const (
	typeChar    = 1
	typeInt8    = 2
	typeInt16   = 3
	typeInt32   = 4
	typeInt64   = 5
	typeString  = 6
	typeBinary  = 7
	typeStrings = 8
	typeI18N    = 9
)

type tag int32

// Tags of the signature header.
const (
	sigOldRegion           tag = 61
	sigRegion              tag = 62
	sigSHA1                tag = 269
	sigLongSize            tag = 270
	sigLongArchive         tag = 271
	sigSHA256              tag = 273
	sigFileSignatures      tag = 274
	sigFileSignatureLength tag = 275
	sigVeritySignatures    tag = 276
	sigVerityAlgo          tag = 277
	sigSize                tag = 1000
	sigMD5                 tag = 1004
	sigArchive             tag = 1007
)

// Tags of the main header.
const (
	tagRegion        tag = 63
	tagLocales       tag = 100
	tagName          tag = 1000
	tagVersion       tag = 1001
	tagRelease       tag = 1002
	tagEpoch         tag = 1003
	tagSummary       tag = 1004
	tagDescription   tag = 1005
	tagBuildTime     tag = 1006
	tagBuildHost     tag = 1007
	tagSize          tag = 1009
	tagVendor        tag = 1011
	tagLicense       tag = 1014
	tagPackager      tag = 1015
	tagGroup         tag = 1016
	tagURL           tag = 1020
	tagOS            tag = 1021
	tagArch          tag = 1022
	tagFileModes     tag = 1030
	tagFileFlags     tag = 1037
	tagSourceRPM     tag = 1044
	tagArchive       tag = 1046
	tagChangeTimes   tag = 1080
	tagChangeAuthors tag = 1081
	tagChangeTexts   tag = 1082
	tagDirIndexes    tag = 1116
	tagBaseNames     tag = 1117
	tagDirNames      tag = 1118
	tagFormat        tag = 1124
	tagCompressor    tag = 1125
	tagLongSize      tag = 5009
	tagPayloadDigest tag = 5092
	tagPayloadAlgo   tag = 5093
	tagModule        tag = 5096
)

const errHeader = words.Error("its header is damaged")

// header is one of a package's two tables of tags. An absent tag reads as empty,
// and so does a malformed one, which also sets err.
type header struct {
	raw, index, store []byte
	err               error
}

func readHeader(r io.Reader) (*header, error) {
	intro := make([]byte, introSize)
	if _, err := io.ReadFull(r, intro); err != nil {
		return nil, err
	}
	tags := int64(binary.BigEndian.Uint32(intro[8:]))
	size := int64(binary.BigEndian.Uint32(intro[12:]))
	if string(intro[:len(headerMagic)]) != headerMagic || tags > maxTags {
		return nil, errHeader
	}
	if size > maxHeaderSize {
		return nil, words.Errorf("its header claims %s, and the limit is %s", words.Size(size), words.Size(maxHeaderSize))
	}
	// The buffer grows with what is really there, not with what is claimed.
	buffer := bytes.NewBuffer(intro)
	if _, err := io.CopyN(buffer, r, entrySize*tags+size); err != nil {
		return nil, err
	}
	raw := buffer.Bytes()
	storeStart := introSize + entrySize*tags
	return &header{raw: raw, index: raw[introSize:storeStart], store: raw[storeStart:]}, nil
}

// find returns a tag's type, its count, and the store from its first value on.
func (h *header) find(want tag) (kind uint32, count int, data []byte) {
	for index := h.index; len(index) > 0; index = index[entrySize:] {
		e := entryAt(index)
		if e.tag != want {
			continue
		}
		inStore := e.offset >= 0 && e.count >= 0 && e.offset+e.count <= len(h.store)
		if !inStore || e.count > maxValues {
			h.err = errHeader
			break
		}
		return e.kind, e.count, h.store[e.offset:]
	}
	return 0, 0, nil
}

func (h *header) texts(want tag) []string { return h.firstTexts(want, maxValues) }

func (h *header) firstTexts(want tag, most int) []string {
	kind, count, data := h.find(want)
	isText := kind == typeString || kind == typeStrings || kind == typeI18N
	texts := make([]string, min(count, most))
	for i := range texts {
		text, rest, ended := bytes.Cut(data, []byte{0})
		if !ended || !isText {
			h.err = errHeader
			return nil
		}
		texts[i] = string(text)
		data = rest
	}
	return texts
}

// text returns a tag's first value, which for a translated one is the untranslated text.
func (h *header) text(want tag) string {
	if texts := h.firstTexts(want, 1); len(texts) > 0 {
		return texts[0]
	}
	return ""
}

func (h *header) numbers(want tag) []uint64 {
	kind, count, data := h.find(want)
	if count == 0 {
		return nil
	}
	width := numberWidth(kind)
	if width == 0 || count*width > len(data) {
		h.err = errHeader
		return nil
	}
	numbers := make([]uint64, count)
	for i, b := range data[:count*width] {
		numbers[i/width] = numbers[i/width]<<8 | uint64(b)
	}
	return numbers
}

// numberWidth is the size in bytes of one value of a type, or 0 if the type is not a number.
func numberWidth(kind uint32) int {
	switch kind {
	case typeInt16:
		return 2
	case typeInt32:
		return 4
	case typeInt64:
		return 8
	}
	return 0
}

// number returns the value of the first of the tags that is there.
func (h *header) number(tags ...tag) uint64 {
	for _, want := range tags {
		if numbers := h.numbers(want); len(numbers) > 0 {
			return numbers[0]
		}
	}
	return 0
}

func (h *header) binary(want tag) []byte {
	_, count, data := h.find(want)
	return data[:count]
}
