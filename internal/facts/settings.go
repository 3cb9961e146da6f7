package facts

import (
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/rpm/yumtrust"
)

// Imposed is a setting of yum or dnf that would spoil the unsigned source which an installer writes.
type Imposed struct {
	Place
	// Setting is as it would be written: repo_gpgcheck=1.
	Setting string `json:"setting"`
}

// IsRewritten says that a source list comes back as it was, whatever is done to it.
func (s Sources) IsRewritten(file string) bool {
	return s.Subscribed && file == sources.SubscriptionFile
}

// Withheld is what the options of a source keep the manager from taking, though its folder has it.
type Withheld struct {
	// Excludes and Includes are the patterns of its exclude and includepkgs.
	Excludes []string `json:"excludes,omitempty"`
	Includes []string `json:"includes,omitempty"`
	// OffersNothing is why apt reads none of its lists of packages.
	OffersNothing string  `json:"offers_nothing,omitempty"`
	Refused       Refused `json:"refused,omitzero"`

	// VerifiesPackages says that gpgcheck is on, and Keys are those that gpgkey names. Refused is found from them.
	VerifiesPackages bool          `json:"-"`
	Keys             yumtrust.Keys `json:"-"`
}

// Refused is the packages of a folder that gpgcheck will refuse.
type Refused struct {
	// All is why it refuses every one. Otherwise Files has their paths in the folder, under each reason.
	All   string              `json:"all,omitempty"`
	Files map[string][]string `json:"files,omitempty"`
	// Unchecked is why the signatures or the keys could not be read.
	Unchecked string `json:"unchecked,omitempty"`
}

// Damage is where and why a package manager gives up on a file of its own.
type Damage struct {
	Place
	Cause string `json:"cause"`
}
