package pack

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/osdetect"
)

// maxFileName keeps a package's name in the image within what the image writer stores.
const maxFileName = 100

// distinct sorts the packages, and keeps one copy of each.
func distinct(members []*member) (kept []*member, problems []string) {
	slices.SortStableFunc(members, func(a, b *member) int { return strings.Compare(a.identity(), b.identity()) })
	for _, m := range members {
		if len(kept) == 0 || kept[len(kept)-1].identity() != m.identity() {
			kept = append(kept, m)
			continue
		}
		first := kept[len(kept)-1]
		if first.sha256 != m.sha256 {
			problems = append(problems, words.Sprintf("%s and %s are different files for one version (%s)", first.label, m.label, m.identity()))
		}
	}
	return kept, problems
}

// mixture says why the packages cannot serve one machine, if they cannot.
func mixture(members []*member) []string {
	families := groups(members, func(m *member) string { return string(m.family) })
	if len(families) > 1 {
		return []string{words.Sprintf("RPM and Debian packages are mixed: %s", describe(families))}
	}
	arches := groups(members, machine)
	// A 64-bit PC also runs 32-bit packages, and its repositories carry some.
	if len(arches["amd64"]) > 0 {
		delete(arches, "386")
	}
	if len(arches) > 1 {
		return []string{words.Sprintf("packages for different architectures are mixed: %s", describe(arches))}
	}
	return nil
}

// machine is the arch that a package needs, or "" if any will do.
func machine(m *member) string {
	if m.arch == "noarch" || m.arch == "all" {
		return ""
	}
	arch, _ := osdetect.Arch(m.arch)
	return cmp.Or(arch, m.arch)
}

// groups returns the labels of the packages under each key but "".
func groups(members []*member, key func(*member) string) map[string][]string {
	labels := map[string][]string{}
	for _, m := range members {
		if k := key(m); k != "" {
			labels[k] = append(labels[k], m.label)
		}
	}
	return labels
}

// describe puts the smallest group first, since that is the one to take out.
func describe(labels map[string][]string) string {
	keys := slices.SortedFunc(maps.Keys(labels), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(labels[a]), len(labels[b])), cmp.Compare(a, b))
	})
	parts := make([]string, len(keys))
	for i, key := range keys {
		parts[i] = fmt.Sprintf("%d %s (%s)", len(labels[key]), key, words.List(labels[key], mostNamed))
	}
	return strings.Join(parts, "; ")
}

// nameFiles gives each package its name in the image. Two that differ only in their epochs have one usual name.
func nameFiles(members []*member) {
	taken := map[string]bool{}
	for _, m := range members {
		m.file = m.usualFile()
		if taken[m.file] || len(m.file) > maxFileName {
			extension := path.Ext(m.file)
			stem := strings.TrimSuffix(m.file, extension)
			stem = stem[:min(len(stem), maxFileName-20)]
			m.file = stem + "." + m.sha256[:12] + extension
		}
		taken[m.file] = true
	}
}
