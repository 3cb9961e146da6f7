package repo

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

// apt-ftparchive writes such a Release for a folder that has only Packages.gz, and apt then sees no packages.
func TestReleaseMustListTheUncompressedIndex(t *testing.T) {
	index := []byte("Package: a\nVersion: 1\nArchitecture: all\nFilename: a.deb\nSize: 1\n")
	line := fmt.Sprintf(" %x %d Packages", sha256.Sum256(index), len(index))
	for release, refused := range map[string]bool{line + ".gz\n": true, line + ".gz\n" + line + "\n": false} {
		_, err := Read(t.Context(), fstest.MapFS{"Packages.gz": {Data: index}, "Release": {Data: []byte("SHA256:\n" + release)}}, "amd64")
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "so apt ignores it") {
			t.Errorf("with\n%sgot %v", release, err)
		}
	}
}
