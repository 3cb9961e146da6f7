package files

import (
	"archive/tar"
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/klauspost/compress/gzip"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/manifests"
)

// quickLook is how many bytes of foreign files may come first in a tarball, before it is put aside for the time being.
const quickLook = 1 << 20

// findArtifacts returns the artifacts at the top of the bundle, and an unpacked one first.
func (f *Folder) findArtifacts(ctx context.Context) (artifacts []facts.Artifact, unseen map[string]error) {
	sizes, unseen := f.listTarballs(ctx)
	// Another tarball may be gigabytes, so it is read through only when no artifact is found without that.
	for _, limit := range []int64{quickLook, math.MaxInt64} {
		for _, name := range slices.Sorted(maps.Keys(sizes)) {
			if _, known := f.tarballs[name]; !known {
				f.recogniseTarball(ctx, name, sizes[name], limit)
			}
			if f.tarballs[name] != nil {
				artifacts = append(artifacts, f.describeArtifact(ctx, name))
			}
		}
		if len(artifacts) > 0 {
			break
		}
	}
	if i := slices.IndexFunc(artifacts, func(artifact facts.Artifact) bool { return artifact.Unpacked }); i > 0 {
		artifacts = slices.Concat(artifacts[i:i+1], artifacts[:i], artifacts[i+1:])
	}
	return artifacts, unseen
}

// listTarballs returns the size of each tarball at the top of the bundle, and has each file under one name.
func (f *Folder) listTarballs(ctx context.Context) (sizes map[string]int64, unseen map[string]error) {
	sizes, unseen = map[string]int64{}, map[string]error{}
	entries, _ := os.ReadDir(f.Top) // the search for ISOs reports it
	var seen []os.FileInfo
	for _, entry := range entries {
		name := entry.Name()
		if !isTarballName(name) {
			continue
		}
		info, err := stall.Do(ctx, func() (os.FileInfo, error) { return os.Stat(filepath.Join(f.Top, name)) })
		if err != nil {
			unseen[name] = err
			continue
		}
		isTwin := slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) })
		if !isTwin && info.Mode().IsRegular() {
			seen = append(seen, info)
			sizes[name] = info.Size()
		}
	}
	return sizes, unseen
}

func isTarballName(name string) bool {
	lower := strings.ToLower(name)
	isTarball := strings.HasSuffix(lower, ".tar.gz") || strings.HasSuffix(lower, ".tgz")
	return isTarball && !strings.HasPrefix(name, ".")
}

