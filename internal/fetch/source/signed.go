package source

import (
	"bufio"
	"bytes"
	"crypto"
	"crypto/rsa"
	"encoding/binary"
	"io"
	"slices"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/rpm/rpmfile"
)

// CheckSignature verifies a downloaded package, if its repository is trusted only by the signatures of its packages.
func (r *Repository) CheckSignature(file io.Reader, size int64) error {
	if r.packageKeys == nil {
		return nil
	}
	signature, signed, err := rpmfile.Signed(bufio.NewReader(file), size)
	if err == nil {
		err = verifyRPMSignature(r.packageKeys, signature, signed)
	}
	if err != nil {
		return words.Errorf("it comes over plain HTTP, and is not signed by a trusted key (%w)", err)
	}
	return nil
}

// verifyRPMSignature also takes version 3 signatures, which most RPM systems still make and the OpenPGP library has dropped.
func verifyRPMSignature(keys openpgp.EntityList, signature []byte, signed io.Reader) error {
	opaque, err := packet.NewOpaqueReader(bytes.NewReader(signature)).Next()
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(opaque.Contents, []byte{3}) {
		_, err := openpgp.CheckDetachedSignature(keys, signed, bytes.NewReader(signature), nil)
		return err
	}
	// The layout is that of RFC 4880, section 5.2.2.
	var head struct {
		Version, HashedLength byte
		Hashed                [5]byte
		KeyID                 uint64
		KeyKind, HashKind     byte
		HashStart, Bits       uint16
	}
	length, err := binary.Decode(opaque.Contents, binary.BigEndian, &head)
	if err != nil {
		return err
	}
	kind, known := map[byte]crypto.Hash{2: crypto.SHA1, 8: crypto.SHA256, 9: crypto.SHA384, 10: crypto.SHA512}[head.HashKind]
	if !known {
		return words.Errorf("its signature uses a hash that is unknown or unsafe")
	}
	sum := kind.New()
	if _, err := io.Copy(sum, io.MultiReader(signed, bytes.NewReader(head.Hashed[:]))); err != nil {
		return err
	}
	number := opaque.Contents[length:]
	for _, key := range keys.KeysById(head.KeyID) {
		if public, isRSA := key.PublicKey.PublicKey.(*rsa.PublicKey); isRSA && len(number) <= public.Size() {
			return rsa.VerifyPKCS1v15(public, kind, sum.Sum(nil), slices.Concat(make([]byte, public.Size()-len(number)), number))
		}
	}
	return words.Errorf("it is signed by the key %016X", head.KeyID)
}
