package addon

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	_ "github.com/gapready/gapready/internal/dev/offline"
	"github.com/gapready/gapready/internal/installer"
)

// config is a KubeKey config whose ClusterConfiguration has these lines in its spec.
func config(release string, lines ...string) string {
	return "kind: Cluster\n---\nkind: ClusterConfiguration\nmetadata:\n  labels:\n    version: " + release +
		"\nspec:\n  terminal: {timeout: 600}\n  " + strings.Join(lines, "\n  ") + "\n"
}

func site() Cluster {
	return Cluster{Registry: "hub.lan", Kubernetes: "v1.26.5", ControlPlanes: 1, Nodes: map[string][]string{"amd64": {"node1"}}}
}

// pulled returns the names that the nodes pull, without the registry. An optional one ends in "?".
func pulled(plan *installer.Plan) (names []string) {
	for _, wanted := range plan.Needs {
		name := strings.TrimPrefix(wanted.At, "hub.lan/")
		if wanted.Optional {
			name += "?"
		}
		names = append(names, name)
	}
	return names
}

func planOf(text string, cluster Cluster, pushed ...string) *installer.Plan {
	plan := &installer.Plan{Registries: []installer.Registry{{Host: "hub.lan", Pushed: pushed}}}
	AddRelease3(plan, text, cluster)
	return plan
}

func findings(plan *installer.Plan) (found []string) {
	for _, finding := range plan.Findings {
		found = append(found, string(finding.Status)+" "+string(finding.ID)+":"+finding.Subject)
	}
	return found
}

const registryLine = `local_registry: ""`

var anyOrder = cmp.Options{cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()}

func TestImagesOfAMinimalInstall(t *testing.T) {
	const shared = `kubesphere/kubectl:v1.22.0 csiplugin/snapshot-controller:v4.0.0 mirrorgooglecontainers/defaultbackend-amd64:1.4
		library/alpine:3.14? prom/node-exporter:v1.3.1 prom/alertmanager:v0.23.0 kubesphere/prometheus-operator:v0.55.1
		kubesphere/prometheus-config-reloader:v0.55.1 kubesphere/kube-rbac-proxy:v0.11.0 kubesphere/notification-tenant-sidecar:v3.2.0 `
	const in34 = `kubesphere/nginx-ingress-controller:v1.3.1? prom/prometheus:v2.39.1 kubesphere/kube-state-metrics:v2.6.0
		kubesphere/notification-manager:v2.3.0 kubesphere/notification-manager-operator:v2.3.0`
	const in33 = `kubesphere/nginx-ingress-controller:v1.1.0? prom/prometheus:v2.34.0 kubesphere/kube-state-metrics:v2.5.0
		kubesphere/notification-manager:v1.4.0 kubesphere/notification-manager-operator:v1.4.0 kubesphere/kube-rbac-proxy:v0.8.0`
	for release, own := range map[string]string{"v3.3.2": in33, "v3.4.0": in34, "v3.4.1": in34} {
		t.Run(release, func(t *testing.T) {
			want := strings.Fields(shared + own)
			for _, name := range []string{"ks-installer", "ks-apiserver", "ks-console", "ks-controller-manager"} {
				want = append(want, "kubesphere/"+name+":"+release)
			}
			plan := planOf(config(release, registryLine), site())
			if diff := cmp.Diff(want, pulled(plan), anyOrder); diff != "" || len(plan.Findings) > 0 {
				t.Error(diff, findings(plan))
			}
		})
	}
}

