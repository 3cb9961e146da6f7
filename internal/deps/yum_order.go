package deps

import "cmp"

// Twice yum takes whichever package comes first out of a dictionary, and that can decide whether an install works.
// Python 2 does not randomise its hashes, so the order is the same on every 64-bit node, and can be worked out.

const pythonMultiplier = 1000003

// hashOfText follows string_hash in CPython 2.7.
func hashOfText(text string) uint64 {
	if text == "" {
		return 0
	}
	hash := uint64(text[0]) << 7
	for i := range len(text) {
		hash = hash*pythonMultiplier ^ uint64(text[i])
	}
	return hash ^ uint64(len(text))
}

// hashOfBuild follows tuplehash, for yum's tuple of name, architecture, epoch, version and release.
func hashOfBuild(q *Package) uint64 {
	version := splitVersion(q.Version)
	items := []string{q.Name, q.Arch, cmp.Or(version.epoch, "0"), version.upstream, version.release}
	hash := uint64(0x345678)
	multiplier := uint64(pythonMultiplier)
	for i, item := range items {
		hash = (hash ^ hashOfText(item)) * multiplier
		multiplier += uint64(82520 + 2*(len(items)-1-i))
	}
	return hash + 97531
}

// inDictionaryOrder returns distinct keys in the order that a dictionary yields them, if they were put in as given.
func inDictionaryOrder[K any](keys []K, hash func(K) uint64) []K {
	slots := make([]*K, 8)
	for i := range keys {
		insertKey(slots, &keys[i], hash(keys[i]))
		used := i + 1
		if 3*used < 2*len(slots) {
			continue
		}
		size := len(slots)
		for size <= 4*used {
			size *= 2
		}
		grown := make([]*K, size)
		for _, key := range slots {
			if key != nil {
				insertKey(grown, key, hash(*key))
			}
		}
		slots = grown
	}
	var ordered []K
	for _, key := range slots {
		if key != nil {
			ordered = append(ordered, *key)
		}
	}
	return ordered
}

// insertKey follows lookdict to the first free slot.
func insertKey[K any](slots []*K, key *K, hash uint64) {
	size := uint64(len(slots))
	at := hash % size
	for perturb := hash; slots[at] != nil; perturb >>= 5 {
		at = (5*at + perturb + 1) % size
	}
	slots[at] = key
}
