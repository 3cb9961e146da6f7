package cluster

import (
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// withGrace gives the backend of a young caller the time that a pod gets: a release's operator may create the Service
// and its pods after the webhook. A caller whose release is gone gets none, since nothing will come for it.
func (j judge) withGrace(found diagnosis, caller metadata, client clientConfig) diagnosis {
	if found.health != leftover || j.overdue(caller.Created) || !j.mayBeInstalling(caller, client.Service.Namespace) {
		return found
	}
	found.health = starting
	found.evidence = append(found.evidence, words.Sprintf("%s was created at %s, so its backend may still be starting. Check again at %s.",
		caller.Name, stamp(caller.Created), stamp(caller.Created.Add(patience))))
	return found
}

// mayBeInstalling says that the caller's Helm release is installed, or being installed.
// For a caller that names none, as one that an operator made, any release in its Service's namespace counts.
func (j judge) mayBeInstalling(caller metadata, serviceNamespace string) bool {
	owner := Release{Name: caller.Annotations[releaseName], Namespace: caller.Annotations[releaseNamespace]}
	if j.revisions.err != nil {
		return owner.Name != ""
	}
	for _, r := range j.revisions.items {
		isItsRelease := r.isOf(owner) || owner.Name == "" && r.namespace == serviceNamespace
		if isItsRelease && (r.status == deployed || strings.HasPrefix(r.status, "pending")) {
			return true
		}
	}
	return false
}
