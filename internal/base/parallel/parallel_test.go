package parallel

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestResultsKeepTheOrderOfTheItems(t *testing.T) {
	items := strings.Split("a b c d e f g", " ")
	want := strings.Split("A B C D E F G", " ")
	for _, workers := range []int{1, 3, 100} {
		if got := Map(workers, items, strings.ToUpper); !slices.Equal(got, want) {
			t.Errorf("%d workers: %q", workers, got)
		}
	}
}

func TestItemsAreWorkedOnAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		Each(3, []int{1, 2, 3}, func(int) { time.Sleep(time.Hour) })
		if took := time.Since(start); took != time.Hour {
			t.Errorf("three items of an hour each took %s on the test's clock", took)
		}
	})
}

func TestEachWorkerGetsOneFunction(t *testing.T) {
	var made atomic.Int64
	MapWith(4, make([]int, 1000), func() func(int) int {
		made.Add(1)
		return func(item int) int { return item }
	})
	if made.Load() != 4 {
		t.Errorf("%d functions were made for 4 workers", made.Load())
	}
}
