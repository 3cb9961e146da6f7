package kubekey

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/manifests"
)

// program is what kk's own bytes tell.
type program struct {
	release string
	// sums are version 3's checksums, by component, arch and version.
	sums map[string]map[string]map[string]string
}

// kubernetes returns the versions that it supports, oldest first.
func (p program) kubernetes() []string {
	return slices.SortedFunc(maps.Keys(p.sums["kubeadm"]["amd64"]), identity.Compare)
}

// readProgram leaves unknown what it cannot read.
func (r *Reader) readProgram() error {
	releases := r.Manifest.Install.Releases
	if file, err := rootfs.Open(filepath.Join(r.Top, r.Manifest.Recognise.Program)); r.Top != "" && err == nil {
		defer file.Close()
		r.program.release = releaseOf(file, releases)
		if r.format.checksSums {
			r.program.sums = sumsIn(file)
		}
	}
	if r.Release == "" {
		return nil
	}
	if r.program.release != "" && r.program.release != r.namedRelease() {
		return words.Errorf("--installer-version says %s, but the bundle's %s is %s", r.Release, r.Manifest.Recognise.Program, r.program.release)
	}
	if r.isReleaseOf(r.Manifest) {
		r.program.release = r.namedRelease()
	}
	return nil
}

// releaseOf finds the version and the commit that the linker set, each of which ends in a zero byte. It takes both:
// a build from after a release holds that release's commit too, and a rebuild with changes may keep its version.
func releaseOf(file io.ReaderAt, releases []manifests.Release) string {
	if len(releases) == 0 {
		return ""
	}
	major, _, _ := strings.Cut(releases[0].Name, ".")
	versions := map[string]bool{}
	search(file, major+".", func(_ int64, found []byte) {
		if version, _, ends := bytes.Cut(found, []byte{0}); ends {
			versions[strings.TrimSuffix(string(version), "-dirty")] = true
		}
	})
	name := ""
	for _, release := range releases {
		if versions[release.Name] {
			search(file, release.Commit, func(int64, []byte) { name = release.Name })
		}
	}
	return name
}

// sumsIn finds the table of checksums, which is indented JSON whose first key is kubeadm.
func sumsIn(file io.ReaderAt) (sums map[string]map[string]map[string]string) {
	const maxTable = 4 << 20
	search(file, `"kubeadm": {`, func(offset int64, _ []byte) {
		var table map[string]map[string]map[string]string
		text := io.MultiReader(strings.NewReader("{"), io.NewSectionReader(file, offset, maxTable))
		if json.NewDecoder(text).Decode(&table) == nil && len(table["kubeadm"]) > 0 {
			sums = table
		}
	})
	return sums
}

// search calls visit with each place of a text in a file, and with up to 64 bytes from there.
func search(file io.ReaderAt, text string, visit func(offset int64, found []byte)) {
	const step, overlap = 256 << 10, 64
	buffer := make([]byte, step+overlap)
	for start := int64(0); ; start += step {
		n, _ := file.ReadAt(buffer, start) // what cannot be read is not found
		for at := 0; ; at++ {
			next := bytes.Index(buffer[at:n], []byte(text))
			at += next
			if next < 0 || at >= step {
				break
			}
			visit(start+int64(at), buffer[at:min(at+overlap, n)])
		}
		if n <= step {
			return
		}
	}
}
