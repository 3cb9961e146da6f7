package cluster

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

const (
	maxChartSize = 64 << 20
	// maxDocumentSize is above the 3 MiB that an API server takes in one request. It bounds the parser's memory.
	maxDocumentSize = 4 << 20
	maxChartObjects = 20_000
)

// ReadChart returns the objects that an install or upgrade creates, from the output of helm template.
// The result is not nil even if there are none. An error quotes no value, since the text holds Secrets.
func ReadChart(r io.Reader) ([]Object, error) {
	data, err := textfile.ReadAll(r, maxChartSize)
	if err != nil {
		return nil, err
	}
	text, _ := textfile.Decode(data)
	chart, err := parseChart(text)
	if err != nil {
		return nil, err
	}
	if !chart.hasObjects {
		return nil, words.Errorf("it holds no Kubernetes object; did helm template fail?")
	}
	return chart.objects, nil
}

func parseChart(text string) (*chartReader, error) {
	chart := &chartReader{objects: []Object{}, seen: map[objectKey]bool{}}
	for doc := range documents(strings.ToValidUTF8(text, "\ufffd")) {
		if err := chart.read(doc); err != nil {
			return nil, err
		}
	}
	return chart, nil
}

type rendered struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name         string         `json:"name"`
		GenerateName string         `json:"generateName"`
		Namespace    string         `json:"namespace"`
		Annotations  map[string]any `json:"annotations"`
	} `json:"metadata"`
	Spec  any             `json:"spec"`
	Items json.RawMessage `json:"items"`
	// Pulled opens what some versions of Helm print first for a chart from a registry.
	Pulled string `json:"Pulled"`
}

// isList is false for a custom kind such as AllowList, which has a name and no items.
func (r rendered) isList() bool {
	return strings.HasSuffix(r.Kind, "List") && (r.Metadata.Name == "" || len(r.Items) > 0)
}

func (r rendered) isPullNotice() bool { return r.Pulled != "" && r.Kind == "" }

// annotationList reads an annotation with commas as Helm does.
func (r rendered) annotationList(key string) []string {
	value, _ := r.Metadata.Annotations[key].(string)
	var items []string
	for item := range strings.SplitSeq(strings.ToLower(value), ",") {
		if name := strings.TrimSpace(item); name != "" {
			items = append(items, name)
		}
	}
	return items
}

// objectKey tells objects apart. One object may be two hooks, for different events.
type objectKey struct{ groupVersionKind, namespace, name, hookEvents string }

type chartReader struct {
	objects []Object
	seen    map[objectKey]bool
	// hasObjects is also set by an object that there is no need to look up.
	hasObjects bool
}

func (c *chartReader) read(doc document) error {
	var object *rendered
	if err := doc.decode(&object); err != nil {
		return err
	}
	if object == nil || object.isPullNotice() {
		return nil
	}
	return c.add(*object, doc)
}

func (c *chartReader) add(found rendered, doc document) error {
	if found.isList() {
		return c.addList(found.Items, doc)
	}
	object := Object{
		APIVersion:   found.APIVersion,
		Kind:         found.Kind,
		Namespace:    found.Metadata.Namespace,
		Name:         found.Metadata.Name,
		Defines:      definedKinds(found),
		InCRDFolder:  doc.inCRDFolder() && found.Kind == definitions.kind,
		HookEvents:   found.annotationList(hookAnnotation),
		HookDeletion: found.annotationList("helm.sh/hook-delete-policy"),
	}
	if err := validate(object, found.Metadata.GenerateName, doc.line); err != nil {
		return err
	}
	if len(c.seen) >= maxChartObjects {
		return words.Errorf("the document at line %d is past the limit of %d objects", doc.line, maxChartObjects)
	}
	c.hasObjects = true
	if object.isHook() && !object.runsOn(slices.Concat(installEvents, upgradeEvents)) {
		return nil
	}
	key := objectKey{object.groupVersionKind(), object.Namespace, object.Name, strings.Join(object.HookEvents, ",")}
	if !c.seen[key] {
		c.seen[key] = true
		c.objects = append(c.objects, object)
	}
	return nil
}

func (c *chartReader) addList(encoded json.RawMessage, doc document) error {
	if len(encoded) == 0 {
		return nil
	}
	var items []rendered
	if err := json.Unmarshal(encoded, &items); err != nil {
		return words.Errorf("the document at line %d is a list of something other than Kubernetes objects", doc.line)
	}
	for _, item := range items {
		if item.isList() {
			return words.Errorf("the document at line %d holds a list within a list", doc.line)
		}
		if err := c.add(item, doc); err != nil {
			return err
		}
	}
	return nil
}

func definedKinds(found rendered) []string {
	if found.Kind != definitions.kind {
		return nil
	}
	spec, _ := found.Spec.(map[string]any)
	names, _ := spec["names"].(map[string]any)
	kind, _ := names["kind"].(string)
	group, _ := spec["group"].(string)
	var kinds []string
	for _, version := range servedVersions(spec) {
		kinds = append(kinds, Object{APIVersion: group + "/" + version, Kind: kind}.groupVersionKind())
	}
	return kinds
}

func servedVersions(spec map[string]any) []string {
	var names []string
	if only, isBeta := spec["version"].(string); isBeta {
		names = append(names, only)
	}
	versions, _ := spec["versions"].([]any)
	for _, entry := range versions {
		version, _ := entry.(map[string]any)
		name, _ := version["name"].(string)
		if version["served"] == true {
			names = append(names, name)
		}
	}
	return names
}

// validate keeps every part of the object's API path one segment, so that a name cannot lead a request elsewhere.
func validate(object Object, generateName string, line int) error {
	group, version := splitAPIVersion(object.APIVersion)
	name := cmp.Or(object.Name, generateName)
	switch {
	case object.APIVersion == "" || object.Kind == "":
		return words.Errorf("the document at line %d has no apiVersion or no kind; the output of helm template is expected", line)
	case !isLabel(version) || (group != "" && len(validation.IsDNS1123Subdomain(group)) > 0):
		return words.Errorf("the document at line %d has an invalid apiVersion", line)
	case name == "":
		return words.Errorf("the document at line %d has no name", line)
	case name == "." || name == ".." || strings.ContainsAny(name, "/%"):
		return words.Errorf("the document at line %d has an invalid name", line)
	case object.Namespace != "" && !isLabel(object.Namespace):
		return words.Errorf("the document at line %d has an invalid namespace", line)
	}
	return nil
}

// isLabel tells whether the text can be the name of a namespace.
func isLabel(text string) bool { return len(validation.IsDNS1123Label(text)) == 0 }
