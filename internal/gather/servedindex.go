package gather

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/internal/rpm"
)

// servedFingerprint is fingerprint for a server. It also parses the index, since a portal or a proxy answers every request with a page.
func servedFingerprint(files fs.FS, suite string) (string, error) {
	for _, name := range indexNames(files, ".", suite) {
		file, err := files.Open(name)
		if isAbsent(err) {
			continue
		}
		if err != nil {
			return "", err
		}
		data, err := io.ReadAll(io.LimitReader(file, fingerprintSize))
		file.Close()
		if err != nil {
			return "", err
		}
		sum := sha256.Sum256(data)
		return hex.EncodeToString(sum[:]), checkTopIndex(path.Base(name), data)
	}
	return "", &web.StatusError{Code: http.StatusNotFound}
}

// checkTopIndex returns why the package manager would not take data as the index of that name.
func checkTopIndex(name string, data []byte) error {
	var err error
	switch name {
	case "repomd.xml":
		err = checkRepomd(data)
	case "InRelease", "Release":
		err = checkRelease(name, string(data))
	default:
		err = checkPackageList(name, data)
	}
	switch {
	case err == nil:
		return nil
	case strings.HasPrefix(http.DetectContentType(data), "text/html"):
		return words.Errorf("the server answers with a web page in place of %s", name)
	}
	return words.Errorf("%s is not a valid index (%v)", name, err)
}

func checkRepomd(data []byte) error {
	files, err := rpm.ParseRepomd(data)
	if err == nil && !slices.ContainsFunc(files, func(file rpm.IndexFile) bool { return strings.HasPrefix(file.Kind, "primary") }) {
		return words.Errorf("it names no list of packages")
	}
	return err
}

func checkRelease(name, text string) error {
	release, err := deb.ParseRelease(text)
	switch {
	case err != nil:
		return err
	case name == "InRelease" && !strings.HasPrefix(text, "-----BEGIN PGP SIGNED MESSAGE-----"):
		return words.Errorf("it is not signed")
	case len(release.Checksums)+len(release.Names) == 0 && !strings.Contains("\n"+text, "\nDate:") && !strings.Contains("\n"+text, "\nOrigin:"):
		return words.Errorf("it names no list of packages")
	}
	return nil
}

// checkPackageList reads the first entry of a Packages file.
func checkPackageList(name string, data []byte) error {
	if slices.Contains([]string{".lz4", ".lzma"}, path.Ext(name)) {
		return nil // apt reads these forms, and gapready does not
	}
	text, err := decompress.NewReader(bytes.NewReader(data), repo.MaxIndexSize)
	if err != nil {
		return err
	}
	defer text.Close()
	if err := deb.ReadPackages(text, func(*deps.Package) error { return fs.SkipAll }); !errors.Is(err, fs.SkipAll) {
		return err
	}
	return nil
}
