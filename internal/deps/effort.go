package deps

import "github.com/gapready/gapready/internal/base/words"

// Limits of one Resolve.
const (
	// MaxEffort bounds its steps, to a few seconds.
	MaxEffort = 200_000_000
	// MaxVersions bounds the packages that share a name, and MaxProviders those that provide one.
	MaxVersions  = 1000
	MaxProviders = 10_000
)

const errEffort = words.Error("the dependencies are too complex for gapready to resolve")

// effort counts steps towards MaxEffort.
type effort int

func (e *effort) spend(steps int) { *e += effort(steps) }
func (e *effort) spent() bool     { return *e > MaxEffort }
func (e *effort) halfSpent() bool { return *e > MaxEffort/2 }
func (e *effort) giveUp()         { e.spend(MaxEffort) }

// manageable gives up on a name that so many packages share that comparing them with each other would never end.
func (e *effort) manageable(name string, limit int, tables ...*table) bool {
	count := 0
	for _, t := range tables {
		for range t.find(name) {
			count++
			if count > limit || e.spent() {
				e.giveUp()
				return false
			}
		}
	}
	return true
}
