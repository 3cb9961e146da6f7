// Package pgp tells which OpenPGP keys a file holds and which key made a signature (RFC 9580, sections 4 to 6).
//
// It verifies nothing. It only decides whether the package manager has what it needs to verify.
package pgp

import (
	"crypto/sha1"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"time"
)

// ID is the long ID of a key.
type ID uint64

// Key is a version 4 key or subkey, the only kind that distributions sign with.
type Key struct {
	ID ID
	// Expires is zero for a key that never does.
	Expires time.Time
}

const (
	signatureTag    = 2
	secretKeyTag    = 5
	keyTag          = 6
	secretSubkeyTag = 7
	subkeyTag       = 14
)

// The types of a signature's subpackets.
const (
	subCreated     = 2
	subKeyLifetime = 9
	subIssuer      = 16
	subFingerprint = 33
)

// Armored says whether the data is text and not bare packets, whose first bit is always set.
func Armored(data []byte) bool { return len(data) > 0 && data[0]&0x80 == 0 }

// Keys returns the keys and subkeys in a key file, as far as it can be read.
func Keys(data []byte) []Key {
	var ring keyring
	eachPacket(data, func(tag byte, body []byte) {
		switch tag {
		case keyTag, subkeyTag:
			ring.addKey(body, tag == subkeyTag)
		case signatureTag:
			ring.addSignature(parseSignature(body))
		}
	})
	return ring.keys
}

// OnlyPublicKeys says that a file holds OpenPGP public keys, and no private key.
func OnlyPublicKeys(data []byte) bool {
	private := strings.Contains(string(data), "PRIVATE KEY")
	eachPacket(data, func(tag byte, _ []byte) { private = private || tag == secretKeyTag || tag == secretSubkeyTag })
	return !private && len(Keys(data)) > 0
}

// keyring takes the packets of a key file in order. A signature is about the last key before it.
type keyring struct {
	keys []Key
	// primary is the index of the last key that is not a subkey.
	primary int
	// created is when the last key was made, and signed is when its owner last signed it.
	created, signed time.Time
}

func (r *keyring) addKey(body []byte, isSubkey bool) {
	if len(body) <= 5 || body[0] != 4 {
		return
	}
	fingerprint := sha1.Sum(append([]byte{0x99, byte(len(body) >> 8), byte(len(body))}, body...))
	key := Key{ID: ID(binary.BigEndian.Uint64(fingerprint[12:]))}
	if isSubkey && len(r.keys) > 0 {
		key.Expires = r.keys[r.primary].Expires
	} else {
		r.primary = len(r.keys)
	}
	r.keys = append(r.keys, key)
	r.created = timeOf(body[1:])
	r.signed = time.Time{}
}

// addSignature lets the owner's newest signature say how long the last key lasts.
func (r *keyring) addSignature(s signature) {
	if len(r.keys) == 0 || s.issuer != r.keys[r.primary].ID || s.created.Before(r.signed) {
		return
	}
	r.signed = s.created
	last := len(r.keys) - 1
	if s.lifetime > 0 {
		r.keys[last].Expires = r.created.Add(s.lifetime)
	} else if last == r.primary {
		r.keys[last].Expires = time.Time{}
	}
}

// Signers returns the keys that made the signatures in a detached signature or a signed text.
func Signers(data []byte) []ID {
	var signers []ID
	eachPacket(data, func(tag byte, body []byte) {
		if tag == signatureTag {
			if issuer := parseSignature(body).issuer; issuer != 0 {
				signers = append(signers, issuer)
			}
		}
	})
	return signers
}

// IsSignature says whether data is a whole signature packet, of a version that is in use.
func IsSignature(data []byte) bool {
	var found bool
	eachPacket(data, func(tag byte, body []byte) {
		found = tag == signatureTag && len(body) > 0 && slices.Contains([]byte{3, 4, 5, 6}, body[0])
	})
	return found
}

type signature struct {
	issuer   ID
	created  time.Time
	lifetime time.Duration
}

func parseSignature(body []byte) (s signature) {
	if len(body) >= 15 && body[0] == 3 {
		return signature{issuer: ID(binary.BigEndian.Uint64(body[7:]))}
	}
	if len(body) < 4 || body[0] != 4 {
		return s
	}
	rest := cursor(body[4:])
	for range 2 { // the hashed subpackets, then the others
		for area := rest.take(rest.number(2)); len(area) > 0; {
			s.addSubpacket(area.take(area.length(255)))
		}
	}
	return s
}

func (s *signature) addSubpacket(packet []byte) {
	if len(packet) == 0 {
		return
	}
	const critical = 0x80
	kind := packet[0] &^ critical
	value := packet[1:]
	switch {
	case kind == subCreated && len(value) == 4:
		s.created = timeOf(value)
	case kind == subKeyLifetime && len(value) == 4:
		s.lifetime = time.Duration(binary.BigEndian.Uint32(value)) * time.Second
	case kind == subIssuer && len(value) == 8, kind == subFingerprint && len(value) == 21:
		s.issuer = ID(binary.BigEndian.Uint64(value[len(value)-8:]))
	}
}

func timeOf(data []byte) time.Time { return time.Unix(int64(binary.BigEndian.Uint32(data)), 0) }

func eachPacket(data []byte, use func(tag byte, body []byte)) {
	if Armored(data) {
		data = dearmor(string(data))
	}
	for rest := cursor(data); len(rest) > 0 && rest[0]&0x80 != 0; {
		header := byte(rest.number(1))
		isNewFormat := header&0x40 != 0
		if isNewFormat {
			use(header&0x3f, rest.take(rest.length(224)))
		} else {
			use(header>>2&0x0f, rest.take(rest.number(1<<(header&3))))
		}
	}
}

// dearmor joins the key and signature blocks of a text.
func dearmor(text string) []byte {
	var data []byte
	var block strings.Builder
	inside := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		isHeader := strings.Contains(line, ":")
		isChecksum := len(line) == 5 && line[0] == '='
		switch {
		case line == "-----BEGIN PGP PUBLIC KEY BLOCK-----" || line == "-----BEGIN PGP SIGNATURE-----":
			inside = true
			block.Reset()
		case inside && strings.HasPrefix(line, "-----END"):
			if decoded, err := base64.StdEncoding.DecodeString(block.String()); err == nil {
				data = append(data, decoded...)
			}
			inside = false
		case inside && !isHeader && !isChecksum:
			block.WriteString(line)
		}
	}
	return data
}

// cursor reads from the front of its bytes. Past their end it gives nothing.
type cursor []byte

func (c *cursor) take(n uint64) cursor {
	if n > uint64(len(*c)) {
		*c = nil
		return nil
	}
	front := (*c)[:n]
	*c = (*c)[n:]
	return front
}

func (c *cursor) number(size uint64) (n uint64) {
	for _, b := range c.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

// length reads a length of one, two or five bytes. A first byte from 192 to below twoByteEnd starts one of two.
func (c *cursor) length(twoByteEnd uint64) uint64 {
	first := c.number(1)
	switch {
	case first < 192:
		return first
	case first < twoByteEnd:
		return (first-192)<<8 + c.number(1) + 192
	}
	return c.number(4)
}
