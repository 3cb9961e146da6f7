// Package rpmfile reads an RPM package file and checks it against its own digests. It also builds empty packages.
package rpmfile

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/gapready/gapready/internal/twohash"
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

	Summary, Description, Packager, URL          string
	License, Vendor, Group, BuildHost, SourceRPM string
	BuildTime, InstalledSize, ArchiveSize        uint64
	// HeaderStart and HeaderEnd are where the main header lies in the file.
	HeaderStart, HeaderEnd int64
	// SHA256 is of the whole file, in hex. A delta has none.
	SHA256 string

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
		return nil, fmt.Errorf("it is cut short after %d bytes", size)
	}
	return pkg, err
}

func read(file io.Reader, size int64) (*Package, error) {
	whole := sha256.New()
	r := io.TeeReader(file, whole)
	lead := make([]byte, leadSize)
	if _, err := io.ReadFull(r, lead); err != nil {
		return nil, err
	}
	if string(lead[:len(Magic)]) != Magic {
		return nil, errors.New("it is not an RPM package")
	}
	signature, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	start := int64(leadSize + len(signature.raw) + padding(len(signature.raw), 8))
	if _, err := io.ReadFull(r, lead[:padding(len(signature.raw), 8)]); err != nil {
		return nil, err
	}
	if err := checkSize(signature, start, size); err != nil {
		return nil, err
	}
	main, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	pkg := parse(signature, main)
	pkg.HeaderStart, pkg.HeaderEnd = start, start+int64(len(main.raw))
	switch {
	case signature.err != nil || main.err != nil || pkg.Name == "" || pkg.Version == "":
		return nil, errHeader
	case pkg.Delta: // its digests are those of the package that it rebuilds
		return pkg, nil
	case !headerMatches(signature, main):
		return nil, errors.New("its header does not match its checksum")
	}
	err = checkPayload(file, whole, signature, main)
	pkg.SHA256 = hex.EncodeToString(whole.Sum(nil))
	return pkg, err
}

func padding(size, unit int) int { return (unit - size%unit) % unit }

func checkSize(signature *header, start, size int64) error {
	declared := signature.number(sigLongSize, sigSize)
	switch want := uint64(start) + declared; {
	case declared != 0 && want > uint64(size):
		return fmt.Errorf("it is cut short: it has %d of its %d bytes", size, want)
	case declared != 0 && want < uint64(size):
		return fmt.Errorf("it has %d bytes, and should have %d", size, want)
	}
	return nil
}

func headerMatches(signature, main *header) bool {
	if want := signature.text(sigSHA256); want != "" {
		return want == fmt.Sprintf("%x", sha256.Sum256(main.raw))
	}
	want := signature.text(sigSHA1)
	return want == "" || want == fmt.Sprintf("%x", sha1.Sum(main.raw))
}

// checkPayload uses the digest that rpm 4.14 and later write, or else the older one of header and payload.
// The payload also goes to whole.
func checkPayload(payload io.Reader, whole hash.Hash, signature, main *header) error {
	const algoSHA256, algoSHA512 = 8, 10
	var sum hash.Hash
	want := main.text(tagPayloadDigest)
	switch algo := main.number(tagPayloadAlgo); {
	case want != "" && (algo == algoSHA256 || algo == 0):
		sum = sha256.New()
	case want != "" && algo == algoSHA512:
		sum = sha512.New()
	default:
		if want = hex.EncodeToString(signature.binary(sigMD5)); want == "" {
			return errors.New("it has no checksum of its content")
		}
		sum = md5.New()
		sum.Write(main.raw)
	}
	if _, err := io.Copy(twohash.Writer(whole, sum), payload); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != want {
		return errors.New("its content does not match its checksum")
	}
	return nil
}
