package addon

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// releases3 are the releases of KubeSphere 3 whose images are listed here.
var releases3 = []string{"v3.3.2", "v3.4.0", "v3.4.1"}

// image is one of KubeSphere 3's container images.
type image struct {
	// upstream is its name on the internet.
	upstream string
	// variable is the start of the keys in the spec that rename it: NAME_repo and NAME_tag.
	variable string
	// folderKey replaces NAME_repo with a key that holds all but the last part of the name, and tagKey replaces NAME_tag.
	folderKey, tagKey string
	// fixed is set when no setting redirects it.
	fixed bool
	// optional is set when only a later use pulls it.
	optional bool
}

// selection collects the images that a spec switches on. The conditions are those of ks-installer's roles.
type selection struct {
	spec    values
	release string
	cluster Cluster
	images  []image
}

func selectImages(spec values, release string, cluster Cluster) []image {
	s := &selection{spec: spec, release: release, cluster: cluster}
	s.core()
	s.storage()
	s.monitoring()
	s.search()
	s.logs()
	s.devops()
	s.serviceMesh()
	s.others()
	return s.images
}

func (s *selection) add(when bool, images ...image) {
	if when {
		s.images = append(s.images, images...)
	}
}

func named(variable, upstream string) image { return image{variable: variable, upstream: upstream} }

func inFolder(folderKey, tagKey, upstream string) image {
	return image{folderKey: folderKey, tagKey: tagKey, upstream: upstream}
}

func (i image) onLaterUse() image {
	i.optional = true
	return i
}

func is33(release string) bool { return strings.HasPrefix(release, "v3.3.") }

// either chooses between what 3.3 has and what 3.4 has.
func (s *selection) either(in33, in34 string) string {
	if is33(s.release) {
		return in33
	}
	return in34
}

// enabled reports whether any of the components is switched on.
func (s *selection) enabled(components ...string) bool {
	return slices.ContainsFunc(components, func(component string) bool { return s.spec.isOn(component + ".enabled") })
}

// ownTag is the tag of the images that are built with each release.
func (s *selection) ownTag() string {
	return cmp.Or(s.spec.text("ks_version"), s.spec.text("dev_tag"), s.release)
}

func (s *selection) core() {
	kubectl := "v1.22.0"
	if kubernetes, err := version.ParseGeneric(s.cluster.Kubernetes); err == nil {
		kubectl = cmp.Or(map[uint]string{19: "v1.19.1", 20: "v1.20.0", 21: "v1.21.0"}[kubernetes.Minor()], kubectl)
	}
	s.add(true,
		named("ks_apiserver", "kubesphere/ks-apiserver:"+s.ownTag()),
		named("ks_console", "kubesphere/ks-console:"+s.ownTag()),
		named("ks_controller_manager", "kubesphere/ks-controller-manager:"+s.ownTag()),
		named("ks_kubectl", "kubesphere/kubectl:"+kubectl),
		named("snapshot_controller", "csiplugin/snapshot-controller:v4.0.0"),
		named("defaultbackend", "mirrorgooglecontainers/defaultbackend-amd64:1.4"),
		named("nginx_ingress_controller", "kubesphere/nginx-ingress-controller:"+s.either("v1.1.0", "v1.3.1")).onLaterUse(),
	)
	s.add(!s.spec.has("terminal.image"), named("alpine", "alpine:3.14").onLaterUse())
}

func (s *selection) storage() {
	redis := []image{named("redis", "redis:5.0.14-alpine")}
	if s.spec.isOn("common.redis.enableHA") {
		redis = append(redis, named("haproxy", "haproxy:2.0.25-alpine"))
	}
	s.add(s.enabled("common.redis") || s.spec.isOn("enableHA"), redis...)
	// ks-installer counts the nodes with the role "master", which kubeadm stopped setting in 1.24.
	for _, counted := range redis {
		counted.optional = !s.cluster.isBelow("1.24")
		s.add(s.cluster.ControlPlanes > 1 && !s.spec.has("enableHA"), counted)
	}
	s.add(s.enabled("common.openldap", "devops"), named("openldap", "osixia/openldap:1.3.0"))
	s.add(s.enabled("devops", "openpitrix.store") && !s.spec.has("common.s3"),
		named("minio", "minio/minio:RELEASE.2019-08-07T01-59-21Z"),
		named("mc", "minio/mc:RELEASE.2019-08-07T23-14-43Z"),
	)
}

