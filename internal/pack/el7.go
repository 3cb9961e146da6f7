package pack

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/repo/identity"
)

// tooNewForEL7 notes the packages of an ISO for EL7 that its rpm will refuse.
func tooNewForEL7(output string, members []*member) []string {
	var files, features []string
	for _, m := range members {
		if m.rpm == nil {
			continue
		}
		if lacked := deps.NewerThanEL7(m.rpm.Features()); len(lacked) > 0 {
			files = append(files, m.base)
			features = append(features, lacked...)
		}
	}
	if len(files) == 0 || !isForEL7(output, members) {
		return nil
	}
	slices.Sort(features)
	return []string{words.Plural(len(files),
		"EL7 cannot install %d package, which needs %s of rpm: %s.",
		"EL7 cannot install %d packages, which need %s of rpm: %s.",
		len(files), words.List(slices.Compact(features), mostNamed), words.List(files, mostNamed))}
}

// isForEL7 goes by the ISO's name and, if that names no series, by whether half of the dist tags are el7. It takes RPMs.
func isForEL7(output string, members []*member) bool {
	if series := identity.FromName(output).Series; series != "" {
		return series == "7"
	}
	var tagged, el7 int
	for _, m := range members {
		if strings.Contains(m.rpm.Release, ".el") {
			tagged++
		}
		if strings.Contains(m.rpm.Release, ".el7") {
			el7++
		}
	}
	return el7 > 0 && 2*el7 >= tagged
}