// recogniseTarball notes whether a tarball is an artifact, unless more than limit bytes of other files come first.
// One that cannot be read may be an artifact, and is taken for one so that its fault is reported.
func (f *Folder) recogniseTarball(ctx context.Context, name string, size, limit int64) {
	packed := &tarball{path: filepath.Join(f.Top, name), size: size}
	f.tarballs[name] = packed
	file, err := rootfs.Open(packed.path)
	if err != nil {
		return
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(watched{ctx, file, func(int64) {}})
	if err != nil {
		return
	}
	holds := f.Profile.Artifact.Holds
	archive := tar.NewReader(unzipped)
	for foreign := int64(0); foreign <= limit; {
		header, err := archive.Next()
		if err != nil && !errors.Is(err, io.EOF) {
			return
		}
		if err != nil || f.isInstallersDownload(header, size) {
			f.tarballs[name] = nil
			return
		}
		top, _, _ := strings.Cut(path.Clean("/" + header.Name)[1:], "/")
		if len(holds) == 0 || slices.Contains(holds, top) {
			return
		}
		foreign += header.Size
	}
	delete(f.tarballs, name)
}

// isInstallersDownload says that a tarball has no room for anything but the installer's own program. It often lies beside the artifact.
func (f *Folder) isInstallersDownload(header *tar.Header, tarballSize int64) bool {
	return path.Clean(header.Name) == f.Profile.Recognise.Program && header.Size > tarballSize
}

func (f *Folder) describeArtifact(ctx context.Context, name string) facts.Artifact {
	packed := f.tarballs[name]
	artifact := facts.Artifact{Name: name}
	isMarked, marksDecide := f.isMarkedUnpacked(ctx, name)
	if isMarked {
		artifact.Unpacked = true
		return artifact
	}
	f.scan(ctx, packed)
	artifact.Fault = packed.fault
	artifact.Files = len(packed.members)
	artifact.RoomFree = freeRoom(f.path("."))
	allThere := f.compareWithFolder(&artifact, packed)
	artifact.Unpacked = allThere && !marksDecide && !packed.fault.Any()
	return artifact
}

// freeRoom returns the bytes that root can still write at a path, which need not exist yet.
func freeRoom(dir string) int64 {
	var usage syscall.Statfs_t
	if syscall.Statfs(dir, &usage) != nil && dir != "/" {
		return freeRoom(filepath.Dir(dir))
	}
	if usage.Blocks == 0 { // some filesystems do not tell
		return math.MaxInt64
	}
	return int64(usage.Bfree) * usage.Bsize
}

// isMarkedUnpacked applies the installer's own rule: a mark named *.md5 must hold the tarball's sum and nothing
// else, and any other file must be there. Where the marks are folders, they decide nothing.
func (f *Folder) isMarkedUnpacked(ctx context.Context, artifact string) (isMarked, marksDecide bool) {
	mark := UnpackedMark(f.Profile)
	sum, err := textfile.ReadRaw(rootfs.Live, f.path(mark), 2*md5.Size)
	isMarked = err == nil && len(sum) > 0 && string(sum) == f.MD5(ctx, artifact)
	if isMarked || mark != ownMark {
		return isMarked, true
	}
	isMarked = slices.ContainsFunc(f.Profile.Artifact.Leaves, func(leaf string) bool { return rootfs.IsFile(f.path(leaf)) })
	return isMarked, isMarked
}

// ownMark is what fix leaves when it adds to the work folder of an installer that keeps no sum of its own.
const ownMark = "gapready-unpacked.md5"

// UnpackedMark returns the file in the work folder that has the MD5 sum of the artifact from which the folder was filled.
func UnpackedMark(profile *manifests.Manifest) string {
	for _, leaf := range profile.Artifact.Leaves {
		if path.Ext(leaf) == ".md5" {
			return leaf
		}
	}
	return ownMark
}

// howFilled looks for the installer's mark, and else for anything but ISOs that an artifact holds.
func (f *Folder) howFilled() (marked, byHand bool) {
	exists := func(name string) bool {
		_, err := os.Stat(f.path(name))
		return err == nil
	}
	spec := f.Profile.Artifact
	if slices.ContainsFunc(spec.Leaves, exists) {
		return true, false
	}
	return false, slices.ContainsFunc(spec.Holds, func(name string) bool {
		return exists(name) && path.Join(spec.Into, name) != f.Profile.Images.Folder
	})
}

// MD5 returns the sum of one of the artifacts, or "" if it cannot be read.
func (f *Folder) MD5(ctx context.Context, artifact string) string {
	packed := f.tarballs[artifact]
	if packed.md5 != "" {
		return packed.md5
	}
	file, err := rootfs.Open(packed.path)
	if err != nil {
		return ""
	}
	defer file.Close()
	add, finish := f.Meter(words.Sprintf("comparing %s with what was unpacked", artifact), packed.size)
	defer finish()
	sum := md5.New()
	if _, err := io.CopyBuffer(sum, watched{ctx, file, add}, make([]byte, bufferSize)); err == nil {
		packed.md5 = hex.EncodeToString(sum.Sum(nil))
	}
	return packed.md5
}

// compareWithFolder notes what stands where the tarball has a file, and reports whether all of it is there.
// A link to another ISO counts as there, since someone chose it.
func (f *Folder) compareWithFolder(artifact *facts.Artifact, packed *tarball) (allThere bool) {
	allThere = len(packed.members) > 0
	for _, inside := range slices.Sorted(maps.Keys(packed.members)) {
		name := path.Join(f.Dir, inside)
		size := packed.members[inside].size
		isISO := strings.EqualFold(path.Ext(name), ".iso")
		if isISO {
			artifact.ISOs = append(artifact.ISOs, name)
		}
		info, err := os.Lstat(f.path(inside))
		switch {
		case err != nil:
			allThere = false
			artifact.RoomNeeded += size
		case info.Mode()&fs.ModeSymlink != 0:
			target, _ := os.Readlink(f.path(inside))
			artifact.Links = append(artifact.Links, facts.Link{Path: name, Target: target})
		case info.Size() != size:
			allThere = false
			artifact.RoomNeeded += max(size-info.Size(), 0)
			// An ISO says where it ends.
			if info.Size() > size && !isISO {
				artifact.Longer = append(artifact.Longer, name)
			}
		}
	}
	return allThere
}

// FindCopy returns the artifact that has all these files, which the work folder has lost since it was unpacked. It is nil if none has.
func (f *Folder) FindCopy(ctx context.Context, names ...string) *need.Copy {
	return f.findCopy(ctx, names, func(*member) bool { return true })
}

func (f *Folder) findCopy(ctx context.Context, names []string, isValid func(*member) bool) *need.Copy {
	if f.packed != nil || len(names) == 0 {
		return nil
	}
	for _, artifact := range f.state.Artifacts {
		packed := f.tarballs[artifact.Name]
		f.scan(ctx, packed)
		isLacking := func(name string) bool { return packed.members[name] == nil || !isValid(packed.members[name]) }
		if !packed.fault.Any() && !slices.ContainsFunc(names, isLacking) {
			return &need.Copy{Artifact: artifact.Name, Paths: names}
		}
	}
	return nil
}
