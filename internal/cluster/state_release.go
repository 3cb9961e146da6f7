package cluster

import (
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/manifests"
)

// Release is a Helm release that is about to be installed.
type Release struct {
	Name, Namespace string
	// Component is the optional part of a product that installs the release. It is empty when the user named the release.
	Component string
	Objects   []Object

	// rendered is set when Objects are the whole chart, and not the few that gapready knows of it.
	rendered bool
	// skippedBy has no Kind when no setting makes an installer leave the release out.
	skippedBy manifests.HelmSetting
}

// Object is one that a release will create. An empty Namespace is that of the release.
type Object struct {
	APIVersion, Kind, Namespace, Name string
	// Defines is, for a CustomResourceDefinition, the kind that it adds in each version, as groupVersionKind spells it.
	Defines []string
	// InCRDFolder is set for a definition from crds/, which Helm creates before it reads the templates.
	InCRDFolder bool
	// HookEvents are the moments at which Helm creates a hook, and HookDeletion those at which it deletes it.
	HookEvents, HookDeletion []string
}

// groupVersionKind is "policy/v1/PodDisruptionBudget", which is how helm template --api-versions takes a kind.
func (o Object) groupVersionKind() string { return o.APIVersion + "/" + o.Kind }

func (o Object) isHook() bool { return len(o.HookEvents) > 0 }

// isTemplate reports whether Helm checks who owns the object.
func (o Object) isTemplate() bool { return !o.isHook() && !o.InCRDFolder }

// canBeBlocked is false for an object with generateName, and for a hook that Helm deletes first.
func (o Object) canBeBlocked() bool {
	return o.Name != "" && (!o.isHook() || !o.isReplaced())
}

type releaseState struct {
	Release
	sightings []sighting
	setting   settingState
	// stored are the kinds in the revision that an upgrade would start from. They are read only for a named release.
	stored listing[sighting]
}

// sighting is what stands where an object is to be created. Its Namespace is resolved.
type sighting struct {
	Object
	// resource is empty when the cluster serves no such kind.
	resource string
	// otherVersion is the apiVersion in which the cluster serves the kind, when that is not the object's.
	otherVersion string
	// existing is nil when the place is free.
	existing *metadata
	err      error
}

// isUnserved reports whether the cluster is known not to serve the object's kind in the object's version.
func (s sighting) isUnserved() bool {
	return s.otherVersion != "" || (s.resource == "" && s.err == nil)
}

// settingState is what was seen of a release's skippedBy.
type settingState struct {
	// resource is that of the object with the installer's settings. It is empty when there is no such object.
	resource string
	isSet    bool
	err      error
}

// revision is Helm's record of one install, upgrade or rollback, from the labels of its Secret.
type revision struct {
	release, namespace, secret string
	number                     int
	status                     string
	written                    time.Time
}

// The statuses of a revision, other than those that start with "pending".
const (
	deployed     = "deployed"
	uninstalling = "uninstalling"
	uninstalled  = "uninstalled"
)

// isUnfinished reports whether Helm is still at work on the revision, or was killed at it.
func (r revision) isUnfinished() bool {
	return strings.HasPrefix(r.status, "pending") || r.status == uninstalling
}

func (r revision) isOf(release Release) bool {
	return r.release == release.Name && r.namespace == release.Namespace
}

// history returns the revisions of a release, the newest first.
func (s *State) history(release Release) []revision {
	return slices.DeleteFunc(slices.Clone(s.revisions.items), func(r revision) bool { return !r.isOf(release) })
}

// namedRelease is the one that the user asked about, or nil.
func (s *State) namedRelease() *releaseState {
	for i, release := range s.releases {
		if release.Component == "" {
			return &s.releases[i]
		}
	}
	return nil
}
