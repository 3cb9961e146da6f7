package servers

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
)

func TestANodeLooksOnlyForTheFilesThatTheSiteLacks(t *testing.T) {
	dir, checksum := t.TempDir(), fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("program")))
	rig.Write(t, dir, map[string]string{"whole": "program", "cut": "prog", "served": "program"})
	var plan installer.Plan
	var gaps []need.Gap
	for _, name := range []string{"whole", "cut", "absent", "served"} {
		plan.Downloads.Copies = append(plan.Downloads.Copies, installer.NodeCopy{At: name, Node: "node1", Path: filepath.Join(dir, name), Checksum: checksum})
		gaps = append(gaps, need.Need{At: name, Checksum: checksum}.Missing(need.Absent, ""))
	}
	gaps[3] = gaps[3].Found()

	var got []facts.Outcome
	for _, answer := range CopyQuestionsFor(&plan, gaps, nil)["node1"].Ask(t.Context(), nil) {
		got = append(got, answer.Outcome)
	}
	if diff := cmp.Diff([]facts.Outcome{facts.Accepted, facts.NoCopy, facts.NoCopy}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
