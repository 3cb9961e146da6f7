// Package files looks for the files that an install needs: in a work folder, in the artifact that fills it, or on a server.
package files

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/manifests"
)

// Folder is a work folder as it will be when the install reads it: with the artifact over it, if that is still packed.
// Names in it are relative to Dir. It reads each file once, unless the file changes.
type Folder struct {
	// Top is the absolute path of the bundle, and Dir is the work folder's path from there.
	Top, Dir string
	Profile  *manifests.Manifest
	// Deep has the blobs of container images hashed.
	Deep  bool
	Meter func(title string, total int64) (add func(int64), finish func())

	state facts.WorkFolder
	// packed is the artifact that the install will unpack, or nil.
	packed *tarball
	// tarballs has those that were found at the top of the bundle. The value is nil for one that is no artifact.
	tarballs map[string]*tarball
	// checksums has each needed file with the checksum that it must have, and isos are the ISOs that nodes will open.
	checksums map[string]string
	isos      map[string]bool
	read      map[fileVersion]contents
	// abandoned is set when a look was given up, and may still be using all of this.
	abandoned bool
}

// Look finds the artifacts, and reads one that is still packed. It comes before any other method.
// isos are the paths, from the top of the bundle, of the ISOs that the nodes will open.
func (f *Folder) Look(ctx context.Context, needs []need.Need, isos []string) (facts.WorkFolder, error) {
	state, err := stall.While(ctx, f.Top, func() (facts.WorkFolder, error) { return f.look(ctx, needs, isos), nil })
	if err != nil {
		f.abandoned = true
		return state, words.Errorf("cannot read the bundle %s: %w", f.Top, err)
	}
	return state, nil
}

func (f *Folder) look(ctx context.Context, needs []need.Need, isos []string) facts.WorkFolder {
	f.noteNeeds(needs, isos)
	f.state = facts.WorkFolder{WorkDir: f.Dir}
	f.state.Marked, f.state.FilledByHand = f.howFilled()
	f.state.Artifacts, f.state.Unseen = f.findArtifacts(ctx)
	f.packed = nil
	if pending := f.state.Pending(); pending != nil {
		f.packed = f.tarballs[pending.Name]
		f.state.PackedISOs = f.packed.copies(f.Dir)
	}
	return f.state
}

// noteNeeds tells the pass through a tarball which files to look into. If that has changed, it takes a new pass.
func (f *Folder) noteNeeds(needs []need.Need, isoPaths []string) {
	checksums := map[string]string{}
	for _, wanted := range needs {
		if wanted.Kind == need.File {
			checksums[wanted.At] = wanted.Checksum
		}
	}
	isos := map[string]bool{}
	for _, name := range isoPaths {
		inside, _ := filepath.Rel(f.Dir, name) // both are relative
		isos[inside] = true
	}
	if f.tarballs == nil {
		f.tarballs = map[string]*tarball{}
		f.read = map[fileVersion]contents{}
	}
	if !maps.Equal(checksums, f.checksums) || !maps.Equal(isos, f.isos) {
		for _, packed := range f.tarballs {
			if packed != nil {
				packed.scanned = false
			}
		}
	}
	f.checksums = checksums
	f.isos = isos
}

// Close drops the copies of packed ISOs.
func (f *Folder) Close() {
	for _, packed := range f.tarballs {
		if packed != nil && !f.abandoned {
			packed.close()
		}
	}
}

// WhyUnread says why nothing can be told of the folder's files, if that is so: they may lie beyond damage in the artifact.
func (f *Folder) WhyUnread() string {
	if f.packed == nil || !f.packed.fault.Any() {
		return ""
	}
	return words.Sprintf("%s could not be read to its end", f.state.Pending().Name)
}

