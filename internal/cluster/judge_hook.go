package cluster

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

const hookAnnotation = "helm.sh/hook"

var (
	installEvents = []string{"pre-install", "post-install"}
	upgradeEvents = []string{"pre-upgrade", "post-upgrade"}
)

func (o Object) runsOn(events []string) bool {
	return slices.ContainsFunc(o.HookEvents, func(event string) bool { return slices.Contains(events, event) })
}

// isReplaced reports whether Helm deletes an existing hook before it creates it, as in its deleteHookByPolicy.
func (o Object) isReplaced() bool {
	if o.Kind == definitions.kind {
		return false
	}
	return len(o.HookDeletion) == 0 || slices.Contains(o.HookDeletion, "before-hook-creation")
}

// comingEvents are those that the next run of Helm may fire. A release that failed may be upgraded, or removed and installed.
func (s *State) comingEvents(release Release) []string {
	history := s.history(release)
	switch {
	case s.revisions.err == nil && len(history) == 0:
		return installEvents
	case len(history) > 0 && history[0].status == deployed:
		return upgradeEvents
	}
	return slices.Concat(installEvents, upgradeEvents)
}

// hookFindings has one finding for each existing hook that Helm would try to create again.
func (j judge) hookFindings(release Release, existing []sighting) []report.Finding {
	var findings []report.Finding
	events := j.comingEvents(release)
	for _, hook := range existing {
		if hook.isReplaced() || !hook.runsOn(events) {
			continue
		}
		finding := report.Finding{
			ID: report.HelmOwnership, Status: report.Fail, Subject: release.Name,
			Summary: words.Sprintf("%s already exists, and %s creates it as a hook without deleting it first.", hook, release.title()),
			Evidence: []string{
				words.Sprintf("Helm 3 fails with \"already exists\". Helm 4 overwrites the object, but does not run a Job again."),
			},
			Remedy: j.show(hook, "--show-labels"),
		}
		if hook.isLeftoverHook() {
			finding.Evidence = append(finding.Evidence, words.Sprintf("An earlier install left the hook. The chart deletes the hook only after a successful install."))
			finding.Remedy = j.kubectl(inNamespace(hook.Namespace, "delete", hook.resource+"/"+hook.Name)...)
		}
		findings = append(findings, finding)
	}
	return findings
}

// isLeftoverHook reports whether the existing object is a hook that Helm itself would have deleted.
func (s sighting) isLeftoverHook() bool {
	_, wasHook := s.existing.Annotations[hookAnnotation]
	return wasHook && s.Kind != definitions.kind && slices.Contains(s.HookDeletion, "hook-succeeded")
}
