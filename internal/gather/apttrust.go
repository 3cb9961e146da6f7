package gather

import (
	"context"
	"io/fs"
	"path"
	"sync"
	"time"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deb"
	"github.com/gapready/gapready/internal/deb/apttrust"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo/pgp"
)

// aptKeyring looks at what decides whether apt accepts the local repositories of a node.
type aptKeyring struct {
	node nodeFiles
	// trusted returns the keys that apt uses for a source that names none.
	trusted func() []pgp.ID
}

func newAptKeyring(ctx context.Context, node nodeFiles) aptKeyring {
	return aptKeyring{node: node, trusted: sync.OnceValue(func() []pgp.ID {
		var trusted []pgp.ID
		for _, key := range nodeKeys(ctx, node.root, true) {
			if key.File == "" {
				trusted = append(trusted, key.ID)
			}
		}
		return trusted
	})}
}

// observe looks at the signature of the suite in dir, and at the keys that the entry lets apt use.
func (a aptKeyring) observe(entry sources.Entry, dir, suite string) apttrust.Source {
	dir = sources.ReleaseDir(dir, suite)
	signature, err := releaseSignature(a.node.root, dir)
	a.node.ok(dir, err)
	return a.withKeys(entry, signature, err, a.validUntil(dir))
}

// observeServed is observe for a repository that is not on the node.
func (a aptKeyring) observeServed(files fs.FS, entry sources.Entry, suite string) apttrust.Source {
	dir := sources.ReleaseDir(".", suite)
	signature, err := releaseSignature(files, dir)
	text, readErr := textfile.Read(files, path.Join(dir, "InRelease"))
	if readErr != nil {
		text, _ = textfile.Read(files, path.Join(dir, "Release"))
	}
	release, _ := deb.ParseRelease(text) // one that is absent or damaged has no date
	return a.withKeys(entry, signature, err, release.ValidUntil)
}

// withKeys returns what apt knows of a source: its signature and the keys that it may use. err is from reading the signature.
func (a aptKeyring) withKeys(entry sources.Entry, signature []byte, err error, validUntil time.Time) apttrust.Source {
	source := apttrust.Source{
		Trusted:         entry.Unverified,
		Insecure:        entry.Insecure,
		Unsigned:        isAbsent(err),
		Signers:         pgp.Signers(signature),
		ValidUntil:      validUntil,
		CheckValidUntil: entry.CheckValidUntil,
	}
	if len(entry.SignedBy) == 0 {
		source.Keys = a.trusted()
	}
	for _, name := range entry.SignedBy {
		if !path.IsAbs(name) {
			source.OtherKeys = true
			continue
		}
		data, err := textfile.ReadRaw(a.node.root, name, textfile.MaxConfigSize)
		a.node.ok(name, err)
		keys := pgp.Keys(data)
		if len(keys) == 0 && !isAbsent(err) {
			source.OtherKeys = true
		}
		for _, key := range keys {
			if current(key) {
				source.Keys = append(source.Keys, key.ID)
			}
		}
	}
	return source
}

// validUntil finds no date in a Release file that is damaged, which the search for missing files reports.
func (a aptKeyring) validUntil(dir string) time.Time {
	text := a.node.text(path.Join(dir, "InRelease"))
	if text == "" {
		text = a.node.text(path.Join(dir, "Release"))
	}
	release, _ := deb.ParseRelease(text)
	return release.ValidUntil
}

func current(key pgp.Key) bool { return key.Expires.IsZero() || key.Expires.After(time.Now()) }

func releaseSignature(fsys fs.FS, dir string) ([]byte, error) {
	signature, err := textfile.ReadRaw(fsys, path.Join(dir, "InRelease"), textfile.MaxConfigSize)
	if err == nil {
		return signature, nil
	}
	if _, err := fs.Stat(fsys, path.Join(dir, "Release")); err != nil {
		return nil, err
	}
	return textfile.ReadRaw(fsys, path.Join(dir, "Release.gpg"), textfile.MaxConfigSize)
}
