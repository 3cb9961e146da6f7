//go:build real

package servers

import (
	"net"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
)

// The rules are those of the test's own network namespace.
func TestRealAFirewallIsToldFromAClosedPort(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:7001")
	rig.Must(t, err)
	defer listener.Close()
	rules := func(action string) {
		rig.Run(t, "sh", "-ec", `rule() { iptables `+action+` INPUT -p tcp --dport "$@"; }
			rule 7003 -j REJECT; rule 7004 -j REJECT --reject-with icmp-host-prohibited; rule 7005 -j DROP`)
	}
	rules("--insert")
	defer rules("--delete")

	want := []facts.Outcome{facts.Accepted, facts.PortClosed, facts.Rejected, facts.NoRoute, facts.TimedOut, facts.NoRoute, facts.UnknownName}
	var connections []installer.Connection
	for port := 7001; port <= 7005; port++ {
		connections = append(connections, installer.Connection{Host: "127.0.0.1", Port: port})
	}
	connections = append(connections, installer.Connection{Host: "192.0.2.1", Port: 1}, installer.Connection{Host: "absent.invalid", Port: 1})
	var got []facts.Outcome
	for _, answer := range tryConnections(t.Context(), connections) {
		got = append(got, answer.Outcome)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
