package rpmfile

import "io"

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
