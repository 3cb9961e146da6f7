package cluster

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/manifests"
)

// lastApplied is the annotation in which kubectl keeps a copy of the object, a Secret's data included.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// place is where the objects of one kind live. Its name is empty when the cluster serves no such kind.
type place struct {
	resource
	namespaced bool
	err        error
}

func (c *Client) release(ctx context.Context, release Release) releaseState {
	state := releaseState{Release: release, setting: c.setting(ctx, release.skippedBy)}
	if state.setting.isSet {
		return state
	}
	places := c.places(ctx, release.Objects)
	state.sightings = parallel.Map(parallelRequests, release.Objects, func(object Object) sighting {
		object.Namespace = cmp.Or(object.Namespace, release.Namespace)
		return c.sight(ctx, object, places[object.groupVersionKind()])
	})
	return state
}

// places locates each kind once.
func (c *Client) places(ctx context.Context, objects []Object) map[string]place {
	places := map[string]place{}
	for _, object := range objects {
		kind := object.groupVersionKind()
		if _, located := places[kind]; !located {
			places[kind] = c.locate(ctx, object)
		}
	}
	return places
}

// sightKind tells whether the cluster serves the object's kind, without looking for the object.
func sightKind(object Object, at place) sighting {
	seen := sighting{Object: object, err: at.err}
	if at.name == "" {
		return seen
	}
	seen.resource = at.String()
	if at.apiVersion() != object.APIVersion {
		seen.otherVersion = at.apiVersion()
	}
	if !at.namespaced {
		seen.Namespace = ""
	}
	return seen
}

func (c *Client) sight(ctx context.Context, object Object, at place) sighting {
	seen := sightKind(object, at)
	if seen.resource == "" || !object.canBeBlocked() {
		return seen
	}
	at.kind = partialKind
	found, err := get[partialObject](ctx, c, at.resource, seen.Namespace, seen.Name, metadataOnly)
	seen.err = err
	if found != nil {
		seen.existing = &found.Metadata
		if _, applied := seen.existing.Annotations[lastApplied]; applied {
			seen.existing.Annotations[lastApplied] = ""
		}
	}
	return seen
}

// setting keeps only the one value, since an installer's settings hold passwords.
func (c *Client) setting(ctx context.Context, wanted manifests.HelmSetting) settingState {
	if wanted.Kind == "" {
		return settingState{}
	}
	at := c.locate(ctx, Object{APIVersion: wanted.APIVersion, Kind: wanted.Kind})
	if at.name == "" {
		return settingState{err: at.err}
	}
	object, err := get[any](ctx, c, at.resource, wanted.Namespace, wanted.Name, "")
	if object == nil {
		return settingState{err: err}
	}
	value := *object
	for key := range strings.SplitSeq(wanted.Field, ".") {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return settingState{resource: at.String(), isSet: value == wanted.Value}
}

// locate tries the other versions of the group too, since an object that exists is the same in all of them.
func (c *Client) locate(ctx context.Context, object Object) place {
	group, version := splitAPIVersion(object.APIVersion)
	found := c.discover(ctx, resource{group: group, version: version, kind: object.Kind})
	if found.name != "" || found.err != nil || group == "" {
		return found
	}
	var served struct {
		Versions []struct {
			Version string `json:"version"`
		} `json:"versions"`
	}
	found.err = c.fetchIfServed(ctx, "/apis/"+group, "APIGroup", &served)
	for _, other := range served.Versions {
		found = c.discover(ctx, resource{group: group, version: other.Version, kind: object.Kind})
		if found.name != "" || found.err != nil {
			break
		}
	}
	return found
}

func (c *Client) discover(ctx context.Context, r resource) place {
	var served struct {
		Resources []struct {
			Name       string `json:"name"`
			Kind       string `json:"kind"`
			Namespaced bool   `json:"namespaced"`
		} `json:"resources"`
	}
	err := c.fetchIfServed(ctx, r.root(), "APIResourceList", &served)
	for _, candidate := range served.Resources {
		if candidate.Kind == r.kind && !strings.Contains(candidate.Name, "/") {
			r.name = candidate.Name
			return place{resource: r, namespaced: candidate.Namespaced}
		}
	}
	return place{resource: r, err: err}
}

func (c *Client) fetchIfServed(ctx context.Context, path, kind string, into any) error {
	err := c.fetch(ctx, request{path: path}, kind, into)
	// Every cluster has the core group, so its absence only shows that something else answered.
	if err == nil || (hasCode(err, http.StatusNotFound) && path != namespaces.root()) {
		return nil
	}
	return words.Errorf("cannot get %s: %w", path, err)
}

func splitAPIVersion(apiVersion string) (group, version string) {
	if group, version, named := strings.Cut(apiVersion, "/"); named {
		return group, version
	}
	return "", apiVersion
}
