package serve

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp/clearsign"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deb"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo"
)

// releaseFile returns the Release file to sign. That is the repository's own, unless it has none with checksums that apt trusts.
func releaseFile(files fs.FS, source facts.RepositorySource, modified time.Time) ([]byte, error) {
	own, _ := textfile.ReadRaw(files, path.Join(source.ReleaseDir(), "Release"), textfile.MaxConfigSize) // it need not exist
	signed, _ := textfile.ReadRaw(files, path.Join(source.ReleaseDir(), "InRelease"), textfile.MaxConfigSize)
	if block, _ := clearsign.Decode(signed); block != nil {
		own = block.Plaintext
	}
	release, _ := deb.ParseRelease(string(own))
	isStrong := func(sum string) bool { return strings.HasPrefix(sum, "sha256:") || strings.HasPrefix(sum, "sha512:") }
	if slices.ContainsFunc(slices.Collect(maps.Values(release.Checksums)), isStrong) {
		return own, nil
	}
	return newRelease(files, source, modified)
}

// newRelease writes a Release file for the repository's package lists.
func newRelease(files fs.FS, source facts.RepositorySource, modified time.Time) ([]byte, error) {
	lines := map[string]string{}
	for _, name := range repo.PackageLists(files, source) {
		// apt looks for the uncompressed name in Release, whichever form it then downloads.
		for listed, expand := range map[string]bool{path.Join(path.Dir(name), "Packages"): true, name: path.Ext(name) == ""} {
			line, err := checksumAndSize(files, name, expand)
			if err != nil {
				return nil, err
			}
			lines[strings.TrimPrefix(listed, source.ReleaseDir()+"/")] = line
		}
		if info, err := fs.Stat(files, name); err == nil && info.ModTime().After(modified) {
			modified = info.ModTime()
		}
	}
	// apt refuses a date in the future, and the clock of an offline node is often wrong.
	text := "Date: " + modified.Add(-24*time.Hour).UTC().Format(time.RFC1123) + "\n"
	if len(source.Components) > 0 {
		text += fmt.Sprintf("Suite: %s\nComponents: %s\n", source.Suite, strings.Join(source.Components, " "))
	}
	text += "SHA256:\n"
	for _, name := range slices.Sorted(maps.Keys(lines)) {
		text += fmt.Sprintf(" %s %s\n", lines[name], name)
	}
	return []byte(text), nil
}

func checksumAndSize(files fs.FS, name string, expand bool) (string, error) {
	file, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var content io.Reader = file
	if expand {
		text, err := decompress.NewReader(file, repo.MaxIndexSize)
		if err != nil {
			return "", err
		}
		defer text.Close()
		content = text
	}
	hash := sha256.New()
	size, err := io.Copy(hash, content)
	return fmt.Sprintf("%x %d", hash.Sum(nil), size), err
}
