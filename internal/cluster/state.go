// Package cluster finds what an earlier install left in a Kubernetes cluster that will break the next one.
//
// Client.Observe only reads, into a State. Judge and PlanRemoval work on that State alone.
package cluster

import (
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// State is what was seen in a cluster. The JSON names below are those of the Kubernetes API.
type State struct {
	// Unreachable is why nothing at all could be read.
	Unreachable error
	// Version is that of the API server.
	Version string

	// server is the address that was asked.
	server string
	// now is the server's time, since the clocks of an offline site often differ.
	now         time.Time
	namespaces  listing[namespace]
	validating  listing[configuration]
	mutating    listing[configuration]
	definitions listing[definition]
	apiServices listing[apiService]
	backends    map[serviceName]backend
	policies    listing[policyState]
	// revisions are those of every Helm release.
	revisions listing[revision]
	releases  []releaseState
}

// listing is every object of one resource, or why they could not be read.
type listing[T any] struct {
	items []T
	err   error
}

type metadata struct {
	Name          string            `json:"name"`
	Namespace     string            `json:"namespace"`
	UID           string            `json:"uid"`
	Created       time.Time         `json:"creationTimestamp"`
	Deleted       time.Time         `json:"deletionTimestamp"`
	Labels        map[string]string `json:"labels"`
	Annotations   map[string]string `json:"annotations"`
	Finalizers    []string          `json:"finalizers"`
	Owners        []ownerReference  `json:"ownerReferences"`
	ManagedFields []fieldManager    `json:"managedFields"`
}

// partialObject is what the server sends when it is asked for metadata alone.
type partialObject struct {
	Metadata metadata `json:"metadata"`
}

type ownerReference struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

type fieldManager struct {
	Manager string    `json:"manager"`
	Time    time.Time `json:"time"`
}

type condition struct {
	Type    string    `json:"type"`
	Status  string    `json:"status"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Changed time.Time `json:"lastTransitionTime"`
}

type namespace struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Finalizers []string `json:"finalizers"`
	} `json:"spec"`
	Status struct {
		Conditions []condition `json:"conditions"`
	} `json:"status"`
}

// configuration is a ValidatingWebhookConfiguration or a MutatingWebhookConfiguration.
type configuration struct {
	Metadata metadata  `json:"metadata"`
	Webhooks []webhook `json:"webhooks"`

	// kind, path and whole are what it takes to delete the object and to bring it back.
	kind, path string
	whole      json.RawMessage
}

type webhook struct {
	Name              string                `json:"name"`
	Client            clientConfig          `json:"clientConfig"`
	Rules             []rule                `json:"rules"`
	FailurePolicy     string                `json:"failurePolicy"`
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector"`
	ObjectSelector    *metav1.LabelSelector `json:"objectSelector"`
	MatchConditions   []struct{}            `json:"matchConditions"`
}

type rule struct {
	Operations []string `json:"operations"`
	Groups     []string `json:"apiGroups"`
	Resources  []string `json:"resources"`
	Scope      string   `json:"scope"`
}

type clientConfig struct {
	URL      string       `json:"url"`
	Service  *servicePort `json:"service"`
	CABundle []byte       `json:"caBundle"`
}

type serviceName struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (s serviceName) String() string { return s.Namespace + "/" + s.Name }

type servicePort struct {
	serviceName
	Port int `json:"port"`
}

// definition is a CustomResourceDefinition.
type definition struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Versions   []struct{} `json:"versions"`
		Conversion struct {
			Webhook struct {
				Client *clientConfig `json:"clientConfig"`
			} `json:"webhook"`
			BetaClient *clientConfig `json:"webhookClientConfig"`
		} `json:"conversion"`
	} `json:"spec"`
	Status struct {
		Conditions []condition `json:"conditions"`
	} `json:"status"`
}

// converter is the webhook that converts between the versions, or nil.
func (d definition) converter() *clientConfig {
	if d.Spec.Conversion.BetaClient != nil {
		return d.Spec.Conversion.BetaClient
	}
	return d.Spec.Conversion.Webhook.Client
}

type apiService struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Service *servicePort `json:"service"`
	} `json:"spec"`
	Status struct {
		Conditions []condition `json:"conditions"`
	} `json:"status"`
}

// backend is a Service and what stands behind it. Pods and workloads are read only when no endpoint is ready.
type backend struct {
	// service is nil when the server says that there is none.
	service        *serviceSpec
	ready, unready int
	pods           []pod
	workloads      []workload
	// err is what cut the reading short. The fields above hold what was seen until then.
	err error
}

type serviceSpec struct {
	ClusterIP    string            `json:"clusterIP"`
	ExternalName string            `json:"externalName"`
	Selector     map[string]string `json:"selector"`
	Ports        []struct {
		Port int `json:"port"`
	} `json:"ports"`
}

type pod struct {
	Metadata metadata `json:"metadata"`
	Status   struct {
		Phase          string            `json:"phase"`
		Conditions     []condition       `json:"conditions"`
		InitContainers []containerStatus `json:"initContainerStatuses"`
		Containers     []containerStatus `json:"containerStatuses"`
	} `json:"status"`
}

type containerStatus struct {
	Ready    bool `json:"ready"`
	Restarts int  `json:"restartCount"`
	State    struct {
		Waiting struct {
			Reason string `json:"reason"`
		} `json:"waiting"`
	} `json:"state"`
}

// workload is a Deployment, StatefulSet, DaemonSet or ReplicaSet.
type workload struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		// Replicas is nil for a DaemonSet.
		Replicas *int `json:"replicas"`
		Template struct {
			Metadata metadata `json:"metadata"`
		} `json:"template"`
	} `json:"spec"`

	kind string
}
