package chart

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
)

// Object is one Kubernetes object.
type Object = playbook.Vars

var separator = regexp.MustCompile(`(?m)^---.*$`)

// Objects returns the objects in a text of YAML documents, without Helm's hooks for anything but an install.
func Objects(text string) (objects []Object, err error) {
	for _, document := range separator.Split(text, -1) {
		var object Object
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			return nil, err
		}
		hook, isHook := playbook.Map(object, "metadata.annotations")["helm.sh/hook"].(string)
		if object["kind"] != nil && (!isHook || strings.Contains(hook, "-install")) {
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// Images returns the images of an object's containers. It includes those that a container is told to start
// by a variable whose name ends in _IMAGE.
func Images(object Object) []string { return imagesIn(object, nil) }

func imagesIn(value any, images []string) []string {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			images = imagesIn(item, images)
		}
	case Object:
		name, isNamed := value["name"].(string)
		if image, _ := value["image"].(string); isNamed && image != "" {
			images = lists.AppendNew(images, image)
		}
		if image, _ := value["value"].(string); strings.HasSuffix(name, "_IMAGE") && strings.Contains(image, ":") {
			images = lists.AppendNew(images, image)
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			images = imagesIn(value[key], images)
		}
	}
	return images
}
