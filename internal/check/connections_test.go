package check

import (
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/healthy"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
)

func TestConnections(t *testing.T) {
	master := healthy.Node("master", "10.0.0.1")
	to := func(kind installer.ConnectionKind) installer.Connection {
		return installer.Connection{Host: "10.0.0.1", Port: 6443, Kind: kind, Node: master}
	}
	optional := to(installer.ToNode)
	optional.Optional = true
	for _, c := range []struct {
		name       string
		connection installer.Connection
		outcome    facts.Outcome
		fromFile   bool
		want       string
	}{
		{"a port that is yet to be opened", to(installer.ToNode), facts.PortClosed, false, ""},
		{"a firewall that rejects", to(installer.ToNode), facts.Rejected, false, "master fail firewall-6443"},
		{"a firewall that drops", to(installer.ToNode), facts.TimedOut, false, "master fail firewall-6443"},
		{"a port that the install does without", optional, facts.NoRoute, false, "master warn firewall-6443"},
		{"a server that runs", to(installer.ToServer), facts.Accepted, false, ""},
		{"a server that is down", to(installer.ToServer), facts.PortClosed, false, "a fail 10.0.0.1:6443, b fail 10.0.0.1:6443"},
		{"a load balancer that no machine has", to(installer.ToLoadBalancer), facts.NoRoute, false, "a fail 10.0.0.1:6443, b fail 10.0.0.1:6443"},
		{"a load balancer that refuses", to(installer.ToLoadBalancer), facts.PortClosed, false, "a skip 10.0.0.1:6443, b skip 10.0.0.1:6443"},
		{"a name that resolves", to(installer.ToName), facts.PortClosed, false, ""},
		{"a name that does not", to(installer.ToName), facts.UnknownName, false, "a fail 10.0.0.1:6443, b fail 10.0.0.1:6443"},
		{"no test", to(installer.ToNode), "", false, "a skip connections, b skip connections"},
		{"a facts file without the test", to(installer.ToNode), "", true, "not covered"},
	} {
		t.Run(c.name, func(t *testing.T) {
			plan := installer.Plan{Nodes: map[string]installer.Node{}}
			nodes := []*facts.Node{healthy.Node("a"), healthy.Node("b")}
			for _, node := range nodes {
				node.FromInventory = !c.fromFile
				plan.Nodes[node.Name] = installer.Node{Demands: &installer.Demands{Connections: []installer.Connection{c.connection}}}
				if c.outcome != "" {
					node.Servers = facts.ServerAnswers{{Question: c.connection.Question(), Outcome: c.outcome}}
				}
			}
			findings, notCovered := Connections(plan, nodes)
			var got []string
			for _, finding := range findings {
				got = append(got, finding.Node+" "+string(finding.Status)+" "+finding.Subject)
			}
			if len(notCovered) > 0 {
				got = append(got, "not covered")
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
