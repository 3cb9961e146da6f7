package kubespray

import (
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/components"
	"github.com/gapready/gapready/internal/report"
)

// This file checks the settings that Kubespray passes on unread, and that another program then refuses.

// checkComponents checks the settings for etcd, kubeadm and kubectl, and the extra arguments and feature gates.
func (s *site) checkComponents() {
	if i := slices.IndexFunc(s.answer.Kinds, func(kind *kind) bool { return kind.isIn("etcd") }); i >= 0 {
		etcd := s.answer.Kinds[i]
		components.CheckEtcdTiming(s.plan, etcd.milliseconds("etcd_heartbeat_interval"), etcd.milliseconds("etcd_election_timeout"))
	}
	if i := slices.IndexFunc(s.answer.Kinds, (*kind).isControlPlane); i >= 0 {
		const key = "supplementary_addresses_in_ssl_keys"
		components.CheckCertNames(s.plan, key, s.answer.Kinds[i].Settings.get(key).texts())
	}
	for _, kind := range s.answer.Kinds {
		if !kind.hasKubelet() {
			continue
		}
		for _, host := range kind.Hosts {
			labels := map[string]string{}
			for _, name := range host.Labels.keys() {
				labels[name] = host.Labels.get(name).text()
			}
			components.CheckLabels(s.plan, host.Name, labels)
			components.CheckTaints(s.plan, host.Name, host.Taints.texts())
		}
		kubernetes := "v" + strings.TrimPrefix(kind.text("kube_version"), "v")
		check := func(list string, keys ...string) {
			for _, key := range keys {
				components.Check(s.plan, kubernetes, list, key, kind.Settings.get(key).entries())
			}
		}
		check(components.FeatureGates, "kube_feature_gates", "kubelet_feature_gates")
		if kind.isControlPlane() {
			check(components.FeatureGates, "kube_apiserver_feature_gates", "kube_controller_feature_gates", "kube_scheduler_feature_gates")
			check(components.AdmissionPlugins, "kube_apiserver_enable_admission_plugins", "kube_apiserver_disable_admission_plugins")
			check(components.APIServer, "kube_kubeadm_apiserver_extra_args")
			check(components.ControllerManager, "kube_kubeadm_controller_extra_args")
			check(components.Scheduler, "kube_kubeadm_scheduler_extra_args")
		}
	}
}

func (k *kind) milliseconds(key string) components.Milliseconds {
	value, _ := strconv.Atoi(k.text(key)) // an older release sets it only in etcd's own role
	return components.Milliseconds{Key: key, Value: value}
}

// checkRuntimeConfigs reads the container runtime's config files as it will.
func (s *site) checkRuntimeConfigs() {
	reported := map[string]bool{}
	for _, kind := range s.answer.Kinds {
		for _, config := range kind.Configs {
			var summary string
			switch {
			case reported[config.Template] || kind.Error != "": // a wrong setting that breaks the downloads is reported there
				continue
			case config.Error != "":
				summary = words.Sprintf("Kubespray cannot fill in its template %s: %s", config.Template, s.causeIn(config.Error))
			case !isWellFormed(config.Dest, config.Text):
				summary = words.Sprintf("Kubespray will write a %s that is not valid. A setting in %s has a quote or a backslash, or is there twice.", config.Dest, config.Template)
			default:
				continue
			}
			reported[config.Template] = true
			s.add(fail(report.Config, path.Base(config.Dest), summary))
		}
	}
}

// isWellFormed returns no error, since that may quote a password.
func isWellFormed(name, text string) bool {
	switch path.Ext(name) {
	case ".toml":
		return toml.Unmarshal([]byte(text), new(any)) == nil
	case ".json":
		return json.Valid([]byte(text))
	}
	return true
}
