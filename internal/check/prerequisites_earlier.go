package check

import (
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// This file checks what an earlier install left on a node: a cluster's files, a kubelet or a container runtime.

func (n liveNode) checkLeftovers() (findings []report.Finding) {
	for _, leftover := range n.demands.Leftovers {
		found := slices.DeleteFunc(slices.Clone(leftover.Files), func(file string) bool { return !n.state.HasAny(file) })
		if len(found) == 0 {
			continue
		}
		summary := words.Join(words.Sprintf("An earlier install left %s.", words.List(found, 3)), leftover.Harm)
		findings = append(findings, unmet(failIf(leftover.Stops), leftover.Subject, summary, n.moveAside(found),
			words.Sprintf("If you still need that cluster, start its services instead. The command deletes nothing."))...)
	}
	return findings
}

// moveAside renames files. Of those in /etc/kubernetes it takes the whole folder, since old certificates do harm too.
func (n liveNode) moveAside(files []string) report.Remedy {
	var commands []string
	var hasUnit bool
	for _, file := range files {
		if facts.Within(file, facts.KubernetesFolder) {
			file = facts.KubernetesFolder
		}
		if file == facts.KubernetesFolder && n.state.Runs("kubelet") {
			commands = lists.AppendNew(commands, "systemctl stop kubelet")
		}
		aside := file + ".old"
		if file == facts.EtcdData || file == facts.EtcdLostAndFound {
			aside = "/var/lib/etcd-" + path.Base(aside) // kubeadm wants the data folder empty
		}
		commands = lists.AppendNew(commands, words.Command("mv", "-T", "--backup=numbered", file, aside))
		hasUnit = hasUnit || strings.HasSuffix(file, ".service")
	}
	if hasUnit {
		commands = append(commands, "systemctl daemon-reload")
	}
	return allOnNode(commands...)
}

func (n liveNode) checkKubeletVersion() []report.Finding {
	const subject = "kubelet"
	wanted, running := n.demands.KubeletVersion, n.state.KubeletVersion
	switch {
	case wanted == "" || !n.state.Runs("kubelet") || running == wanted:
		return nil
	case running == "":
		return []report.Finding{notCheckedOn(subject, words.Sprintf("The version of the running kubelet could not be read."), onNode("kubelet", "--version"))}
	}
	summary := words.Sprintf("The node runs kubelet %s, and %s stops unless the config has that version. The config has %s.", running, n.title, wanted)
	return unmet(report.Fail, subject, summary, onNode("kubelet", "--version"))
}

// checkRuntime checks a runtime that the installer will use as it is. The check of the registry tries its pulls.
func (n liveNode) checkRuntime() []report.Finding {
	const subject = "runtime"
	demand := n.demands.Runtime
	runtime := n.state.Runtime(demand.Name)
	if !demand.Kept || runtime == nil {
		return nil
	}
	kept := words.Sprintf("%s leaves the node's own %s as it is.", n.title, demand.Name)
	editConfig := report.Shell(report.OnNode, n.System.EditCommand(facts.Place{File: runtime.ConfigFile, Line: 1})+" && "+words.Command("systemctl", "restart", demand.Name))
	switch {
	case runtime.Unread != "":
		return []report.Finding{notCheckedOn(subject, words.Sprintf("The settings of the node's %s were not read: %s.", demand.Name, runtime.Unread), gatherAgain(n.Node))}
	case !runtime.Running:
		return unmet(report.Fail, subject, words.Sprintf("%s is installed, but is not running.", demand.Name), onNode("systemctl", "enable", "--now", demand.Name), kept)
	case demand.Oldest != "" && identity.Compare(runtime.Version, demand.Oldest) < 0:
		summary := words.Sprintf("The node runs %s %s, and the kubelet needs %s or newer. Stop it and remove its package, so that %s installs its own.", demand.Name, runtime.Version, demand.Oldest, n.title)
		return unmet(report.Fail, subject, summary, onNode("systemctl", "disable", "--now", demand.Name), kept)
	case runtime.CRIDisabled:
		return unmet(report.Fail, subject, words.Sprintf("containerd runs with its CRI plugin disabled, so the kubelet cannot use it."), editConfig,
			kept, words.Sprintf("Delete cri from disabled_plugins in %s.", runtime.ConfigFile))
	}
	var findings []report.Finding
	if pullsPauseFromInternet(runtime) {
		findings = unmet(report.Fail, "pause-image", words.Sprintf("containerd will pull %s from the internet, so no pod will start.", runtime.PauseImage), editConfig,
			kept, words.Sprintf("Set its sandbox image to %s.", demand.PauseImage))
	}
	if demand.CgroupDriver != "" && runtime.SystemdCgroup != (demand.CgroupDriver == "systemd") {
		// With containerd, pods start, and may then be restarted again and again.
		findings = append(findings, unmet(failIf(demand.Name == "docker"), "cgroup-driver",
			words.Sprintf("The kubelet will use the cgroup driver %s, but %s uses a different driver.", demand.CgroupDriver, demand.Name), editConfig, kept)...)
	}
	return findings
}

// runtimeDropIns finds the additions that an earlier runtime's service has left, and that the new runtime will start with.
// A runtime that is kept is judged by the settings of its process.
func runtimeDropIns(install *choose.Install, plan installer.Plan) (findings []report.Finding) {
	node := install.Node
	if node.System.State == nil || node.System.State.InCluster() || install.Planned.Demands.Runtime.Kept {
		return nil
	}
	for _, dropIn := range node.System.State.DropIns {
		registries := slices.DeleteFunc(slices.Clone(plan.Registries), func(registry installer.Registry) bool {
			return registry.Runtime != dropIn.Service || !slices.Contains(registry.Nodes, node.Name)
		})
		proxied := slices.IndexFunc(registries, func(registry installer.Registry) bool {
			return dropIn.Proxy != nil && !isExempt(dropIn.Proxy.NoProxy, registry.Host)
		})
		var reason string
		switch {
		case proxied >= 0:
			reason = words.Sprintf("%s will make %s reach registry %s through a proxy, which was not tested. Add the registry to its NO_PROXY, or move the file away.", dropIn.Path, dropIn.Service, registries[proxied].Host)
		case dropIn.SetsCommand && len(registries) > 0:
			reason = words.Sprintf("%s will replace the command that starts %s, which was not tested. Move the file away, unless you need it.", dropIn.Path, dropIn.Service)
		default:
			continue
		}
		findings = append(findings, notCheckedOn(dropIn.Path, reason, report.Accept(report.Prerequisites, dropIn.Path)))
	}
	return findings
}

func pullsPauseFromInternet(runtime *facts.Runtime) bool {
	host := ref.Parse(runtime.PauseImage).Host
	mustPull := runtime.PauseImage != "" && !runtime.HasPauseImage
	hasHostFile := slices.Contains(runtime.HostFiles, host) || slices.Contains(runtime.HostFiles, "_default")
	if !mustPull || !sources.PublicHost(host) || hasHostFile {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(runtime.Mirrors[host], runtime.Mirrors["*"]), func(address string) bool {
		mirror, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://"), "/")
		return !sources.PublicHost(mirror)
	})
}
