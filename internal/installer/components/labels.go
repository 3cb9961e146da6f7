package components

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

// CheckLabels fails each label that kubectl refuses. An installer sets them last, so it would stop when the cluster is up.
func CheckLabels(plan *installer.Plan, host string, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if !isLabel(key, labels[key]) {
			plan.Fail(report.Config, "labels", words.Sprintf("kubectl refuses the label %q of %s.", key+"="+labels[key], host),
				words.Sprintf("A name or a value has at most 63 letters, digits, dashes, dots and underscores, and starts and ends with a letter or a digit."))
		}
	}
}

func isLabel(key, value string) bool {
	return len(content.IsLabelKey(key))+len(content.IsLabelValue(value)) == 0
}

// CheckTaints fails each taint that kubectl refuses.
func CheckTaints(plan *installer.Plan, host string, taints []string) {
	for _, taint := range taints {
		label, effect, _ := strings.Cut(taint, ":")
		key, value, _ := strings.Cut(label, "=")
		isValid := isLabel(key, value) && slices.Contains([]string{"NoSchedule", "PreferNoSchedule", "NoExecute"}, effect)
		if !isValid && !strings.HasSuffix(taint, "-") { // with a dash at its end, it removes a taint
			plan.Fail(report.Config, "taints", words.Sprintf("kubectl refuses the taint %q of %s. Write KEY=VALUE:EFFECT, with NoSchedule, PreferNoSchedule or NoExecute.", taint, host))
		}
	}
}
