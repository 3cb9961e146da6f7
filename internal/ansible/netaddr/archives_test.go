package netaddr_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/iso"
)

func metadata(version string) string {
	return "Metadata-Version: 2.1\nName: netaddr\nVersion: " + version + "\n\nVersion: 9 is in the description.\n"
}

// wheel zips files with the metadata. A content that starts with "-> " is a link.
func wheel(t testing.TB, version string, files map[string]string) string {
	all := map[string]string{"netaddr-" + version + ".dist-info/METADATA": metadata(version)}
	maps.Copy(all, files)
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		if strings.HasPrefix(all[name], "-> ") {
			header.SetMode(os.ModeSymlink)
		}
		file, err := archive.CreateHeader(header)
		rig.Must(t, err)
		_, err = io.WriteString(file, all[name])
		rig.Must(t, err)
	}
	rig.Must(t, archive.Close())
	return out.String()
}

// sdist is wheel as a source archive, with a setup.py that must never run.
func sdist(t testing.TB, version string, files map[string]string) string {
	all := map[string]string{"PKG-INFO": metadata(version), "setup.py": "raise SystemExit('setup.py ran')\n"}
	maps.Copy(all, files)
	var out bytes.Buffer
	compressed, err := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	rig.Must(t, err)
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		header, content := &tar.Header{Name: "netaddr-" + version + "/" + name, Mode: 0o4777}, all[name]
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			header.Typeflag, header.Linkname, content = tar.TypeLink, target, ""
		}
		header.Size = int64(len(content))
		rig.Must(t, archive.WriteHeader(header))
		_, err = io.WriteString(archive, content)
		rig.Must(t, err)
	}
	rig.Must(t, archive.Close())
	rig.Must(t, compressed.Close())
	return out.String()
}

func writeImage(t *testing.T, path string, files map[string]string) {
	dir := t.TempDir()
	rig.Write(t, dir, files)
	rig.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	rig.Must(t, iso.Write(path, dir, "TEST"))
}
