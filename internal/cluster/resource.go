package cluster

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

const (
	pageSize     = 100
	maxListItems = 500_000
)

// These allow the server no other form, so that it does not send a Secret's data.
const (
	partialKind      = "PartialObjectMetadata"
	metadataOnly     = "application/json;as=" + partialKind + ";g=meta.k8s.io;v=v1"
	metadataListOnly = "application/json;as=" + partialKind + "List;g=meta.k8s.io;v=v1"
)

// resource is a collection in the API.
type resource struct {
	group, version, name, kind string
}

const admissionGroup = "admissionregistration.k8s.io"

var (
	namespaces     = resource{"", "v1", "namespaces", "Namespace"}
	services       = resource{"", "v1", "services", "Service"}
	endpoints      = resource{"", "v1", "endpoints", "Endpoints"}
	secrets        = resource{"", "v1", "secrets", "Secret"}
	pods           = resource{"", "v1", "pods", "Pod"}
	endpointSlices = resource{"discovery.k8s.io", "v1", "endpointslices", "EndpointSlice"}
	apiServices    = resource{"apiregistration.k8s.io", "v1", "apiservices", "APIService"}
	definitions    = resource{"apiextensions.k8s.io", "v1", "customresourcedefinitions", "CustomResourceDefinition"}
	validating     = resource{admissionGroup, "v1", "validatingwebhookconfigurations", "ValidatingWebhookConfiguration"}
	mutating       = resource{admissionGroup, "v1", "mutatingwebhookconfigurations", "MutatingWebhookConfiguration"}
	workloadKinds  = []resource{
		{"apps", "v1", "deployments", "Deployment"},
		{"apps", "v1", "statefulsets", "StatefulSet"},
		{"apps", "v1", "daemonsets", "DaemonSet"},
		{"apps", "v1", "replicasets", "ReplicaSet"},
	}
)

func (r resource) apiVersion() string { return strings.TrimPrefix(r.group+"/"+r.version, "/") }

// String is the name that kubectl and RBAC know.
func (r resource) String() string { return qualified(r.name, r.group) }

func qualified(name, group string) string { return strings.TrimSuffix(name+"."+group, ".") }

// beta is the only version that Kubernetes 1.15, which KubeSphere 2 installs, has of webhooks and CRDs.
func (r resource) beta() resource {
	r.version = "v1beta1"
	return r
}

func (r resource) root() string {
	if r.group == "" {
		return "/api/" + r.version
	}
	return "/apis/" + r.apiVersion()
}

func (r resource) path(namespace string) string {
	if namespace == "" {
		return r.root() + "/" + r.name
	}
	return r.root() + "/namespaces/" + namespace + "/" + r.name
}

// accessError is a call that failed, with the permission that it takes.
type accessError struct {
	verb      string
	resource  resource
	namespace string
	cause     error
}

func (e *accessError) Unwrap() error { return e.cause }

// Error gives the verb as RBAC spells it, like the resource: it is the name of a permission.
func (e *accessError) Error() string {
	denied := hasCode(e.cause, http.StatusForbidden)
	switch {
	case denied && e.namespace == "":
		return words.Sprintf("the permission to %s %s is needed", e.verb, e.resource)
	case denied:
		return words.Sprintf("the permission to %s %s in namespace %s is needed", e.verb, e.resource, e.namespace)
	case e.namespace == "":
		return words.Sprintf("cannot %s %s: %v", e.verb, e.resource, e.cause)
	}
	return words.Sprintf("cannot %s %s in namespace %s: %v", e.verb, e.resource, e.namespace, e.cause)
}

// get returns one object, or nil when there is none.
func get[T any](ctx context.Context, c *Client, r resource, namespace, name, accept string) (*T, error) {
	var object T
	err := c.fetch(ctx, request{path: r.path(namespace) + "/" + name, accept: accept}, r.kind, &object)
	switch {
	case isAbsent(err):
		return nil, nil
	case err != nil:
		return nil, &accessError{"get", r, namespace, err}
	}
	return &object, nil
}

// list returns every object that the label selector matches, page by page.
func list[T any](ctx context.Context, c *Client, r resource, namespace, selector string) ([]T, error) {
	return listAs[T](ctx, c, r, namespace, selector, "")
}

// listMetadata is list for objects whose content is none of our business.
func listMetadata(ctx context.Context, c *Client, r resource, namespace, selector string) ([]partialObject, error) {
	r.kind = partialKind
	objects, err := listAs[partialObject](ctx, c, r, namespace, selector, metadataListOnly)
	for _, object := range objects {
		delete(object.Metadata.Annotations, lastApplied)
	}
	return objects, err
}

func listAs[T any](ctx context.Context, c *Client, r resource, namespace, selector, accept string) ([]T, error) {
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	if selector != "" {
		query.Set("labelSelector", selector)
	}
	var items []T
	for len(items) <= maxListItems {
		var page struct {
			Items    []T `json:"items"`
			Metadata struct {
				Continue string `json:"continue"`
			} `json:"metadata"`
		}
		if err := c.fetch(ctx, request{path: r.path(namespace), query: query, accept: accept}, r.kind+"List", &page); err != nil {
			return nil, &accessError{"list", r, namespace, err}
		}
		items = append(items, page.Items...)
		if page.Metadata.Continue == "" {
			return items, nil
		}
		query.Set("continue", page.Metadata.Continue)
	}
	return nil, &accessError{"list", r, namespace, words.Errorf("there are more than %d", maxListItems)}
}

// listOrBeta also returns the resource that answered.
func listOrBeta[T any](ctx context.Context, c *Client, r resource) ([]T, resource, error) {
	items, err := list[T](ctx, c, r, "", "")
	if hasCode(err, http.StatusNotFound) {
		r = r.beta()
		items, err = list[T](ctx, c, r, "", "")
	}
	return items, r, err
}
