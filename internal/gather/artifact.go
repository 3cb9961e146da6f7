package gather

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gapready/gapready/internal/rootfs"
)

// pendingArtifact returns the name of a tarball at the top of the package that the installer has yet to unpack.
func (in *Inspector) pendingArtifact(ctx context.Context, top string) string {
	spec := in.Manifest.Artifact
	if spec.Into == "" {
		return ""
	}
	entries, _ := os.ReadDir(top) // the search for images has reported it
	pending := ""
	for _, entry := range entries {
		name, tarball := strings.ToLower(entry.Name()), filepath.Join(top, entry.Name())
		isTarball := strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".tgz")
		if !isTarball || name[0] == '.' || !rootfs.IsFile(tarball) {
			continue
		}
		first, mayBe := firstOfArtifact(tarball, spec.Holds)
		if !mayBe {
			continue
		}
		if slices.ContainsFunc(spec.Leaves, func(mark string) bool { return in.unpacked(ctx, tarball, filepath.Join(top, spec.Into), mark, first) }) {
			return ""
		}
		if pending == "" {
			pending = entry.Name()
		}
	}
	return pending
}

// firstOfArtifact returns the first file in one of these folders, if it can be read. mayBe is false only when
// the start of the tarball shows that it is something else, such as the installer's own download.
func firstOfArtifact(tarball string, folders []string) (first string, mayBe bool) {
	const enough = 256 << 20 // past the installer's program, which may come first
	file, err := rootfs.Open(tarball)
	if err != nil {
		return "", true
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return "", true
	}
	limited := &io.LimitedReader{R: unpacked, N: enough}
	for archive := tar.NewReader(limited); ; {
		header, err := archive.Next()
		if err != nil {
			return "", mayBe || !errors.Is(err, io.EOF) && limited.N > 0
		}
		name := path.Clean("/" + header.Name)[1:]
		if folder, _, _ := strings.Cut(name, "/"); len(folders) == 0 || slices.Contains(folders, folder) {
			if mayBe = true; header.Typeflag == tar.TypeReg {
				return name, true
			}
		}
		if header.Size > 1<<20 { // a large file outside those folders, which would take long to skip
			return "", mayBe
		}
	}
}

// unpacked trusts the mark that unpacking leaves, unless the tarball changed later and the mark holds another's MD5.
// Anyone may have made a folder, so with such a mark the tarball's first file must be there too.
func (in *Inspector) unpacked(ctx context.Context, tarball, into, mark, first string) bool {
	mark = filepath.Join(into, mark)
	markInfo, err := os.Stat(mark)
	if err != nil {
		return false
	}
	if markInfo.IsDir() {
		info, err := os.Lstat(filepath.Join(into, first))
		return first == "" || err == nil && info.Mode().IsRegular()
	}
	head, _ := readHead(mark, 64) // then it is a mark without a sum
	recorded := strings.TrimSpace(string(head))
	if sum, err := hex.DecodeString(recorded); err != nil || len(sum) != md5.Size {
		return true
	}
	info, err := os.Stat(tarball)
	if err != nil {
		return false
	}
	if changed := time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix()); !changed.After(markInfo.ModTime()) {
		return true
	}
	add, finish := in.Meter("comparing "+filepath.Base(tarball)+" with what was unpacked", info.Size())
	defer finish()
	found, err := hashFile(ctx, tarball, md5.New(), add)
	return err == nil && strings.EqualFold(found, recorded)
}
