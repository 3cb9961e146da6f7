//go:build real

package fleet_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

func TestRealBadInventoriesAreErrorsWithoutPasswords(t *testing.T) {
	const first = "[all]\ngood ansible_connection=local\n"
	eachAnsible(t, func(t *testing.T, l *lab) {
		rig.Write(t, l.dir, map[string]string{
			"space.ini":                first + "bad ansible_ssh_pass=my s3cr3t\n",
			"quote.ini":                first + "bad ansible_ssh_pass='s3cr3t\n",
			"alias.yml":                "all:\n  hosts:\n    bad:\n      ansible_ssh_pass: *s3cr3t\n",
			"vars/hosts":               first,
			"vars/group_vars/all.yml":  "a: 1\nansible_ssh_pass: @s3cr3t\n",
			"vault/hosts":              first,
			"vault/group_vars/all.yml": "$ANSIBLE_VAULT;1.1;AES256\n3030\n",
			"empty.ini":                "[all]\n[kube-master]\n",
			"good.ini":                 first + "[idle]\n",
		})
		for args, want := range map[string]string{
			"space.ini": "cannot parse space.ini(, line 3)?\n", "quote.ini": "cannot parse quote.ini", "alias.yml": "cannot parse alias.yml",
			"vars/hosts": "cannot parse (group_vars/all.yml of vars/hosts, line 2|a file in the group_vars)", "vault/hosts": "ANSIBLE_VAULT_PASSWORD_FILE", "empty.ini": "has no hosts",
			"good.ini --limit typo": `"typo" matches no host|no host in`, "good.ini --limit good,typo": `"typo" matches no host`, "good.ini --limit idle": "no host in good.ini matches --limit idle",
		} {
			result := rig.Try(t, l.command(strings.Fields("check --node-only -i "+args)...))
			if result.Exit != 2 || result.Stdout != "" || !regexp.MustCompile(want).MatchString(result.Stderr) || strings.Contains(result.Stderr, "s3cr3t") {
				t.Errorf("-i %s: want exit code 2 and %q, got %+v", args, want, result)
			}
		}
		l.expectNoTrace()
	})
}

// Each form must give the same hosts, and a warning exactly where Ansible by itself gives others.
func TestRealInventoriesAsPeopleSaveThem(t *testing.T) {
	eachAnsible(t, func(t *testing.T, l *lab) {
		files := map[string]string{"group_vars/all.yml": "ansible_connection: pigeon\n"}
		add := func(form, ini, yaml string) {
			form = strings.ReplaceAll(form, " ", "-")
			files[form+".hosts"], files[form+".yml"] = strings.ReplaceAll(ini, "H", form), strings.ReplaceAll(yaml, "H", form)
		}
		for form := range rig.Forms("") {
			name := strings.ReplaceAll(form, " ", "-")
			add(form, rig.Forms("[all]\nhosts-" + name + "\n")[form], rig.Forms("all:\n  hosts:\n    yml-" + name + ":\n")[form])
		}
		add("gbk after", "[all]\nhosts-H # \xb1\xbe\n", "all:\n  hosts:\n    yml-H: # \xb1\xbe\n")
		rig.Write(t, l.dir+"/forms", files)
		rig.Write(t, l.dir, map[string]string{"ansible.cfg": "[defaults]\ntransport = local\n"}) // whatever happens, no name is looked up

		r := l.report(3, "check", "--node-only", "-i", "forms", "--forks", "20")
		want := map[string]string{}
		for file := range files {
			if form, kind, _ := strings.Cut(file, "."); !strings.Contains(form, "/") {
				want[kind+"-"+form] = "unknown: .*pigeon" // which shows that group_vars were found
			}
		}
		expectNodes(t, r, want)

		control := exec.Command("sh", "-c", "ansible all --list-hosts $(printf -- '-i %s ' forms/*.*)")
		control.Dir, control.Env = l.dir, append(l.env(), "LC_ALL=C.UTF-8", "ANSIBLE_FORCE_COLOR=0")
		alone := rig.Try(t, control)
		for host := range want {
			kind, form, _ := strings.Cut(host, "-")
			warned := false
			for _, finding := range r.Findings {
				warned = warned || finding.Status == report.Warn && strings.HasSuffix(finding.Subject, "/"+form+"."+kind)
			}
			if reads := strings.Contains(alone.Stdout, " "+host+"\n"); reads == warned && (!reads || host != "hosts-gbk-after") { // Python 2 alone fails on that
				t.Errorf("%s.%s: Ansible alone reads it: %t; we warn: %t", form, kind, reads, warned)
			}
		}
	})
}

func TestRealInventoryScriptAndHostList(t *testing.T) {
	l := newLab(t, "/usr/bin")
	port := closedPort(t)
	rig.Write(t, l.dir, map[string]string{"script": fmt.Sprintf("#!/bin/sh\necho '{\"all\": [\"127.0.0.1\"], \"_meta\": {\"hostvars\": {\"127.0.0.1\": {\"ansible_port\": %d}}}}'\n", port)})
	rig.Must(t, os.Chmod(l.dir+"/script", 0o755))
	for _, inventory := range []string{"script", fmt.Sprintf("127.0.0.1:%d,", port)} {
		expectNodes(t, l.report(3, "check", "--node-only", "-i", inventory), map[string]string{"127.0.0.1": "unknown: .*refused"})
	}
}
