// Package apttrust tells whether apt will accept a repository, from what was seen of it and of the node's keys.
// It compares key IDs, and verifies nothing.
package apttrust

import (
	"slices"
	"time"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb/aptconf"
	"github.com/gapready/gapready/internal/repo/pgp"
)

// Policy is what apt allows of a repository that it cannot verify.
type Policy struct {
	// Insecure lets it read the index, and Unauthenticated lets it install from that.
	Insecure, Unauthenticated bool
	// ChecksDates makes it refuse a Release file that has expired, unless the source says otherwise.
	ChecksDates bool
}

// PolicyOf returns the policy of a node of this series of Debian or Ubuntu.
func PolicyOf(conf aptconf.Conf, series string) Policy {
	onlyWarns := slices.Contains([]string{"14.04", "16.04", "8", "9"}, series) // apt-get before 1.5
	return Policy{
		Insecure:        conf.Bool("acquire::allowinsecurerepositories", onlyWarns),
		Unauthenticated: conf.Bool("apt::get::allowunauthenticated", false),
		ChecksDates:     conf.Bool("acquire::check-valid-until", true) && conf.Bool("acquire::check-date", true),
	}
}

// Source is what was seen of one suite of a source.
type Source struct {
	// Trusted and Insecure are its options trusted and allow-insecure.
	Trusted, Insecure bool
	// Unsigned says that it has neither InRelease, nor Release with Release.gpg.
	Unsigned bool
	// Signers made its signature. There are none if that cannot be read.
	Signers []pgp.ID
	// Keys are those that apt may use for it, and that have not expired.
	Keys []pgp.ID
	// OtherKeys says that it also names keys that were not read: a fingerprint, a key in the source list itself,
	// or a keyring of another format.
	OtherKeys bool
	// ValidUntil is the date in its Release file, if any, and CheckValidUntil its option of that name.
	ValidUntil      time.Time
	CheckValidUntil string
}

// Judge returns why apt will not install from the source, or nothing, and whether apt-get update passes all the same.
// What could not be read is left to apt.
func (p Policy) Judge(s Source) (untrusted string, listed bool) {
	insecure := p.Insecure || s.Insecure
	hasKey := slices.ContainsFunc(s.Signers, func(id pgp.ID) bool { return slices.Contains(s.Keys, id) })
	switch {
	case s.Trusted, insecure && p.Unauthenticated:
		return "", false
	case s.Unsigned:
		return words.Sprintf("it has no signed Release file"), insecure
	case hasKey, s.OtherKeys, len(s.Signers) == 0:
		return "", false
	}
	return words.Sprintf("it is signed by the key %016X, and apt has no usable copy of that key", s.Signers[0]), insecure
}

// Expired says whether apt refuses the source for its date, which it does even if the source is trusted.
func (p Policy) Expired(s Source, now time.Time) bool {
	return aptconf.Bool(s.CheckValidUntil, p.ChecksDates) && !s.ValidUntil.IsZero() && s.ValidUntil.Before(now)
}
