package components

import (
	"testing"

	_ "github.com/gapready/gapready/internal/dev/offline" // keeps the tests off the network
)

func TestAReleaseIsJudgedByTheTriedOnesBesideIt(t *testing.T) {
	spans := map[string][2]int{"always": {20, 34}, "old": {20, 24}, "until-25": {20, 25}, "new": {29, 34}}
	names := table{Tried: []int{20, 24, 25, 29, 34}, Lists: map[string]map[string][2]int{Kubelet: spans, FeatureGates: spans}}
	for _, c := range []struct {
		list, name string
		minor      int
		want       verdict
	}{
		{Kubelet, "always", 27, accepted},
		{Kubelet, "old", 24, accepted},
		{Kubelet, "old", 25, refused},
		{Kubelet, "old", 27, refused},
		{Kubelet, "until-25", 27, unknown},
		{Kubelet, "new", 27, unknown},
		{Kubelet, "new", 25, refused},
		{Kubelet, "new", 19, refused},
		{Kubelet, "always", 36, accepted},
		{FeatureGates, "always", 36, unknown},
		{FeatureGates, "old", 36, refused},
		{Kubelet, "mistyped", 29, unknown},
	} {
		if got := names.verdict(c.list, c.name, c.minor); got != c.want {
			t.Errorf("%s %s on 1.%d: got %d, want %d", c.list, c.name, c.minor, got, c.want)
		}
	}
}
