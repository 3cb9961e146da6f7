package kubesphere

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

// checkImages looks for the archives of container images. Which images the installer needs is not known, but it needs some.
func (b *bundle) checkImages(plan *installer.Plan) {
	folder := b.Profile.Images.Folder
	if _, err := os.Stat(filepath.Join(b.Top, folder)); err != nil {
		folder = "." // the bundle is a copy of Repos/ under another name
	}
	found := false
	for _, pattern := range []string{"*.tar", "*.tar.gz", "*.tgz", "images*/*"} {
		names, _ := fs.Glob(os.DirFS(b.Top), path.Join(folder, pattern)) // the patterns are valid
		for _, name := range names {
			file := filepath.Join(b.Top, name)
			info, err := os.Stat(file)
			found = found || (err == nil && info.Size() > 0)
			if isCutShort(file) {
				plan.Fail(report.ContainerImages, name, words.Sprintf("%s is cut short, so its container images cannot be loaded. Copy it again.", name))
			}
		}
	}
	if !found {
		plan.Unlisted(report.ContainerImages, "", words.Sprintf("Repos/ holds no container images. Copy the whole package, unless a registry of yours has them."))
	}
}

// isCutShort reports whether a file starts as a plain tar archive, and ends inside an entry. It reads only the headers.
func isCutShort(name string) bool {
	file, err := rootfs.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	archive := tar.NewReader(file)
	for entries := 0; ; entries++ {
		if _, err := archive.Next(); err != nil {
			return entries > 0 && errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}
