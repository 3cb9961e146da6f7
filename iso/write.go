package iso

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
)

// Entry is a file, folder or link to put in an image. The folders above it are implied.
type Entry struct {
	// Path is the entry's place in the image, as io/fs spells paths.
	Path string
	// Mode gives the type, and whether a file can be run. Everything is readable by everyone.
	Mode fs.FileMode
	// Size and Open give a file's content. Open is called once.
	Size int64
	Open func() (io.ReadCloser, error)
	// Target is where a link points.
	Target string
}

// Write makes a Rock Ridge image of folder at path, which must not exist yet.
// It never alters the folder, and leaves no file behind when it fails.
func Write(path, folder, label string) error {
	entries, err := listFolder(folder)
	if err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	if err := errors.Join(WriteEntries(out, entries, label), out.Close()); err != nil {
		os.Remove(path)
		return err
	}
	return nil
}

func listFolder(folder string) ([]Entry, error) {
	var entries []Entry
	top := filepath.Clean(folder) + "/" // the slash follows a link, and refuses a file
	err := filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == top {
			return err
		}
		entry := Entry{Mode: info.Mode(), Size: info.Size(), Open: func() (io.ReadCloser, error) { return rootfs.Open(path) }}
		entry.Path, err = filepath.Rel(top, path)
		if err == nil && info.Mode().Type() == fs.ModeSymlink {
			entry.Target, err = os.Readlink(path)
		}
		entries = append(entries, entry)
		return err
	})
	return entries, err
}

// WriteEntries writes a Rock Ridge image to w from start to end, with the files' contents in the order given.
// What cannot be stored faithfully is refused before the first byte is written.
func WriteEntries(w io.Writer, entries []Entry, label string) error {
	head, err := layOut(entries, label)
	if err != nil {
		return err
	}
	// The wrapper hides w's ReadFrom, which would take each file past the buffer in small pieces.
	out := bufio.NewWriterSize(struct{ io.Writer }{w}, 256<<10)
	if _, err := out.Write(head); err != nil {
		return err
	}
	zeros := make([]byte, paddingSectors*sectorSize)
	for _, entry := range entries {
		if !entry.Mode.IsRegular() {
			continue
		}
		if err := copyContent(out, entry); err != nil {
			return err
		}
		if _, err := out.Write(zeros[:sectors(entry.Size)*sectorSize-entry.Size]); err != nil {
			return err
		}
	}
	if _, err := out.Write(zeros); err != nil {
		return err
	}
	return out.Flush()
}

func copyContent(out *bufio.Writer, entry Entry) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	copied, err := out.ReadFrom(io.LimitReader(content, entry.Size+1))
	if err == nil && copied != entry.Size {
		return words.Errorf("%s changed its size while it was copied", words.Printable(entry.Path))
	}
	return err
}
