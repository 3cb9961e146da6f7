package kubekey

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

// This file checks the settings that both versions of kk pass on to the kubelet and kube-proxy.

// runtimeSockets are where the runtimes that kk installs listen, below /run.
var runtimeSockets = map[string][]string{
	"containerd": {"containerd/containerd.sock"},
	"docker":     {"cri-dockerd.sock", "dockershim.sock"},
}

// CheckRuntimeSocket fails a setting that sends kubeadm to another socket than that of the runtime.
func CheckRuntimeSocket(plan *installer.Plan, runtime, key, socket string) {
	known := runtimeSockets[runtime]
	inRun := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(socket, "unix://"), "/var"), "/run/")
	if socket != "" && known != nil && !slices.Contains(known, inRun) {
		plan.Fail(report.Config, "runtime-socket", words.Sprintf("%s is %s, but %s listens on %s. Delete the setting.", key, socket, runtime, "/run/"+known[0]))
	}
}

// CheckProxyMode fails a mode with which kube-proxy does not start.
func CheckProxyMode(plan *installer.Plan, kubernetes, key, mode string) {
	modes := installer.ProxyModes(kubernetes)
	if mode != "" && !slices.Contains(modes, mode) {
		plan.Fail(report.Config, "proxy-mode", words.Sprintf("The kube-proxy of Kubernetes %s does not know %s %q. Use one of: %s.", kubernetes, key, mode, strings.Join(modes, ", ")))
	}
}
