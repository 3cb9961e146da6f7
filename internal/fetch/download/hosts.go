package download

import (
	"cmp"
	"slices"
	"sync"
)

// dropAfter is how many items in a row a host must fail, after all their retries, before it is asked for no more.
const dropAfter = 8

// hosts remembers which servers fail, so that a dead one does not cost every item its timeouts.
type hosts struct {
	mutex  sync.Mutex
	health map[string]health
}

// health is a host's record since it last gave a proper answer.
type health struct {
	failedRequests, failedItems int
	cause                       error
}

// bestFirst puts the hosts that fail last, and otherwise keeps the order.
func (h *hosts) bestFirst(origins []Origin) []Origin {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.SortedStableFunc(slices.Values(origins), func(a, b Origin) int {
		return cmp.Compare(h.health[a.Host()].failedRequests, h.health[b.Host()].failedRequests)
	})
}

// record notes the end of one request. A refusal such as 404 counts as an answer.
func (h *hosts) record(origin Origin, answered bool) {
	h.update(origin, func(state *health) {
		state.failedRequests++
		if answered {
			*state = health{}
		}
	})
}

// gaveUp notes that an item has used up its retries on these origins.
func (h *hosts) gaveUp(origins []Origin, cause error) {
	for _, origin := range origins {
		h.update(origin, func(state *health) {
			state.failedItems++
			state.cause = cause
		})
	}
}

func (h *hosts) update(origin Origin, change func(*health)) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.health == nil {
		h.health = map[string]health{}
	}
	state := h.health[origin.Host()]
	change(&state)
	h.health[origin.Host()] = state
}

// whyDropped returns the last failure of a host that is asked for no more, or nil.
func (h *hosts) whyDropped(origin Origin) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if state := h.health[origin.Host()]; state.failedItems >= dropAfter {
		return state.cause
	}
	return nil
}
