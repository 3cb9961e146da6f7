//go:build real

package fleet_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

// BenchmarkRealThirtyNodes reads 30 sshd nodes over gapready's own SSH and through Debian's Ansible, ten at a time in both.
func BenchmarkRealThirtyNodes(b *testing.B) {
	l := newLab(b, "/usr/bin")
	var hosts []string
	for i := range 30 {
		hosts = append(hosts, l.start(ubuntu("18.04.4")).as(fmt.Sprint("node", i), asRoot))
	}
	l.kubeKey(hosts...)
	read := func(cost *rig.Cost, path string) {
		l.path = path
		result := cost.Measure(b, l.command("check", "--node-only", "-i", "config.yaml", "--forks", "10"))
		if result.Exit != 0 || !strings.HasPrefix(result.Stdout, "30 nodes") {
			b.Fatal(result)
		}
	}
	var ours, peer rig.Cost
	for b.Loop() {
		read(&ours, b.TempDir())
		read(&peer, "/usr/bin:/bin")
	}
	rig.Compare(b, &ours, &peer)
}
