// Package osdetect tells which Linux system a file tree holds, from its release files alone.
// It runs no program, so the tree may be this machine's, a mounted disk or an unpacked container image.
package osdetect

import (
	"io/fs"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/base/words"
)

// Family is the kind of package that a system uses. It is empty when that is neither of these, or not known.
type Family string

// The package families.
const (
	RPM    Family = "rpm"
	Debian Family = "deb"
)

// Release describes a system.
type Release struct {
	// ID is spelled as the system spells it: "centos", "openEuler".
	ID string `json:"id"`
	// Name is short, for people: "CentOS", "Ubuntu".
	Name string `json:"name"`
	// Release is the most exact release known: "7.8", "18.04.3", "V10 SP3".
	Release string `json:"release"`
	// Series is what releases that can share packages have in common: "7", "18.04", "V10 SP3".
	// It is empty on a system that is not supported.
	Series string `json:"series"`
	Family Family `json:"family"`
	// Arch is in Go's spelling. It is empty when the tree holds no program to tell it from.
	Arch string `json:"arch"`
	// Supported says that the distribution is known, and that its series and family could be told.
	Supported bool `json:"supported"`

	// The rest is as written in os-release, and empty without one. Installers build file names from it.
	VersionID string `json:"version_id,omitempty"`
	Version   string `json:"version,omitempty"`
	IDLike    string `json:"id_like,omitempty"`
	Platform  string `json:"platform,omitempty"`
	Codename  string `json:"codename,omitempty"`
}

// ErrNoRelease is returned for a tree in which no file names a system.
var ErrNoRelease error = words.Error("no release file names a system (looked for etc/os-release, usr/lib/os-release, etc/*-release and etc/debian_version)")

// Detect reads the release files of the system whose "/" is fsys.
// If fsys is an fs.ReadLinkFS, links are followed as in a chroot and never leave the tree.
//
// An unknown system is no error: it is named as it names itself, and is not Supported. It has a Family
// if its ID_LIKE tells one, or if it has dpkg with apt, or rpm with yum or dnf.
// A release file that exists and cannot be read is an error, because the answer might be wrong without it.
func Detect(fsys fs.FS) (Release, error) {
	var failure error
	files := optional.KeepFirst(chroot{fsys}, &failure)
	release, found := identify(files)
	if found {
		release = classify(release, files)
		release.Arch = programArch(files.FS)
	}
	switch {
	case failure != nil:
		return Release{}, failure
	case !found:
		return Release{}, ErrNoRelease
	}
	return release, nil
}