// Compare looks for the needs that are files, each at its path in the folder.
func (f *Folder) Compare(ctx context.Context, needs []need.Need) []need.Gap {
	var names []string
	for _, wanted := range needs {
		if wanted.Kind == need.File {
			names = append(names, wanted.At)
		}
	}
	found := f.readAll(ctx, words.Sprintf("checking the binaries"), names, f.examine)
	gaps := make([]need.Gap, len(needs))
	for i, wanted := range needs {
		switch {
		case wanted.Kind != need.File:
		case f.WhyUnread() != "":
			gaps[i] = wanted.Unchecked(need.Unreadable, f.WhyUnread())
		default:
			gaps[i] = f.gapOf(ctx, wanted, found[wanted.At])
		}
	}
	return gaps
}

func (f *Folder) gapOf(ctx context.Context, wanted need.Need, found contents) need.Gap {
	gap := found.compareWith(wanted)
	gap.Size = found.size
	if gap.State != need.Missing {
		return gap
	}
	if gap.Cause == need.Absent {
		gap.Instead = f.otherVersions(wanted)
	}
	gap.Copy = f.findCopy(ctx, []string{wanted.At}, func(packed *member) bool { return packed.compareWith(wanted).State == need.Present })
	return gap
}

// otherVersions returns the same file in other versions, for other arches, or one folder deeper.
func (f *Folder) otherVersions(wanted need.Need) []string {
	named, _ := arch.Named(wanted.Arch)
	pattern := wanted.At
	for _, part := range []string{strings.TrimPrefix(wanted.Version, "v"), wanted.Arch, named.Machine} {
		if part != "" {
			pattern = strings.ReplaceAll(pattern, part, "*")
		}
	}
	deeper := path.Join(path.Dir(pattern), "*", path.Base(pattern))
	return slices.Concat(f.Glob(pattern), f.Glob(deeper))
}

func (f *Folder) path(name string) string { return filepath.Join(f.Top, f.Dir, name) }

// member returns the file that unpacking will put at a name, or nil.
func (f *Folder) member(name string) *member {
	if f.packed == nil {
		return nil
	}
	return f.packed.members[name]
}

// Size returns the size of a file.
func (f *Folder) Size(name string) (int64, error) {
	if found := f.member(name); found != nil {
		return found.size, nil
	}
	info, err := os.Stat(f.path(name))
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() {
		return 0, words.Errorf("it is not a file")
	}
	return info.Size(), nil
}

// Document returns the contents of a small file: an index, a manifest or a chart.
func (f *Folder) Document(name string) ([]byte, error) {
	found := f.member(name)
	if found == nil {
		return textfile.ReadRaw(rootfs.Live, f.path(name), maxDocument)
	}
	if found.size > maxDocument {
		return nil, &limitError{words.Sprintf("it is larger than %s, which is the limit", words.Size(maxDocument))}
	}
	return found.document, nil
}

// Glob returns the sorted names that match.
func (f *Folder) Glob(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(f.path(".")), pattern) // a malformed pattern matches nothing
	if f.packed != nil {
		for name := range f.packed.members {
			if matches, _ := path.Match(pattern, name); matches {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// VerifyBlobs hashes files, and returns the fault of each that does not have its digest.
func (f *Folder) VerifyBlobs(ctx context.Context, digests map[string]digest.Digest) map[string]facts.Fault {
	faults := map[string]facts.Fault{}
	for name, found := range f.readAll(ctx, words.Sprintf("verifying the container images"), slices.Collect(maps.Keys(digests)), hashBlob) {
		if found.fault.Any() {
			faults[name] = found.fault
		} else if found.checksum != digests[name] {
			faults[name] = WrongDigest()
		}
	}
	return faults
}

// WrongDigest is the fault of a file that is named after other contents.
func WrongDigest() facts.Fault {
	return facts.Fault{State: facts.Damaged, Cause: words.Sprintf("its contents do not match its digest")}
}

// FaultOf tells what an error from opening or reading a file means.
func FaultOf(err error) facts.Fault {
	if errors.Is(err, fs.ErrNotExist) {
		return facts.Fault{State: facts.Absent, Cause: words.Sprintf("it does not exist")}
	}
	return facts.Fault{State: facts.Unreadable, Cause: words.Cause(err).Error()}
}
