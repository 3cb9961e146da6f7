package check

import (
	"slices"
	"strconv"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

// Connections asks whether each node reaches the ports that it needs on the other nodes and on the site's servers.
// notCovered is set when a facts file has no answers: only a run on site that has the bundle makes these tests.
func Connections(plan installer.Plan, nodes []*facts.Node) (findings []report.Finding, notCovered []string) {
	var blocked []blockedPort
	for _, node := range nodes {
		for _, connection := range plan.ConnectionsOf(node) {
			answer, isAnswered := node.Servers.To(connection.Question())
			switch {
			case !isAnswered && node.Remote && !node.FromInventory:
				notCovered = []string{words.Sprintf("the connections between nodes")}
			case !isAnswered || answer.Outcome == facts.NotTested:
				findings = append(findings, about(node, []report.Finding{connectionNotTested()})...)
			case connection.Kind != installer.ToNode:
				findings = append(findings, about(node, toServer(connection, answer))...)
			case answer.Outcome != facts.Accepted && answer.Outcome != facts.PortClosed:
				blocked = addBlocked(blocked, connection, node)
			}
		}
	}
	for _, port := range blocked {
		findings = append(findings, about(port.Node, port.finding())...)
	}
	isSame := func(a, b report.Finding) bool { return a.Node == b.Node && a.Summary == b.Summary }
	return withID(report.Prerequisites, slices.CompactFunc(findings, isSame)...), notCovered
}

func connectionNotTested() report.Finding {
	finding := notCheckedOn("connections", words.Sprintf("The node's connections to the other machines were not tested."), probeAgain())
	finding.NotCovered = words.Sprintf("the connections between nodes")
	return finding
}

// blockedPort is a node's port, and the nodes that cannot reach it.
type blockedPort struct {
	installer.Connection
	from []string
}

func addBlocked(ports []blockedPort, connection installer.Connection, from *facts.Node) []blockedPort {
	i := slices.IndexFunc(ports, func(port blockedPort) bool { return port.Connection == connection })
	if i < 0 {
		return append(ports, blockedPort{connection, []string{from.Name}})
	}
	ports[i].from = append(ports[i].from, from.Name)
	return ports
}

func (p blockedPort) finding() []report.Finding {
	port := strconv.Itoa(p.Port)
	open := onNode("iptables", "-I", "INPUT", "-p", "tcp", "--dport", port, "-j", "ACCEPT")
	switch p.Node.System.State.Firewall {
	case facts.Firewalld:
		open = allOnNode("firewall-cmd --permanent --add-port="+port+"/tcp", "firewall-cmd --reload")
	case facts.UFW:
		open = onNode("ufw", "allow", port+"/tcp")
	}
	summary := words.Sprintf("Port %d of this node is blocked, and %s will listen on it. Open the port in the node's firewall, and in any firewall or security group between the nodes.", p.Port, p.For)
	return unmet(failIf(!p.Optional), "firewall-"+port, summary, open, words.Sprintf("%s cannot reach %s.", words.List(p.from, 5), p.Address()))
}

// toServer checks a connection to a machine that the installer does not set up.
func toServer(connection installer.Connection, answer facts.ServerAnswer) []report.Finding {
	subject, address := connection.Address(), connection.Address()
	switch {
	case answer.Outcome == facts.UnknownName:
		summary := words.Sprintf("The node cannot resolve %s, the name of %s. Add the name to DNS, or to the node's /etc/hosts.", connection.Host, connection.For)
		return unmet(report.Fail, subject, summary, onNode("getent", "hosts", connection.Host))
	case answer.Outcome == facts.Accepted || connection.Kind == installer.ToName:
		return nil
	case connection.Kind == installer.ToServer:
		summary := words.Sprintf("The node cannot connect to %s at %s. Start it, or correct its address.", connection.For, address)
		return unmet(report.Fail, subject, summary, onNode("ip", "route", "get", connection.Host))
	case answer.Outcome == facts.NoRoute:
		summary := words.Sprintf("The node cannot reach the load balancer at %s. Start it, or correct its address.", address)
		return unmet(report.Fail, subject, summary, onNode("ip", "route", "get", connection.Host))
	}
	reason := words.Sprintf("The load balancer at %s accepts no connection. The install will fail, unless it does so only because no API server runs yet.", address)
	return []report.Finding{notCheckedOn(subject, reason, report.Accept(report.Prerequisites, subject))}
}
