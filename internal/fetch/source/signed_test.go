package source

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"

	"github.com/gapready/gapready/internal/dev/rig"
)

// gpg 2 makes no version 3 signature, so this one is put together by RFC 4880.
func TestVersion3Signature(t *testing.T) {
	key, err := openpgp.NewEntity("vendor", "", "", nil)
	rig.Must(t, err)
	const hashed = "\x00\x60\x00\x00\x00"
	sum := sha256.Sum256([]byte("header" + hashed))
	number, err := rsa.SignPKCS1v15(nil, key.PrivateKey.PrivateKey.(*rsa.PrivateKey), crypto.SHA256, sum[:])
	rig.Must(t, err)
	body := slices.Concat([]byte("\x03\x05"+hashed), binary.BigEndian.AppendUint64(nil, key.PrimaryKey.KeyId), []byte{1, 8}, sum[:2], []byte{8, 0}, number)
	signature := slices.Concat(binary.BigEndian.AppendUint16([]byte{0x89}, uint16(len(body))), body)
	keys := openpgp.EntityList{key}
	rig.Must(t, verifyRPMSignature(keys, signature, strings.NewReader("header")))
	if verifyRPMSignature(keys, signature, strings.NewReader("changed")) == nil || verifyRPMSignature(nil, signature, strings.NewReader("header")) == nil {
		t.Error("a changed header or an unknown key was accepted")
	}
}
