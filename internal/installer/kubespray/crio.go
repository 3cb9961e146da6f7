package kubespray

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// addCRIORefusal fails an entry of crio_registries that lacks a key. Kubespray's templates have no default for these, and no assertion names them.
func (s *site) addCRIORefusal() {
	for _, kind := range s.answer.Kinds {
		if key := kind.missingCRIOKey(); key != "" {
			s.add(fail(report.Config, "crio_registries",
				words.Sprintf("Kubespray will stop when it configures CRI-O, because an entry of crio_registries has no %s.", key),
				words.Sprintf("Give each entry a location and `unqualified: false`, and each of its mirrors a location.")))
			return
		}
	}
}

func (k *kind) missingCRIOKey() string {
	if k.text("container_manager") != "crio" {
		return ""
	}
	lacksLocation := func(entry setting) bool { return !slices.Contains(entry.keys(), "location") }
	for _, entry := range k.Settings.get("crio_registries").list() {
		switch {
		case lacksLocation(entry), slices.ContainsFunc(entry.get("mirrors").list(), lacksLocation):
			return "location"
		case !slices.Contains(entry.keys(), "unqualified"):
			return "unqualified"
		}
	}
	return ""
}
