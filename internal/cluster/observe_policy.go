package cluster

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// policy is a ValidatingAdmissionPolicy or a MutatingAdmissionPolicy.
type policy struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		FailurePolicy string           `json:"failurePolicy"`
		ParamKind     *metav1.TypeMeta `json:"paramKind"`
		Match         struct {
			Rules []rule `json:"resourceRules"`
		} `json:"matchConstraints"`
	} `json:"spec"`
}

// binding puts a policy in force.
type binding struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		PolicyName string    `json:"policyName"`
		ParamRef   *paramRef `json:"paramRef"`
	} `json:"spec"`
}

// paramRef has a name or a selector. Without a namespace, a namespaced parameter is sought in that of each request.
type paramRef struct {
	Name           string                `json:"name"`
	Namespace      string                `json:"namespace"`
	Selector       *metav1.LabelSelector `json:"selector"`
	NotFoundAction string                `json:"parameterNotFoundAction"`
}

// policyState is a policy that has bindings.
type policyState struct {
	policy
	kind string
	// parameters is where the objects of its paramKind live.
	parameters place
	bindings   []bindingState
}

type bindingState struct {
	binding
	// parameters are the objects that it refers to. They are read only if it cannot do without them.
	parameters listing[partialObject]
}

func (b binding) needsParameter() bool {
	return b.Spec.ParamRef != nil && b.Spec.ParamRef.NotFoundAction == "Deny"
}

// policies returns the admission policies that are in force. Most clusters serve one of the two kinds, and old ones neither.
func (c *Client) policies(ctx context.Context) ([]policyState, error) {
	var inForce []policyState
	for _, kind := range []string{"ValidatingAdmissionPolicy", "MutatingAdmissionPolicy"} {
		policies, err := listIfServed[policy](ctx, c, kind)
		if err != nil {
			return inForce, err
		}
		bindings, err := listIfServed[binding](ctx, c, kind+"Binding")
		if err != nil {
			return inForce, err
		}
		for _, found := range policies {
			own := slices.DeleteFunc(slices.Clone(bindings), func(b binding) bool { return b.Spec.PolicyName != found.Metadata.Name })
			if len(own) > 0 {
				inForce = append(inForce, c.policy(ctx, kind, found, own))
			}
		}
	}
	return inForce, nil
}

// listIfServed lists a kind of the admission group, in whichever version the cluster has it.
func listIfServed[T any](ctx context.Context, c *Client, kind string) ([]T, error) {
	at := c.locate(ctx, Object{APIVersion: admissionGroup + "/v1", Kind: kind})
	if at.name == "" {
		return nil, at.err
	}
	return list[T](ctx, c, at.resource, "", "")
}

func (c *Client) policy(ctx context.Context, kind string, found policy, bindings []binding) policyState {
	state := policyState{policy: found, kind: kind}
	if paramKind := found.Spec.ParamKind; paramKind != nil {
		group, version := splitAPIVersion(paramKind.APIVersion)
		state.parameters = c.discover(ctx, resource{group: group, version: version, kind: paramKind.Kind})
	}
	for _, bound := range bindings {
		seen := bindingState{binding: bound}
		if state.parameters.name != "" && bound.needsParameter() {
			seen.parameters.items, seen.parameters.err = c.parameters(ctx, state.parameters, *bound.Spec.ParamRef)
		}
		state.bindings = append(state.bindings, seen)
	}
	return state
}

func (c *Client) parameters(ctx context.Context, at place, ref paramRef) ([]partialObject, error) {
	if !at.namespaced && ref.Namespace != "" {
		return nil, nil // the API server refuses such a reference
	}
	selector, err := metav1.LabelSelectorAsSelector(ref.Selector)
	if err != nil {
		return nil, err
	}
	found, err := listMetadata(ctx, c, at.resource, ref.Namespace, selector.String())
	if ref.Name != "" {
		found = slices.DeleteFunc(found, func(object partialObject) bool { return object.Metadata.Name != ref.Name })
	}
	return found, err
}
