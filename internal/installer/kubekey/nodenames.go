package kubekey

import (
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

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
