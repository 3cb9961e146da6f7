package run

import (
	"slices"
	"time"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

// aboutNodesOnly reports whether the run leaves out the rest of the site, and so ends at best in "Node ready".
func (o Options) aboutNodesOnly() bool { return o.NodeOnly || o.Root != "" }

// runsOnController reports whether this machine is taken for the one that runs the installer.
func (o Options) runsOnController() bool { return len(o.Facts) == 0 && !o.aboutNodesOnly() }

// setScope tells the report what its verdict is about.
func (s *session) setScope(r *report.Report, nodes []*facts.Node) {
	r.Strict = s.options.Strict
	if len(s.options.Facts) > 0 {
		var taken []time.Time
		for _, node := range nodes {
			taken = append(taken, node.Taken)
		}
		r.SetFactsDates(taken)
	}
	if !s.options.aboutNodesOnly() {
		return
	}
	r.NodeOnly = true
	r.NotCovered = slices.Insert(r.NotCovered, 0, words.Sprintf("the other nodes"))
	r.Findings = slices.DeleteFunc(r.Findings, func(finding report.Finding) bool { return finding.ID == report.OtherNodes })
	r.LeaveOut()
}

// withoutStock returns the plan without its files and container images, which concern the site and not one node.
func withoutStock(plan installer.Plan) *installer.Plan {
	count := len(plan.Findings) + len(plan.Needs) + len(plan.Registries)
	plan.Findings = slices.DeleteFunc(slices.Clone(plan.Findings), func(finding report.Finding) bool {
		return finding.Node == "" && slices.Contains([]report.ID{report.Binaries, report.ContainerImages, report.Registry}, finding.ID)
	})
	if count > len(plan.Findings) {
		plan.NotCovered = append(slices.Clip(plan.NotCovered), words.Sprintf("the installer's files and container images"))
	}
	plan.Needs, plan.Places, plan.Registries = nil, nil, nil
	return &plan
}
