package cluster

import (
	"context"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// backend reads only as far as the answer needs, so a healthy cluster asks for fewer permissions.
func (c *Client) backend(ctx context.Context, name serviceName) backend {
	service, err := get[struct {
		Spec serviceSpec `json:"spec"`
	}](ctx, c, services, name.Namespace, name.Name, "")
	if service == nil {
		return backend{err: err}
	}
	seen := backend{service: &service.Spec}
	if service.Spec.ExternalName != "" {
		return seen
	}
	seen.ready, seen.unready, seen.err = c.countEndpoints(ctx, name)
	if seen.err != nil || seen.ready > 0 || len(service.Spec.Selector) == 0 {
		return seen
	}
	selector := labels.SelectorFromSet(service.Spec.Selector)
	seen.pods, seen.err = list[pod](ctx, c, pods, name.Namespace, selector.String())
	if seen.err == nil {
		seen.workloads, seen.err = c.workloads(ctx, name.Namespace, selector)
	}
	return seen
}

type endpointSlice struct {
	Endpoints []struct {
		Conditions struct {
			Ready *bool `json:"ready"`
		} `json:"conditions"`
	} `json:"endpoints"`
}

// countEndpoints asks the EndpointSlices, which route the traffic from Kubernetes 1.21 on, and without any the Endpoints.
func (c *Client) countEndpoints(ctx context.Context, name serviceName) (ready, unready int, err error) {
	found, err := list[endpointSlice](ctx, c, endpointSlices, name.Namespace, "kubernetes.io/service-name="+name.Name)
	if err != nil && !hasCode(err, http.StatusNotFound) {
		return 0, 0, err
	}
	if len(found) == 0 {
		return c.countAddresses(ctx, name)
	}
	for _, slice := range found {
		for _, endpoint := range slice.Endpoints {
			// The API defines an unset condition as ready.
			isReady := endpoint.Conditions.Ready
			if isReady == nil || *isReady {
				ready++
			} else {
				unready++
			}
		}
	}
	return ready, unready, nil
}

func (c *Client) countAddresses(ctx context.Context, name serviceName) (ready, unready int, err error) {
	object, err := get[struct {
		Subsets []struct {
			Ready   []struct{} `json:"addresses"`
			Unready []struct{} `json:"notReadyAddresses"`
		} `json:"subsets"`
	}](ctx, c, endpoints, name.Namespace, name.Name, "")
	if object == nil {
		return 0, 0, err
	}
	for _, subset := range object.Subsets {
		ready += len(subset.Ready)
		unready += len(subset.Unready)
	}
	return ready, unready, nil
}

// workloads are those whose pods the selector would match.
func (c *Client) workloads(ctx context.Context, namespace string, selector labels.Selector) ([]workload, error) {
	var matching []workload
	for _, r := range workloadKinds {
		all, err := list[workload](ctx, c, r, namespace, "")
		if err != nil {
			return matching, err
		}
		for _, found := range all {
			// A Deployment speaks for its ReplicaSets, the old ones included.
			revision := slices.ContainsFunc(found.Metadata.Owners, func(o ownerReference) bool { return o.Kind == "Deployment" })
			if !revision && selector.Matches(labels.Set(found.Spec.Template.Metadata.Labels)) {
				found.kind = r.kind
				matching = append(matching, found)
			}
		}
	}
	return matching, nil
}
