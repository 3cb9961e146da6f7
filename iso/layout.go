package iso

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/diskfs/go-diskfs/backend"
	"github.com/diskfs/go-diskfs/filesystem/iso9660"

	"github.com/gapready/gapready/internal/base/words"
)

// What go-diskfs stores faithfully.
const (
	maxWrittenName = 120
	maxWrittenSize = math.MaxUint32
	maxLabel       = 32
)

// paddingSectors end an image, as with other writers, for readers that read ahead.
const paddingSectors = 150

// layOut returns all of an image that comes before the files' contents.
//
// go-diskfs deletes the folder that it is given, copies 2 KiB at a time and ignores failed writes. So it is given
// empty stand-ins and writes to memory, and each file's record is then pointed at where its content will be.
func layOut(entries []Entry, label string) ([]byte, error) {
	if len(label) > maxLabel || strings.ContainsFunc(label, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, words.Errorf("the label %q is not ASCII text of at most %d characters", label, maxLabel)
	}
	for _, entry := range entries {
		if why := whyNotStorable(entry); why != "" {
			return nil, cannotStore(entry, why)
		}
	}
	head, err := emptyImage(entries, label)
	if err != nil {
		return nil, err
	}
	image, err := load(bytes.NewReader(head), int64(len(head)))
	if err != nil {
		return nil, words.Errorf("cannot store these names in an ISO: %s", err.Error())
	}
	next := sectors(int64(len(head)))
	for _, entry := range entries {
		n, err := image.resolve(entry.Path, false)
		if err != nil || !readsBack(entry, n) {
			return nil, cannotStore(entry, words.Sprintf("it would not read back as it is"))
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

// emptyImage is the image that the entries make when every file is empty.
func emptyImage(entries []Entry, label string) ([]byte, error) {
	workspace, err := os.MkdirTemp("", "gapready-iso-")
	if err != nil {
		return nil, cannotUseTemp(err)
	}
	defer os.RemoveAll(workspace)
	// The top folder must be readable by all, so it lies inside the private one.
	top := filepath.Join(workspace, "top")
	made := standIns{top: top, folders: map[string]bool{}}
	if err := made.folder("."); err != nil {
		return nil, cannotUseTemp(err)
	}
	for _, entry := range entries {
		err := made.add(entry)
		if errors.Is(err, fs.ErrExist) {
			return nil, cannotStore(entry, words.Sprintf("its name, or that of a folder above it, is taken"))
		}
		if err != nil {
			return nil, cannotUseTemp(err)
		}
	}
	var out memory
	writer, err := iso9660.Create(&out, 0, 0, sectorSize, top)
	if err == nil {
		err = writer.Finalize(iso9660.FinalizeOptions{RockRidge: true, DeepDirectories: true, VolumeIdentifier: label})
	}
	// go-diskfs keeps only the text of the cause.
	if err != nil && strings.Contains(err.Error(), syscall.EMFILE.Error()) {
		return nil, words.Errorf("cannot hold %d files open at once: raise the limit with ulimit -n", len(entries))
	}
	size := int64(len(out.data))
	return append(out.data, make([]byte, sectors(size)*sectorSize-size)...), err
}

func cannotUseTemp(err error) error {
	return words.Errorf("cannot use the temporary folder %s (TMPDIR names another): %w", os.TempDir(), words.Cause(err))
}

// standIns makes empty files under top. It never goes through a link, since every folder on the way is one that it made.
type standIns struct {
	top     string
	folders map[string]bool
}

func (s standIns) add(entry Entry) error {
	if entry.Mode.IsDir() {
		return s.folder(entry.Path)
	}
	if err := s.folder(path.Dir(entry.Path)); err != nil {
		return err
	}
	name := filepath.Join(s.top, entry.Path)
	if entry.Mode.Type() == fs.ModeSymlink {
		return os.Symlink(entry.Target, name)
	}
	file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o444)
	if entry.Mode&0o111 != 0 {
		mode = 0o555
	}
	return errors.Join(file.Chmod(mode), file.Close())
}

func (s standIns) folder(name string) error {
	if s.folders[name] {
		return nil
	}
	s.folders[name] = true
	if err := s.folder(path.Dir(name)); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(s.top, name), 0o755); err != nil {
		return err
	}
	return os.Chmod(filepath.Join(s.top, name), 0o755)
}

// memory is as much of a go-diskfs backend as making an image uses.
type memory struct {
	backend.Storage
	data []byte
}

func (m *memory) Writable() (backend.WritableFile, error) { return m, nil }

func (m *memory) WriteAt(data []byte, offset int64) (int, error) {
	if missing := int(offset) + len(data) - len(m.data); missing > 0 {
		m.data = append(m.data, make([]byte, missing)...)
	}
	return copy(m.data[offset:], data), nil
}

func sectors(size int64) int64 { return (size + sectorSize - 1) / sectorSize }

// putNumber stores a number in both byte orders.
func putNumber(field []byte, value int64) {
	binary.LittleEndian.PutUint32(field, uint32(value))
	binary.BigEndian.PutUint32(field[4:], uint32(value))
}
