package netaddr

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

// Limits of a wheel or sdist. netaddr's own are about 2 MiB, and unpack to about 9 MiB in some 30 files.
const (
	MaxArchiveSize  = 32 << 20
	MaxUnpackedSize = 64 << 20
	MaxFiles        = 1000
	maxDepth        = 16
	maxNameLength   = 255
)

// contents is what we take from an archive: the files of the module, by their path in a site folder, and the metadata.
type contents struct {
	module   map[string][]byte
	metadata []byte
	// room is how many more bytes may be unpacked.
	room int64
}

// readArchive reads a wheel, or an sdist, whose files lie in one top folder.
func readArchive(data []byte, wheel bool) (*contents, error) {
	c := &contents{module: map[string][]byte{}, room: MaxUnpackedSize}
	walk := walkTar
	if bytes.HasPrefix(data, []byte("PK")) || wheel {
		walk = walkZip
	}
	return c, walk(data, func(name string, mode fs.FileMode, open func() (io.Reader, error)) error {
		name = strings.TrimSuffix(strings.TrimPrefix(name, "./"), "/")
		if name != "" && !fs.ValidPath(name) {
			return words.Errorf("it holds the path %q, which leads out of its folder", words.Clip(name, 100))
		}
		if !wheel {
			_, name, _ = strings.Cut(name, "/")
		}
		return c.take(name, mode, open)
	})
}

// take keeps a file if it is the module's or the metadata. A .pth file, a script or another module is passed over.
func (c *contents) take(name string, mode fs.FileMode, open func() (io.Reader, error)) error {
	isMetadata, _ := path.Match("netaddr-*.dist-info/METADATA", name)
	isMetadata = isMetadata || name == "PKG-INFO"
	// Bytecode would be run in place of the source that people can read.
	isBytecode := strings.Contains(name, "/__pycache__/") || path.Ext(name) == ".pyc" || path.Ext(name) == ".pyo"
	isWanted := isMetadata || strings.HasPrefix(name, "netaddr/")
	_, twice := c.module[name]
	switch {
	case mode.IsDir() || isBytecode || !isWanted:
		return nil
	case !mode.IsRegular():
		return words.Errorf("%q in it is not a plain file", name)
	case twice:
		return words.Errorf("it holds %q twice", name)
	case isOddName(name):
		return words.Errorf("it holds the odd name %q", words.Clip(name, 100))
	case len(c.module) >= MaxFiles:
		return words.Errorf("it holds more than %d files", MaxFiles)
	}
	file, err := open()
	if err != nil {
		return err
	}
	data, err := textfile.ReadAll(file, c.room)
	if errors.Is(err, textfile.ErrTooLarge) {
		return words.Errorf("it unpacks to more than %s", words.Size(MaxUnpackedSize))
	}
	c.room -= int64(len(data))
	if isMetadata {
		c.metadata = data
	} else {
		c.module[name] = data
	}
	return err
}

// isOddName reports whether a name is too long or too deep, or would need quoting in pip's RECORD file.
func isOddName(name string) bool {
	needsQuoting := words.Printable(name) != name || strings.ContainsAny(name, `\",`)
	return needsQuoting || strings.Count(name, "/") > maxDepth || len(name) > maxNameLength
}

func damaged(cause error) error { return words.Errorf("it is cut short or damaged: %w", cause) }

type visitor func(name string, mode fs.FileMode, open func() (io.Reader, error)) error

func walkZip(data []byte, visit visitor) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return damaged(err)
	}
	for _, file := range archive.File {
		if err := visit(file.Name, file.Mode(), func() (io.Reader, error) { return file.Open() }); err != nil {
			return err
		}
	}
	return nil
}

func walkTar(data []byte, visit visitor) error {
	stream, err := decompress.NewReader(bytes.NewReader(data), 2*MaxUnpackedSize)
	if err != nil {
		return damaged(err)
	}
	defer stream.Close()
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// The checksum of a compressed stream comes after the tar's own end.
			if _, err := io.Copy(io.Discard, stream); err != nil {
				return damaged(err)
			}
			return nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return damaged(err)
		}
		mode := header.FileInfo().Mode()
		if header.Typeflag == tar.TypeLink {
			mode = fs.ModeIrregular
		}
		if err := visit(header.Name, mode, func() (io.Reader, error) { return archive, nil }); err != nil {
			return err
		}
	}
}
