package kubekey3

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
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/repo/identity"
)

// program is what kk's own bytes tell.
type program struct {
	// release is empty when it is not known.
	release string
	// checksums are SHA-256 sums by component, arch and version. They are nil if they could not be read.
	checksums map[string]map[string]map[string]string
	// damage is why kk will not start.
	damage error
}

// kubernetes returns the versions that it supports, oldest first.
func (p program) kubernetes() []string {
	return slices.SortedFunc(maps.Keys(p.checksums["kubeadm"]["amd64"]), identity.Compare)
}

// readProgram leaves unknown what it cannot read, unless the user named the release.
func readProgram(request installer.Request) (p program, err error) {
	name := request.Profile.Recognise.Program
	if file, err := rootfs.Open(filepath.Join(request.Top, name)); request.Top != "" && err == nil {
		defer file.Close()
		p = program{release: releaseOf(file), checksums: checksumsIn(file), damage: kubekey.CheckProgram(file)}
	}
	if request.Release == "" {
		return p, nil
	}
	named := "v" + strings.TrimPrefix(request.Release, "v")
	if p.release != "" && p.release != named {
		return p, words.Errorf("--installer-version says %s, but the bundle's %s is %s", request.Release, name, p.release)
	}
	if slices.ContainsFunc(releases, func(r release) bool { return r.name == named }) {
		p.release = named
	}
	return p, nil
}

// releaseOf finds the version and the commit that the linker set, each of which ends in a zero byte. It takes both:
// a build from after a release holds that release's commit too, and a rebuild with changes may keep its version.
func releaseOf(file io.ReaderAt) string {
	versions := map[string]bool{}
	search(file, "v3.", func(_ int64, found []byte) {
		if version, _, ends := bytes.Cut(found, []byte{0}); ends {
			versions[strings.TrimSuffix(string(version), "-dirty")] = true
		}
	})
	name := ""
	for _, release := range releases {
		if versions[release.name] {
			search(file, release.commit, func(int64, []byte) { name = release.name })
		}
	}
	return name
}

// checksumsIn finds the table of checksums, which is indented JSON whose first key is kubeadm.
func checksumsIn(file io.ReaderAt) (sums map[string]map[string]map[string]string) {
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
