// Package stock compares what an install needs with what the site has. Its folders know the places: files and images.
package stock

import (
	"context"

	"github.com/gapready/gapready/internal/need"
)

// Place is somewhere that an installer looks: a folder, a file server, a store of images or a registry.
type Place interface {
	// Compare returns a gap for each need, in order. The gap is zero for a need that is not looked for in this place.
	Compare(ctx context.Context, needs []need.Need) []need.Gap
}

// Compare looks for each need in the places, in their order, until one has it. It returns a gap for every need:
// one that no place looked for is unchecked.
func Compare(ctx context.Context, needs []need.Need, places ...Place) []need.Gap {
	gaps := make([]need.Gap, len(needs))
	for _, place := range places {
		var positions []int
		var open []need.Need
		for i, gap := range gaps {
			if gap.State != need.Present {
				positions = append(positions, i)
				open = append(open, needs[i])
			}
		}
		for i, found := range place.Compare(ctx, open) {
			if known := &gaps[positions[i]]; rank(found) > rank(*known) {
				*known = found
			}
		}
	}
	for i, gap := range gaps {
		if gap.State == "" {
			gaps[i] = needs[i].Unchecked(need.NotAsked, "")
		}
	}
	return gaps
}

// rank orders the answers of several places. A need is missing only if every place lacks it,
// and a place that has a wrong copy tells more than one that has none.
func rank(gap need.Gap) int {
	switch {
	case gap.State == need.Present:
		return 4
	case gap.State == need.Unchecked:
		return 3
	case gap.State == need.Missing && gap.Cause != need.Absent:
		return 2
	case gap.State == need.Missing:
		return 1
	}
	return 0
}
