package deps

import "slices"

// repairRounds is how often apt goes over the broken packages before it gives up.
const repairRounds = 20

// repairer is the pass in which apt mends what marking left broken. Of two packages at odds,
// the one that less depends on gives way: it is kept as it was, or upgraded, or else removed.
type repairer struct {
	*aptState
	weight map[*slot]int
	// tried holds the slots whose upgrade has been attempted, which apt does once.
	tried map[*slot]bool
}

func (a *aptState) repair(wanted []*Package) {
	if len(a.brokenSlots()) == 0 {
		return
	}
	a.contested = true
	for upgraded := true; upgraded; {
		upgraded = false
		for _, s := range a.brokenSlots() {
			upgraded = !s.installing() && a.choose(s) && s.installing() || upgraded
		}
	}
	r := repairer{a, a.weigh(wanted), map[*slot]bool{}}
	order := slices.SortedStableFunc(slices.Values(a.slots), func(x, y *slot) int { return r.weight[y] - r.weight[x] })
	for round := 0; round < repairRounds && len(a.brokenSlots()) > 0; round++ {
		for _, s := range order {
			r.mend(s, round)
		}
		order = append(order, a.slots[len(order):]...)
	}
}

// weigh scores each package by its standing and by what depends on it. The figures are apt's.
func (a *aptState) weigh(wanted []*Package) map[*slot]int {
	own, weight := map[*slot]int{}, map[*slot]int{}
	chosen := filter(a.slots, func(s *slot) bool { return s.chosen != nil })
	eachTarget := func(s *slot, visit func(d dependency, target *slot)) {
		for _, d := range a.dependencies(s.chosen) {
			for _, option := range d.alternatives {
				for _, q := range filter(option.targets, a.isChosen) {
					visit(d, a.slot(q))
				}
			}
		}
	}
	for _, s := range chosen {
		own[s] += a.standing(s)
		eachTarget(s, func(d dependency, target *slot) { own[target] += map[bool]int{false: 1, true: -1}[d.negative] })
	}
	for _, s := range chosen {
		if weight[s] += own[s]; s.chosen.Essential {
			weight[s] += 5000
		}
		eachTarget(s, func(d dependency, target *slot) {
			if !d.negative {
				weight[target] += max(own[s], 0)
			}
		})
	}
	for _, q := range wanted {
		weight[a.slot(q)] += 10000
	}
	return weight
}

func (a *aptState) standing(s *slot) int {
	inImage := func(q *Package) bool {
		return q != nil && slices.ContainsFunc(a.index.Named(q.Name), func(other *Package) bool { return other.Version == q.Version })
	}
	score := -2
	if inImage(s.chosen) {
		score = [...]int{0, 3, 2, 1, -1, -2}[min(s.chosen.Priority, PriorityExtra)]
	}
	if s.current != nil && inImage(s.candidate) {
		score++
	}
	if s.chosen.Essential {
		score += 100
	}
	return score
}

func (r *repairer) mend(s *slot, round int) {
	before := s.chosen
	for _, d := range r.unmet(s) {
		if s.chosen != before || r.met(d) {
			continue
		}
		rivals, yields := r.rivals(s, d)
		if yields != nil {
			r.giveWay(s, d)
			if round > 1 && s.chosen == nil {
				r.weight[s] = max(r.weight[s], r.weight[yields])
			}
			continue
		}
		for _, rival := range rivals {
			moved := r.metOnNode(d) && rival.keep() || d.negative && !r.metOnNode(d) && rival.remove(s.chosen)
			if !moved || round > 1 {
				r.weight[rival] = max(r.weight[rival], r.weight[s])
			}
		}
	}
}

func (r *repairer) metOnNode(d dependency) bool {
	return d.names(func(q *Package) bool { return r.onNode[q] }) != d.negative
}

// rivals returns the lighter packages that must change for a dependency to be met, or else a slot that s yields to.
func (r *repairer) rivals(s *slot, d dependency) (lighter []*slot, yields *slot) {
	for _, option := range d.alternatives {
		for _, q := range option.targets {
			other := r.slot(q)
			switch heavier := r.weight[s] <= r.weight[other] || !d.negative && !r.onNode[q]; {
			case r.met(d):
				return nil, nil
			case d.negative && other.chosen != q:
			case heavier && s.fixed:
				r.upgrade(other)
			case heavier:
				yields = other
			case d.breaks && !d.names(r.isCandidate):
				r.choose(other)
			case !other.fixed:
				lighter = append(lighter, other)
			}
		}
	}
	if len(lighter) > 0 && !d.negative {
		return lighter[:1], nil
	}
	if yields == nil && len(lighter) == 0 && !s.fixed && !d.negative {
		yields = s
	}
	return lighter, yields
}

func (r *repairer) giveWay(s *slot, d dependency) {
	if s.keep(); !r.broken(s) || r.upgrade(s) {
		return
	}
	for _, option := range d.alternatives {
		for _, q := range option.targets {
			if other := r.slot(q); len(d.alternatives) > 1 && !r.met(d) && other.current == nil && q.Name == option.name {
				broken := len(r.brokenSlots())
				if r.install(other); r.broken(other) || len(r.brokenSlots()) > broken {
					other.remove(nil)
				}
			}
		}
	}
	if len(d.alternatives) == 1 || !r.met(d) {
		s.remove(nil)
	}
}

// upgrade takes a candidate along with the candidates that it needs, or changes nothing in s.
func (r *repairer) upgrade(s *slot) bool {
	if r.tried[s] || s.candidate == s.current || s.fixed {
		return false
	}
	r.tried[s] = true
	kept := s.chosen == s.current
	if !r.choose(s) {
		return false
	}
	for _, d := range r.unmet(s) {
		if r.met(d) || r.upgradeFor(d) {
			continue
		}
		if kept {
			s.keep()
		} else {
			s.remove(nil)
		}
		return false
	}
	return true
}

func (r *repairer) upgradeFor(d dependency) bool {
	if !d.negative {
		return d.names(func(q *Package) bool { return r.isCandidate(q) && r.upgrade(r.slot(q)) })
	}
	// A conflict that no upgrade ends is left for the next round.
	return !d.names(func(q *Package) bool {
		other := r.slot(q)
		return other.chosen == q && (other.fixed || !d.names(r.isCandidate) && !r.upgrade(other))
	})
}
