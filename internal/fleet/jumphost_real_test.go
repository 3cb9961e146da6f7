//go:build real

package fleet_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/fleet"
	"github.com/gapready/gapready/internal/report"
)

func TestRealKubesprayInventoryWithABastion(t *testing.T) {
	eachAnsible(t, func(t *testing.T, l *lab) {
		bastion, worker := l.start(ubuntu("22.04")), l.start(ubuntu("22.04"))
		// The proxy's ssh reads only the user's own settings, for which this stands in.
		rig.Write(t, l.dir, map[string]string{"bin/ssh": "#!/bin/sh\nexec /usr/bin/ssh -F ssh_config \"$@\"\n"})
		rig.Must(t, os.Chmod(l.dir+"/bin/ssh", 0o755))
		l.path = l.dir + "/bin:" + l.path
		check := func(bastion string) string {
			rig.Write(t, l.dir+"/kubespray", map[string]string{
				"cluster.yml": "", "galaxy.yml": "version: 2.28.1\n",
				"roles/":                             "",
				"inventory/my/hosts.ini":             fmt.Sprintf("bastion %s\n[kube_node]\nworker %s\n[k8s_cluster:children]\nkube_node\n", bastion, worker.vars()),
				"inventory/my/host_vars/bastion.yml": "ansible_user: '{{ admin }}'\nadmin: root\n",
			})
			output := rig.Try(t, l.command("check", "kubespray", "-i", "kubespray/inventory/my/hosts.ini", "--format", "json"))
			var r report.Report
			if json.Unmarshal([]byte(output.Stdout), &r) != nil || len(r.Nodes) != 1 || r.Nodes[0].Name != "worker" {
				t.Fatalf("the worker is not the only node: %+v", output)
			}
			return output.Stdout
		}

		if got := check(bastion.vars()); !strings.Contains(got, `"id": "ubuntu"`) {
			t.Errorf("the worker was not read: %s", got)
		}
		if got := check(node{port: closedPort(t)}.vars()); strings.Contains(got, `"id": "ubuntu"`) {
			t.Error("the worker was reached without its bastion")
		}
		l.expectNoTrace()
	})
}

func TestRealABastionsFaultsNameTheBastion(t *testing.T) {
	eachAnsible(t, func(t *testing.T, l *lab) {
		l.useOwnKnownHosts()
		rig.Write(t, l.dir, map[string]string{"bin/ssh": "#!/bin/sh\nexec /usr/bin/ssh -F ssh_config \"$@\"\n"})
		rig.Must(t, os.Chmod(l.dir+"/bin/ssh", 0o755))
		l.path = l.dir + "/bin:" + l.path
		worker, good, down := l.start(ubuntu("22.04")), l.start(ubuntu("22.04")), node{port: closedPort(t)}
		unknown, closed := l.startUnknown(ubuntu("22.04")), l.start(with(ubuntu("22.04"), map[string]string{"etc/ssh/more": "AllowTcpForwarding no\n"}))
		named := func(bastion node) string { return fmt.Sprintf(`unknown: .*bastion \S*127.0.0.1:%d`, bastion.port) }
		through := func(bastion node) string {
			return fmt.Sprintf(" ansible_ssh_common_args='-o ProxyJump=root@127.0.0.1:%d'", bastion.port)
		}
		l.inventory("down "+worker.vars()+through(down), "unknown "+worker.vars()+through(unknown), "closed "+worker.vars()+through(closed),
			"node-down "+down.vars()+through(good))
		expectNodes(t, l.report(3, "check", "--node-only", "-i", "conf/hosts.ini"), map[string]string{
			"down": named(down) + ".*refused", "unknown": named(unknown) + ".*not known", "closed": named(closed) + " forbids forwarding",
			"node-down": named(good) + " cannot connect to this node",
		})

		l.inventory("bastion "+unknown.vars(), "worker "+worker.vars())
		l.enter()
		request := fleet.Request{Inventory: "conf/hosts.ini", JumpHost: "bastion"}
		if got := l.gather(request, nil).Nodes[0]; !got.UnknownHostKey || !regexp.MustCompile(named(unknown)).MatchString("unknown: "+got.Unreachable) {
			t.Errorf("got %q", got.Unreachable)
		}
		request.AcceptNewHosts = true
		if got := l.gather(request, nil).Nodes[0]; got.Unreachable != "" {
			t.Errorf("with --accept-new-hosts: %s", got.Unreachable)
		}
		l.expectNoTrace()
	})
}
