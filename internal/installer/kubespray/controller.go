package kubespray

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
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

// unreadConfig explains why Ansible cannot find a role that the checkout has. Only the checkout's ansible.cfg says where the roles are.
func (s *site) unreadConfig() (finding report.Finding, isUnread bool) {
	role := regexp.MustCompile(`the role '(.+?)' was not found`).FindStringSubmatch(s.answer.Error)
	if role == nil {
		return finding, false
	}
	if _, err := os.Stat(filepath.Join(s.checkout.path, "roles", role[1])); err != nil {
		return finding, false
	}
	own := filepath.Join(s.checkout.path, "ansible.cfg")
	folder, err := os.Stat(s.checkout.path)
	finding = fail(report.Config, "ansible.cfg", words.Sprintf("Ansible cannot find Kubespray's roles. Restore %s from the release, with its roles_path.", own))
	switch {
	case err != nil || !rootfs.IsFile(own):
	case os.Getenv("ANSIBLE_CONFIG") != "":
		finding.Summary = words.Sprintf("Ansible cannot find Kubespray's roles with the file that ANSIBLE_CONFIG names. Unset it, or copy roles_path and library from %s.", own)
		finding.Remedy = report.Shell(report.Here, "unset ANSIBLE_CONFIG")
	case folder.Mode()&0o002 != 0:
		finding.Summary = words.Sprintf("Ansible cannot find Kubespray's roles. It does not read %s, because every user may write to that folder.", own)
		finding.Evidence = []string{words.Sprintf("If the checkout is on a USB or Windows disk that keeps no permissions, first copy it to another disk.")}
		finding.Remedy = report.Shell(report.Here, words.Command("chmod", "-R", "o-w", s.checkout.path))
	}
	return finding, true
}
