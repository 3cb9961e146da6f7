package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/repo/pgp"
	"github.com/gapready/gapready/osdetect"
)

const errUnsigned = words.Error("its index is not signed")

// trust decides on an index from a mirror that is not secure. doubt is why nothing vouches for it, or nil.
func (r indexReader) trust(doubt error) error {
	switch {
	case doubt == nil:
		return nil
	case r.AllowUnauthenticated:
		r.repository.notes = append(r.repository.notes, words.Sprintf("%s could not be authenticated: %v.", r.place.label, doubt))
		return nil
	}
	return words.Errorf("it comes over plain HTTP, and %w; use an https address, give its key with --keyring, or pass --allow-unauthenticated", doubt)
}

// verifyDetached returns why the signature in a file of the repository does not vouch for an index, or nil.
func (r indexReader) verifyDetached(ctx context.Context, index []byte, signatureFile string) error {
	signature, err := r.mirror.readAll(ctx, signatureFile)
	if errors.Is(err, fs.ErrNotExist) {
		return errUnsigned
	}
	if err != nil {
		return err
	}
	var packets io.Reader = bytes.NewReader(signature)
	if block, err := armor.Decode(bytes.NewReader(signature)); err == nil {
		packets = block.Body
	}
	return r.verify(ctx, index, packets)
}

// verify returns why a signature does not vouch for an index, or nil.
func (r indexReader) verify(ctx context.Context, index []byte, signature io.Reader) error {
	_, err := openpgp.CheckDetachedSignature(r.keys(ctx), bytes.NewReader(index), signature, nil)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, pgperrors.ErrUnknownIssuer):
		return words.Errorf("its index is signed by a key that was not given")
	}
	return words.Errorf("the signature of its index does not verify (%w)", err)
}

// keys are the user's, and those that the source's entry names. For an apt entry that names none, they are apt's own
// on this machine. One that cannot be read or came insecurely is left out, and so vouches for nothing.
func (r indexReader) keys(ctx context.Context) openpgp.EntityList {
	keys := slices.Concat(r.userKeys, parseKeys([]byte(r.place.InlineKey)))
	addresses := r.place.Keys
	if len(addresses) == 0 && r.place.InlineKey == "" && r.system.Family == osdetect.Debian {
		addresses = r.aptKeyFiles()
	}
	for _, address := range addresses {
		if data, secure, err := r.readAddress(ctx, address); err == nil && secure {
			keys = append(keys, parseKeys(data)...)
		}
	}
	return keys
}

func (r *Reader) aptKeyFiles() []string {
	names, _ := r.filesIn("/etc/apt/trusted.gpg.d") // a key that cannot be listed vouches for nothing
	names = append(names, filepath.Join(r.Machine, "/etc/apt/trusted.gpg"))
	return slices.DeleteFunc(names, func(name string) bool { return filepath.Ext(name) != ".gpg" && filepath.Ext(name) != ".asc" })
}

func readKeyrings(names []string) (openpgp.EntityList, error) {
	var all openpgp.EntityList
	for _, name := range names {
		data, err := readLocal(name)
		if err != nil {
			return nil, words.Errorf("cannot read the keyring %s: %w", name, words.Cause(err))
		}
		keys := parseKeys(data)
		if len(keys) == 0 {
			return nil, words.Errorf("%s holds no OpenPGP key that gapready can use; `gpg --export` writes one", name)
		}
		all = append(all, keys...)
	}
	return all, nil
}

// parseKeys returns the keys that can be read, from bare packets or from any number of armored blocks.
func parseKeys(data []byte) openpgp.EntityList {
	const begin = "-----BEGIN PGP PUBLIC KEY BLOCK-----"
	text, _ := textfile.Decode(data)
	blocks := strings.Split(text, begin)[1:]
	if len(blocks) == 0 && !pgp.Armored(data) {
		keys, _ := openpgp.ReadKeyRing(bytes.NewReader(data))
		return keys
	}
	var all openpgp.EntityList
	for _, block := range blocks {
		keys, _ := openpgp.ReadArmoredKeyRing(strings.NewReader(begin + block))
		all = append(all, keys...)
	}
	return all
}