func (s *selection) monitoring() {
	own := s.spec.text("common.monitoring.type") != "external"
	s.add(own,
		named("prometheus", "prom/prometheus:"+s.either("v2.34.0", "v2.39.1")),
		named("node_exporter", "prom/node-exporter:v1.3.1"),
		named("alertmanager", "prom/alertmanager:v0.23.0"),
		named("prometheus_operator", "kubesphere/prometheus-operator:v0.55.1"),
		named("prometheus_config_reloader", "kubesphere/prometheus-config-reloader:v0.55.1"),
		named("kube_rbac_proxy", "kubesphere/kube-rbac-proxy:v0.11.0"),
		named("kube_state_metrics", "kubesphere/kube-state-metrics:"+s.either("v2.5.0", "v2.6.0")),
		named("notification_manager", "kubesphere/notification-manager:"+s.either("v1.4.0", "v2.3.0")),
		named("notification_manager_operator", "kubesphere/notification-manager-operator:"+s.either("v1.4.0", "v2.3.0")),
		named("notification_manager_operator_proxy", "kubesphere/kube-rbac-proxy:"+s.either("v0.8.0", "v0.11.0")),
		named("notification_tenant_sidecar", "kubesphere/notification-tenant-sidecar:v3.2.0"),
	)
	// The hook of notification-manager takes this tag whatever the version of Kubernetes.
	s.add(own && !is33(s.release), named("ks_kubectl", "kubesphere/kubectl:v1.22.0"))
	s.add(own && s.enabled("monitoring.grafana"), named("grafana", "grafana/grafana:8.3.3"))
	s.add(s.enabled("alerting"), named("thanos", "thanosio/thanos:"+s.either("v0.25.2", "v0.31.0")))
	s.add(s.enabled("monitoring.gpu.nvidia_dcgm_exporter"),
		image{upstream: "nvcr.io/nvidia/k8s/dcgm-exporter:2.1.8-2.4.0-rc.3-ubuntu18.04", fixed: true})
	s.add(s.enabled("metrics_server"), named("metrics_server", "kubesphere/metrics-server:v0.4.2"))
}

func (s *selection) search() {
	stores := s.enabled("logging", "events", "auditing", "servicemesh")
	external := s.spec.text("common.es.externalElasticsearchHost")+s.spec.text("common.es.externalElasticsearchPort") != ""
	curator := named("docker_elasticsearch_curator", "kubesphere/elasticsearch-curator:v5.7.6")
	if is33(s.release) {
		s.add(stores, curator)
		s.add(stores && !external, named("elasticsearch_oss", "kubesphere/elasticsearch-oss:6.8.22"), named("alpine", "alpine:3.14"))
		return
	}
	s.add(stores && s.enabled("common.es"), curator)
	stores = stores && s.enabled("common.opensearch")
	external = external || s.spec.text("common.opensearch.externalOpensearchHost")+s.spec.text("common.opensearch.externalOpensearchPort") != ""
	s.add(stores, named("docker_opensearch_curator", "kubesphere/opensearch-curator:v0.0.5"))
	s.add(stores && !external, named("opensearch", "opensearchproject/opensearch:2.6.0"), image{upstream: "busybox:latest", fixed: true})
	s.add(stores && s.enabled("common.opensearch.dashboard"), named("opensearch_dashboards", "opensearchproject/opensearch-dashboards:2.6.0"))
}

func (s *selection) logs() {
	reloader := named("configmap_reload", "jimmidyson/configmap-reload:"+s.either("v0.5.0", "v0.7.1"))
	s.add(s.enabled("logging", "events", "auditing"),
		named("fluentbit_operator", "kubesphere/fluentbit-operator:"+s.either("v0.13.0", "v0.14.0")),
		named("ks_fluent_bit", "kubesphere/fluent-bit:"+s.either("v1.8.11", "v1.9.4")),
		named("docker", "docker:19.03"),
	)
	s.add(s.enabled("logging") && s.enabled("logging.logsidecar"),
		reloader,
		named("ks_log_sidecar_injector", "kubesphere/log-sidecar-injector:v1.2.0"),
		named("filebeat", "elastic/filebeat:6.7.0").onLaterUse(),
		named("alpine", "alpine:3.14").onLaterUse(),
	)
	events := s.either("v0.4.0", "v0.6.0")
	s.add(s.enabled("events"),
		reloader,
		named("kube_events_operator", "kubesphere/kube-events-operator:"+events),
		named("kube_events_exporter", "kubesphere/kube-events-exporter:"+events),
	)
	s.add(s.enabled("events") && (s.enabled("events.ruler") || !s.spec.has("events.ruler")),
		named("kube_events_ruler", "kubesphere/kube-events-ruler:"+events))
	s.add(s.enabled("auditing"),
		named("auditing_operator", "kubesphere/kube-auditing-operator:v0.2.0"),
		named("auditing_webhook", "kubesphere/kube-auditing-webhook:v0.2.0"),
	)
}

