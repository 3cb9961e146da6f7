//go:build real

package pack

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

// stanzas returns each package's fields in a fixed order. Filename is left out, since the files are renamed.
func stanzas(index string) (all [][]string) {
	for stanza := range strings.SplitSeq(strings.TrimSpace(index), "\n\n") {
		fields := regexp.MustCompile(`(?m)^\S.*(\n .*)*`).FindAllString(stanza, -1)
		all = append(all, slices.Sorted(slices.Values(slices.DeleteFunc(fields, func(field string) bool { return strings.HasPrefix(field, "Filename:") }))))
	}
	slices.SortFunc(all, slices.Compare)
	return all
}

func TestRealAptIndexAgreesWithScanpackages(t *testing.T) {
	dir := t.TempDir()
	rig.Must(t, os.CopyFS(dir, os.DirFS(rig.Installed(t, "debs"))))
	names := glob(t, os.DirFS(dir), "*.deb")
	compressors := []string{"gzip", "xz", "zstd", "none"}
	for _, compressor := range compressors {
		tree := t.TempDir()
		rig.Write(t, tree, map[string]string{
			"p/usr/share/file": strings.Repeat("text", 9999),
			"p/DEBIAN/control": "Package: " + compressor + "-made\nVersion: 1:2~3+4-5\nArchitecture: all\nMaintainer: 名 <a@example.com>\nX-Own: kept\n" +
				"Pre-Depends: a (>= 1)\nDepends: b | c:any,\n d\nBreaks: e (<< 2)\nDescription: short\n long\n .\n  indented\n",
		})
		rig.Run(t, "chmod", "-R", "go+rX", tree)
		rig.Run(t, "dpkg-deb", "--root-owner-group", "-Z"+compressor, "-b", tree+"/p", dir)
	}
	path := filepath.Join(t.TempDir(), "new.iso")
	result, image := mustPack(t, path, dir)
	same(t, nil, result.Notes)
	same(t, stanzas(rig.Run(t, "dpkg-scanpackages", "--multiversion", dir)), stanzas(readFile(t, image, "Packages")))
	othersReadItIntact(t, path, dir, "*.deb", len(names)+len(compressors))

	// A copy that stopped half-way, into a file that already had its full size.
	for _, name := range glob(t, os.DirFS(dir), "*.deb") {
		data := []byte(readFile(t, os.DirFS(dir), name))
		clear(data[len(data)-40:])
		rig.Write(t, dir, map[string]string{name: string(data)})
	}
	_, err := Pack(t.Context(), Options{Output: path + "2", Sources: []string{dir}})
	if err == nil || strings.Count(err.Error(), "is damaged") != len(names)+len(compressors)-1 { // an uncompressed one has no checksum
		t.Errorf("got %v", err)
	}
}
