package report

import (
	"path/filepath"

	"github.com/gapready/gapready/internal/base/words"
)

// Trip is the two ways to get, on a connected machine, all that the nodes of one series lack.
type Trip struct {
	// Base is the ISO that fetch adds to, if there is one. Output is where the new one belongs.
	Base, Output string
	// Packages are wanted besides those of the installer's manifest.
	Packages []string
	// System and Arch select the nodes, when the run has others too.
	System, Arch string
	// Download is a shell line that needs no file from this side of the gap.
	Download string
}

// carrySteps are the steps across the gap and back, once for each folder of carried packages.
func (r *Report) carrySteps() []step {
	var steps []step
	seen := map[string]bool{}
	for _, finding := range r.Findings {
		remedy := finding.Remedy
		if !finding.Open() || remedy.CarryTo == "" || seen[remedy.CarryTo] {
			continue
		}
		seen[remedy.CarryTo] = true
		if remedy.Trip != nil {
			steps = append(steps, r.tripSteps(remedy.Trip)...)
		}
		steps = append(steps, step{Title: words.Sprintf("On this machine, once the packages are in %s:", remedy.CarryTo), Commands: r.Spell.commands(remedy)})
	}
	return steps
}

func (r *Report) tripSteps(trip *Trip) []step {
	var steps []step
	if facts := r.Spell(Command{TakeFacts: true}, Here); facts != "" {
		steps = append(steps, step{Title: words.Sprintf("On this machine, to take the nodes' facts along:"), Commands: []string{facts}})
	}
	fetch := r.Spell(Command{Fetch: trip}, Connected)
	steps = append(steps,
		step{Title: words.Sprintf("On a connected machine, beside copies of the files that it names:"), Commands: []string{fetch}},
		step{Title: words.Sprintf("On this machine, once the new ISO is in %s:", filepath.Dir(trip.Output)), Commands: r.Spell.commands(FixWithISO(trip.Output))},
	)
	if trip.Download != "" {
		steps = append(steps, step{Title: words.Sprintf("Or, if no file may leave this site. On a connected machine of the same release and arch:"), Commands: []string{trip.Download}})
	}
	return steps
}
