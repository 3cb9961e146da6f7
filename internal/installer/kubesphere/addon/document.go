package addon

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// document is a ClusterConfiguration.
type document struct {
	Metadata struct{ Labels struct{ Version string } }
	Spec     values
}

var separatorPattern = regexp.MustCompile(`(?m)^---.*$`)

// findDocument returns the text that kk takes for KubeSphere's settings: the last document of either kind.
func findDocument(config string) string {
	config = strings.ToValidUTF8(strings.ReplaceAll(config, "\r\n", "\n"), "\ufffd")
	for _, text := range slices.Backward(separatorPattern.Split(config, -1)) {
		var header struct{ Kind string }
		if yaml.Unmarshal([]byte(text), &header) == nil && (header.Kind == "ClusterConfiguration" || header.Kind == "ConfigMap") {
			return text
		}
	}
	return ""
}

// rewrite edits the text as kk does, with sed: each line that contains the word gets the value after its first colon.
// Without a value, each such line is deleted. No line is ever added.
func rewrite(text, word, value string) (rewritten string, deletedKeys []string) {
	var result strings.Builder
	for line := range strings.Lines(text) {
		key, _, hasColon := strings.Cut(line, ":")
		switch {
		case !strings.Contains(line, word) || value != "" && !hasColon:
			result.WriteString(line)
		case value == "":
			deletedKeys = append(deletedKeys, strings.TrimSpace(key))
		default:
			result.WriteString(key + ": " + value + "\n")
		}
	}
	return result.String(), deletedKeys
}

// migrate does what ks-installer does to a spec that it takes for an older release's, even in a first install.
func migrate(spec values, release string) {
	isOld := spec.has("logging.logsidecarReplicas") || spec.has("notification") || spec.has("networkpolicy") || spec.has("kubeedge") ||
		!spec.has("terminal") ||
		spec.has("openpitrix") && !spec.has("openpitrix.store") ||
		spec.has("servicemesh") && !spec.has("servicemesh.istio")
	isOlderThan34 := spec.has("events") && !spec.has("events.ruler") ||
		spec.isOn("devops.enabled") && (!spec.has("devops.jenkinsCpuReq") || !spec.has("devops.jenkinsCpuLim"))
	if !isOld && (is33(release) || !isOlderThan34) {
		return
	}
	for component, enabled := range map[string]bool{"redis": false, "openldap": false, "es": false, "opensearch": true} {
		spec.set("common."+component+".enabled", enabled)
	}
	spec.set("common.redis.enableHA", false)
	for old, current := range map[string]string{
		"openpitrix.enabled": "openpitrix.store.enabled", "logging.logsidecarReplicas": "logging.logsidecar.enabled",
	} {
		if spec.isOn(old) && !spec.has(current) {
			spec.set(current, true)
		}
	}
	if spec.isOn("kubeedge.enabled") {
		spec.set("edgeruntime.enabled", true)
		spec.set("edgeruntime.kubeedge.enabled", true)
	}
}

func (v values) set(key string, value any) {
	name, rest, isNested := strings.Cut(key, ".")
	if !isNested {
		v[name] = value
		return
	}
	child, isMapping := v[name].(map[string]any)
	if !isMapping {
		child = map[string]any{}
		v[name] = child
	}
	values(child).set(rest, value)
}
