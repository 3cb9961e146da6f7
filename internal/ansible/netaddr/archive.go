package netaddr

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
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
)

// contents is what we take from an archive: the files of the module, by their path in a site folder, and the metadata.
type contents struct {
	module   map[string][]byte
	metadata []byte
	room     int64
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
			return fmt.Errorf("it holds the path %q, which leads out of its folder", words.Clip(name, 100))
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
	_, twice := c.module[name]
	switch {
	case mode.IsDir() || isBytecode || !isMetadata && !strings.HasPrefix(name, "netaddr/"):
		return nil
	case !mode.IsRegular():
		return fmt.Errorf("%q in it is not a plain file", name)
	case twice:
		return fmt.Errorf("it holds %q twice", name)
	case words.Printable(name) != name || strings.ContainsAny(name, `\",`) || strings.Count(name, "/") > maxDepth || len(name) > 255:
		return fmt.Errorf("it holds the odd name %q", words.Clip(name, 100))
	case len(c.module) >= MaxFiles:
		return fmt.Errorf("it holds more than %d files", MaxFiles)
	}
	file, err := open()
	if err != nil {
		return err
	}
	data, err := textfile.ReadAll(file, c.room)
	if errors.Is(err, textfile.ErrTooLarge) {
		return fmt.Errorf("it unpacks to more than %s", words.Size(MaxUnpackedSize))
	}
	if c.room -= int64(len(data)); isMetadata {
		c.metadata = data
	} else {
		c.module[name] = data
	}
	return err
}

type visitor func(name string, mode fs.FileMode, open func() (io.Reader, error)) error

func walkZip(data []byte, visit visitor) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("it is cut short or damaged: %w", err)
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
		return fmt.Errorf("it is cut short or damaged: %w", err)
	}
	defer stream.Close()
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// The checksum of a compressed stream comes after the tar's own end.
			if _, err = io.Copy(io.Discard, stream); err == nil {
				return nil
			}
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return fmt.Errorf("it is cut short or damaged: %w", err)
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
