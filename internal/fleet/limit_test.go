package fleet

import (
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/installer"
)

func TestALimitThatWouldPassOverANodeIsAnError(t *testing.T) {
	logins := installer.Inventory{Hosts: []installer.Host{{Name: "node1"}, {Name: "node2", Groups: []string{"worker"}}}, Groups: []string{"worker"}}
	for limit, want := range map[string]string{
		"node1,typo": `"typo" matches no host`, "!typo": `"typo" matches no host`, "node[1]": "matches no host", "~(": "matches no host",
		"node1:&worker": "no host in config.yaml matches", ",": "names no host", "@/absent": "cannot open /absent",
	} {
		hosts, err := Request{Inventory: "config.yaml", Logins: logins, Limit: limit}.limitHosts()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("--limit %s: got %d hosts and %v, want %q", limit, len(hosts), err, want)
		}
	}
}
