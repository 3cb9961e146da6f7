package iso

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

const (
	sectorSize = 2048
	// The volume descriptors start after 16 sectors that are left to boot loaders.
	descriptorStart = 16 * sectorSize
	maxDescriptors  = 64
	// volumeSizeAt is where a descriptor has the size of the image, in blocks.
	volumeSizeAt = 80
)

// volume is one tree of names.
type volume struct {
	blockSize int64
	root      extent
}

type volumes struct {
	primary, joliet *volume
	label           string
	udf             bool
}

func readVolumes(data io.ReaderAt, size int64) (volumes, error) {
	var found volumes
	head := make([]byte, min(size, descriptorStart+maxDescriptors*sectorSize))
	if err := readFull(data, head, 0); err != nil {
		return found, err
	}
	for at := descriptorStart; at+sectorSize <= len(head); at += sectorSize {
		more, err := found.add(head[at:at+sectorSize], size)
		if err != nil {
			return found, err
		}
		if !more {
			break
		}
	}
	switch {
	case found.primary != nil:
		return found, nil
	case found.udf:
		return found, ErrUDF
	}
	return found, whyNoVolume(head, size)
}

// add takes in one descriptor, and says whether another may follow.
func (v *volumes) add(sector []byte, size int64) (more bool, err error) {
	switch string(sector[1:6]) {
	case "CD001":
		if sector[0] == 1 && v.primary == nil {
			v.label = strings.TrimRight(string(sector[40:72]), " \x00")
			v.primary, err = parseVolume(sector, size)
		} else if sector[0] == 2 && v.joliet == nil && isJoliet(sector) {
			v.joliet, err = parseVolume(sector, size)
		}
	case "NSR02", "NSR03":
		v.udf = true
	case "BEA01", "BOOT2", "CDW02":
	default:
		return false, nil
	}
	return true, err
}

func isJoliet(sector []byte) bool {
	return string(sector[88:90]) == "%/" && strings.IndexByte("@CE", sector[90]) >= 0
}

func parseVolume(sector []byte, size int64) (*volume, error) {
	blockSize := int64(binary.LittleEndian.Uint16(sector[128:]))
	if blockSize != 512 && blockSize != 1024 && blockSize != sectorSize {
		return nil, words.Errorf("%w: its block size is %d", ErrCorrupt, blockSize)
	}
	if declared := number(sector[volumeSizeAt:]) * blockSize; declared > size {
		return nil, words.Errorf("%w: it has %d of its %d bytes (%s missing)", ErrTruncated, size, declared, words.Size(declared-size))
	}
	return &volume{blockSize, record(sector[156:190]).extent(blockSize)}, nil
}

// whyNoVolume names what a file without a volume descriptor looks like.
func whyNoVolume(head []byte, size int64) error {
	if size == 0 {
		return words.Errorf("%w: the file is empty", ErrNotISO)
	}
	if kind := fileKind(head); kind != "" {
		return words.Errorf("%w: it looks like %s (%s)", ErrNotISO, kind, words.Size(size))
	}
	blank := len(bytes.TrimLeft(head[:min(len(head), descriptorStart)], "\x00")) == 0
	startsLikeISO := blank || hasAt(head, descriptorStart+1, "CD001") || hasAt(head, 510, "\x55\xaa")
	switch {
	case size < descriptorStart+sectorSize && startsLikeISO:
		return words.Errorf("%w: it ends after %d bytes, before its header", ErrTruncated, size)
	case len(bytes.TrimLeft(head, "\x00")) == 0:
		return words.Errorf("%w: it starts with nothing but zeros, as an unfinished download may", ErrNotISO)
	}
	return words.Errorf("%w: it has no ISO 9660 header", ErrNotISO)
}

func fileKind(head []byte) string {
	for _, format := range []struct {
		at          int
		magic, kind string
	}{
		{0, "\x1f\x8b", words.Sprintf("a gzip archive")},
		{0, "\xfd7zXZ\x00", words.Sprintf("an xz archive")},
		{0, "BZh", words.Sprintf("a bzip2 archive")},
		{0, "\x28\xb5\x2f\xfd", words.Sprintf("a zstd archive")},
		{0, "PK\x03\x04", words.Sprintf("a zip archive")},
		{0, "7z\xbc\xaf", words.Sprintf("a 7-Zip archive")},
		{0, "Rar!", words.Sprintf("a RAR archive")},
		{257, "ustar", words.Sprintf("a tar archive")},
		{0, "\xed\xab\xee\xdb", words.Sprintf("an RPM package")},
		{0, "!<arch>\ndebian", words.Sprintf("a Debian package")},
		{0, "version https://git-lfs", words.Sprintf("a Git LFS pointer")},
	} {
		if hasAt(head, format.at, format.magic) {
			return format.kind
		}
	}
	start := bytes.ToLower(head[:min(len(head), 1024)])
	switch {
	case bytes.Contains(start, []byte("<html")) || bytes.Contains(start, []byte("<!doctype html")):
		return words.Sprintf("a saved HTML page")
	case !bytes.ContainsFunc(start, func(r rune) bool { return r < '\t' }):
		return words.Sprintf("text")
	}
	return ""
}

func hasAt(data []byte, at int, magic string) bool {
	return len(data) >= at && bytes.HasPrefix(data[at:], []byte(magic))
}

// isUDFNotice says whether the ISO 9660 side of a UDF disc has only the note that Windows tools leave there.
func isUDFNotice(top []node) bool {
	return len(top) == 0 || len(top) == 1 && strings.EqualFold(top[0].name, "readme.txt")
}

// number reads a 32-bit number that is stored in both byte orders. Linux trusts the first, and so do we.
func number(field []byte) int64 { return int64(binary.LittleEndian.Uint32(field)) }

// readFull fills buffer from a place that was within the image when it was opened.
func readFull(data io.ReaderAt, buffer []byte, offset int64) error {
	n, err := data.ReadAt(buffer, offset)
	switch {
	case n == len(buffer):
		return nil
	case err == io.EOF:
		return words.Errorf("%w: it became shorter while it was read", ErrTruncated)
	}
	return err
}
