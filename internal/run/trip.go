package run

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// fetchLine is the fetch for a connected machine, where copies of this run's files lie in the current folder.
func (s *session) fetchLine(trip *report.Trip) string {
	line := commandLine{programElsewhere, "fetch"}
	if trip.Base != "" {
		line = append(line, nameOfCopy(trip.Base))
	}
	for _, path := range s.options.Facts {
		line.value("facts", nameOfCopy(path))
	}
	if len(s.options.Facts) == 0 {
		line.value("facts", s.factsToTake())
	}
	line.value("os", trip.System)
	line.value("arch", trip.Arch)
	line.value("profile", filepath.Base(cmp.Or(s.options.Profile, s.manifest.Name)))
	line.value("installer-version", s.release)
	line.value("package", trip.Packages...)
	return words.Command(line...) + outputFlag(filepath.Base(trip.Output))
}

// nameOfCopy is the last name of a path, in a form that is not taken for a flag.
func nameOfCopy(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	name := filepath.Base(path)
	if strings.HasPrefix(name, "-") {
		return "./" + name
	}
	return name
}

// factsToTake names the file or folder that takeFactsLine writes.
func (s *session) factsToTake() string {
	if s.options.Inventory != "" {
		return "facts"
	}
	return "facts.json"
}

// takeFactsLine writes the facts of this run's nodes. It is empty when they came from files.
func (s *session) takeFactsLine() string {
	if len(s.options.Facts) > 0 {
		return ""
	}
	return words.Command(s.options.CommandLine(report.Facts)...) + outputFlag(s.factsToTake())
}
