package cluster

import (
	"testing"

	"github.com/gapready/gapready/internal/report"
)

func TestAYoungWebhookGetsTheGracePeriod(t *testing.T) {
	const ofWeb = ", annotations: {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: system}"
	for _, c := range []struct {
		name, metadata, release, status string
		behind                          backend
		want                            report.Status
	}{
		{name: "no Service yet", metadata: justNow + ofWeb, release: "web", status: deployed, want: report.Warn},
		{name: "no workload yet", metadata: justNow + ofWeb, release: "web", status: "pending-install", behind: backend{service: selecting(t)}, want: report.Warn},
		{name: "made by a release's operator", metadata: justNow, release: "web", status: deployed, want: report.Warn},
		{name: "old", metadata: longAgo + ofWeb, release: "web", status: deployed, want: report.Fail},
		{name: "its release was uninstalled", metadata: justNow + ofWeb, release: "web", status: uninstalled, want: report.Fail},
		{name: "its release is gone", metadata: justNow + ofWeb, release: "other", status: deployed, want: report.Fail},
	} {
		t.Run(c.name, func(t *testing.T) {
			state := clusterWith(t, podGuard, c.behind)
			state.validating.items = configured(t, validating, `{metadata: {name: guard, creationTimestamp: `+c.metadata+`}, webhooks: [`+podGuard+`]}`)
			state.revisions.items = []revision{{release: c.release, namespace: "system", status: c.status}}
			got := only(t, judge{State: state}.webhookFindings(), report.ClusterWebhook)
			_, err := PlanRemoval(state, []string{"guard"})
			if got.Status != c.want || (err == nil) != (c.want == report.Fail) {
				t.Errorf("got %s, and for its removal %v", got.Status, err)
			}
		})
	}
}
