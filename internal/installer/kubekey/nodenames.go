package kubekey

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

// This file checks the names, labels and taints that nodes get in the cluster.

// CheckOwnHostNames is for hosts that join under the host name that they have. Two with one name become one node.
func CheckOwnHostNames(plan *installer.Plan, hosts Hosts) {
	owners := map[string]string{}
	for _, host := range hosts {
		name := strings.ToLower(host.State().Hostname)
		if owner, taken := owners[name]; taken && name != "" {
			plan.Findings = append(plan.Findings, report.Finding{
				ID: report.Prerequisites, Status: report.Fail, Node: host.Node.Name, Subject: "host-name",
				Summary: words.Sprintf("This node and %s both have the host name %s, so the cluster will take them for one node.", owner, name),
				Remedy:  report.Shell(report.OnNode, words.Command("hostnamectl", "set-hostname", strings.ToLower(host.Name))),
			})
			continue
		}
		owners[name] = host.Name
	}
}

// CheckLabels fails each label that kubectl refuses. kk sets them last, so it would stop when the cluster is up.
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
