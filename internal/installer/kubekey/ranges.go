package kubekey

import (
	"net/netip"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

// Network is the cluster's address ranges, as kk gives them to kubeadm.
type Network struct {
	// Pods and Services are one range each, or an IPv4 and an IPv6 one with a comma between them.
	Pods, Services Range
	// NodeMask4 and NodeMask6 are the prefix lengths of one node's share of the pods' range.
	NodeMask4, NodeMask6 int
	// SharesAreUsed says that the network plugin cannot start on a node that got no share.
	SharesAreUsed bool
	// NodeAddresses has one address for each node of the cluster.
	NodeAddresses []string
}

// Range is a setting that holds address ranges.
type Range struct{ Key, Value string }

// kubeadm's limits on ranges, in bits of an address.
const (
	minRangeBits     = 4
	maxServiceBits   = 20
	maxNodeCountBits = 16
)

// CheckNetwork fails what kubeadm refuses in the ranges, and warns of ranges that overlap.
func CheckNetwork(plan *installer.Plan, network Network) {
	pods := network.Pods.parse(plan, "pod-range")
	services := network.Services.parse(plan, "service-range")
	for _, prefix := range pods {
		network.checkPodRange(plan, prefix)
		network.Pods.checkNodesOutside(plan, prefix, network.NodeAddresses)
	}
	for _, prefix := range services {
		if hostBits(prefix) > maxServiceBits {
			plan.Fail(report.Config, "service-range", words.Sprintf("kubeadm refuses %s: %s is too large. Use /%d or a smaller range.",
				network.Services.Key, prefix, prefix.Addr().BitLen()-maxServiceBits))
		}
		network.Services.checkNodesOutside(plan, prefix, network.NodeAddresses)
		for _, other := range pods {
			if prefix.Overlaps(other) {
				plan.Warn(report.Config, "overlapping-ranges", words.Sprintf("The pods' range %s overlaps the services' range %s, so a pod may get a service's address.", other, prefix))
			}
		}
	}
}

func hostBits(prefix netip.Prefix) int { return prefix.Addr().BitLen() - prefix.Bits() }

// parse returns the ranges that kubeadm accepts as such, and fails the others.
func (r Range) parse(plan *installer.Plan, subject string) (prefixes []netip.Prefix) {
	for text := range strings.SplitSeq(r.Value, ",") {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
		switch {
		case err != nil:
			plan.Fail(report.Config, subject, words.Sprintf("kubeadm refuses %s: %q is not a range such as 10.233.0.0/18.", r.Key, text))
		case hostBits(prefix) < minRangeBits:
			plan.Fail(report.Config, subject, words.Sprintf("kubeadm refuses %s: %s has too few addresses.", r.Key, prefix))
		case len(prefixes) > 1 || len(prefixes) == 1 && prefixes[0].Addr().Is4() == prefix.Addr().Is4():
			plan.Fail(report.Config, subject, words.Sprintf("kubeadm refuses %s: it takes at most one IPv4 range and one IPv6 range.", r.Key))
		default:
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

func (n Network) checkPodRange(plan *installer.Plan, prefix netip.Prefix) {
	mask := n.NodeMask6
	if prefix.Addr().Is4() {
		mask = n.NodeMask4
	}
	switch bits := mask - prefix.Bits(); {
	case bits < 0:
		plan.Fail(report.Config, "pod-range", words.Sprintf("kubeadm refuses %s: %s is smaller than the /%d that each node gets.", n.Pods.Key, prefix, mask))
	case bits > maxNodeCountBits:
		plan.Fail(report.Config, "pod-range", words.Sprintf("kubeadm refuses %s: %s is too large. Use /%d or a smaller range.", n.Pods.Key, prefix, mask-maxNodeCountBits))
	case 1<<bits < len(n.NodeAddresses):
		note := plan.Warn
		if n.SharesAreUsed {
			note = plan.Fail
		}
		note(report.Config, "pod-range", words.Sprintf("%s is too small for %d nodes: each gets a /%d of %s.", n.Pods.Key, len(n.NodeAddresses), mask, prefix))
	}
}

func (r Range) checkNodesOutside(plan *installer.Plan, prefix netip.Prefix, addresses []string) {
	for _, text := range addresses {
		if address, err := netip.ParseAddr(text); err == nil && prefix.Contains(address) {
			plan.Warn(report.Config, "overlapping-ranges", words.Sprintf("%s (%s) includes the node address %s, so a pod or a service may get that address too.", r.Key, prefix, text))
			return
		}
	}
}
