package cluster

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/words"
)

const (
	observeTimeout   = 3 * time.Minute
	parallelRequests = 8
)

// Observe reads what Judge needs. It changes nothing, and what it cannot read is recorded in the State.
func (c *Client) Observe(ctx context.Context, releases []Release) *State {
	ctx, cancel := context.WithTimeoutCause(ctx, observeTimeout, words.Errorf("the cluster was not read within %s", observeTimeout))
	defer cancel()
	defer c.received.Store(0)
	state := &State{server: c.Server(), now: time.Now()}
	if err := c.greet(ctx, state); err != nil {
		state.Unreachable = err
		return state
	}
	var lists sync.WaitGroup
	lists.Go(func() { state.namespaces.items, state.namespaces.err = list[namespace](ctx, c, namespaces, "", "") })
	lists.Go(func() { state.apiServices.items, state.apiServices.err = list[apiService](ctx, c, apiServices, "", "") })
	lists.Go(func() {
		state.definitions.items, _, state.definitions.err = listOrBeta[definition](ctx, c, definitions)
	})
	lists.Go(func() { state.validating.items, state.validating.err = c.configurations(ctx, validating) })
	lists.Go(func() { state.mutating.items, state.mutating.err = c.configurations(ctx, mutating) })
	lists.Go(func() { state.policies.items, state.policies.err = c.policies(ctx) })
	lists.Go(func() { state.revisions.items, state.revisions.err = c.revisions(ctx) })
	lists.Wait()

	called := state.calledServices()
	state.backends = map[serviceName]backend{}
	for i, seen := range parallel.Map(parallelRequests, called, func(name serviceName) backend { return c.backend(ctx, name) }) {
		state.backends[called[i]] = seen
	}
	for _, release := range releases {
		state.releases = append(state.releases, c.release(ctx, release))
	}
	if named := state.namedRelease(); named != nil {
		named.stored.items, named.stored.err = c.storedKinds(ctx, state.history(named.Release))
	}
	return state
}

// greet notes the server's version and time.
func (c *Client) greet(ctx context.Context, state *State) error {
	got, err := c.send(ctx, request{path: "/version"})
	if hasCode(err, http.StatusForbidden) {
		return nil // each list will name the permission that it lacks
	}
	if err != nil {
		return err
	}
	var version struct {
		GitVersion string `json:"gitVersion"`
	}
	err = json.Unmarshal(got.body, &version)
	if err != nil || version.GitVersion == "" {
		return errNotKubernetes
	}
	state.Version = version.GitVersion
	state.now = got.date
	return nil
}

func (c *Client) configurations(ctx context.Context, r resource) ([]configuration, error) {
	objects, r, err := listOrBeta[json.RawMessage](ctx, c, r)
	if err != nil {
		return nil, err
	}
	found := make([]configuration, len(objects))
	for i, object := range objects {
		found[i], err = decodeConfiguration(r, object)
		if err != nil {
			return nil, &accessError{"list", r, "", err}
		}
	}
	return found, nil
}

// decodeConfiguration keeps the whole object too, with the kind and version that an item of a list lacks.
func decodeConfiguration(r resource, object []byte) (configuration, error) {
	var config configuration
	if err := json.Unmarshal(object, &config); err != nil {
		return config, err
	}
	var fields map[string]any
	err := json.Unmarshal(object, &fields)
	if err != nil || config.Metadata.Name == "" {
		return config, errNotKubernetes
	}
	fields["apiVersion"] = r.apiVersion()
	fields["kind"] = r.kind
	config.kind = r.kind
	config.path = r.path("") + "/" + config.Metadata.Name
	config.whole, err = json.Marshal(fields)
	return config, err
}

// calledServices are the Services that the API server itself calls.
func (s *State) calledServices() []serviceName {
	var names []serviceName
	add := func(service *servicePort) {
		if service != nil && !slices.Contains(names, service.serviceName) {
			names = append(names, service.serviceName)
		}
	}
	for _, config := range s.configurations() {
		for _, hook := range config.Webhooks {
			add(hook.Client.Service)
		}
	}
	for _, crd := range s.definitions.items {
		if converter := crd.converter(); converter != nil {
			add(converter.Service)
		}
	}
	for _, api := range s.apiServices.items {
		add(api.Spec.Service)
	}
	return names
}
