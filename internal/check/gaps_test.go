package check_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/check"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// outcomes is "fail names" for each finding: its status, or unchecked, and its subject.
func outcomes(findings []report.Finding) (lines []string) {
	for _, finding := range findings {
		status := string(finding.Status)
		if finding.NotMade {
			status = "unchecked"
		}
		lines = append(lines, strings.TrimSpace(status+" "+finding.Subject))
	}
	return lines
}

func TestGapsAreGroupedByWhatTheUserHasToDo(t *testing.T) {
	image := need.Need{Kind: need.Image, Name: "pause", At: "hub.test/pause:3.9"}
	optional := need.Need{Kind: need.Image, Optional: true}
	lost := image.Missing(need.Damaged, "")
	lost.Copy = &need.Copy{Artifact: "a.tgz", Paths: []string{"blob"}}
	for _, c := range []struct {
		name string
		gaps []need.Gap
		want []string
	}{
		{"no need of that kind", []need.Gap{need.Need{Kind: need.File}.Missing(need.Absent, "")}, nil},
		{"all present", []need.Gap{image.Found()}, []string{"pass"}},
		{"absent and damaged are both brought", []need.Gap{image.Found(), image.Missing(need.Absent, ""), image.Missing(need.Damaged, "")}, []string{"fail"}},
		{"each other cause stands apart", []need.Gap{image.Missing(need.OtherName, ""), image.Missing(need.OnInternet, ""), lost}, []string{"fail names", "fail internet", "fail damaged"}},
		{"not hashed", []need.Gap{image.Unchecked(need.NotHashed, "")}, []string{"unchecked"}},
		{"unchecked beside missing", []need.Gap{image.Unchecked(need.Unreadable, "down"), image.Missing(need.Absent, "")}, []string{"unchecked", "fail"}},
		{"needed only later", []need.Gap{optional.Missing(need.Absent, "")}, []string{"warn optional"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, outcomes(check.Gaps(need.Image, c.gaps, &facts.Bundle{Top: "/b"}))); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestArtifact(t *testing.T) {
	for _, c := range []struct {
		name      string
		artifacts []facts.Artifact
		want      []string
	}{
		{"absent, though the packages need it", nil, []string{"unchecked"}},
		{"packed", []facts.Artifact{{Name: "a", RoomNeeded: 4 << 20, RoomFree: 33 << 20}}, []string{"pass a"}},
		{"no room to unpack it", []facts.Artifact{{Name: "a", RoomNeeded: 33 << 20, RoomFree: 4 << 20}}, []string{"fail a"}},
		{"unpacked on a full disk", []facts.Artifact{{Name: "a", Unpacked: true}}, []string{"pass a"}},
		{"cut short", []facts.Artifact{{Name: "a", Fault: facts.Fault{State: facts.Truncated}}}, []string{"fail a"}},
		{"unreadable", []facts.Artifact{{Name: "a", Fault: facts.Fault{State: facts.Unreadable}}}, []string{"unknown a"}},
		{"a link in its way", []facts.Artifact{{Name: "a", Links: []facts.Link{{Path: "x.iso"}}}}, []string{"fail a"}},
		{"two packed ones", []facts.Artifact{{Name: "a"}, {Name: "b"}}, []string{"pass a", "unknown"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			bundle := &facts.Bundle{Top: "/b", WorkFolder: facts.WorkFolder{Artifacts: c.artifacts}}
			got := check.Artifact(&manifests.Manifest{}, bundle, installer.Plan{PackagesNeedArtifact: true}, true)
			if diff := cmp.Diff(c.want, outcomes(got)); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}
