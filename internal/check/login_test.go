package check

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/dev/healthy"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

func TestLogin(t *testing.T) {
	problem := func(kind facts.LoginProblemKind) func(*choose.Install) {
		return func(i *choose.Install) {
			i.Node.Login = &facts.Login{User: `corp\o'ps`, Problems: []facts.LoginProblem{{Kind: kind, Config: "/a b/it's", Home: "/home/a&b/"}}}
		}
	}
	for _, c := range []struct {
		name string
		edit func(*choose.Install)
		want string
	}{
		{"healthy", func(*choose.Install) {}, ""},
		{"no SFTP", problem(facts.NoSFTP), "fail ssh-sftp"},
		{"no terminal", problem(facts.NoTerminal), "fail ssh-terminal"},
		{"a login script prints", problem(facts.ShellOutput), "fail ssh-output"},
		{"a key below ~/", problem(facts.KeyPath), "fail ssh-key-path"},
		{"another login shell", problem(facts.NoBash), "fail ssh-shell"},
		{"sudo refuses", problem(facts.SudoRefuses), "fail sudo-rights"},
		{"another prompt", problem(facts.SudoPrompt), "fail sudo-prompt"},
		{"no sudo, which has its own finding", func(i *choose.Install) {
			problem(facts.SudoRefuses)(i)
			i.Node.System.Prerequisites.Has["sudo"] = false
		}, ""},
		{"facts that were taken on the node", func(i *choose.Install) { i.Node.Login, i.Node.Remote = nil, true }, "skip ssh-login"},
		{"this machine alone", func(i *choose.Install) { i.Node.Login, i.Node.Remote = nil, false }, "skip ssh-login not covered"},
		{"an installer that uses OpenSSH", func(i *choose.Install) { i.Node.Login, i.Planned.Demands.Login = nil, false }, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			install := &choose.Install{
				Manifest: &manifests.Manifest{}, Node: healthy.Node("node1", "10.0.0.1"), Planned: installer.Node{Demands: &installer.Demands{Login: true}},
			}
			c.edit(install)
			var got []string
			for _, finding := range Login(install) {
				got = append(got, string(finding.Status), finding.Subject)
				if finding.NotCovered != "" {
					got = append(got, "not covered")
				}
				if finding.ID != report.Prerequisites || !finding.Remedy.Any() {
					t.Fatalf("want a prerequisite with a command, got %+v", finding)
				}
				rig.Output(t, exec.Command("sh", "-n", "-c", finding.Remedy.Commands[0].Shell))
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
