package rpmfile

import (
	"bytes"
	"io"

	"github.com/gapready/gapready/internal/base/words"
)

// Tags of the signature header that hold an OpenPGP signature.
const (
	sigDSA tag = 267
	sigRSA tag = 268
	sigPGP tag = 1002
	sigGPG tag = 1005
)

// Signature returns the OpenPGP signature at the start of a package file, or nil if none can be read.
func Signature(r io.Reader) []byte {
	if _, err := io.CopyN(io.Discard, r, leadSize); err != nil {
		return nil
	}
	signatures, err := readHeader(r)
	if err != nil {
		return nil
	}
	for _, kind := range []tag{sigRSA, sigDSA, sigPGP, sigGPG} {
		if signature := signatures.binary(kind); len(signature) > 0 {
			return signature
		}
	}
	return nil
}

// Signed returns a package's OpenPGP signature, and the bytes that it is made over. The signature covers all of the
// package: either directly, or through the header's checksum of the payload, which Signed has then verified.
func Signed(r io.Reader, size int64) (signature []byte, signed io.Reader, err error) {
	_, both, err := readHead(r, size)
	if err != nil {
		return nil, nil, err
	}
	header := bytes.NewReader(both.main.raw)
	for _, kind := range []tag{sigPGP, sigGPG} {
		if signature := both.signature.binary(kind); len(signature) > 0 {
			return signature, io.MultiReader(header, r), nil
		}
	}
	algorithm := both.main.number(tagPayloadAlgo)
	coversPayload := both.main.text(tagPayloadDigest) != "" && (algorithm == algoSHA256 || algorithm == algoSHA512)
	for _, kind := range []tag{sigRSA, sigDSA} {
		if signature := both.signature.binary(kind); len(signature) > 0 && coversPayload {
			return signature, header, checkPayload(r, both.signature, both.main)
		}
	}
	return nil, nil, words.Errorf("it is not signed")
}
