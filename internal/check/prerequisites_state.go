package check

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

// How far a node's clock may be behind that of a machine which signs certificates.
const (
	clockWarning = 5 * time.Second
	clockFailure = 5 * time.Minute
)

// liveNode is a running node, and what one installer demands of it.
type liveNode struct {
	*facts.Node
	state   *facts.NodeState
	demands *installer.Demands
	// title is the installer's name.
	title string
}

// nodeState checks the demands that only a running node can show to be met.
func nodeState(node *facts.Node, demands *installer.Demands, title string) []report.Finding {
	if !demands.NeedRunningNode() {
		return nil
	}
	if node.System.State == nil {
		return []report.Finding{stateNotKnown(node)}
	}
	n := liveNode{node, node.System.State, demands, title}
	return slices.Concat(
		n.checkAddresses(),
		n.checkVirtualIP(),
		n.checkPorts(),
		n.checkRoute(),
		n.checkNameServers(),
		n.checkProxy(),
		n.checkHardware(),
		n.checkKernel(),
		n.checkCgroups(),
		n.checkRoom(),
		n.checkMountOptions(),
		n.checkLockedFiles(),
		n.checkClock(),
		n.checkPrepared(),
		n.checkLeftovers(),
		n.checkKubeletVersion(),
		n.checkRuntime(),
		unread(n.state.Unread))
}

func stateNotKnown(node *facts.Node) report.Finding {
	reason := words.Sprintf("These facts are from an older gapready, which did not read the node's ports, hardware, network and runtime.")
	if !node.System.Live {
		reason = words.Sprintf("The node was not running, so its ports, hardware, network and runtime were not checked.")
	}
	finding := notCheckedOn("state", reason, gatherAgain(node))
	if !node.System.Live {
		finding.NotCovered = words.Sprintf("what only a running node shows")
	}
	return finding
}

func notCheckedOn(subject, reason string, next report.Remedy) report.Finding {
	finding := report.NotChecked(report.Prerequisites, reason, next)
	finding.Subject = subject
	return finding
}

// unmet is the finding for one demand that a node does not meet.
func unmet(status report.Status, subject, summary string, remedy report.Remedy, evidence ...string) []report.Finding {
	return []report.Finding{{Status: status, Subject: subject, Summary: summary, Remedy: remedy, Evidence: evidence}}
}

// allOnNode is commands for the finding's node, each to run if the one before it succeeded.
func allOnNode(commands ...string) report.Remedy {
	return report.Shell(report.OnNode, strings.Join(commands, " && "))
}

func (n liveNode) checkHardware() (findings []report.Finding) {
	if n.state.CPUs < n.demands.CPUs {
		summary := words.Sprintf("kubeadm needs %d CPUs on a control-plane node, and this node has %d. Give it more CPUs.", n.demands.CPUs, n.state.CPUs)
		findings = unmet(report.Fail, "cpus", summary, onNode("nproc"))
	}
	if memory := n.state.MemoryKiB >> 10; memory < n.demands.MemoryMiB {
		summary := words.Sprintf("kubeadm needs %d MB of memory on a control-plane node, and this node has %d MB. Give it more memory.", n.demands.MemoryMiB, memory)
		findings = append(findings, unmet(report.Fail, "memory", summary, onNode("free", "-m"))...)
	}
	return findings
}

func (n liveNode) checkKernel() []report.Finding {
	kernel, _, _ := strings.Cut(n.System.Prerequisites.Kernel, "-")
	if n.demands.Kernel == "" || identity.Compare(kernel, n.demands.Kernel) >= 0 {
		return nil
	}
	summary := words.Sprintf("This version of kubeadm needs Linux %s or newer, and the node runs %s. Upgrade the kernel, or install Kubernetes 1.31 or older.", n.demands.Kernel, kernel)
	return unmet(report.Fail, "kernel", summary, onNode("uname", "-r"))
}

func (n liveNode) checkCgroups() []report.Finding {
	editBootOptions := edit(n.System, facts.Place{File: "/etc/default/grub", Line: 1})
	if n.demands.CgroupV2 && n.state.CgroupV1 {
		return unmet(report.Fail, "cgroups", words.Sprintf("The node uses cgroup v1, which this version of kubeadm refuses."), editBootOptions,
			words.Sprintf("Add %s to the kernel's command line, and reboot.", "systemd.unified_cgroup_hierarchy=1"))
	}
	missing := slices.DeleteFunc(slices.Clone(n.demands.Cgroups), func(name string) bool { return slices.Contains(n.state.Cgroups, name) })
	if len(missing) == 0 {
		return nil
	}
	return unmet(report.Fail, "cgroups", words.Sprintf("kubeadm needs cgroup controllers that are not enabled: %s.", words.Commas(missing)), editBootOptions,
		words.Sprintf("Add %s to the kernel's command line, and reboot.", "cgroup_enable="+strings.Join(missing, " cgroup_enable=")))
}

