package facts_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
)

func storedFacts(t testing.TB, name string) []byte {
	data, err := os.ReadFile(rig.Source("testdata", "schema1", name))
	rig.Must(t, err)
	return data
}

func TestFactsAsPeopleSaveThem(t *testing.T) {
	encoded := func(text string) string {
		node, err := new(facts.Decoder).Decode([]byte(text))
		rig.Must(t, err)
		data, err := json.Marshal(node)
		rig.Must(t, err)
		return string(data)
	}
	text := string(storedFacts(t, "facts-deb.json"))
	for form, saved := range rig.Forms(text) {
		if strings.Contains(form, "comment") {
			continue // JSON has none
		}
		if diff := cmp.Diff(encoded(text), encoded(saved)); diff != "" {
			t.Errorf("%s:\n%s", form, diff)
		}
	}
}

func TestEqualInstalledSetsAreShared(t *testing.T) {
	var decoder facts.Decoder
	var nodes []*facts.Node
	for _, name := range []string{"facts-deb.json", "facts-deb.json", "facts-rpm.json"} {
		node, err := decoder.Decode(storedFacts(t, name))
		rig.Must(t, err)
		nodes = append(nodes, node)
	}
	if nodes[0].Installed != nodes[1].Installed || nodes[0].Installed == nodes[2].Installed {
		t.Error("equal sets must be one value, and different ones two")
	}
}
