// Package indexkey has the OpenPGP key with which gapready serve signs the index of a repository, and which fix pins on a node.
package indexkey

import (
	"bytes"
	"crypto"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
)

// ServedName is the file in which a server offers its public key. It lies in the folder of each repository.
const ServedName = "gapready-key.asc"

// Key is a public key, or a private one that can also sign.
type Key struct{ entity *openpgp.Entity }

// settings suit the oldest node, whose GnuPG 2.0 knows only RSA. Keys and signatures carry a date
// long past, because GnuPG refuses one from the future, and the clock of an offline node is often wrong.
func settings() *packet.Config {
	return &packet.Config{
		Algorithm: packet.PubKeyAlgoRSA, RSABits: 3072, DefaultHash: crypto.SHA256,
		Time:                                  func() time.Time { return time.Date(2010, time.January, 1, 0, 0, 0, 0, time.UTC) },
		NonDeterministicSignaturesViaNotation: new(false),
	}
}

// Load returns the private key in a file. If the file does not exist, Load first writes a new key that only its owner can read.
func Load(file string) (*Key, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		if err = create(file); err == nil {
			data, err = os.ReadFile(file)
		}
	}
	if err != nil {
		return nil, err
	}
	key, err := Parse(data)
	if err != nil || key.entity.PrivateKey == nil {
		return nil, words.Errorf("it holds no OpenPGP private key")
	}
	return key, nil
}

// create keeps the key of another process that was quicker.
func create(file string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	entity, err := openpgp.NewEntity("gapready serve", "", "", settings())
	if err != nil {
		return err
	}
	entity.Subkeys = nil // nothing is encrypted
	data, err := armored(openpgp.PrivateKeyType, func(w io.Writer) error { return entity.SerializePrivate(w, settings()) })
	if err != nil {
		return err
	}
	temp := fmt.Sprintf("%s.%X", file, entity.PrimaryKey.KeyId)
	defer os.Remove(temp)
	if err := rootfs.Create(temp, data, func() error { return nil }); err != nil {
		return err
	}
	if err := rootfs.Move(temp, file); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Parse reads a file with one key, as text or as bare packets.
func Parse(data []byte) (*Key, error) {
	entity, err := openpgp.ReadEntity(packet.NewReader(packets(data)))
	if err != nil {
		return nil, err
	}
	return &Key{entity}, nil
}

// Fingerprint returns the key's fingerprint as gpg prints it, without the spaces.
func (k *Key) Fingerprint() string { return fmt.Sprintf("%X", k.entity.PrimaryKey.Fingerprint) }

// Armored returns the public key as text, which is the form that yum and dnf read.
func (k *Key) Armored() ([]byte, error) { return armored(openpgp.PublicKeyType, k.entity.Serialize) }

// Binary returns the public key as bare packets, which is the form that every apt reads.
func (k *Key) Binary() ([]byte, error) {
	var out bytes.Buffer
	err := k.entity.Serialize(&out)
	return out.Bytes(), err
}

// Sign returns a detached signature of an index, as text.
func (k *Key) Sign(index []byte) ([]byte, error) {
	return armored(openpgp.SignatureType, func(w io.Writer) error {
		return openpgp.DetachSign(w, k.entity, bytes.NewReader(index), settings())
	})
}

// Signed reports whether signature is this key's valid signature of the index.
func (k *Key) Signed(index, signature []byte) bool {
	_, err := openpgp.CheckDetachedSignature(openpgp.EntityList{k.entity}, bytes.NewReader(index), packets(signature), settings())
	return err == nil
}

func packets(data []byte) io.Reader {
	if block, err := armor.Decode(bytes.NewReader(data)); err == nil {
		return block.Body
	}
	return bytes.NewReader(data)
}

func armored(blockType string, write func(io.Writer) error) ([]byte, error) {
	var out bytes.Buffer
	encoder, err := armor.Encode(&out, blockType, nil)
	if err != nil {
		return nil, err
	}
	err = errors.Join(write(encoder), encoder.Close())
	return append(out.Bytes(), '\n'), err
}
