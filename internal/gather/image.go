package gather

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/repo/pgp"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

type openImage struct {
	*facts.Image
	// copyOf is the ISO outside the bundle that --iso named, if this is its copy.
	copyOf         string
	files          fs.FS
	probed, summed bool
	// copy is where a packed image can be read.
	copy string
	// signers is nil until a repair needs them.
	signers map[string][]pgp.ID
}

// probe reads the image's folders and, for one that should be a repository, what they tell of it. It parses no index.
func (image *openImage) probe(ctx context.Context, isRepository bool) {
	if image.probed {
		return
	}
	image.probed = true
	record := *image.Image // a look that is given up may yet go on writing
	trial, err := stall.While(ctx, image.Path, func() (*openImage, error) {
		trial := &openImage{Image: &record, copy: image.copy}
		trial.describe(ctx, isRepository)
		return trial, nil
	})
	if err != nil {
		image.Identity = identity.FromName(image.Name)
		image.Fault = unreadable(err)
		return
	}
	*image.Image = *trial.Image
	image.files = trial.files
}

func (image *openImage) describe(ctx context.Context, isRepository bool) {
	image.Identity = identity.FromName(image.Name)
	image.Fault = image.openFiles(ctx)
	if image.Fault.Any() || !isRepository {
		return
	}
	info, err := repo.Probe(image.files)
	if err != nil {
		image.Fault = faultOf(err)
		return
	}
	image.Fingerprints = fingerprints(image.files, ".", info.Sources)
	if !image.Folder && info.Family == osdetect.Debian {
		image.Private = anyAptUser.closedIn(image.files, ".", info.Sources)
	}
	image.learn(info)
}

func (image *openImage) openFiles(ctx context.Context) facts.Fault {
	source := cmp.Or(image.copy, image.Path)
	info, err := os.Stat(source)
	if err != nil {
		return faultOf(words.Cause(err))
	}
	if info.IsDir() {
		image.Folder = true
		image.files = stall.FS(ctx, folderFS(image.Path))
		return facts.Fault{}
	}
	image.Size = info.Size()
	files, err := iso.Open(source)
	if err != nil {
		return imageFault(source, err)
	}
	image.files = files
	return facts.Fault{}
}

func (image *openImage) closeFiles() {
	if closer, isISO := image.files.(io.Closer); isISO {
		closer.Close()
		image.files = nil
	}
}

// learn corrects what the name said of the image by what its contents say.
func (image *openImage) learn(info facts.RepositoryInfo) {
	image.Info = info
	var named identity.Identity
	if !image.OverHTTP {
		named = identity.FromName(image.Name)
	}
	image.Identity, image.Contradictions = identity.Combine(named, identity.Identity{
		Distribution: strings.ToLower(info.Distribution), Family: info.Family, Series: info.Series, Arch: info.Arch,
	})
}

func faultOf(err error) facts.Fault {
	state := facts.Damaged
	switch {
	case isOurTrouble(err):
		state = facts.Unreadable
	case errors.Is(err, iso.ErrTruncated):
		state = facts.Truncated
	case errors.Is(err, iso.ErrNotISO):
		state = facts.NotISO
	case errors.Is(err, iso.ErrUDF), errors.Is(err, iso.ErrZisofs), errors.Is(err, iso.ErrTooLarge),
		errors.Is(err, textfile.ErrTooLarge), errors.Is(err, decompress.ErrTooLarge):
		state = facts.Unsupported
	case errors.Is(err, repo.ErrNoRepository):
		state = facts.NoRepository
	}
	return facts.Fault{State: state, Cause: err.Error()}
}

// isOurTrouble says whether an error tells nothing of the file itself, so that the installer may yet read it.
func isOurTrouble(err error) bool {
	causes := []error{
		fs.ErrPermission, context.Canceled, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM,
		syscall.ESTALE, syscall.ENOTCONN, syscall.ETIMEDOUT, syscall.EHOSTDOWN, syscall.EHOSTUNREACH,
	}
	return stall.Is(err) || slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// imageFault describes why a file is not a usable ISO. It recognises what a copy through Windows or a zip file makes of a link.
func imageFault(file string, err error) facts.Fault {
	const longestLink = 4096
	if !errors.Is(err, iso.ErrNotISO) {
		return faultOf(words.Cause(err))
	}
	head, readErr := readHead(file, longestLink)
	text, _ := textfile.Decode(head)
	text = strings.TrimSpace(strings.ReplaceAll(text, "\x00", "")) // Cygwin and NTFS-3G store the target in UTF-16
	switch {
	case readErr != nil || len(head) == longestLink: // too long for a link
	case text == "":
		return facts.Fault{State: facts.Flattened, Cause: words.Sprintf("it is an empty file, probably a link that was copied through Windows")}
	case !strings.Contains(text, "\n") && strings.EqualFold(path.Ext(text), ".iso"):
		cause := words.Sprintf("it is a text file that reads %s: a link that a copy through Windows turned into a file", words.Quote(text))
		return facts.Fault{State: facts.Flattened, Cause: cause}
	}
	return faultOf(err)
}

func readHead(path string, most int64) ([]byte, error) {
	file, err := rootfs.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, most))
}

// folderFS is os.DirFS, except that it does not hang on a pipe.
type folderFS string

func (dir folderFS) Open(name string) (fs.File, error) {
	file, err := rootfs.Open(dir.join(name))
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (dir folderFS) Stat(name string) (fs.FileInfo, error) { return os.Stat(dir.join(name)) }

func (dir folderFS) join(name string) string { return filepath.Join(string(dir), path.Clean("/"+name)) }
