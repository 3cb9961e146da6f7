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
		if !isTarball || name[0] == '.' || !isFile(tarball) || !mayBeArtifact(tarball, spec.Holds) {
			continue
		}
		if slices.ContainsFunc(spec.Leaves, func(mark string) bool { return in.unpacked(ctx, tarball, filepath.Join(top, spec.Into, mark)) }) {
			return ""
		}
		if pending == "" {
			pending = entry.Name()
		}
	}
	return pending
}

// mayBeArtifact is false only when the start of the tarball shows that it is something else, such as the installer's own download.
func mayBeArtifact(tarball string, folders []string) bool {
	const enough = 256 << 20 // past the installer's program, which may come first
	file, err := rootfs.Open(tarball)
	if err != nil {
		return true
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return true
	}
	limited := &io.LimitedReader{R: unpacked, N: enough}
	for archive := tar.NewReader(limited); ; {
		header, err := archive.Next()
		if err != nil {
			return !errors.Is(err, io.EOF) && limited.N > 0
		}
		first, _, _ := strings.Cut(path.Clean(header.Name), "/")
		if len(folders) == 0 || slices.Contains(folders, first) {
			return true
		}
		if header.Size > 1<<20 { // a large file outside those folders, which would take long to skip
			return false
		}
	}
}

// unpacked trusts the mark that unpacking leaves, unless the tarball changed later and the mark holds another's MD5.
func (in *Inspector) unpacked(ctx context.Context, tarball, mark string) bool {
	markInfo, err := os.Stat(mark)
	if err != nil {
		return false
	}
	head, _ := readHead(mark, 64) // a folder is a mark without a sum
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
