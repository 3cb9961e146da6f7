// Package yumtrust tells whether yum or dnf will accept a signature, from what was seen of it and of the keys
// that a source may use. It compares key IDs, and verifies nothing.
package yumtrust

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/repo/pgp"
)

// Keys are those that the manager can get for one source without the internet.
type Keys struct {
	IDs []pgp.ID
	// Others says that the source also names keys that were not read, as on an internal server.
	Others bool
}

// WhyNotIndex returns why repo_gpgcheck refuses an index with these signers, or nothing.
// Only the keys that the source's gpgkey names count for that.
func (k Keys) WhyNotIndex(signers []pgp.ID) string {
	switch {
	case len(signers) == 0:
		return words.Sprintf("repo_gpgcheck is on, and it has no signature in repodata/repomd.xml.asc")
	case !k.mayHave(signers):
		return words.Sprintf("repo_gpgcheck is on, and gpgkey names no file on the node with the key %016X, which signed its index", signers[0])
	}
	return ""
}

// WhyNotPackage returns why gpgcheck refuses a package with these signers, or nothing.
// The keys that rpm has imported count for that too.
func (k Keys) WhyNotPackage(signers []pgp.ID) string {
	switch {
	case len(signers) == 0:
		return words.Sprintf("gpgcheck is on, and there is no signature")
	case !k.mayHave(signers):
		return words.Sprintf("gpgcheck is on, and the key %016X is neither imported nor in a file on the node that gpgkey names", signers[0])
	}
	return ""
}

func (k Keys) mayHave(signers []pgp.ID) bool {
	return k.Others || slices.ContainsFunc(signers, func(id pgp.ID) bool { return slices.Contains(k.IDs, id) })
}
