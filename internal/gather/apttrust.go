package gather

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deb/aptconf"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo/pgp"
	"github.com/gapready/gapready/osdetect"
)

// aptTrust tells whether apt will accept a local repository. It compares key IDs, and verifies nothing.
type aptTrust struct {
	root rootfs.Root
	// insecure lets apt read the index of what it cannot verify, and unauthenticated lets it install from that.
	insecure, unauthenticated bool
	keys                      func() []facts.Key
}

func newAptTrust(ctx context.Context, root rootfs.Root, release osdetect.Release, conf aptconf.Conf) aptTrust {
	onlyWarns := slices.Contains([]string{"14.04", "16.04", "8", "9"}, release.Series) // apt-get before 1.5
	return aptTrust{
		root:            root,
		insecure:        conf.Bool("acquire::allowinsecurerepositories", onlyWarns),
		unauthenticated: conf.Bool("apt::get::allowunauthenticated", false),
		keys:            sync.OnceValue(func() []facts.Key { return nodeKeys(ctx, root, true) }),
	}
}

func (a aptTrust) judge(folder *facts.Folder, entry sources.Entry, suite string) {
	insecure := a.insecure || entry.Insecure
	if folder.Fingerprint == "" || entry.Unverified || insecure && a.unauthenticated {
		return
	}
	folder.Untrusted = a.whyNot(sources.ReleaseDir(folder.Path, suite), entry.SignedBy)
	folder.Listed = folder.Untrusted != "" && insecure
}

func (a aptTrust) whyNot(dir string, signedBy []string) string {
	signature, err := releaseSignature(a.root, dir)
	if isAbsent(err) {
		return "it has no signed Release file"
	}
	signers := pgp.Signers(signature)
	if len(signers) == 0 || slices.ContainsFunc(signers, func(id pgp.ID) bool { return a.mayHaveKey(id, signedBy) }) {
		return ""
	}
	return fmt.Sprintf("apt has no usable copy of the key %016X, which signed it", signers[0])
}

// mayHaveKey leaves to apt what it cannot read: a fingerprint, a key in the source list itself, a keyring of another format.
func (a aptTrust) mayHaveKey(id pgp.ID, signedBy []string) bool {
	if len(signedBy) == 0 {
		return slices.Contains(a.keys(), facts.Key{ID: id})
	}
	return slices.ContainsFunc(signedBy, func(name string) bool {
		if !path.IsAbs(name) {
			return true
		}
		data, err := textfile.ReadRaw(a.root, name, textfile.MaxConfigSize)
		keys := pgp.Keys(data)
		return len(keys) == 0 && !isAbsent(err) || slices.ContainsFunc(keys, func(key pgp.Key) bool { return key.ID == id && current(key) })
	})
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
