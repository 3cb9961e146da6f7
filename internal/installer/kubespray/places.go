package kubespray

import (
	"context"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock"
)

// advised is all the places together. For a need with a public address, it names the variable to set.
type advised struct {
	variables map[string]string
	places    []stock.Place
}

func (a advised) Compare(ctx context.Context, needs []need.Need) []need.Gap {
	gaps := stock.Compare(ctx, needs, a.places...)
	for i, gap := range gaps {
		if variable := a.variables[gap.At]; variable != "" && gap.Cause == need.OnInternet {
			advice := words.Sprintf("In the inventory's group_vars, set %s to an address on your file server.", variable)
			if gap.Kind == need.Image {
				advice = words.Sprintf("In the inventory's group_vars, set %s to the address of your registry.", variable)
			}
			gaps[i].Advice = append(gaps[i].Advice, advice)
		}
	}
	return gaps
}

// only is a place that is asked for some needs alone.
type only struct {
	asked map[string]bool
	place stock.Place
}

func (o only) Compare(ctx context.Context, needs []need.Need) []need.Gap {
	found := o.place.Compare(ctx, slices.DeleteFunc(slices.Clone(needs), func(wanted need.Need) bool { return !o.asked[wanted.At] }))
	gaps := make([]need.Gap, len(needs))
	for i, wanted := range needs {
		if o.asked[wanted.At] {
			gaps[i], found = found[0], found[1:]
		}
	}
	return gaps
}

// doubtful is the places that gapready cannot look into. It has the reason for each need that may be in one.
type doubtful map[string]string

func (d doubtful) Compare(_ context.Context, needs []need.Need) []need.Gap {
	gaps := make([]need.Gap, len(needs))
	for i, wanted := range needs {
		if reason, found := d[wanted.At]; found {
			gaps[i] = wanted.Unchecked(need.Unreadable, reason)
		}
	}
	return gaps
}
