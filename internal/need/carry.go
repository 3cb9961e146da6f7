package need

// CallsForTrip reports whether the need should be brought from a connected machine. One that could not be looked for
// is brought too, since a second trip costs more than the bytes do.
func (g Gap) CallsForTrip() bool {
	return g.State == Missing && g.Copy == nil || g.State == Unchecked && g.Cause != NotHashed
}

// IsSameAs reports whether the same content satisfies both needs, wherever each installer looks for it.
func (n Need) IsSameAs(other Need) bool {
	return n.Kind == other.Kind && n.Arch == other.Arch && n.Source.Address != "" &&
		n.Source.Address == other.Source.Address && n.Source.Member == other.Source.Member
}

// IsAt reports whether the installer looks for both needs in one place, and demands the same of them.
func (n Need) IsAt(other Need) bool {
	return n.Kind == other.Kind && n.At == other.At && n.Arch == other.Arch && n.Checksum == other.Checksum
}

// ToCarry returns the needs that a trip must bring. With a container image come the other arches of its tag,
// because a push replaces the tag's whole list of arches.
func ToCarry(gaps []Gap) (needs []Need) {
	tags := map[string]bool{}
	for _, gap := range gaps {
		if gap.Kind == Image && gap.CallsForTrip() {
			tags[gap.At] = true
		}
	}
	for _, gap := range gaps {
		if gap.CallsForTrip() || gap.Kind == Image && tags[gap.At] {
			needs = append(needs, gap.Need)
		}
	}
	return needs
}
