package facts

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/gapready/gapready/internal/repo/pgp"
)

// Serving is what it takes to make an image a package source of the local node.
// It is no part of a Survey, since it takes a read of the start of every RPM.
type Serving struct {
	// Keys are the usable keys, the best first: those that the node trusts, the node's others, then the image's.
	Keys []Key
	// Signers maps the path in the image of an RPM, or of the folder of a Release file, to the keys that signed it.
	Signers map[string][]pgp.ID
	// Copied says that something has the name of the image's copy, and CopyCurrent that it has all that the image has.
	Copied, CopyCurrent bool
	// Lost is something in a plain folder that is reached by a link which would lead nowhere in the copy.
	Lost string
	// Unread is why a server did not give every signature.
	Unread string
	// ServerKey is the key with which gapready serve signed every index, in the form that the node reads. It is nil for another server.
	ServerKey []byte
	// PinnedKey is the node's file for that key.
	PinnedKey Editable
}

// Key is a signing key. Its file is a path of the node or in the image, and is empty for a key that the node already trusts.
type Key struct {
	ID      pgp.ID
	File    string
	InImage bool
}

// CopySuffix ends the name of a folder that --extract makes.
const CopySuffix = ".files"

// CopyFolder is the node's path of the image's copy.
func (i *Image) CopyFolder(mounts Mounts) string {
	return path.Join(mounts.Base, i.MountName()+CopySuffix)
}

// notPlain is a character that some tool would read in a way of its own.
var notPlain = regexp.MustCompile(`[^a-zA-Z0-9.-]`)

// MountName is the image's folder under MountBase. It is plain, so that every tool reads it alike.
func (i *Image) MountName() string {
	const longest = 100
	name := path.Base(i.Path)
	if strings.EqualFold(path.Ext(name), ".iso") {
		name = name[:len(name)-len(".iso")]
	}
	name = notPlain.ReplaceAllString(name, "_")
	name = strings.Trim(name[:min(len(name), longest)], "._-")
	return cmp.Or(name, "image")
}
