//go:build real

package fleet_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

func TestRealKubesprayInventoryWithABastion(t *testing.T) {
	eachAnsible(t, func(t *testing.T, l *lab) {
		bastion, worker := l.start(ubuntu("22.04")), l.start(ubuntu("22.04"))
		// The proxy's ssh reads only the user's own settings, for which this stands in.
		rig.Write(t, l.dir, map[string]string{"bin/ssh": "#!/bin/sh\nexec /usr/bin/ssh -F ssh_config \"$@\"\n"})
		rig.Must(t, os.Chmod(l.dir+"/bin/ssh", 0o755))
		l.path = l.dir + "/bin:" + l.path
		evaluated := filepath.Join(l.dir, "evaluated")
		check := func(bastion string) string {
			rig.Write(t, l.dir+"/kubespray", map[string]string{
				"cluster.yml": "", "galaxy.yml": "version: 2.28.1\n",
				"roles/kubespray_defaults/defaults/main/download.yml": "kube_image_repo: harbor.corp\ncni_download_url: '{{ files_repo }}/cni'\n",
				"inventory/my/hosts.ini":                              fmt.Sprintf("bastion %s\n[kube_node]\nworker %s\n[k8s_cluster:children]\nkube_node\n", bastion, worker.vars()),
				"inventory/my/group_vars/k8s_cluster.yml":             "kube_image_repo: quay.io\nfiles_repo: \"{{ lookup('pipe', 'touch " + evaluated + "') }}\"\n",
			})
			output := rig.Try(t, l.command("check", "kubespray", "-i", "kubespray/inventory/my/hosts.ini", "--format", "json"))
			var r report.Report
			if json.Unmarshal([]byte(output.Stdout), &r) != nil || len(r.Nodes) != 1 || r.Nodes[0].Name != "worker" {
				t.Fatalf("the worker is not the only node: %+v", output)
			}
			return output.Stdout
		}

		got := check(bastion.vars())
		for _, want := range []string{`"id": "ubuntu"`, "kube_image_repo points at quay.io", "Only Ansible can work out the host in files_repo"} {
			if !strings.Contains(got, want) {
				t.Errorf("no %q in %s", want, got)
			}
		}
		if _, err := os.Stat(evaluated); err == nil {
			t.Error("a template of the inventory was evaluated")
		}
		if got := check(node{port: closedPort(t)}.vars()); strings.Contains(got, `"id": "ubuntu"`) {
			t.Error("the worker was reached without its bastion")
		}
		l.expectNoTrace()
	})
}
