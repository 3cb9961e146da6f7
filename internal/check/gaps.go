package check

import (
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
)

// Gaps words the gaps of one kind. There is one finding for each thing that the user has to do about them.
func Gaps(kind need.Kind, all []need.Gap, bundle *facts.Bundle) []report.Finding {
	id := report.Binaries
	if kind == need.Image {
		id = report.ContainerImages
	}
	total := 0
	var order []gapGroup
	groups := map[gapGroup][]need.Gap{}
	for _, gap := range all {
		if gap.Kind != kind {
			continue
		}
		total++
		if group := groupOf(gap); gap.State != need.Present {
			order = lists.AppendNew(order, group)
			groups[group] = append(groups[group], gap)
		}
	}
	var findings []report.Finding
	for _, group := range order {
		findings = append(findings, group.finding(groups[group], bundle))
	}
	if total > 0 && len(findings) == 0 {
		findings = append(findings, pass(words.Sprintf("All %d are present.", total)))
	}
	return withID(id, findings...)
}

// gapGroup is what the gaps of one finding share.
type gapGroup struct {
	state    need.State
	optional bool
	// cause is set where it is fixed by something else than bringing the file. artifact is the one that has a copy.
	cause    need.Cause
	artifact string
}

func groupOf(gap need.Gap) gapGroup {
	group := gapGroup{state: gap.State, optional: gap.Optional}
	if gap.State == need.Unchecked || gap.Cause == need.OtherName || gap.Cause == need.OnInternet {
		group.cause = gap.Cause
	}
	if gap.Copy != nil {
		group.artifact = gap.Copy.Artifact
	}
	return group
}

func (g gapGroup) finding(gaps []need.Gap, bundle *facts.Bundle) report.Finding {
	finding := g.summary(gaps)
	if g.optional {
		finding = warn(words.Join(finding.Summary, words.Sprintf("The install succeeds without these, but some features need them later.")))
		finding.Subject = "optional"
	}
	var lost, advice []string
	for _, gap := range gaps {
		if g.cause != need.NotHashed {
			finding.Evidence = lists.AppendNew(finding.Evidence, describeGap(gap, bundle))
		}
		advice = lists.AppendNew(advice, gap.Advice...)
		if gap.Copy != nil {
			lost = lists.AppendNew(lost, gap.Copy.Paths...)
		}
	}
	finding.Evidence = append(finding.Evidence, advice...)
	finding.Evidence = append(finding.Evidence, withoutSource(gaps)...)
	if g.state == need.Missing && g.cause == "" && slices.ContainsFunc(gaps, func(gap need.Gap) bool { return gap.Source.Address != "" }) {
		finding.Remedy = report.ByTrip()
	}
	if g.artifact != "" {
		// The installer would not unpack the artifact a second time, or would unpack all of it.
		finding.Remedy = report.Shell(report.Here, atTop(bundle.Top, untar(bundle, g.artifact, slices.Sorted(slices.Values(lost))...)))
	}
	return finding
}

func (g gapGroup) summary(gaps []need.Gap) (finding report.Finding) {
	what := countGaps(gaps)
	switch {
	case g.cause == need.NotHashed:
		finding = report.NotChecked("", words.Sprintf("The checksums of %s were not verified.", what), report.Again(report.Here, report.Rerun{Verb: report.Check, Deep: true}))
	case g.cause == need.NotAsked:
		finding = report.NotChecked("", words.Sprintf("The site's servers were not checked for %s.", what), report.Again(report.Here, report.Rerun{Verb: report.Check, Probe: true}))
	case g.state == need.Unchecked:
		finding = report.NotChecked("", words.Sprintf("Could not check %s: %s.", what, gaps[0].Detail), checkAgain())
	case g.cause == need.OtherName:
		finding = fail(words.Sprintf("The nodes will pull %s by names that differ from the pushed names.", what))
		finding.Subject = "names"
	case g.cause == need.OnInternet:
		finding = fail(words.Sprintf("The installer will try to download %s from the internet.", what))
		finding.Subject = "internet"
	case g.artifact != "":
		finding = fail(words.Sprintf("Missing or damaged in the work folder: %s. The artifact %s has a good copy.", what, g.artifact))
		finding.Subject = "damaged"
	default:
		finding = fail(words.Sprintf("Missing or damaged: %s.", what))
	}
	return finding
}

// countGaps is "2 container images", or the name of the only one.
func countGaps(gaps []need.Gap) string {
	switch {
	case len(gaps) == 1:
		return gaps[0].String()
	case gaps[0].Kind == need.Image:
		return words.Sprintf("%d container images", len(gaps))
	}
	return words.Sprintf("%d files", len(gaps))
}

// describeGap says where the installer looks, and what is there.
func describeGap(gap need.Gap, bundle *facts.Bundle) string {
	line := gap.At
	switch {
	case gap.Kind == need.Image:
		line += " (" + gap.Arch + ")"
	case !strings.Contains(gap.At, "://") && !path.IsAbs(gap.At):
		line = path.Join(bundle.WorkDir, gap.At)
	}
	if gap.Detail != "" && gap.State == need.Missing {
		line = words.Sprintf("%s: %s", line, gap.Detail)
	}
	if len(gap.Instead) > 0 {
		line = words.Sprintf("%s; found instead: %s", line, words.List(gap.Instead, 3))
	}
	return line
}