func TestImagesThatAComponentAdds(t *testing.T) {
	const (
		opensearch = "common: {opensearch: {enabled: true}}"
		fluent34   = " kubesphere/fluentbit-operator:v0.14.0 kubesphere/fluent-bit:v1.9.4 library/docker:19.03"
		fluent33   = " kubesphere/fluentbit-operator:v0.13.0 kubesphere/fluent-bit:v1.8.11 library/docker:19.03"
		search34   = " kubesphere/opensearch-curator:v0.0.5 opensearchproject/opensearch:2.6.0 docker.io/library/busybox:latest"
		search33   = " kubesphere/elasticsearch-curator:v5.7.6 kubesphere/elasticsearch-oss:6.8.22 library/alpine:3.14"
		auditing   = " kubesphere/kube-auditing-operator:v0.2.0 kubesphere/kube-auditing-webhook:v0.2.0"
		minio      = " minio/minio:RELEASE.2019-08-07T01-59-21Z minio/mc:RELEASE.2019-08-07T23-14-43Z"
		devops     = " osixia/openldap:1.3.0 kubesphere/s2ioperator:v3.2.1 kubesphere/s2irun:v3.2.0? jenkins/inbound-agent:4.10-2?"
		devops34   = devops + " kubesphere/devops-apiserver:ks-v3.4.1 kubesphere/devops-controller:ks-v3.4.1 kubesphere/devops-tools:ks-v3.4.1 kubesphere/ks-jenkins:v3.4.0-2.319.3-1"
		devops33   = devops + " kubesphere/devops-apiserver:ks-v3.3.2 kubesphere/devops-controller:ks-v3.3.2 kubesphere/devops-tools:ks-v3.3.2 kubesphere/ks-jenkins:v3.3.0-2.319.1"
		argo       = " argoproj/argocd:v2.3.3 argoproj/argocd-applicationset:v0.4.1 dexidp/dex:v2.30.2 library/redis:6.2.6-alpine"
	)
	jaeger := func(tag string) (names string) {
		for _, part := range []string{"operator", "agent", "collector", "query", "es-index-cleaner"} {
			names += " jaegertracing/jaeger-" + part + ":" + tag
		}
		return names
	}
	tests := []struct {
		name       string
		lines      []string
		edit       func(*Cluster)
		in34, in33 string
	}{
		{name: "redis", lines: []string{"common: {redis: {enabled: true}}"}, in34: "library/redis:5.0.14-alpine"},
		{name: "redis with HA", lines: []string{"common: {redis: {enabled: yes, enableHA: true}}"}, in34: "library/redis:5.0.14-alpine library/haproxy:2.0.25-alpine"},
		{name: "three masters", edit: func(c *Cluster) { c.ControlPlanes, c.Kubernetes = 3, "v1.23.10" }, in34: "library/redis:5.0.14-alpine"},
		{name: "three control planes without the role master", edit: func(c *Cluster) { c.ControlPlanes = 3 }, in34: "library/redis:5.0.14-alpine?"},
		{name: "older kubectl", edit: func(c *Cluster) { c.Kubernetes = "v1.21.5" }, in34: "kubesphere/kubectl:v1.21.0"},
		{name: "store", lines: []string{"openpitrix: {store: {enabled: true}}"}, in34: "kubesphere/openpitrix-jobs:v3.3.2" + minio},
		{name: "store on S3", lines: []string{"openpitrix: {store: {enabled: true}}", "common: {s3: {bucket: b}}"}, in34: "kubesphere/openpitrix-jobs:v3.3.2"},
		{name: "alerting", lines: []string{"alerting: {enabled: true}"}, in34: "thanosio/thanos:v0.31.0", in33: "thanosio/thanos:v0.25.2"},
		{name: "grafana", lines: []string{"monitoring: {grafana: {enabled: true}}"}, in34: "grafana/grafana:8.3.3"},
		{name: "GPU", lines: []string{"monitoring: {gpu: {nvidia_dcgm_exporter: {enabled: true}}}"}, in34: "nvcr.io/nvidia/k8s/dcgm-exporter:2.1.8-2.4.0-rc.3-ubuntu18.04"},
		{name: "metrics server", lines: []string{"metrics_server: {enabled: true}"}, in34: "kubesphere/metrics-server:v0.4.2"},
		{name: "auditing", lines: []string{"auditing: {enabled: true}", opensearch}, in34: auditing + fluent34 + search34, in33: auditing + fluent33 + search33},
		{name: "external Elasticsearch", lines: []string{"auditing: {enabled: true}", "common: {es: {enabled: true, externalElasticsearchHost: es}}"},
			in34: "kubesphere/elasticsearch-curator:v5.7.6" + auditing + fluent34, in33: "kubesphere/elasticsearch-curator:v5.7.6" + auditing + fluent33},
		{name: "logging with its sidecar and a dashboard", lines: []string{"logging: {enabled: true, logsidecar: {enabled: true}}", "common: {opensearch: {enabled: true, dashboard: {enabled: true}}}"},
			in34: "kubesphere/log-sidecar-injector:v1.2.0 elastic/filebeat:6.7.0? jimmidyson/configmap-reload:v0.7.1 opensearchproject/opensearch-dashboards:2.6.0" + fluent34 + search34,
			in33: "kubesphere/log-sidecar-injector:v1.2.0 elastic/filebeat:6.7.0? jimmidyson/configmap-reload:v0.5.0" + fluent33 + search33},
		{name: "events without a ruler key switch OpenSearch on", lines: []string{"events: {enabled: true}"},
			in34: "kubesphere/kube-events-operator:v0.6.0 kubesphere/kube-events-exporter:v0.6.0 kubesphere/kube-events-ruler:v0.6.0 jimmidyson/configmap-reload:v0.7.1" + fluent34 + search34,
			in33: "kubesphere/kube-events-operator:v0.4.0 kubesphere/kube-events-exporter:v0.4.0 kubesphere/kube-events-ruler:v0.4.0 jimmidyson/configmap-reload:v0.5.0" + fluent33 + search33},
		{name: "devops", lines: []string{"devops: {enabled: true}"}, in34: devops34 + minio + argo, in33: devops33 + minio + argo},
		{name: "devops with the site's Argo CD", lines: []string{"devops: {enabled: true, argocd: {installation: custom}}"}, in34: devops34 + minio, in33: devops33 + minio},
		{name: "service mesh", lines: []string{"servicemesh: {enabled: true, istio: {}}", opensearch},
			in34: "istio/pilot:1.14.6 istio/proxyv2:1.14.6 kubesphere/kiali-operator:v1.50.1 kubesphere/kiali:v1.50" + jaeger("1.29") + search34,
			in33: "istio/pilot:1.11.1 istio/proxyv2:1.11.1 kubesphere/kiali-operator:v1.38.1 kubesphere/kiali:v1.38" + jaeger("1.27") + search33},
		{name: "host cluster", lines: []string{"multicluster: {clusterRole: host}"}, in34: "kubesphere/kubefed:v0.8.1 kubesphere/tower:v0.2.1", in33: "kubesphere/kubefed:v0.8.1 kubesphere/tower:v0.2.0"},
		{name: "KubeEdge", lines: []string{"edgeruntime: {enabled: true, kubeedge: {enabled: true}}"},
			in34: "kubeedge/cloudcore:v1.13.0 kubesphere/iptables-manager:v1.13.0 kubesphere/edgeservice:v0.3.0",
			in33: "kubeedge/cloudcore:v1.9.2 kubeedge/iptables-manager:v1.9.2 kubesphere/edgeservice:v0.2.0"},
		{name: "gatekeeper", lines: []string{"gatekeeper: {enabled: true}"}, in34: "openpolicyagent/gatekeeper:v3.5.2 docker.io/line/kubectl-kustomize:1.20.4-4.0.5"},
		{name: "weave scope", lines: []string{"network: {topology: {type: weave-scope}}"}, in34: "weaveworks/scope:1.13.0"},
		{name: "one image renamed", lines: []string{"ks_console_repo: other.lan/ui/console", "ks_console_tag: patched"}, in34: "other.lan/ui/console:patched"},
		{name: "a folder renamed", lines: []string{"multicluster: {clusterRole: host}", "kubefed_repo: other.lan/fed", "tower_image_tag: v9"}, in34: "other.lan/fed/kubefed:v0.8.1 kubesphere/tower:v9"},
	}
	for _, test := range tests {
		if test.in33 == "" {
			test.in33 = test.in34
		}
		for release, want := range map[string]string{"v3.4.1": test.in34, "v3.3.2": test.in33} {
			t.Run(test.name+"/"+release, func(t *testing.T) {
				cluster := site()
				minimal := pulled(planOf(config(release, registryLine), cluster))
				if test.edit != nil {
					test.edit(&cluster)
				}
				all := pulled(planOf(config(release, append(slices.Clone(test.lines), registryLine)...), cluster))
				added := slices.DeleteFunc(all, func(name string) bool { return slices.Contains(minimal, name) })
				if diff := cmp.Diff(strings.Fields(want), added, anyOrder); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestHowKKRewritesTheDocument(t *testing.T) {
	override := func(c *Cluster) { c.NamespaceOverride = "ksio" }
	const usual = "kubesphere/ks-console:v3.4.1"
	tests := []struct {
		name    string
		lines   []string
		edit    func(*Cluster)
		pushed  []string
		console string
		want    []string
	}{
		{name: "override with its line", lines: []string{registryLine, `namespace_override: ""`}, edit: override, console: "ksio/ks-console:v3.4.1"},
		{name: "override without its line", lines: []string{registryLine}, edit: override, pushed: []string{"hub.lan/ksio/ks-apiserver:v3.4.1"},
			console: usual, want: []string{"fail config:kubesphere-namespace-override"}},
		{name: "its line is a comment", lines: []string{registryLine, `# namespace_override: ""`}, edit: override,
			console: usual, want: []string{"warn config:kubesphere-namespace-override"}},
		{name: "pushed under its own namespace", lines: []string{registryLine}, edit: override, pushed: []string{"hub.lan/kubesphere/ks-apiserver:v3.4.1"}, console: usual},
		{name: "override only in the document is deleted", lines: []string{registryLine, "namespace_override: mine"}, console: usual},
		{name: "the Cluster's registry wins", lines: []string{"local_registry: other.lan:5000"}, console: usual},
		{name: "no registry line", lines: []string{"alerting: {}"}, console: "docker.io/" + usual, want: []string{"fail config:kubesphere-local-registry"}},
		{name: "zone without KKZONE", lines: []string{registryLine, "zone: cn"}, console: usual},
		{name: "KKZONE", lines: []string{registryLine, `zone: ""`}, edit: func(c *Cluster) { c.ZoneCN = true }, console: usual, want: []string{"fail config:kubesphere-zone"}},
		{name: "KKZONE without a zone line", lines: []string{registryLine}, edit: func(c *Cluster) { c.ZoneCN = true }, console: usual},
		{name: "another line with zone", lines: []string{registryLine, "nodeSelector: {topology.kubernetes.io/zone: a}"}, console: usual, want: []string{"warn config:kubesphere-lines"}},
		{name: "registry named zone", lines: []string{registryLine}, edit: func(c *Cluster) { c.Registry = "hub.zone1.lan" },
			console: "docker.io/" + usual, want: []string{"fail config:kubesphere-lines"}},
		{name: "weak password", lines: []string{registryLine, "authentication: {adminPassword: secret123}"}, console: usual, want: []string{"fail config:kubesphere-password"}},
		{name: "strong password", lines: []string{registryLine, "authentication: {adminPassword: Secret123}"}, console: usual},
		{name: "old Kubernetes", lines: []string{registryLine}, edit: func(c *Cluster) { c.Kubernetes = "v1.18.8" }, console: usual, want: []string{"fail config:kubesphere-kubernetes"}},
		{name: "StorageClass that nothing creates", lines: []string{registryLine, "persistence: {storageClass: nfs}"}, console: usual, want: []string{"warn config:kubesphere-storage"}},
		{name: "StorageClass of an add-on", lines: []string{registryLine, "persistence: {storageClass: nfs}"}, edit: func(c *Cluster) { c.HasAddons = true }, console: usual},
	}
	for _, test := range tests {
		for _, newline := range []string{"\n", "\r\n"} {
			t.Run(test.name, func(t *testing.T) {
				cluster := site()
				if test.edit != nil {
					test.edit(&cluster)
				}
				plan := planOf(strings.ReplaceAll(config("v3.4.1", test.lines...), "\n", newline), cluster, test.pushed...)
				if diff := cmp.Diff(test.want, findings(plan), anyOrder); diff != "" || !slices.Contains(pulled(plan), test.console) {
					t.Error(diff, pulled(plan))
				}
			})
		}
	}
}

func TestTheDocumentAsPeopleSaveIt(t *testing.T) {
	clean := config("v3.4.1", registryLine)
	forms := map[string]string{
		"quoted kind":                strings.Replace(clean, "kind: ClusterConfiguration", `"kind" : 'ClusterConfiguration'`, 1),
		"comment after the dashes":   strings.Replace(clean, "---", "--- # KubeSphere", 1),
		"comment in GBK":             clean + "# \xd6\xd0\xce\xc4\n",
		"empty document at the end":  clean + "---\n",
		"no newline at the end":      strings.TrimSuffix(clean, "\n"),
		"an earlier one of its kind": config("v3.3.2", registryLine) + "---\n" + clean,
	}
	for name, text := range forms {
		if diff := cmp.Diff(pulled(planOf(clean, site())), pulled(planOf(text, site()))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAnotherReleaseIsUnchecked(t *testing.T) {
	plan := planOf(config("v3.2.1", registryLine), site())
	if len(plan.Findings) != 1 || !plan.Findings[0].NotMade || !slices.Equal(pulled(plan), []string{"kubesphere/ks-installer:v3.2.1"}) {
		t.Error(findings(plan), pulled(plan))
	}
	if plan := planOf("kind: Cluster\n", site()); len(plan.Needs)+len(plan.Findings) > 0 {
		t.Error("a config without KubeSphere gets", findings(plan), pulled(plan))
	}
}

func TestOnlyImagesOfOthersHaveASource(t *testing.T) {
	sources := map[string]string{}
	for _, wanted := range planOf(config("v3.4.1", registryLine, "devops: {enabled: true}"), site()).Needs {
		sources[wanted.Name] = wanted.Source.Address
	}
	if sources["kubesphere/ks-console"] != "" || sources["dexidp/dex"] != "ghcr.io/dexidp/dex:v2.30.2" {
		t.Error(sources)
	}
}
