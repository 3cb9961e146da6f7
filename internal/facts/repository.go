package facts

import (
	"path"
	"strings"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/osdetect"
)

// Repository is all that an image offers.
type Repository struct {
	Info RepositoryInfo
	// Index stays usable after the image is closed. Its Len is the number of packages.
	Index *deps.Index
	// Damaged lists the package files that are absent or of the wrong size, by path.
	Damaged []DamagedFile
	// Hint names a likely cause of absent files, or is empty.
	Hint string
	// Bytes is how much a verification of its packages reads.
	Bytes int64
	// ReleaseNames are the suites, codenames and versions in its Release files.
	ReleaseNames []string
	// Zstd says that an index which yum 3 would fetch is compressed with zstd.
	Zstd bool
}

// DamagedFile is a package file that is not as the index says.
type DamagedFile struct {
	Path string `json:"path"`
	// Problem follows the path in a sentence: "is missing".
	Problem string `json:"problem"`
	// Err is set for a file that could not be read.
	Err error `json:"-"`
}

// RepositoryInfo is what an image holds. A field of its identity is empty where the contents do not tell.
type RepositoryInfo struct {
	Family  osdetect.Family    `json:"family"`
	Sources []RepositorySource `json:"sources"`
	// Keys are the paths of signing keys.
	Keys []string `json:"keys,omitempty"`

	// Distribution is an os-release ID. Rebuilds of RHEL tell only by a release package or .treeinfo.
	Distribution string `json:"distribution,omitempty"`
	// Series is as osdetect spells it, except that "V10" and "22.03" leave the service pack open.
	Series string `json:"series,omitempty"`
	// Arch is in Go's spelling.
	Arch string `json:"arch,omitempty"`
}

// RepositorySource is one repository, as a package manager must be told of it.
type RepositorySource struct {
	// Dir is the folder for yum's baseurl or apt's URI: "." at the root.
	Dir string `json:"dir"`
	// Suite is apt's. In a flat repository it ends in a slash ("./"), and there are no components.
	Suite      string   `json:"suite,omitempty"`
	Components []string `json:"components,omitempty"`
	// Signed says that repomd.xml or Release has a signature.
	Signed bool `json:"signed,omitempty"`
}

// ReleaseDir is the folder of an apt repository's Release file.
func (s RepositorySource) ReleaseDir() string {
	if strings.HasSuffix(s.Suite, "/") {
		return path.Join(s.Dir, s.Suite)
	}
	return path.Join(s.Dir, "dists", s.Suite)
}

// SignedIndex returns the paths of the repository's top index and of its detached signature.
func (s RepositorySource) SignedIndex(family osdetect.Family) (index, signature string) {
	if family == osdetect.RPM {
		index = path.Join(s.Dir, "repodata/repomd.xml")
		return index, index + ".asc"
	}
	index = path.Join(s.ReleaseDir(), "Release")
	return index, index + ".gpg"
}
