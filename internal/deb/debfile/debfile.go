// Package debfile reads a Debian package file and checks that it is whole. It also builds empty packages.
package debfile

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

// Magic starts every package.
const Magic = archiveMagic + "debian-binary"

const (
	archiveMagic     = "!<arch>\n"
	memberHeaderSize = 60
)

// Limits, after decompression. The largest control file in Debian has under 100 KiB.
const (
	maxControlFile    = 4 << 20
	maxControlArchive = 256 << 20
	maxDataArchive    = 64 << 30
)

// Read reads a package file of size bytes. A package has no checksum but those of its compressed parts,
// so with deep its files are unpacked too, to nowhere, which is slow.
func Read(r io.Reader, size int64, deep bool) (Control, error) {
	magic := make([]byte, len(archiveMagic))
	if _, err := io.ReadFull(r, magic); err != nil || string(magic) != archiveMagic {
		return nil, words.Errorf("it is not a Debian package")
	}
	parts := archive{r: r, size: size, next: int64(len(archiveMagic))}
	if err := parts.read("debian-binary", checkFormat); err != nil {
		return nil, err
	}
	var control Control
	err := parts.read("control.tar", func(part io.Reader) (err error) {
		control, err = readControl(part)
		return err
	})
	if err != nil {
		return nil, err
	}
	return control, parts.read("data.tar", func(part io.Reader) error {
		if !deep {
			return nil
		}
		return eachFile(part, maxDataArchive, func(string, io.Reader) error { return nil })
	})
}

// archive reads the members of an ar archive in order.
type archive struct {
	r    io.Reader
	size int64
	// next is where the last member ended. If that is odd, a byte of padding follows.
	next int64
}

// read passes the next member to use. As dpkg does, it skips those whose names start with "_".
func (a *archive) read(stem string, use func(io.Reader) error) error {
	for {
		name, part, err := a.member()
		if err != nil {
			return err
		}
		if strings.HasPrefix(name, "_") {
			if _, err := io.Copy(io.Discard, part); err != nil {
				return err
			}
			continue
		}
		content := bufio.NewReader(part)
		if err := checkName(name, stem, content); err != nil {
			return err
		}
		if err := use(content); err != nil {
			return partError(words.Printable(name), err)
		}
		_, err = io.Copy(io.Discard, part)
		return err
	}
}

// checkName follows dpkg, which knows only a few names, and unpacks a member as its name says.
func checkName(name, stem string, content *bufio.Reader) error {
	extensions := []string{""}
	switch stem {
	case "control.tar":
		extensions = append(extensions, ".gz", ".xz", ".zst")
	case "data.tar":
		extensions = append(extensions, ".gz", ".xz", ".zst", ".bz2", ".lzma")
	}
	extension, hasStem := strings.CutPrefix(name, stem)
	if !hasStem || !slices.Contains(extensions, extension) {
		return words.Errorf("it has %q where %s should be", name, stem)
	}
	head, _ := content.Peek(8) // a short part is found out when it is read
	if extension != ".lzma" && extension != decompress.Extension(head) {
		return words.Errorf("its %s is not compressed as its name says", name)
	}
	return nil
}

func partError(name string, err error) error {
	if strings.HasSuffix(name, ".lzma") || errors.Is(err, decompress.ErrXZFilter) {
		return words.Errorf("its %s is compressed in a way that gapready cannot check; `dpkg-deb -R` and `dpkg-deb -b` repack it", name)
	}
	return words.Errorf("its %s is damaged: %w", name, err)
}

func (a *archive) member() (string, io.Reader, error) {
	padding := a.next % 2
	header := make([]byte, padding+memberHeaderSize)
	a.next += int64(len(header))
	if a.next > a.size {
		return "", nil, words.Errorf("it is cut short after %d bytes", a.size)
	}
	if _, err := io.ReadFull(a.r, header); err != nil {
		return "", nil, err
	}
	header = header[padding:]
	length, err := strconv.ParseUint(strings.TrimSpace(string(header[48:58])), 10, 63)
	if err != nil || string(header[58:]) != "`\n" {
		return "", nil, words.Errorf("the header of one of its parts is damaged")
	}
	a.next += int64(length)
	if a.next > a.size {
		return "", nil, words.Errorf("it is cut short: it has %d of at least %d bytes", a.size, a.next)
	}
	name := strings.TrimSuffix(strings.TrimRight(string(header[:16]), " "), "/")
	return name, io.LimitReader(a.r, int64(length)), nil
}

var formatLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^2\.\d+\n`) })

func checkFormat(part io.Reader) error {
	version, err := textfile.ReadAll(part, 1024)
	if err == nil && !formatLine().Match(version) {
		return words.Errorf("the format is not version 2")
	}
	return err
}

func readControl(part io.Reader) (Control, error) {
	var text []byte
	err := eachFile(part, maxControlArchive, func(name string, content io.Reader) (err error) {
		if name == "control" {
			text, err = textfile.ReadAll(content, maxControlFile)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return parseControl(string(text))
}

// eachFile reads a compressed tar archive to the end of its stream, where the checksum is.
func eachFile(part io.Reader, limit int64, visit func(name string, content io.Reader) error) error {
	stream, err := decompress.NewReader(part, limit)
	if err != nil {
		return err
	}
	defer stream.Close()
	files := tar.NewReader(stream)
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, stream)
			return err
		}
		if err != nil {
			return err
		}
		if err := visit(path.Clean(header.Name), files); err != nil {
			return err
		}
	}
}
