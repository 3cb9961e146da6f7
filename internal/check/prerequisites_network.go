package check

import (
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

// resolvedStub is the address at which systemd-resolved answers.
const resolvedStub = "127.0.0.53"

// hasAddress reports whether the node has the address, in any spelling of IPv6.
func (n liveNode) hasAddress(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && slices.Contains(n.System.Prerequisites.Addresses, address.String())
}

// checkAddresses finds an address that the config gives the node and that it lacks, such as a cloud's public one.
func (n liveNode) checkAddresses() (findings []report.Finding) {
	for _, address := range n.demands.Addresses {
		if !n.hasAddress(address) {
			summary := words.Sprintf("The config gives %s the address %s, but the node has only %s. Correct the config.", n.Name, address, words.List(n.System.Prerequisites.Addresses, 5))
			findings = append(findings, unmet(report.Fail, address, summary, onNode("ip", "-brief", "address"))...)
		}
	}
	return findings
}

func (n liveNode) checkVirtualIP() []report.Finding {
	if !n.hasAddress(n.demands.VirtualIP) {
		return nil
	}
	summary := words.Sprintf("The virtual IP %s is already an address of this node, so it cannot move to another node. Choose an unused address.", n.demands.VirtualIP)
	return unmet(report.Warn, "virtual-ip", summary, onNode("ip", "-brief", "address"))
}

func (n liveNode) checkPorts() (findings []report.Finding) {
	for _, port := range n.demands.Ports {
		i := slices.IndexFunc(n.state.Listeners, func(listener facts.Listener) bool { return blocks(listener, port) })
		if i < 0 {
			continue
		}
		summary := words.Sprintf("Port %d is in use, and %s needs it. Stop the program that listens on the port.", port.Number, port.For)
		if program := n.state.Listeners[i].Program; program != "" {
			summary = words.Sprintf("%s listens on port %d, and %s needs that port. Stop the program, or move it to another port.", program, port.Number, port.For)
		}
		number := strconv.Itoa(port.Number)
		findings = append(findings, unmet(failIf(!port.Optional), "port-"+number, summary, onNode("ss", "-ltnp", "sport = :"+number))...)
	}
	return findings
}

// blocks reports whether a listener keeps a program from binding a port.
func blocks(listener facts.Listener, port installer.Port) bool {
	if int(listener.At.Port()) != port.Number || slices.Contains(port.Reuses, listener.Program) {
		return false
	}
	address := listener.At.Addr()
	return len(port.Addresses) == 0 || address.IsUnspecified() || slices.Contains(port.Addresses, address.String())
}

func (n liveNode) checkRoute() []report.Finding {
	wanted := n.demands.Route
	covers := func(route facts.Route) bool {
		return route.To.Bits() <= wanted.To.Bits() && route.To.Contains(wanted.To.Addr())
	}
	if !wanted.To.IsValid() || slices.ContainsFunc(n.state.Routes, covers) {
		return nil
	}
	summary := words.Sprintf("The node has no route to the services' range %s, and %s needs one in this mode.", wanted.To, wanted.For)
	if wanted.To.Bits() == 0 {
		summary = words.Sprintf("The node has no default route, and %s finds its interface by that route.", wanted.For)
	}
	return unmet(report.Fail, "route", summary, onNode("ip", "route", "add", wanted.To.Masked().String(), "dev", n.mainInterface()),
		words.Sprintf("The route needs no gateway. Add it to the node's network settings too, so that it survives a reboot."))
}

// mainInterface is the one with the configured address, or else the first that is no loopback.
func (n liveNode) mainInterface() string {
	name := "INTERFACE"
	for _, device := range slices.Backward(n.state.Interfaces) {
		for _, prefix := range device.Addresses {
			if slices.Contains(n.demands.Addresses, prefix.Addr().String()) {
				return device.Name
			}
			if !prefix.Addr().IsLoopback() {
				name = device.Name
			}
		}
	}
	return name
}

// checkNameServers reads the file that kubeadm gives the kubelet. A server that does not answer is fine.
func (n liveNode) checkNameServers() []report.Finding {
	const subject = "name-server"
	if !n.demands.NameServer {
		return nil
	}
	file, servers := facts.ResolvConf, n.state.NameServers
	if n.state.Resolved != nil {
		file, servers = facts.ResolvedConf, n.state.Resolved.NameServers
	}
	usable, loopback := 0, 0
	for _, server := range servers {
		if address, err := netip.ParseAddr(server); err == nil && address.IsLoopback() {
			loopback++
		} else if err == nil {
			usable++
		}
	}
	remedy := n.addNameServer(loopback > 0)
	advice := words.Sprintf("Set the node's name server to the site's DNS server, and remove loopback addresses. If the site has no DNS server, use the node's own address.")
	switch {
	case loopback > 0 && (usable > 0 || slices.Contains(servers, resolvedStub)):
		return unmet(report.Warn, subject, words.Sprintf("%s has a loopback name server, so CoreDNS may find a loop and exit.", file), remedy, advice)
	case usable == 0:
		return unmet(report.Fail, subject, words.Sprintf("%s has no name server that pods can use, so CoreDNS will exit and the cluster will have no DNS.", file), remedy, advice)
	}
	return nil
}

// addNameServer adds the node's own address. Where a loopback server must go, it opens the file instead.
func (n liveNode) addNameServer(hasLoopback bool) report.Remedy {
	file := facts.ResolvConf
	if n.state.Resolved != nil {
		file = "/etc/systemd/resolved.conf"
	}
	command := n.System.EditCommand(facts.Place{File: file, Line: 1})
	if !hasLoopback && len(n.demands.Addresses) > 0 {
		line := `\nnameserver %s\n`
		if n.state.Resolved != nil {
			line = `\n[Resolve]\nDNS=%s\n`
		}
		command = words.Command("printf", line, n.demands.Addresses[0]) + " >> " + file
	}
	if n.state.Resolved != nil {
		return allOnNode(command, "systemctl restart systemd-resolved")
	}
	return allOnNode(command)
}

// isExempt reports whether no_proxy names a host, which may have a port: by its name, its domain or its range, as Go programs read it.
func isExempt(noProxy, hostAndPort string) bool {
	parsed := url.URL{Host: hostAndPort}
	host := strings.ToLower(parsed.Hostname())
	if _, err := netip.ParseAddr(hostAndPort); err == nil {
		host = hostAndPort // the colons of an IPv6 address are no port
	}
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || slices.ContainsFunc(strings.Split(strings.ToLower(noProxy), ","), func(entry string) bool {
		entry = strings.TrimSpace(entry)
		network, _ := netip.ParsePrefix(entry)
		return entry == "*" || entry == host || entry == hostAndPort || network.Contains(address) ||
			!address.IsValid() && strings.HasSuffix(host, "."+strings.TrimLeft(entry, "*."))
	})
}

func (n liveNode) checkProxy() []report.Finding {
	if n.state.Proxy == nil {
		return nil
	}
	var proxied []string
	for _, host := range n.demands.Direct {
		if host != "" && !isExempt(n.state.Proxy.NoProxy, host) {
			proxied = lists.AppendNew(proxied, host)
		}
	}
	if len(proxied) == 0 {
		return nil
	}
	list := strings.TrimPrefix(n.state.Proxy.NoProxy+","+strings.Join(proxied, ","), ",")
	summary := words.Sprintf("The node has proxy variables, and no_proxy does not include %s. %s may send the cluster's own requests to the proxy.", words.List(proxied, len(proxied)), n.title)
	return unmet(report.Warn, "proxy", summary, report.Shell(report.OnNode, words.Command("printf", `%s\n`, "no_proxy="+list, "NO_PROXY="+list)+" >> /etc/environment"))
}
