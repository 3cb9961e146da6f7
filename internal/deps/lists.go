package deps

import "slices"

// filter returns the items that pass a test, and leaves the list as it is.
func filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}

// first returns the first item that passes a test, or nil.
func first[T any](list []*T, test func(*T) bool) *T {
	if i := slices.IndexFunc(list, test); i >= 0 {
		return list[i]
	}
	return nil
}

// every says whether all items pass a test.
func every[T any](list []T, test func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !test(item) })
}

func setOf(packages []*Package) map[*Package]bool {
	set := make(map[*Package]bool, len(packages))
	for _, q := range packages {
		set[q] = true
	}
	return set
}

// trueFirst compares two answers so that a sort puts yes before no.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
