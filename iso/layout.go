package iso

import (
	"bytes"
	"io/fs"
	"math"
	"path"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// What fits in one directory record, and in the volume descriptor.
const (
	maxWrittenName = 120
	maxWrittenSize = math.MaxUint32
	maxLabel       = 32
)

// paddingSectors end an image, as with other writers, for readers that read ahead.
const paddingSectors = 150

// layOut returns all of an image that comes before the files' contents. It reads the result back, and points
// each file's record at where its content will be.
func layOut(entries []Entry, label string) ([]byte, error) {
	if len(label) > maxLabel || strings.ContainsFunc(label, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, words.Errorf("the label %q is not ASCII text of at most %d characters", label, maxLabel)
	}
	for _, entry := range entries {
		if why := whyNotStorable(entry); why != "" {
			return nil, cannotStore(entry, why)
		}
	}
	top, err := treeOf(entries)
	if err != nil {
		return nil, err
	}
	head := encodeHead(top, label)
	image, err := load(bytes.NewReader(head), int64(len(head)))
	if err != nil {
		return nil, words.Errorf("cannot store these names in an ISO: %s", err.Error())
	}
	next := sectors(int64(len(head)))
	for _, entry := range entries {
		n, err := image.resolve(entry.Path, false)
		if err != nil || !readsBack(entry, n) {
			return nil, cannotStore(entry, words.Sprintf("the name would change when the ISO is read"))
		}
		if entry.Mode.IsRegular() {
			putNumber(head[n.recordAt+extentAt:], next)
			putNumber(head[n.recordAt+sizeAt:], entry.Size)
			next += sectors(entry.Size)
		}
	}
	next += paddingSectors
	if next > math.MaxUint32 {
		return nil, words.Errorf("cannot store more than 8 TiB in an ISO")
	}
	putNumber(head[descriptorStart+volumeSizeAt:], next)
	return head, nil
}

func readsBack(entry Entry, n *node) bool {
	return n.Type() == entry.Mode.Type() && (n.rare == nil || n.rare.link == entry.Target)
}

func whyNotStorable(entry Entry) string {
	kind := entry.Mode.Type()
	switch {
	case !validPath(entry.Path) || entry.Path == "." || strings.Contains(entry.Path, "\x00"):
		return words.Sprintf("it is not a path inside the ISO")
	case kind != 0 && kind != fs.ModeDir && kind != fs.ModeSymlink:
		return words.Sprintf("it is not a file, folder or link")
	case kind == 0 && (entry.Size < 0 || entry.Size > maxWrittenSize):
		return words.Sprintf("a file must be smaller than 4 GiB")
	case kind == fs.ModeSymlink && (entry.Target == "" || strings.Contains(entry.Target, "\x00")):
		return words.Sprintf("a link needs a target")
	case kind == fs.ModeSymlink && len(path.Base(entry.Path))+len(entry.Target)+strings.Count(entry.Target, "/") > maxWrittenName:
		return words.Sprintf("a link's name and target may have at most %d bytes together, where a slash counts twice", maxWrittenName)
	}
	names := strings.Split(entry.Path, "/")
	if len(names) > maxDepth {
		return words.Sprintf("it is more than %d folders deep", maxDepth)
	}
	for i, name := range names {
		if len(name) > maxWrittenName {
			return words.Sprintf("a name may have at most %d bytes", maxWrittenName)
		}
		if name[0] == '.' && (i < len(names)-1 || entry.Mode.IsDir()) {
			return words.Sprintf("a folder's name may not start with a dot")
		}
	}
	return ""
}

func cannotStore(entry Entry, why string) error {
	return words.Errorf("cannot store %s in an ISO: %s", words.Printable(entry.Path), why)
}

func sectors(size int64) int64 { return (size + sectorSize - 1) / sectorSize }

func putNumber(field []byte, value int64) { copy(field, longNumber(value)) }
