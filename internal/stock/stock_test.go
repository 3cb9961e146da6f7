package stock_test

import (
	"context"
	"testing"

	_ "github.com/gapready/gapready/internal/dev/offline"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock"
)

// answering is a place that gives one answer for every need.
type answering need.Gap

func (a answering) Compare(_ context.Context, needs []need.Need) (gaps []need.Gap) {
	for range needs {
		gaps = append(gaps, need.Gap(a))
	}
	return gaps
}

func TestEveryNeedEndsPresentMissingOrUnchecked(t *testing.T) {
	wanted := need.Need{Name: "etcd"}
	present, silent := answering(wanted.Found()), answering{}
	absent, damaged := answering(wanted.Missing(need.Absent, "")), answering(wanted.Missing(need.Damaged, ""))
	down := answering(wanted.Unchecked(need.Unreadable, ""))
	for _, c := range []struct {
		name   string
		places []stock.Place
		want   answering
	}{
		{"no place", nil, answering(wanted.Unchecked(need.NotAsked, ""))},
		{"no place looks for it", []stock.Place{silent}, answering(wanted.Unchecked(need.NotAsked, ""))},
		{"the second has it", []stock.Place{absent, present}, present},
		{"the first has it", []stock.Place{present, damaged}, present},
		{"one may have it", []stock.Place{damaged, down, absent}, down},
		{"one has a wrong copy", []stock.Place{absent, damaged, silent}, damaged},
	} {
		got := stock.Compare(t.Context(), []need.Need{wanted}, c.places...)[0]
		if got.Name != wanted.Name || got.State != c.want.State || got.Cause != c.want.Cause {
			t.Errorf("%s: got %s %s", c.name, got.State, got.Cause)
		}
	}
}
