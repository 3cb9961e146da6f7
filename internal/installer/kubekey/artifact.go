package kubekey

import (
	"archive/tar"
	"context"
	"crypto/md5"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// findArtifacts returns the artifacts at the top of the bundle, each file once, and an unpacked one first.
func (r *Reader) findArtifacts(ctx context.Context) (artifacts []facts.Artifact, unseen []Unseen) {
	entries, _ := os.ReadDir(r.Top) // the search for ISOs has reported it
	var seen []os.FileInfo
	for _, entry := range entries {
		name := entry.Name()
		if !isTarballName(name) {
			continue
		}
		info, err := stall.Do(ctx, func() (os.FileInfo, error) { return os.Stat(filepath.Join(r.Top, name)) })
		if err != nil {
			unseen = append(unseen, Unseen{name, err})
			continue
		}
		isTwin := slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) })
		if isTwin || !info.Mode().IsRegular() {
			continue
		}
		seen = append(seen, info)
		if r.tarballs[name] == nil && mayBeArtifact(filepath.Join(r.Top, name), r.Manifest.Artifact.Holds) {
			r.tarballs[name] = &tarball{path: filepath.Join(r.Top, name), size: info.Size()}
		}
		if r.tarballs[name] != nil {
			artifacts = append(artifacts, r.describeArtifact(ctx, name))
		}
	}
	if i := slices.IndexFunc(artifacts, func(artifact facts.Artifact) bool { return artifact.Unpacked }); i > 0 {
		artifacts = slices.Concat(artifacts[i:i+1], artifacts[:i], artifacts[i+1:])
	}
	return artifacts, unseen
}

func isTarballName(name string) bool {
	lower := strings.ToLower(name)
	isTarball := strings.HasSuffix(lower, ".tar.gz") || strings.HasSuffix(lower, ".tgz")
	return isTarball && !strings.HasPrefix(name, ".")
}

// mayBeArtifact is false only when the start of a tarball shows that it is something else, such as kk's own download.
func mayBeArtifact(name string, holds []string) bool {
	const largeFile, mostFiles = 1 << 20, 256
	file, err := rootfs.Open(name)
	if err != nil {
		return true
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return true
	}
	archive := tar.NewReader(unzipped)
	for range mostFiles {
		header, err := archive.Next()
		if err != nil {
			return !errors.Is(err, io.EOF)
		}
		top, _, _ := strings.Cut(path.Clean("/" + header.Name)[1:], "/")
		if len(holds) == 0 || slices.Contains(holds, top) {
			return true
		}
		if header.Size > largeFile { // it would take long to skip
			return false
		}
	}
	return false
}

func (r *Reader) describeArtifact(ctx context.Context, name string) facts.Artifact {
	packed := r.tarballs[name]
	artifact := facts.Artifact{Name: name}
	isMarked, marksDecide := r.isMarkedUnpacked(ctx, packed)
	if isMarked {
		artifact.Unpacked = true
		return artifact
	}
	r.scan(ctx, packed)
	artifact.Fault = packed.fault
	artifact.Files = len(packed.members)
	allThere := r.compareWithFolder(&artifact, packed)
	artifact.Unpacked = allThere && !marksDecide && !packed.fault.Any()
	if r.config != nil {
		artifact.WantedMD5 = r.config.Settings.Text("download.artifact_md5")
	}
	if artifact.WantedMD5 != "" {
		artifact.MD5 = r.md5Of(ctx, packed)
	}
	return artifact
}

// isMarkedUnpacked applies the installer's own rule: a mark named *.md5 must hold the tarball's sum and nothing
// else, and any other file must be there. Where the marks are folders, they decide nothing.
func (r *Reader) isMarkedUnpacked(ctx context.Context, packed *tarball) (isMarked, marksDecide bool) {
	for _, leaf := range r.Manifest.Artifact.Leaves {
		mark := filepath.Join(r.Top, r.workFolder, leaf)
		if path.Ext(leaf) == ".md5" {
			sum, err := textfile.ReadRaw(rootfs.Live, mark, 2*md5.Size)
			return err == nil && len(sum) > 0 && string(sum) == r.md5Of(ctx, packed), true
		}
		if rootfs.IsFile(mark) {
			return true, true
		}
	}
	return false, false
}

