package deb

import (
	"errors"
	"strings"
)

// Release maps the path of an index, from the Release file's folder, to its checksum: "sha256:" and hex digits.
type Release map[string]string

// ParseRelease reads a Release file, or the signed text of an InRelease file. It does not check the signature.
func ParseRelease(text string) (Release, error) {
	if strings.HasPrefix(text, "-----BEGIN PGP SIGNED MESSAGE-----") {
		var signed bool
		if text, _, signed = strings.Cut(text, "-----BEGIN PGP SIGNATURE-----"); !signed {
			return nil, errors.New("it is cut short before its signature")
		}
		_, text, _ = strings.Cut(text, "\n") // the Hash header that follows reads as a field
	}
	fields, err := fieldsOf([]byte(strings.TrimSpace(text)))
	if err != nil {
		return nil, err
	}
	release := Release{}
	for _, field := range []string{"md5sum", "sha1", "sha512", "sha256"} { // the last one wins
		for line := range strings.Lines(fields[field]) {
			columns := strings.Fields(line)
			if len(columns) != 3 {
				return nil, errors.New("a line of its checksums is cut short")
			}
			release[strings.TrimPrefix(columns[2], "./")] = strings.TrimSuffix(field, "sum") + ":" + columns[0]
		}
	}
	return release, nil
}
