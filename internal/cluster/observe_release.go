package cluster

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/words"
)

// metadataOnly allows the server no other form, so that it never sends a Secret's data.
const metadataOnly = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

// lastApplied is the annotation in which kubectl keeps a copy of the object, a Secret's data included.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// place is where the objects of one kind live. Its name is empty when the cluster serves no such kind.
type place struct {
	resource
	namespaced bool
	err        error
}

func (c *Client) release(ctx context.Context, release Release) releaseState {
	type kind struct{ apiVersion, name string }
	places := map[kind]place{}
	for _, object := range release.Objects {
		key := kind{object.APIVersion, object.Kind}
		if _, located := places[key]; !located {
			places[key] = c.locate(ctx, object)
		}
	}
	return releaseState{release, parallel.Map(parallelRequests, release.Objects, func(object Object) sighting {
		object.Namespace = cmp.Or(object.Namespace, release.Namespace)
		return c.sight(ctx, object, places[kind{object.APIVersion, object.Kind}])
	})}
}

func (c *Client) sight(ctx context.Context, object Object, at place) sighting {
	if at.err != nil || at.name == "" {
		return sighting{Object: object, err: at.err}
	}
	if !at.namespaced {
		object.Namespace = ""
	}
	at.kind = "PartialObjectMetadata"
	found, err := get[struct {
		Metadata metadata `json:"metadata"`
	}](ctx, c, at.resource, object.Namespace, object.Name, metadataOnly)
	seen := sighting{Object: object, resource: at.String(), err: err}
	if found != nil {
		seen.existing = &found.Metadata
		if _, applied := seen.existing.Annotations[lastApplied]; applied {
			seen.existing.Annotations[lastApplied] = ""
		}
	}
	return seen
}

// locate tries the other versions of the group too: helm template does not know which the cluster serves, and helm install does.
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
