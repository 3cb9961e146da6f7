package kubekey4

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/components"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/report"
)

// This file checks the settings that kk passes on unread, and that another program then refuses.

func (e *evaluated) checkPassedOn() {
	var keepHostName kubekey.Hosts
	for _, name := range e.Groups["k8s_cluster"] {
		t := target{settings: e.Settings(name)}
		components.CheckLabels(e.plan, name, t.texts("kubernetes.custom_labels"))
		components.CheckTaints(e.plan, name, playbook.Texts(t.settings, "kubernetes.custom_taints"))
		e.checkComponents(t)
		if t.text("native.set_hostname") == "false" {
			keepHostName = append(keepHostName, e.hosts[name])
		}
	}
	kubekey.CheckOwnHostNames(e.plan, keepHostName)

	t := target{settings: e.Settings(playbook.Localhost)}
	kubekey.CheckRuntimeSocket(e.plan, t.text("cri.container_manager"), "cri.cri_socket", t.text("cri.cri_socket"))
	if !slices.Contains(playbook.Texts(t.settings, "kubernetes.skip_phases"), "addon/kube-proxy") {
		kubekey.CheckProxyMode(e.plan, t.text("kubernetes.kube_version"), "kubernetes.kube_proxy.mode", t.text("kubernetes.kube_proxy.mode"))
	}
	if len(e.Groups["etcd"]) > 0 && t.text("etcd.deployment_type") == "external" {
		setting := func(key string) components.Milliseconds {
			return components.Milliseconds{Key: key, Value: playbook.Int(e.Settings(e.Groups["etcd"][0]), key)}
		}
		components.CheckEtcdTiming(e.plan, setting("etcd.env.heartbeat_interval"), setting("etcd.env.election_timeout"))
	}
	if t.endpointPort() != t.apiPort() && e.ownLoadBalancer(t) == "" {
		e.plan.Fail(report.Config, "load-balancer", words.Sprintf("%s is %d, but the API server listens on %d and no load balancer of yours stands between them. Delete the setting.",
			endpoint+"port", t.endpointPort(), t.apiPort()))
	}
}

// texts returns a mapping with its values as a template prints them.
func (t target) texts(key string) map[string]string {
	texts := map[string]string{}
	for name, value := range playbook.Map(t.settings, key) {
		texts[name] = fmt.Sprint(value)
	}
	return texts
}

func (e *evaluated) checkComponents(t target) {
	for _, each := range []struct{ key, list string }{
		{"kubernetes.apiserver.extra_args", components.APIServer},
		{"kubernetes.controller_manager.extra_args", components.ControllerManager},
		{"kubernetes.scheduler.extra_args", components.Scheduler},
		{"kubernetes.kubelet.extra_args", components.Kubelet},
		{"kubernetes.kubelet.feature_gates", components.FeatureGates},
	} {
		values := t.texts(each.key)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			components.Check(e.plan, t.text("kubernetes.kube_version"), each.list, each.key, []string{name + "=" + values[name]})
		}
	}
}