// describeWorkFolder looks for the installer's mark, and else for anything but ISOs that an artifact holds.
func (r *Reader) describeWorkFolder() (marked, filledByHand bool) {
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(r.Top, r.workFolder, name))
		return err == nil
	}
	spec := r.Manifest.Artifact
	if slices.ContainsFunc(spec.Leaves, exists) {
		return true, false
	}
	return false, slices.ContainsFunc(spec.Holds, func(name string) bool {
		return exists(name) && path.Join(spec.Into, name) != r.Manifest.Images.Folder
	})
}

// md5Of is empty for a tarball that cannot be read.
func (r *Reader) md5Of(ctx context.Context, packed *tarball) string {
	if packed.md5 != "" {
		return packed.md5
	}
	file, err := rootfs.Open(packed.path)
	if err != nil {
		return ""
	}
	defer file.Close()
	add, finish := r.Meter(words.Sprintf("comparing %s with what was unpacked", filepath.Base(packed.path)), packed.size)
	defer finish()
	hash := md5.New()
	if _, err := io.CopyBuffer(hash, watched{ctx, file, add}, make([]byte, bufferSize)); err == nil {
		packed.md5 = hex.EncodeToString(hash.Sum(nil))
	}
	return packed.md5
}

// compareWithFolder notes what stands where the tarball has a file, and reports whether all of it is there.
// A link to another ISO counts as there, since someone chose it.
func (r *Reader) compareWithFolder(artifact *facts.Artifact, packed *tarball) (allThere bool) {
	allThere = len(packed.members) > 0
	for _, inside := range slices.Sorted(maps.Keys(packed.members)) {
		name := path.Join(r.workFolder, inside)
		isISO := strings.EqualFold(path.Ext(name), ".iso")
		if isISO {
			artifact.ISOs = append(artifact.ISOs, name)
		}
		info, err := os.Lstat(filepath.Join(r.Top, name))
		switch {
		case err != nil:
			allThere = false
		case info.Mode()&fs.ModeSymlink != 0:
			target, _ := os.Readlink(filepath.Join(r.Top, name))
			artifact.Links = append(artifact.Links, facts.Link{Path: name, Target: target})
		case info.Size() != packed.members[inside].size:
			allThere = false
			// An ISO says where it ends.
			if info.Size() > packed.members[inside].size && !isISO {
				artifact.Longer = append(artifact.Longer, name)
			}
		}
	}
	return allThere
}

// findWholeCopies looks in the artifacts for what is wrong in the work folder. Unpacking again would not bring it
// back, or would undo a repair.
func (r *Reader) findWholeCopies(ctx context.Context, install *facts.Install, artifacts []facts.Artifact) {
	if len(artifacts) == 0 || !artifacts[0].Unpacked {
		return
	}
	holder := func(holds func(*tarball) bool) string {
		for _, artifact := range artifacts {
			packed := r.tarballs[artifact.Name]
			r.scan(ctx, packed)
			if !packed.fault.Any() && holds(packed) {
				return artifact.Name
			}
		}
		return ""
	}
	for i := range install.Binaries {
		binary := &install.Binaries[i]
		if binary.Fault.Any() || binary.SHA256 != binary.WantedSHA256 {
			binary.WholeIn = holder(func(packed *tarball) bool {
				found := packed.members[binary.Path]
				return found != nil && !found.fault.Any() && found.sha256 == binary.WantedSHA256
			})
		}
	}
	for i := range install.Stored {
		image := &install.Stored[i]
		if len(image.Spoiled) > 0 {
			image.WholeIn = holder(func(packed *tarball) bool {
				return !slices.ContainsFunc(image.Spoiled, func(name string) bool { return packed.members[name] == nil })
			})
		}
	}
	if install.Index.Any() {
		install.IndexWholeIn = holder(func(packed *tarball) bool {
			found := packed.members[install.IndexPath]
			return found != nil && json.Valid(found.document)
		})
	}
}