func (s *selection) devops() {
	if !s.enabled("devops") {
		return
	}
	for _, part := range []string{"apiserver", "controller", "tools"} {
		s.add(true, inFolder("ks_devops_registry", "ks_devops_"+part+"_tag", "kubesphere/devops-"+part+":ks-"+s.ownTag()))
	}
	s.add(true,
		named("jenkins", "kubesphere/ks-jenkins:"+s.either("v3.3.0-2.319.1", "v3.4.0-2.319.3-1")),
		inFolder("s2i_registry", "s2ioperator_tag", "kubesphere/s2ioperator:v3.2.1"),
		inFolder("s2i_registry", "", "kubesphere/s2irun:v3.2.0").onLaterUse(),
		named("jnlp_slave", "jenkins/inbound-agent:4.10-2").onLaterUse(),
	)
	s.add(s.spec.text("devops.argocd.installation") != "custom",
		named("argocd", "quay.io/argoproj/argocd:v2.3.3"),
		named("argocd_applicationset", "quay.io/argoproj/argocd-applicationset:v0.4.1"),
		named("argocd_dex", "ghcr.io/dexidp/dex:v2.30.2"),
		named("argocd_redis", "redis:6.2.6-alpine"),
	)
}

func (s *selection) serviceMesh() {
	istio, jaeger := s.either("1.11.1", "1.14.6"), s.either("1.27", "1.29")
	s.add(s.enabled("servicemesh"),
		inFolder("istio_hub", "istio_tag", "istio/pilot:"+istio),
		inFolder("istio_hub", "istio_tag", "istio/proxyv2:"+istio),
		named("jaeger_operator", "jaegertracing/jaeger-operator:"+jaeger),
		named("jaeger_agent", "jaegertracing/jaeger-agent:"+jaeger),
		named("jaeger_collector", "jaegertracing/jaeger-collector:"+jaeger),
		named("jaeger_query", "jaegertracing/jaeger-query:"+jaeger),
		named("jaeger_es_cleaner", "jaegertracing/jaeger-es-index-cleaner:"+jaeger),
		named("kiali_operator", "kubesphere/kiali-operator:"+s.either("v1.38.1", "v1.50.1")),
		named("kiali", "kubesphere/kiali:"+s.either("v1.38", "v1.50")),
	)
}

func (s *selection) others() {
	s.add(s.enabled("openpitrix.store"), named("openpitrix_job", "kubesphere/openpitrix-jobs:v3.3.2"))
	s.add(s.spec.text("multicluster.clusterRole") == "host",
		inFolder("kubefed_repo", "kubefed_image_tag", "kubesphere/kubefed:v0.8.1"),
		inFolder("tower_repo", "tower_image_tag", "kubesphere/tower:"+s.either("v0.2.0", "v0.2.1")),
	)
	s.add(s.enabled("edgeruntime") && s.enabled("edgeruntime.kubeedge"),
		named("cloudcore", "kubeedge/cloudcore:"+s.either("v1.9.2", "v1.13.0")),
		named("iptables_manager", s.either("kubeedge/iptables-manager:v1.9.2", "kubesphere/iptables-manager:v1.13.0")),
		named("edge_service", "kubesphere/edgeservice:"+s.either("v0.2.0", "v0.3.0")),
	)
	s.add(s.enabled("gatekeeper"),
		image{variable: "gatekeeper", tagKey: "gatekeeper_release", upstream: "openpolicyagent/gatekeeper:v3.5.2"},
		image{upstream: "line/kubectl-kustomize:1.20.4-4.0.5", fixed: true},
	)
	s.add(s.spec.text("network.topology.type") == "weave-scope", named("waveworks_scop", "weaveworks/scope:1.13.0"))
}

// isBelow reports whether the cluster's Kubernetes is known to be older than a version.
func (c Cluster) isBelow(limit string) bool {
	kubernetes, err := version.ParseGeneric(c.Kubernetes)
	return err == nil && kubernetes.LessThan(version.MustParseGeneric(limit))
}
