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

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// artifact is a tarball that may fill the installer's work folder.
type artifact struct {
	path, first string
	size        int64
	// made is its modification time, which a copy can keep, and arrived its change time, which it cannot.
	made, arrived time.Time
}

// follows says whether the artifact is meant to come after last, which was unpacked at that time.
func (a artifact) follows(last artifact, unpacked time.Time) bool {
	cameSince := a.arrived.After(unpacked) && !last.arrived.After(unpacked)
	return cameSince || !a.made.Before(last.made)
}

// pendingArtifact returns the name of a tarball at the top of the package that the installer has yet to unpack,
// and the names of the other artifacts there. One that is older than the one unpacked last is taken to be done with.
func (in *Inspector) pendingArtifact(ctx context.Context, bundle *facts.Bundle) (pending string, others []string) {
	top := bundle.Top
	spec := in.Manifest.Artifact
	if spec.Into == "" {
		return "", nil
	}
	all := findArtifacts(ctx, bundle, spec.Holds)
	if len(all) == 0 {
		return "", nil
	}
	next := 0
	for _, last := range all {
		when, isUnpacked := in.unpackedLast(ctx, last, all, filepath.Join(top, spec.Into))
		if isUnpacked {
			next = slices.IndexFunc(all, func(a artifact) bool { return a != last && a.follows(last, when) })
			break
		}
	}
	if next < 0 {
		return "", nil
	}
	for _, a := range all {
		if a != all[next] {
			others = append(others, filepath.Base(a.path))
		}
	}
	return filepath.Base(all[next].path), others
}

// findArtifacts returns the newest first, and each file once, whatever links to it.
// It notes in the bundle what it could not look at.
func findArtifacts(ctx context.Context, bundle *facts.Bundle, folders []string) []artifact {
	top := bundle.Top
	entries, err := stall.Do(ctx, func() ([]os.DirEntry, error) { return os.ReadDir(top) })
	if top != bundle.Path { // or else the search for images has noted it
		noteUnsearched(bundle, top, err)
	}
	var all []artifact
	var seen []os.FileInfo
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		isTarball := strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".tgz")
		if !isTarball || name[0] == '.' {
			continue
		}
		tarball := filepath.Join(top, entry.Name())
		info, err := statInTime(ctx, tarball)
		noteUnsearched(bundle, entry.Name(), err)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			continue
		}
		found, err := stall.While(ctx, tarball, func() (*artifact, error) { return artifactAt(tarball, info, folders), nil })
		noteUnsearched(bundle, entry.Name(), err)
		if found != nil {
			all = append(all, *found)
			seen = append(seen, info)
		}
	}
	slices.SortStableFunc(all, func(a, b artifact) int { return b.made.Compare(a.made) })
	return all
}

// artifactAt is nil for a tarball that is something else.
func artifactAt(tarball string, info os.FileInfo, folders []string) *artifact {
	first, mayBe := firstOfArtifact(tarball, folders)
	if !mayBe {
		return nil
	}
	return &artifact{tarball, first, info.Size(), info.ModTime(), changeTime(info)}
}

func changeTime(info os.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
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
	archive := tar.NewReader(limited)
	for {
		header, err := archive.Next()
		if err != nil {
			isDamaged := !errors.Is(err, io.EOF) && limited.N > 0
			return "", mayBe || isDamaged
		}
		name := path.Clean("/" + header.Name)[1:]
		folder, _, _ := strings.Cut(name, "/")
		if len(folders) == 0 || slices.Contains(folders, folder) {
			if header.Typeflag == tar.TypeReg {
				return name, true
			}
			mayBe = true
		}
		if header.Size > 1<<20 { // a large file outside those folders, which would take long to skip
			return "", mayBe
		}
	}
}

// unpackedLast says whether a mark that unpacking leaves is that of this artifact, and when it was left.
func (in *Inspector) unpackedLast(ctx context.Context, a artifact, all []artifact, into string) (time.Time, bool) {
	for _, mark := range in.Manifest.Artifact.Leaves {
		when, sum, found := readMark(filepath.Join(into, mark), into, a.first)
		if found && in.ownsMark(ctx, a, all, when, sum) {
			return when, true
		}
	}
	return time.Time{}, false
}

// ownsMark says whether a mark, left at that time and with that sum if any, came from unpacking this artifact.
func (in *Inspector) ownsMark(ctx context.Context, a artifact, all []artifact, when time.Time, sum string) bool {
	wasThere := func(a artifact) bool { return !a.arrived.After(when) }
	if sum == "" {
		// Nothing tells whose mark it is, except that it cannot be that of a latecomer.
		return wasThere(a) || !slices.ContainsFunc(all, wasThere)
	}
	if len(all) == 1 && wasThere(a) {
		return true
	}
	return strings.EqualFold(in.md5Of(ctx, a), sum)
}

// readMark returns the MD5 sum in a mark, if it holds one. Anyone may have made a folder, so with such a mark
// the tarball's first file must be there too.
func readMark(mark, into, first string) (when time.Time, sum string, found bool) {
	info, err := os.Stat(mark)
	switch {
	case err != nil:
		return time.Time{}, "", false
	case info.IsDir() && first != "":
		info, err = os.Lstat(filepath.Join(into, first))
		if err != nil {
			return time.Time{}, "", false
		}
		return changeTime(info), "", info.Mode().IsRegular() // tar restores the modification time
	}
	head, _ := readHead(mark, 64) // then it is a mark without a sum
	sum = strings.TrimSpace(string(head))
	if decoded, err := hex.DecodeString(sum); err != nil || len(decoded) != md5.Size {
		sum = ""
	}
	return info.ModTime(), sum, true
}

// md5Of is empty for a tarball that cannot be read.
func (in *Inspector) md5Of(ctx context.Context, a artifact) string {
	if _, known := in.artifactSums[a]; !known {
		add, finish := in.Meter(words.Sprintf("comparing %s with what was unpacked", filepath.Base(a.path)), a.size)
		defer finish()
		if in.artifactSums == nil {
			in.artifactSums = map[artifact]string{}
		}
		if sum, err := hashFile(ctx, a.path, md5.New(), add); err == nil {
			in.artifactSums[a] = sum
		}
	}
	return in.artifactSums[a]
}
