package carry

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// stageName is the hidden folder, at the top of the bundle, in which new files wait.
const stageName = ".gapready-staging"

// maxEdited is the size up to which a file's old content goes into the journal. A larger file is set aside.
const maxEdited = 1 << 20

// Stage is a scratch copy of the bundle's top that has only new files. The bundle itself does not change until the
// stage's Changes are applied. A name is a path from the top of the bundle, and cannot lead out of it.
// Only a name that the installer's own settings give as an absolute path lies elsewhere.
type Stage struct {
	// From is the ISO whose content is staged.
	From *ISO

	ctx  context.Context
	top  string
	root *os.Root
	lock *os.File
}

// NewStage makes the stage of the bundle at top, and removes one that a killed run has left.
func NewStage(ctx context.Context, top string, from *ISO) (*Stage, error) {
	top, err := filepath.EvalSymlinks(top)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(top, stageName)
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, words.Errorf("cannot write in %s: %w", top, words.Cause(err))
	}
	lock, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, words.Errorf("%s is in the way", dir)
	}
	if errors.Is(unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		lock.Close()
		return nil, words.Errorf("another gapready is writing in %s", top)
	}
	s := &Stage{From: from, ctx: ctx, top: top, lock: lock}
	err = cmp.Or(os.RemoveAll(s.Path(".")), os.RemoveAll(s.Path("/")), os.Mkdir(s.Path("."), 0o755), os.Mkdir(s.Path("/"), 0o755))
	if err == nil {
		s.root, err = os.OpenRoot(dir)
	}
	if err != nil {
		lock.Close()
		return nil, words.Errorf("cannot write in %s: %w", top, words.Cause(err))
	}
	return s, nil
}

// Close removes the stage with whatever is left in it.
func (s *Stage) Close() {
	s.root.Close()
	os.RemoveAll(filepath.Join(s.top, stageName))
	s.lock.Close()
}

// Path is where a name lies on the stage.
func (s *Stage) Path(name string) string { return filepath.Join(s.top, stageName, staged(name)) }

func staged(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Join("elsewhere", filepath.Clean(name))
	}
	return filepath.Join("bundle", name)
}

// Destination is where a name will lie in the bundle, with the links among its folders resolved.
func (s *Stage) Destination(name string) string {
	path := filepath.Join(s.top, name)
	if resolved, err := rootfs.Live.ResolveParent(path); err == nil {
		return resolved
	}
	return path
}

// Write stages a small file.
func (s *Stage) Write(name string, data []byte) error {
	return s.create(name, 0o644, func(file io.Writer) error {
		_, err := file.Write(data)
		return err
	})
}

// Copy stages content from the ISO.
func (s *Stage) Copy(name string, content oci.Descriptor, mode fs.FileMode) error {
	return s.create(name, mode, func(file io.Writer) error { return s.From.Copy(file, content) })
}

func (s *Stage) create(name string, mode fs.FileMode, fill func(io.Writer) error) error {
	if !filepath.IsLocal(name) && !filepath.IsAbs(name) {
		return words.Errorf("%s is outside the bundle", name)
	}
	err := s.root.MkdirAll(filepath.Dir(staged(name)), 0o755)
	var file *os.File
	if err == nil {
		file, err = s.root.OpenFile(staged(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	}
	if err == nil {
		err = cmp.Or(fill(io.MultiWriter(counter{s.ctx, func(int64) {}}, file)), file.Close())
	}
	if err != nil {
		return words.Errorf("cannot write %s: %w", name, words.Cause(err))
	}
	return nil
}

// Unpack stages the files of a .tar.gz in a folder. Links in it are left out, as KubeKey leaves them out.
func (s *Stage) Unpack(dir string, tarball io.Reader) error {
	unzipped, err := gzip.NewReader(tarball)
	if err != nil {
		return err
	}
	archive := tar.NewReader(unzipped)
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			_, err := io.Copy(io.Discard, unzipped) // gzip's own checksum comes at the very end
			return err
		case err != nil:
			return err
		case header.Typeflag != tar.TypeReg:
			continue
		case !filepath.IsLocal(header.Name):
			return words.Errorf("%s is outside the bundle", header.Name)
		}
		err = s.create(filepath.Join(dir, header.Name), header.FileInfo().Mode().Perm()&0o755|0o600, func(file io.Writer) error {
			_, err := io.Copy(file, archive)
			return err
		})
		if err != nil {
			return err
		}
	}
}

// MarkUnpacked stages a file that has the MD5 sum of an artifact, by which the artifact is known to be unpacked.
func (s *Stage) MarkUnpacked(mark, artifact string) error {
	file, err := rootfs.Open(artifact)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := md5.New()
	if _, err := io.Copy(io.MultiWriter(counter{s.ctx, func(int64) {}}, sum), file); err != nil {
		return err
	}
	return s.Write(mark, []byte(hex.EncodeToString(sum.Sum(nil))))
}

// Changes returns what puts the staged files into the bundle. A folder that the bundle lacks is one change.
func (s *Stage) Changes() ([]plan.Change, error) {
	if err := unix.Syncfs(int(s.lock.Fd())); err != nil {
		return nil, err
	}
	inside, err := merge(s.Path("."), s.top)
	elsewhere, otherErr := merge(s.Path("/"), "/")
	return append(inside, elsewhere...), cmp.Or(err, otherErr)
}

func merge(from, dir string) (changes []plan.Change, err error) {
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		more, err := place(filepath.Join(from, entry.Name()), filepath.Join(dir, entry.Name()), entry.IsDir())
		if err != nil {
			return nil, err
		}
		changes = append(changes, more...)
	}
	return changes, err
}

// place follows a link of the user's own to a folder, and never writes through a link to a file.
func place(from, path string, isFolder bool) ([]plan.Change, error) {
	there, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return []plan.Change{plan.Place(path, from, isFolder)}, nil
	}
	if err != nil {
		return nil, err
	}
	if target, err := os.Stat(path); err == nil && target.IsDir() && isFolder {
		resolved, err := filepath.EvalSymlinks(path)
		if err != nil {
			return nil, err
		}
		return merge(from, resolved)
	}
	if !isFolder && there.Mode().IsRegular() {
		if sameContent(from, path) {
			return nil, nil
		}
		old, oldErr := textfile.ReadRaw(rootfs.Live, path, maxEdited)
		content, newErr := textfile.ReadRaw(rootfs.Live, from, maxEdited)
		if oldErr == nil && newErr == nil {
			return []plan.Change{plan.EditFile(path, old, content)}, nil
		}
	}
	return []plan.Change{plan.SetAside(path), plan.Place(path, from, isFolder)}, nil
}

// sameContent is false if either file cannot be read.
func sameContent(a, b string) bool {
	var files [2]*os.File
	for i, name := range []string{a, b} {
		file, err := rootfs.Open(name)
		if err != nil {
			return false
		}
		defer file.Close()
		files[i] = file
	}
	ours, theirs := make([]byte, 64<<10), make([]byte, 64<<10)
	for {
		n, err := io.ReadFull(files[0], ours)
		m, _ := io.ReadFull(files[1], theirs) // a failure shows as a shorter read
		if same := bytes.Equal(ours[:n], theirs[:m]); !same || err != nil {
			return same && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF))
		}
	}
}
