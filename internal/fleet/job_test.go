package fleet

import (
	"slices"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/manifests"
)

func TestANodeIsToldThePathsThatTheInstallerMoves(t *testing.T) {
	some := []manifests.Moved{{Family: "deb", Path: "/etc/apt/sources.list"}, {Family: "rpm", Path: "/etc/yum.repos.d", Folder: true}}
	for _, moves := range [][]manifests.Moved{nil, some} {
		profile, err := Request{}.profile(moves)
		rig.Must(t, err)
		manifest, err := manifests.Parse("profile", profile)
		rig.Must(t, err)
		if got := manifest.Packages.Moves; !slices.Equal(got, moves) {
			t.Errorf("got %v, want %v", got, moves)
		}
	}
}
