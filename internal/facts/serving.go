package facts

import (
	"path"
	"strings"

	"github.com/gapready/gapready/internal/repo/pgp"
)

// Serving is what it takes to make an image a package source of the local node.
// It is gathered only for --mount and --extract, since it reads the start of every RPM.
type Serving struct {
	// Keys are the usable keys, the best first: those that the node trusts, the node's others, then the image's.
	Keys []Key
	// Signers maps the path in the image of an RPM, or of the folder of a Release file, to the keys that signed it.
	Signers map[string][]pgp.ID
	// DeniedToApt is a path that apt's own user may not enter or read, in the image or on the way to a plain folder.
	DeniedToApt string
	// Copied says that something has the name of the image's copy, and CopyCurrent that it has all that the image has.
	Copied, CopyCurrent bool
	// Lost is something in a plain folder that is reached by a link which would lead nowhere in the copy.
	Lost string
}

// Key is a signing key. Its file is a path of the node or in the image, and is empty for a key that the node already trusts.
type Key struct {
	ID      pgp.ID
	File    string
	InImage bool
}

// CopySuffix ends the name of a folder that --extract makes.
const CopySuffix = ".files"

// MountName is the image's folder under MountBase. It is plain, so that every tool reads it alike.
func (i *Image) MountName() string {
	const longest = 100
	name := path.Base(i.Path)
	if strings.EqualFold(path.Ext(name), ".iso") {
		name = name[:len(name)-len(".iso")]
	}
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name)
	if name = strings.Trim(name[:min(len(name), longest)], "._-"); name == "" {
		return "image"
	}
	return name
}
