// Package rpmfile reads an RPM package file and checks it against its own digests. It also builds empty packages.
package rpmfile

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// Magic starts every package.
const Magic = "\xed\xab\xee\xdb"

const leadSize = 96

// Package is what a package's header says. Its texts are as stored, and need not be UTF-8.
type Package struct {
	Name, Version, Release, Arch string
	Epoch                        uint64
	// Source and Delta mark the files that cannot be installed as they are.
	Source, Delta bool
	// Module is the label of the module that the package belongs to, if any.
	Module string
	// Compressor is that of the payload, such as xz.
	Compressor string

	Summary, Description, Packager, URL          string
	License, Vendor, Group, BuildHost, SourceRPM string
	BuildTime, InstalledSize, ArchiveSize        uint64
	// HeaderStart and HeaderEnd are where the main header lies in the file.
	HeaderStart, HeaderEnd int64

	Dependencies [Kinds][]Dependency
	Files        []File
	// Changes are the newest few, newest first.
	Changes []Change
}

// File is a path that a package owns. Dir ends in a slash.
type File struct {
	Dir, Base     string
	Folder, Ghost bool
}

// Change is one entry of the changelog.
type Change struct {
	Time         uint64
	Author, Text string
}

// Read reads a package file of size bytes to its end. Signatures are not checked.
func Read(r io.Reader, size int64) (*Package, error) {
	pkg, err := read(r, size)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, words.Errorf("it is cut short after %d bytes", size)
	}
	return pkg, err
}

func read(r io.Reader, size int64) (*Package, error) {
	pkg, both, err := readHead(r, size)
	if err != nil || pkg.Delta { // its digests are those of the package that it rebuilds
		return pkg, err
	}
	return pkg, checkPayload(r, both.signature, both.main)
}

// headers are the two that come before a package's payload.
type headers struct{ signature, main *header }

func readHead(r io.Reader, size int64) (*Package, *headers, error) {
	lead := make([]byte, leadSize)
	if _, err := io.ReadFull(r, lead); err != nil {
		return nil, nil, err
	}
	if string(lead[:len(Magic)]) != Magic {
		return nil, nil, words.Errorf("it is not an RPM package")
	}
	signature, err := readHeader(r)
	if err != nil {
		return nil, nil, err
	}
	if !isSoundLead(lead) || !signature.isSoundSignature() {
		return nil, nil, errSignatureHeader
	}
	gap := make([]byte, padding(len(signature.raw), 8))
	if _, err := io.ReadFull(r, gap); err != nil {
		return nil, nil, err
	}
	start := int64(leadSize + len(signature.raw) + len(gap))
	if err := checkSize(signature, start, size); err != nil {
		return nil, nil, err
	}
	main, err := readHeader(r)
	if err != nil {
		return nil, nil, err
	}
	pkg := parse(signature, main)
	pkg.HeaderStart = start
	pkg.HeaderEnd = start + int64(len(main.raw))
	switch {
	case signature.err != nil, main.err != nil:
		return nil, nil, errHeader
	case pkg.Name == "", pkg.Version == "":
		return nil, nil, errHeader
	case !pkg.Delta && !headerMatches(signature, main):
		return nil, nil, words.Errorf("its header does not match its checksum")
	}
	return pkg, &headers{signature, main}, nil
}

func padding(size, unit int) int { return (unit - size%unit) % unit }

func checkSize(signature *header, start, size int64) error {
	declared := signature.number(sigLongSize, sigSize)
	if declared == 0 {
		return nil
	}
	want := uint64(start) + declared
	switch {
	case want > uint64(size):
		return words.Errorf("it is cut short: it has %d of its %d bytes", size, want)
	case want < uint64(size):
		return words.Errorf("it has %d bytes, and should have %d", size, want)
	}
	return nil
}

// headerMatches checks each digest that is there, as rpm does.
func headerMatches(signature, main *header) bool {
	matches := func(want string, sum []byte) bool {
		return want == "" || strings.EqualFold(want, hex.EncodeToString(sum))
	}
	sha256Sum := sha256.Sum256(main.raw)
	sha1Sum := sha1.Sum(main.raw)
	return matches(signature.text(sigSHA256), sha256Sum[:]) && matches(signature.text(sigSHA1), sha1Sum[:])
}

// checkPayload checks the digest that rpm 4.14 and later write, and the older one of header and payload.
// rpm refuses a package if either is wrong.
func checkPayload(payload io.Reader, signature, main *header) error {
	var sums []io.Writer
	wanted := map[hash.Hash]string{}
	expect := func(sum hash.Hash, want string) {
		if want != "" {
			sums = append(sums, sum)
			wanted[sum] = want
		}
	}
	switch main.number(tagPayloadAlgo) {
	case algoSHA256, 0:
		expect(sha256.New(), main.text(tagPayloadDigest))
	case algoSHA512:
		expect(sha512.New(), main.text(tagPayloadDigest))
	}
	legacy := md5.New()
	legacy.Write(main.raw)
	expect(legacy, hex.EncodeToString(signature.binary(sigMD5)))
	if len(sums) == 0 {
		return words.Errorf("it has no checksum of its content")
	}
	if _, err := io.Copy(io.MultiWriter(sums...), payload); err != nil {
		return err
	}
	for sum, want := range wanted {
		if hex.EncodeToString(sum.Sum(nil)) != want {
			return words.Errorf("its content does not match its checksum")
		}
	}
	return nil
}
