//go:build real

package fleet_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

// BenchmarkRealThirtyNodes reads 30 sshd nodes over the built-in SSH, beside the earlier release that GAPREADY_PEER names.
func BenchmarkRealThirtyNodes(b *testing.B) {
	earlier := os.Getenv("GAPREADY_PEER")
	if earlier == "" {
		b.Skip("GAPREADY_PEER does not name the binary of an earlier release")
	}
	l := newLabWithoutAnsible(b)
	var hosts []host
	for i := range 30 {
		hosts = append(hosts, host{fmt.Sprint("node", i), l.start(ubuntu("18.04.4")), "root"})
	}
	l.hosts(hosts...)
	read := func(cost *rig.Cost, binary string) {
		cmd := l.command("check", "--node-only", "-i", "config.yaml", "--format", "json")
		cmd.Path = binary
		if result := cost.Measure(b, cmd); strings.Count(result.Stdout, `"release": "18.04.4"`) != len(hosts) {
			b.Fatal(result)
		}
	}
	var ours, peer rig.Cost
	for b.Loop() {
		read(&ours, rig.Binary(b))
		read(&peer, earlier)
	}
	rig.Compare(b, &ours, &peer)
}
