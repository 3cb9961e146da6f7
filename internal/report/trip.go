package report

import "github.com/gapready/gapready/internal/base/words"

// Trip is the three commands that bring everything that a site lacks, as shell lines. A check only marks a finding
// with an empty Trip; the run fills in the commands, which are the same for every finding.
type Trip struct{ Facts, Fetch, Fix string }

// ByTrip is the remedy for a file or container image that must be brought from a connected machine.
func ByTrip() Remedy {
	return Remedy{RunOn: Here, Commands: []Command{{TakeFacts: true}}, Trip: &Trip{}}
}

// carrySteps are the steps across the gap and back. Packages that fetch cannot name have to be carried by hand.
func (r *Report) carrySteps(afterFixes bool) []step {
	first := words.Sprintf("On this machine:")
	if afterFixes {
		first = words.Sprintf("Fix the problems above first, or a second trip may be needed. Then on this machine:")
	}
	var trip, byHand []step
	seen := map[string]bool{}
	for _, finding := range r.Findings {
		switch remedy := finding.Remedy; {
		case !finding.Open():
		case remedy.Trip != nil:
			trip = []step{
				{Title: first, Commands: []string{remedy.Trip.Facts}},
				{Title: words.Sprintf("Copy site.json to a machine with internet access, and run:"), Commands: []string{remedy.Trip.Fetch}},
				{Title: words.Sprintf("Copy extra.iso back to this folder, and run:"), Commands: []string{remedy.Trip.Fix}},
			}
		case remedy.CarryTo != "" && !seen[remedy.CarryTo]:
			seen[remedy.CarryTo] = true
			byHand = append(byHand, step{Title: words.Sprintf("On this machine, once the packages are in %s:", remedy.CarryTo), Commands: r.Spell.commands(remedy)})
		}
	}
	return append(trip, byHand...)
}
