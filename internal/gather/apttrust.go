package gather

import (
	"context"
	"io/fs"
	"path"
	"sync"
	"time"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deb/apttrust"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo/pgp"
)

// aptKeyring looks at what decides whether apt accepts the local repositories of a node.
type aptKeyring struct {
	root rootfs.Root
	// trusted returns the keys that apt uses for a source that names none.
	trusted func() []pgp.ID
}

func newAptKeyring(ctx context.Context, root rootfs.Root) aptKeyring {
	return aptKeyring{root: root, trusted: sync.OnceValue(func() []pgp.ID {
		var trusted []pgp.ID
		for _, key := range nodeKeys(ctx, root, true) {
			if key.File == "" {
				trusted = append(trusted, key.ID)
			}
		}
		return trusted
	})}
}

// observe looks at the signature of the suite in dir, and at the keys that the entry lets apt use.
func (a aptKeyring) observe(entry sources.Entry, dir, suite string) apttrust.Source {
	signature, err := releaseSignature(a.root, sources.ReleaseDir(dir, suite))
	source := apttrust.Source{
		Trusted:  entry.Unverified,
		Insecure: entry.Insecure,
		Unsigned: isAbsent(err),
		Signers:  pgp.Signers(signature),
	}
	if len(entry.SignedBy) == 0 {
		source.Keys = a.trusted()
	}
	for _, name := range entry.SignedBy {
		if !path.IsAbs(name) {
			source.OtherKeys = true
			continue
		}
		data, err := textfile.ReadRaw(a.root, name, textfile.MaxConfigSize)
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
