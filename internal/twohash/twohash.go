// Package twohash feeds the same bytes to two hashes, faster than one after the other where it can.
//
// Each SHA-256 instruction of x86 waits for the one before it, so a core has time for a second hash in between.
// No library offers that. BenchmarkWriter measures the gain; everything but whole blocks is left to crypto/sha256.
package twohash

import (
	"crypto/sha256"
	"encoding"
	"encoding/binary"
	"hash"
	"io"
	"strings"
)

// Writer writes to both hashes, which may be of any kind and may have been written to before.
func Writer(a, b hash.Hash) io.Writer {
	first, firstFits := a.(resumable)
	second, secondFits := b.(resumable)
	if canInterleave() && firstFits && secondFits && save(first).isSHA256() && save(second).isSHA256() {
		return pair{first, second}
	}
	return io.MultiWriter(a, b)
}

type resumable interface {
	hash.Hash
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// pair is two SHA-256 hashes.
type pair [2]resumable

func (p pair) Write(data []byte) (int, error) {
	// Each hash first fills the block that it has begun, so they go on from different offsets.
	var rest [2][]byte
	for i, h := range p {
		fill := min(int(-save(h).length()%sha256.BlockSize), len(data))
		h.Write(data[:fill])
		rest[i] = data[fill:]
	}
	size := min(len(rest[0]), len(rest[1])) / sha256.BlockSize * sha256.BlockSize
	if size > 0 {
		saved := [2]state{save(p[0]), save(p[1])}
		words := [2][8]uint32{saved[0].words(), saved[1].words()}
		interleave(&words, rest[0][:size], rest[1][:size])
		for i, h := range p {
			if err := h.UnmarshalBinary(saved[i].advanced(words[i], size)); err != nil {
				return 0, err
			}
		}
	}
	p[0].Write(rest[0][size:])
	p[1].Write(rest[1][size:])
	return len(data), nil
}

// state is how crypto/sha256 saves a hash: a mark, eight words, the begun block, and the length so far.
type state []byte

const (
	stateMark = "sha\x03"
	lengthAt  = len(stateMark) + sha256.Size + sha256.BlockSize
)

// registerOrder is the order of the words in the instructions' two registers: FEBA and HGDC.
var registerOrder = [8]int{5, 4, 1, 0, 7, 6, 3, 2}

func save(h resumable) state {
	saved, _ := h.MarshalBinary() // what fails is not SHA-256
	return saved
}

func (s state) isSHA256() bool {
	return len(s) == lengthAt+8 && strings.HasPrefix(string(s), stateMark)
}

func (s state) length() uint64 { return binary.BigEndian.Uint64(s[lengthAt:]) }

func (s state) words() (words [8]uint32) {
	for i, at := range registerOrder {
		words[i] = binary.BigEndian.Uint32(s[len(stateMark)+4*at:])
	}
	return words
}

// advanced alters the state to what it is after size more bytes, which gave these words.
func (s state) advanced(words [8]uint32, size int) state {
	for i, at := range registerOrder {
		binary.BigEndian.PutUint32(s[len(stateMark)+4*at:], words[i])
	}
	binary.BigEndian.PutUint64(s[lengthAt:], s.length()+uint64(size))
	return s
}
