// Package parallel does the same work on many items at once.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Cores is the number of workers for work that keeps a processor busy.
func Cores() int { return runtime.GOMAXPROCS(0) }

// Each calls work with every item, on at most so many workers, and waits for them all.
func Each[T any](workers int, items []T, work func(T)) {
	Map(workers, items, func(item T) struct{} {
		work(item)
		return struct{}{}
	})
}

// Map is Each for work that has a result. The results are in the order of the items.
func Map[In, Out any](workers int, items []In, work func(In) Out) []Out {
	return MapWith(workers, items, func() func(In) Out { return work })
}

// MapWith is Map for work that keeps something from one item to the next, such as a buffer.
// Each worker calls newWork once, for a function of its own.
func MapWith[In, Out any](workers int, items []In, newWork func() func(In) Out) []Out {
	results := make([]Out, len(items))
	var taken atomic.Int64
	var running sync.WaitGroup
	for range min(workers, len(items)) {
		running.Go(func() {
			work := newWork()
			for {
				i := int(taken.Add(1)) - 1
				if i >= len(items) {
					return
				}
				results[i] = work(items[i])
			}
		})
	}
	running.Wait()
	return results
}
