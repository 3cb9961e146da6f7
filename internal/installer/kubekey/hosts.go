package kubekey

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
)

// Host is a host of the config.
type Host struct {
	config.Host
	// Node is the node of this run that it is, or nil.
	Node *facts.Node
	// Idle says that kk will not log in to it.
	Idle bool
}

// Hosts are sorted by name.
type Hosts []Host

// HasRole reports whether the host is in one of the roles or groups.
func (h Host) HasRole(roles ...string) bool {
	return slices.ContainsFunc(h.Roles, func(role string) bool { return slices.Contains(roles, role) })
}

// In returns the hosts that have one of the roles.
func (h Hosts) In(roles ...string) Hosts {
	return slices.DeleteFunc(slices.Clone(h), func(host Host) bool { return !host.HasRole(roles...) })
}

// Active returns the hosts that kk logs in to.
func (h Hosts) Active() Hosts {
	return slices.DeleteFunc(slices.Clone(h), func(host Host) bool { return host.Idle })
}

// Of returns the host that a node is, or nil. Of several, one that kk works on comes first.
func (h Hosts) Of(node *facts.Node) *Host {
	var idle *Host
	for i := range h {
		switch {
		case h[i].Node != node:
		case h[i].Idle:
			idle = &h[i]
		default:
			return &h[i]
		}
	}
	return idle
}

// NodeNames returns the names that the hosts have in the report.
func (h Hosts) NodeNames() (names []string) {
	for _, host := range h {
		if host.Node != nil {
			names = append(names, host.Node.Name)
		} else {
			names = append(names, host.Name)
		}
	}
	return names
}

// matchHosts finds each host's node by its name, or else by its address. The only host is the only node that the user named.
func (b *Bundle) matchHosts(nodes []*facts.Node) (hosts Hosts) {
	byName := map[string]*facts.Node{}
	for _, node := range nodes {
		name := strings.ToLower(node.Name)
		shortName, _, _ := strings.Cut(name, ".")
		byName[shortName] = cmp.Or(byName[shortName], node)
		byName[name] = node
	}
	for _, listed := range b.Parsed.Hosts {
		host := Host{Host: listed, Node: byName[strings.ToLower(listed.Name)]}
		// Version 3 logs in only to the hosts of its roles. A bare list of hosts leaves none out.
		host.Idle = b.Parsed.Has(config.Cluster) && len(listed.Roles) == 0 && len(b.Parsed.Roles) > 0
		if i := slices.IndexFunc(nodes, host.isAt); host.Node == nil && i >= 0 {
			host.Node = nodes[i]
		}
		// This machine may only be where kk is run, so it takes more than being the only node.
		if len(nodes) == 1 && len(b.Parsed.Hosts) == 1 && !nodes[0].IsThisMachine() {
			host.Node = nodes[0]
		}
		hosts = append(hosts, host)
	}
	return hosts
}

// isAt reports whether kk reaches this node when it logs in to the host. A node of an inventory has that inventory's name.
func (h Host) isAt(node *facts.Node) bool {
	address, _ := netip.ParseAddr(h.Address)
	if h.Connector == config.Local || h.Address == "localhost" || address.IsLoopback() {
		return node.IsThisMachine()
	}
	found := node.System.Prerequisites
	return !node.FromInventory && found != nil && slices.Contains(found.Addresses, h.Address)
}

// otherHosts lists the hosts that kk will work on, and that are none of the nodes.
func (b *Bundle) otherHosts(hosts Hosts) facts.Inventory {
	file, found := b.Files[b.version.kinds[0]]
	if !found {
		return facts.Inventory{}
	}
	inventory := facts.Inventory{Path: b.Path(file.Name), InUse: true}
	for _, host := range hosts {
		if host.Node == nil && len(host.Roles) > 0 {
			inventory.Hosts = append(inventory.Hosts, facts.InventoryHost{Name: host.Name, Address: host.Address})
		}
	}
	return inventory
}
