package check

import (
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// checkPrepared checks the set-up that the config tells the installer to leave to the operator.
func (n liveNode) checkPrepared() (findings []report.Finding) {
	demand := n.demands.Prepared
	if demand == nil {
		return nil
	}
	require := func(isMet bool, subject, summary string, remedy report.Remedy) {
		switch {
		case isMet:
		case demand.ByScripts:
			reason := words.Join(summary, words.Sprintf("gapready cannot tell whether your own scripts will change that."))
			findings = append(findings, notCheckedOn(subject, reason, report.Accept(report.Prerequisites, subject)))
		default:
			findings = append(findings, unmet(report.Fail, subject, summary, remedy, words.Sprintf("The config tells %s to leave the system's settings alone.", n.title))...)
		}
	}
	require(strings.EqualFold(n.state.Hostname, demand.HostName), "host-name",
		words.Sprintf("The node's host name is %s, and the config calls it %s.", n.state.Hostname, demand.HostName),
		onNode("hostnamectl", "set-hostname", demand.HostName))
	require(n.System.Prerequisites.Has[facts.CNIFolder], facts.CNIFolder,
		words.Sprintf("%s does not exist, so the network plugins cannot be unpacked.", facts.CNIFolder),
		onNode("mkdir", "-p", facts.CNIFolder))
	require(n.state.Forwards, "ip-forward",
		words.Sprintf("IP forwarding is off, and kubeadm refuses such a node."),
		allOnNode("echo net.ipv4.ip_forward=1 > /etc/sysctl.d/99-ip-forward.conf", "sysctl --system"))
	require(!n.state.Swap || demand.MaySwap, "swap",
		words.Sprintf("Swap is on, and the kubelet does not start with it. Turn it off, and take it out of /etc/fstab."),
		onNode("swapoff", "-a"))
	return findings
}
