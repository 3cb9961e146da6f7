package pack

import (
	"bufio"
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb/debfile"
	"github.com/gapready/gapready/internal/rpm/rpmfile"
	"github.com/gapready/gapready/osdetect"
)

const readBufferSize = 256 << 10

// input is a file in a source.
type input struct {
	// label names it to the user: its path, or "old.iso:path".
	label    string
	base     string
	size     int64
	modified time.Time
	open     func() (io.ReadCloser, error)
	// listed is what its source's indexes say.
	listed  listing
	inImage bool
	// vouched says that it was checked against an index before it came here.
	vouched bool
}

// member is a package that was read whole.
type member struct {
	input
	family osdetect.Family
	// version has its epoch, unless that is 0.
	name, version, arch string
	rpm                 *rpmfile.Package
	deb                 debfile.Control
	sha256, sha1, md5   string
	// crc is checked when the image is read back. It is many times faster than SHA-256.
	crc uint32
	// file is its name in the new image.
	file string
}

// The reasons for leaving out a file that is not at fault.
const (
	errSourceRPM = words.Error("it is a source RPM")
	errOtherFile = words.Error("it is not a package")
)

// appleDouble starts the "._NAME" that macOS leaves beside each file that it copies.
const appleDouble = "\x00\x05\x16\x07"

func newCRC() hash.Hash32 { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }

// readMember reads a file through buffer. A package is told by its first bytes, since an image may have cut its name.
func readMember(in input, buffer *bufio.Reader) (*member, error) {
	// Unpacking a Debian package is slow, and needless when an index vouches for it.
	sums := in.listed[in.base]
	m, err := readAndHash(in, buffer, len(sums) == 0 && !in.vouched)
	if err != nil {
		return nil, err
	}
	// Only the index covers an RPM's signatures, or an uncompressed Debian package. A new index would hide that damage.
	if len(sums) > 0 && !slices.Contains(sums, m.sha256) {
		return nil, words.Errorf("it does not match the checksum in its source's index")
	}
	return m, nil
}

func readAndHash(in input, buffer *bufio.Reader, deep bool) (*member, error) {
	file, err := in.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	magic := make([]byte, min(in.size, int64(len(debfile.Magic))))
	if _, err := io.ReadFull(file, magic); err != nil {
		return nil, err
	}
	family, err := familyOf(in, string(magic))
	if err != nil {
		return nil, err
	}
	m := &member{input: in, family: family}
	crc, sha256Sum, sha1Sum, md5Sum := newCRC(), sha256.New(), sha1.New(), md5.New()
	sums := io.MultiWriter(crc, sha256Sum)
	if family == osdetect.Debian {
		sums = io.MultiWriter(sums, sha1Sum, md5Sum)
	}
	buffer.Reset(io.TeeReader(io.MultiReader(bytes.NewReader(magic), file), sums))
	if family == osdetect.Debian {
		err = m.parseDeb(buffer, deep)
	} else {
		err = m.parseRPM(buffer)
	}
	if err != nil {
		return nil, err
	}
	// The sums are of the whole file. The wrapper hides Discard's ReadFrom, which reads in small pieces.
	if _, err := buffer.WriteTo(struct{ io.Writer }{io.Discard}); err != nil {
		return nil, err
	}
	m.crc = crc.Sum32()
	m.sha256 = hex.EncodeToString(sha256Sum.Sum(nil))
	if family == osdetect.Debian {
		m.sha1 = hex.EncodeToString(sha1Sum.Sum(nil))
		m.md5 = hex.EncodeToString(md5Sum.Sum(nil))
	}
	return m, nil
}

func isPackageName(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".rpm" || extension == ".deb"
}

func familyOf(in input, magic string) (osdetect.Family, error) {
	extension := strings.ToLower(path.Ext(in.base))
	switch {
	case extension == ".udeb" || extension == ".drpm":
		return "", errOtherFile
	case strings.HasSuffix(in.base, ".src.rpm"):
		return "", errSourceRPM
	case strings.HasPrefix(magic, rpmfile.Magic):
		return osdetect.RPM, nil
	case magic == debfile.Magic:
		return osdetect.Debian, nil
	case !isPackageName(in.base), strings.HasPrefix(magic, appleDouble):
		return "", errOtherFile
	case in.size == 0:
		return "", words.Errorf("it is empty")
	case strings.HasPrefix(strings.TrimSpace(magic), "<"):
		return "", words.Errorf("it is a saved web page, not a package")
	}
	return "", words.Errorf("it has no package header")
}

func (m *member) parseDeb(r io.Reader, deep bool) error {
	control, err := debfile.Read(r, m.size, deep)
	if err != nil {
		return err
	}
	m.deb = control
	m.name = control.Get("Package")
	m.version = strings.TrimPrefix(control.Get("Version"), "0:")
	m.arch = control.Get("Architecture")
	return nil
}

func (m *member) parseRPM(r io.Reader) error {
	p, err := rpmfile.Read(r, m.size)
	switch {
	case err != nil:
		return err
	case p.Source:
		return errSourceRPM
	case p.Delta:
		return errOtherFile
	}
	m.rpm = p
	m.name = p.Name
	m.version = p.Version + "-" + p.Release
	m.arch = p.Arch
	if p.Epoch != 0 {
		m.version = fmt.Sprintf("%d:%s", p.Epoch, m.version)
	}
	return nil
}

// identity is what a package manager tells packages apart by.
func (m *member) identity() string { return m.name + " " + m.version + " " + m.arch }

const safeInURL = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._+~-"

// usualFile is the name that the package's own tools give its file, in characters that are safe in a URL.
func (m *member) usualFile() string {
	version := m.version[strings.IndexByte(m.version, ':')+1:]
	name := m.name + "-" + version + "." + m.arch + ".rpm"
	if m.family == osdetect.Debian {
		name = m.name + "_" + version + "_" + m.arch + ".deb"
	}
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(safeInURL, r) {
			return r
		}
		return '_'
	}, name)
}
