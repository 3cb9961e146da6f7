package program

import (
	"bytes"
	"crypto/sha256"
)

// hasHash reports whether an embedded file has the hash that the compiler stored beside it. That is the start of
// a SHA-256 sum, which each release of Go disguises in its own way.
func hasHash(content, stored []byte) bool {
	plain := sha256.Sum256(content)
	firstFlipped, allFlipped := plain, plain
	firstFlipped[0] ^= 0xff
	for i := range allFlipped {
		allFlipped[i] ^= 0xff
	}
	prefixed := sha256.Sum256(append([]byte{1}, content...))
	for _, sum := range [][sha256.Size]byte{plain, firstFlipped, allFlipped, prefixed} {
		if bytes.HasPrefix(sum[:], stored) {
			return true
		}
	}
	return false
}