// checkRoom adds up the needs of the folders that lie on one disk. The finding's subject is the first of them.
func (n liveNode) checkRoom() (findings []report.Finding) {
	var disks []facts.Disk
	rooms := map[string][]installer.Room{}
	for _, room := range n.demands.Room {
		disk, _ := n.state.DiskOf(room.Folder)
		if rooms[disk.Path] == nil {
			disks = append(disks, disk)
		}
		rooms[disk.Path] = append(rooms[disk.Path], room)
	}
	for _, disk := range disks {
		findings = append(findings, checkDisk(disk, rooms[disk.Path])...)
	}
	return findings
}

func checkDisk(disk facts.Disk, rooms []installer.Room) []report.Finding {
	var folders []string
	var minimum, advised int64
	for _, room := range rooms {
		folders = append(folders, room.Folder)
		minimum += room.MinimumMiB
		advised += room.AdvisedMiB
	}
	subject, names := folders[0], words.List(folders, len(folders))
	if disk.FreeMiB == nil {
		reason := words.Sprintf("The free space for %s was not measured, since it is not on a local disk.", names)
		return []report.Finding{notCheckedOn(subject, reason, report.Accept(report.Prerequisites, subject))}
	}
	free, showLargest := words.Size(*disk.FreeMiB<<20), report.Shell(report.OnNode, words.Command("du", "-xh", "-d", "2", disk.Path)+" | sort -h | tail")
	switch {
	case *disk.FreeMiB < minimum:
		return unmet(report.Fail, subject, words.Sprintf("%s has %s free, and the install needs at least %s for %s.", disk.Path, free, words.Size(minimum<<20), names), showLargest)
	case *disk.FreeMiB < min(advised, facts.AmpleMiB):
		return unmet(report.Warn, subject, words.Sprintf("%s has %s free, and the cluster may soon need %s for %s.", disk.Path, free, words.Size(advised<<20), names), showLargest)
	}
	return nil
}

// clockOf returns how a node's clock differs from the controller's, or nil if that was not measured.
func clockOf(node *facts.Node) *facts.Clock {
	if node.Clock == nil && node.IsThisMachine() {
		return &facts.Clock{}
	}
	return node.Clock
}

// checkClock reports only the lag that is beyond the error of the measurements.
func (n liveNode) checkClock() []report.Finding {
	const subject = "clock"
	demand := n.demands.Clock
	if !demand.Controller && (demand.Signer == nil || demand.Signer == n.Node) {
		return nil
	}
	own := clockOf(n.Node)
	if own == nil {
		reason := words.Sprintf("The node's clock was not compared with the controller's. Run gapready on the controller, so that it logs in to the node.")
		return []report.Finding{notCheckedOn(subject, reason, report.Accept(report.Prerequisites, subject))}
	}
	var behind, margin float64
	var signer string
	if demand.Controller {
		behind, margin = -own.AheadSeconds, own.ErrorSeconds
	}
	if demand.Signer != nil && clockOf(demand.Signer) != nil {
		if other := clockOf(demand.Signer); other.AheadSeconds-own.AheadSeconds > behind {
			behind, margin, signer = other.AheadSeconds-own.AheadSeconds, own.ErrorSeconds+other.ErrorSeconds, demand.Signer.Name
		}
	}
	if behind-margin < clockWarning.Seconds() {
		return nil
	}
	seconds := int64(math.Round(behind))
	lag := time.Duration(seconds) * time.Second
	summary := words.Sprintf("The node's clock is %s behind the controller's, so it will refuse new certificates as not yet valid.", lag)
	if signer != "" {
		summary = words.Sprintf("The node's clock is %s behind that of %s, so it will refuse new certificates as not yet valid.", lag, signer)
	}
	stops := behind-margin >= clockFailure.Seconds() && !demand.Synchronised
	return unmet(failIf(stops), subject, summary, allOnNode(words.Command("date", "-s", "+"+strconv.FormatInt(seconds, 10)+" seconds"), "hwclock --systohc"))
}
