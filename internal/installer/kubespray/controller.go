package kubespray

import (
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// checkController looks for the programs that the download role runs on this machine.
func (s *site) checkController(nodes []*facts.Node) {
	i := slices.IndexFunc(s.answer.Kinds, (*kind).usesCache)
	if i < 0 || !s.request.IsOnController(nodes) || slices.ContainsFunc(nodes, (*facts.Node).IsThisMachine) { // on a node, Kubespray installs them first
		return
	}
	has := func(program, setting string) bool {
		_, err := exec.LookPath(program)
		if err != nil {
			summary := words.Sprintf("With %s, Kubespray runs %s on this machine, which does not have it.", setting, program)
			s.plan.FailController(path.Base(program), summary, words.Command("command", "-v", program))
		}
		return err == nil
	}
	has("rsync", "download_run_once / download_force_cache")
	puller, _, _ := strings.Cut(s.answer.Kinds[i].text("image_pull_command_on_localhost"), " ")
	if s.pullsHere && has(puller, "download_localhost") {
		finding := unchecked(report.Registry, "controller", words.Sprintf("Kubespray will pull container images with this machine's own %s, whose settings were not tested.", puller))
		finding.NotCovered = words.Sprintf("the controller")
		s.add(finding)
	}
}
