package pack

import (
	"bufio"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"path"
	"slices"
	"strings"
	"time"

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

// skipped is the reason for leaving out a file that is not at fault, as a noun.
type skipped string

func (s skipped) Error() string { return string(s) }

const (
	skippedSource skipped = "source RPM"
	skippedOther  skipped = "other file"
)

func newCRC() hash.Hash32 { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }

// readMember reads a file through buffer. A package is told by its first bytes, since an image may have cut its name.
func readMember(in input, buffer *bufio.Reader) (*member, error) {
	// Unpacking a Debian package is slow, and needless when an index vouches for it.
	sums := in.listed[in.base]
	m, err := readAndHash(in, buffer, len(sums) == 0)
	// Only the index covers an RPM's signatures, or an uncompressed Debian package. A new index would hide that damage.
	if err == nil && len(sums) > 0 && !slices.Contains(sums, m.sha256) {
		return nil, errors.New("it does not match the checksum in its source's index")
	}
	return m, err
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
	m := &member{input: in}
	if m.family, err = familyOf(in, string(magic)); err != nil {
		return nil, err
	}
	crc, sums := newCRC(), map[*string]hash.Hash{}
	if m.family == osdetect.Debian {
		sums[&m.sha256], sums[&m.sha1], sums[&m.md5] = sha256.New(), sha1.New(), md5.New()
	}
	writers := []io.Writer{crc}
	for _, sum := range sums {
		writers = append(writers, sum)
	}
	buffer.Reset(io.TeeReader(io.MultiReader(strings.NewReader(string(magic)), file), io.MultiWriter(writers...)))
	if err := m.parse(buffer, deep); err != nil {
		return nil, err
	}
	if _, err := buffer.WriteTo(struct{ io.Writer }{io.Discard}); err != nil {
		return nil, err
	}
	for field, sum := range sums {
		*field = hex.EncodeToString(sum.Sum(nil))
	}
	m.crc = crc.Sum32()
	return m, nil
}

func isPackageName(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".rpm" || extension == ".deb"
}

func familyOf(in input, magic string) (osdetect.Family, error) {
	switch extension := strings.ToLower(path.Ext(in.base)); {
	case extension == ".udeb" || extension == ".drpm":
		return "", skippedOther
	case strings.HasSuffix(in.base, ".src.rpm"):
		return "", skippedSource
	case strings.HasPrefix(magic, rpmfile.Magic):
		return osdetect.RPM, nil
	case magic == debfile.Magic:
		return osdetect.Debian, nil
	// macOS leaves a "._NAME" beside each file that it copies.
	case !isPackageName(in.base), strings.HasPrefix(magic, "\x00\x05\x16\x07"):
		return "", skippedOther
	case in.size == 0:
		return "", errors.New("it is empty")
	case strings.HasPrefix(strings.TrimSpace(magic), "<"):
		return "", errors.New("it is a saved web page, not a package")
	}
	return "", errors.New("it does not start as a package does")
}

func (m *member) parse(r io.Reader, deep bool) (err error) {
	if m.family == osdetect.Debian {
		m.deb, err = debfile.Read(r, m.size, deep)
		m.name, m.version, m.arch = m.deb.Get("Package"), strings.TrimPrefix(m.deb.Get("Version"), "0:"), m.deb.Get("Architecture")
		return err
	}
	m.rpm, err = rpmfile.Read(r, m.size)
	switch {
	case err != nil:
		return err
	case m.rpm.Source:
		return skippedSource
	case m.rpm.Delta:
		return skippedOther
	}
	m.name, m.version, m.arch = m.rpm.Name, m.rpm.Version+"-"+m.rpm.Release, m.rpm.Arch
	m.sha256 = m.rpm.SHA256
	if m.rpm.Epoch != 0 {
		m.version = fmt.Sprintf("%d:%s", m.rpm.Epoch, m.version)
	}
	return nil
}

// identity is what a package manager tells packages apart by.
func (m *member) identity() string { return m.name + " " + m.version + " " + m.arch }

// usualFile is the name that the package's own tools give its file, in characters that are safe in a URL.
func (m *member) usualFile() string {
	version := m.version[strings.IndexByte(m.version, ':')+1:]
	name := m.name + "-" + version + "." + m.arch + ".rpm"
	if m.family == osdetect.Debian {
		name = m.name + "_" + version + "_" + m.arch + ".deb"
	}
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("._+~-", r) {
			return r
		}
		return '_'
	}, name)
}
