package source

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp/clearsign"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/osdetect"
)

// indexForms has the quickest to download and unpack first.
var indexForms = []string{"Packages.zst", "Packages.gz", "Packages.xz", "Packages.bz2", "Packages"}

func (r indexReader) apt(ctx context.Context) error {
	dir := sources.ReleaseDir(".", r.place.Suite)
	release, err := r.release(ctx, dir)
	if err != nil {
		return err
	}
	var packages []*deps.Package
	for _, folder := range r.indexFolders(release) {
		found, err := r.aptPackages(ctx, dir, folder.name, release)
		switch {
		case err == nil:
			packages = append(packages, found...)
		case !errors.Is(err, fs.ErrNotExist):
			return err
		case r.place.bare:
			return words.Errorf("it is not a flat repository (%w); for a suite, write --from 'deb URL SUITE COMPONENT'", err)
		case folder.required:
			return err
		}
	}
	r.repository.Index = deps.NewIndex(osdetect.Debian, packages, deps.Modules{}, nil)
	r.repository.notAutomatic = release.NotAutomatic
	return nil
}

// release returns what the Release file says, if it can be trusted. A flat repository may have none.
func (r indexReader) release(ctx context.Context, dir string) (deb.Release, error) {
	text, doubt, err := r.releaseText(ctx, dir)
	needsNone := sources.Flat(r.place.Suite) || r.mirror.files != nil
	if errors.Is(err, fs.ErrNotExist) && needsNone {
		doubt = errUnsigned
	} else if err != nil {
		return deb.Release{}, err
	}
	release, err := deb.ParseRelease(string(text))
	if err != nil {
		return deb.Release{}, words.Errorf("cannot read its Release file: %w", err)
	}
	if r.mirror.secure {
		return release, nil
	}
	if doubt == nil && len(release.Checksums) == 0 {
		doubt = words.Errorf("its signed Release file has no checksums")
	}
	// An old index with a good signature may have been replayed, to hold back a fix.
	expired := !release.ValidUntil.IsZero() && release.ValidUntil.Before(time.Now())
	if doubt == nil && expired {
		doubt = words.Errorf("its signed Release file expired on %s", release.ValidUntil.Format(time.DateOnly))
	}
	return release, r.trust(doubt)
}

// releaseText returns only what a signature covers. From a mirror that is not secure, doubt is why that does not verify.
func (r indexReader) releaseText(ctx context.Context, dir string) (text []byte, doubt, err error) {
	signed, err := r.mirror.readAll(ctx, path.Join(dir, "InRelease"))
	if isAbsent(err) {
		text, err = r.mirror.readAll(ctx, path.Join(dir, "Release"))
		if err == nil && !r.mirror.secure {
			doubt = r.verifyDetached(ctx, text, path.Join(dir, "Release.gpg"))
		}
		return text, doubt, err
	}
	if err != nil {
		return nil, nil, err
	}
	block, _ := clearsign.Decode(signed)
	if block == nil {
		return nil, nil, words.Errorf("its InRelease is not a signed text; a proxy may have answered with a page of its own")
	}
	if !r.mirror.secure {
		doubt = r.verify(ctx, block.Bytes, block.ArmoredSignature.Body)
	}
	return block.Plaintext, doubt, nil
}

// indexFolder is a folder with a Packages index, from that of the Release file.
type indexFolder struct {
	name     string
	required bool
}

func (r indexReader) indexFolders(release deb.Release) []indexFolder {
	if sources.Flat(r.place.Suite) {
		return []indexFolder{{".", true}}
	}
	var folders []indexFolder
	for _, component := range r.place.Components {
		for i, name := range r.system.Arches {
			named, _ := arch.Named(name)
			if len(r.place.Arches) == 0 || slices.Contains(r.place.Arches, named.Debian) {
				folders = append(folders, indexFolder{path.Join(component, "binary-"+named.Debian), i == 0})
			}
		}
		if !release.AllInEachArch {
			folders = append(folders, indexFolder{path.Join(component, "binary-all"), false})
		}
	}
	return folders
}

// aptPackages reads the first form of an index that the mirror has. Where Release has checksums, only a form with one counts.
func (r indexReader) aptPackages(ctx context.Context, dir, folder string, release deb.Release) ([]*deps.Package, error) {
	var absent error = notListedError(strings.TrimPrefix(folder+"/Packages", "./"))
	for _, form := range indexForms {
		checksum := release.Checksums[path.Join(folder, form)]
		if checksum == "" && len(release.Checksums) > 0 {
			continue
		}
		// A mirror that is being updated may have another index under the usual name.
		if kind, digits, found := strings.Cut(checksum, ":"); found && release.ByHash {
			byHash := path.Join(dir, folder, "by-hash", strings.Replace(strings.ToUpper(kind), "MD5", "MD5Sum", 1), digits)
			if packages, err := r.packagesIn(ctx, byHash, checksum, deb.ReadPackages); !isAbsent(err) {
				return packages, err
			}
		}
		packages, err := r.packagesIn(ctx, path.Join(dir, folder, form), checksum, deb.ReadPackages)
		if !isAbsent(err) {
			return packages, err
		}
		absent = err
	}
	return nil, absent
}

// notListedError is the path of an index that a Release file lacks.
type notListedError string

func (e notListedError) Error() string {
	return words.Sprintf("its Release file does not list %s", string(e))
}

func (notListedError) Is(target error) bool { return target == fs.ErrNotExist }

// isAbsent also takes 403, which is how Amazon S3 and its like answer for a file that they lack.
func isAbsent(err error) bool {
	status, answered := errors.AsType[*web.StatusError](err)
	return errors.Is(err, fs.ErrNotExist) || answered && status.Code == http.StatusForbidden
}
