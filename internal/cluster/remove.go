package cluster

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// identityNamespace cannot be deleted, so its UID tells one cluster from another, also after a reinstall at the same address.
const identityNamespace = "kube-system"

const errNoIdentity = words.Error("the cluster has no namespace kube-system, which undo needs to identify the cluster")

// PlanRemoval returns the deletion of the named webhook configurations, or why any one of them must stay.
// A name stands for the validating and the mutating configuration, unless it starts with its kind and a slash.
func PlanRemoval(state *State, names []string) ([]plan.Change, error) {
	j := judge{State: state}
	var changes []plan.Change
	var refusals []error
	for _, name := range names {
		deletions, err := j.removal(name)
		if err != nil {
			refusals = append(refusals, words.Errorf("cannot remove %s: %w", name, err))
		}
		for _, deletion := range deletions {
			if !slices.ContainsFunc(changes, func(planned plan.Change) bool { return planned.Path == deletion.Path }) {
				changes = append(changes, deletion)
			}
		}
	}
	if len(refusals) > 0 {
		return nil, errors.Join(refusals...)
	}
	return changes, nil
}

func (j judge) removal(name string) ([]plan.Change, error) {
	if j.Unreachable != nil {
		return nil, words.Errorf("cannot read the cluster at %s: %w", j.server, j.Unreachable)
	}
	if err := cmp.Or(j.validating.err, j.mutating.err, j.namespaces.err); err != nil {
		return nil, err
	}
	home := slices.IndexFunc(j.namespaces.items, func(ns namespace) bool { return ns.Metadata.Name == identityNamespace })
	if home < 0 {
		return nil, errNoIdentity
	}
	named := j.named(name)
	if len(named) == 0 {
		return nil, words.Errorf("the cluster has no webhook configuration of that name")
	}
	var changes []plan.Change
	for _, config := range named {
		obstacle := j.obstacle(config)
		if obstacle != nil && len(named) > 1 {
			return nil, words.Errorf("two configurations have that name, and %s must stay: %w", config.fullName(), obstacle)
		}
		if obstacle != nil {
			return nil, obstacle
		}
		changes = append(changes, plan.DeleteObject(j.namespaces.items[home].Metadata.UID, config.path, config.whole))
	}
	return changes, nil
}

// obstacle is why the configuration must not be removed, or nil.
func (j judge) obstacle(config configuration) error {
	if len(config.Webhooks) == 0 {
		return words.Errorf("it has no webhooks, so nothing shows that it is a leftover")
	}
	for _, hook := range j.judgeHooks(config) {
		if hook.backend.health != leftover {
			return words.Errorf("its webhook %s is not known to be a leftover: it calls %s", hook.Name, hook.backend.callee)
		}
	}
	if finalizers := config.Metadata.Finalizers; len(finalizers) > 0 {
		return words.Errorf("its finalizers (%s) would leave it stuck in deletion, which cannot be undone", strings.Join(finalizers, ", "))
	}
	return nil
}

// fullName is the form that kubectl takes.
func (c configuration) fullName() string { return strings.ToLower(c.kind) + "/" + c.Metadata.Name }

// named also takes what kubectl prints, where the group follows the kind.
func (j judge) named(name string) []configuration {
	if kind, rest, hasKind := strings.Cut(name, "/"); hasKind {
		name = strings.TrimSuffix(strings.ToLower(kind), "."+admissionGroup) + "/" + rest
	}
	return slices.DeleteFunc(j.configurations(), func(c configuration) bool { return name != c.Metadata.Name && name != c.fullName() })
}

// removalName is the shortest name that means this configuration alone.
func (j judge) removalName(config configuration) string {
	if len(j.named(config.Metadata.Name)) > 1 {
		return config.fullName()
	}
	return config.Metadata.Name
}
