package check

import (
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// ControllerKernel checks this machine's kernel, for an installer that mounts its ISOs here and serves them to the nodes.
func ControllerKernel(manifest *manifests.Manifest, controller facts.Controller) []report.Finding {
	if !controller.Required || controller.WhyNoISO9660 == "" || !manifest.Images.OneForAll {
		return nil
	}
	finding := cannotMount(manifest, controller.WhyNoISO9660, controller.KernelLack)
	if finding.Remedy.Any() {
		finding.Remedy.RunOn = report.Here
	}
	return withID(report.Mount, finding)
}

// nodeKernel checks a node's kernel, for an installer that mounts an ISO on each node.
func nodeKernel(install *choose.Install) []report.Finding {
	mounts := install.Node.System.Mounts
	if mounts.WhyNoISO9660 == "" || !install.InstallerMounts() || install.Manifest.Images.OneForAll {
		return nil
	}
	return []report.Finding{cannotMount(install.Manifest, mounts.WhyNoISO9660, mounts.KernelLack)}
}

// cannotMount offers modprobe only where there is a module that it can load.
func cannotMount(manifest *manifests.Manifest, why string, lack facts.KernelLack) report.Finding {
	finding := fail(words.Sprintf("The kernel cannot mount an ISO, and %s needs to mount one: %s.", manifest.Title, why))
	finding.Subject = "kernel"
	switch lack {
	case facts.ModuleBarred:
		finding.Remedy = onNode("modprobe", "--ignore-install", "isofs")
	case facts.LoopNotLoaded:
		finding.Remedy = onNode("modprobe", "loop")
	case facts.LoadingDisabled:
		finding.Evidence = []string{words.Sprintf("Remove the setting from the file that the command finds, then reboot.")}
		finding.Remedy = onNode("grep", "-rs", "modules_disabled", "/etc/sysctl.conf", "/etc/sysctl.d")
	case facts.NoModule:
		finding.Evidence = []string{words.Sprintf("Boot a kernel that has the module, or install the running kernel's modules. The command lists the kernels that have it.")}
		finding.Remedy = onNode("find", "/lib/modules/", "-name", "isofs.ko*")
	case facts.NoLoopDevices:
		finding.Evidence = []string{words.Sprintf("In a container, pass /dev/loop-control and the loop devices in from the host.")}
	}
	return finding
}
