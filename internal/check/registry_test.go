package check

import (
	"cmp"
	"os/exec"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
)

// registrySite has one node, one registry, and the answers of a healthy site.
type registrySite struct {
	installer.Registry
	node       *facts.Node
	push, pull facts.ServerAnswer
	// second is the answer of one more mirror, if there is one.
	second facts.Outcome
}

// findings returns "STATUS SUBJECT" of each finding, and all their advice and commands.
func (s registrySite) findings(t *testing.T) (found, advice string) {
	plan := installer.Plan{Registries: []installer.Registry{s.Registry}, Needs: []need.Need{{Kind: need.Image, At: s.Host + "/a/b:1"}}}
	if s.second != "" {
		plan.Registries = append(plan.Registries, installer.Registry{Host: "mirror.lan", MirrorOf: []string{s.Host}, Nodes: s.Nodes})
	}
	for i, pull := range plan.Pulls() {
		if answer := []facts.ServerAnswer{s.pull, {Outcome: s.second}}[i]; answer.Outcome != "" {
			answer.Question = cmp.Or(answer.Question, pull.Question)
			s.node.Servers = append(s.node.Servers, answer)
		}
	}
	if s.push.Outcome != "" {
		s.push.Question = s.PushQuestion()
	}
	return describeFindings(t, Registry(plan, []*facts.Node{s.node}, facts.ServerAnswers{s.push}))
}

func describeFindings(t *testing.T, findings []report.Finding) (found, advice string) {
	var all []string
	for _, finding := range findings {
		all = append(all, strings.TrimSpace(string(finding.Status)+" "+finding.Subject))
		advice += strings.Join(finding.Evidence, "\n") + "\n"
		for _, command := range finding.Remedy.Commands {
			rig.Output(t, exec.Command("sh", "-n", "-c", command.Shell))
			advice += command.Shell + "\n"
		}
	}
	return strings.Join(all, ", "), advice
}

func TestRegistryAnswers(t *testing.T) {
	type answer = facts.ServerAnswer
	onNode := func(a answer) func(*registrySite) { return func(s *registrySite) { s.pull = a } }
	onController := func(a answer) func(*registrySite) { return func(s *registrySite) { s.push = a } }
	onBoth := func(a answer) func(*registrySite) { return func(s *registrySite) { s.push, s.pull = a, a } }
	absent := func(s *registrySite) {
		s.push, s.pull = answer{Outcome: facts.ProjectsRefused, Absent: []string{"a"}}, answer{Outcome: facts.ProjectsRefused, Denied: []string{"a"}}
	}
	tests := []struct {
		name         string
		edit         func(*registrySite)
		want, advice string
	}{
		{"healthy", func(*registrySite) {}, "pass", ""},
		{"name is only in the controller's hosts file", onNode(answer{Outcome: facts.UnknownName, KnownAddress: "10.0.0.5"}), "fail pull", "echo '10.0.0.5 hub.lan' >> /etc/hosts"},
		{"authority is trusted only on the controller", onNode(answer{Outcome: facts.UnknownCA}), "fail pull", "update-ca-certificates"},
		{"authority is trusted only on the node", onController(answer{Outcome: facts.UnknownCA}), "fail push", "PUSH-CA"},
		{"plain HTTP for the push alone", onNode(answer{Outcome: facts.SpeaksHTTP}), "fail pull", "PULL-HTTP"},
		{"plain HTTP for the pull alone", onController(answer{Outcome: facts.SpeaksHTTP}), "fail push", "PUSH-HTTP"},
		{"login may only pull", onController(answer{Outcome: facts.ProjectsRefused, Denied: []string{"a"}}), "fail push", "LOGIN"},
		{"node may not pull", onNode(answer{Outcome: facts.ProjectsRefused, Denied: []string{"a"}}), "fail pull", "LOGIN"},
		{"Harbor lacks a project", absent, "fail projects", `-d '{"project_name":"a","public":true}' https://hub.lan:5000/api/v2.0/projects`},
		{"the installer creates the project", func(s *registrySite) { absent(s); s.CreatesProjects = true }, "pass", ""},
		{"down for all is one cause", onBoth(answer{Outcome: facts.ServerDown}), "fail push", ""},
		{"web page", onBoth(answer{Outcome: facts.NotRegistry}), "fail push", ""},
		{"down for the node", onNode(answer{Outcome: facts.ServerDown}), "fail pull", ""},
		{"down, with a mirror that works", func(s *registrySite) { s.pull.Outcome, s.second = facts.ServerDown, facts.Accepted }, "warn pull", ""},
		{"down, and its mirror too", func(s *registrySite) { s.pull.Outcome, s.second = facts.ServerDown, facts.ServerDown }, "fail pull, fail pull", ""},
		{"running runtime", onNode(answer{Outcome: facts.SpeaksHTTP, RuntimeConfig: "/etc/docker/daemon.json"}), "fail pull", "/etc/docker/daemon.json"},
		{"running runtime with a proxy", onNode(answer{Outcome: facts.Accepted, Proxied: true}), "skip pull", ""},
		{"reachable only through that proxy", onNode(answer{Outcome: facts.ServerDown, Proxied: true}), "unknown pull", ""},
		{"stays busy", onBoth(answer{Outcome: facts.NotTested}), "skip push, skip pull", ""},
		{"not asked", onBoth(answer{}), "skip push, skip pull", ""},
		{"answer to other settings", onNode(answer{Outcome: facts.Accepted, Question: "pull from hub.lan:5000 with containerd #0"}), "skip pull", ""},
		{"nothing is pushed", func(s *registrySite) { s.push, s.Pushed = answer{}, nil }, "pass", ""},
		{"node that pulls nothing", func(s *registrySite) { s.pull, s.Nodes = answer{}, []string{"other"} }, "", ""},
		{"yet to be installed", func(s *registrySite) { s.push, s.pull, s.Installed = answer{}, answer{}, true }, "pass", ""},
		{"on the internet", func(s *registrySite) { s.push, s.pull, s.Host = answer{}, answer{}, "quay.io" }, "fail push", ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			site := registrySite{
				Registry: installer.Registry{
					Host: "hub.lan:5000", Pushed: []string{"hub.lan:5000/a/b:1"}, Nodes: []string{"node1"}, Runtime: "containerd", Push: installer.Access{User: "ops"},
					Lines: installer.RegistryLines{PushHTTP: "PUSH-HTTP", PullHTTP: "PULL-HTTP", PushCA: "PUSH-CA", Login: "LOGIN"},
				},
				node: &facts.Node{Name: "node1", Remote: true, FromInventory: true, System: facts.System{Manager: deps.Apt, Live: true}},
				push: answer{Outcome: facts.Accepted}, pull: answer{Outcome: facts.Accepted},
			}
			test.edit(&site)
			if found, advice := site.findings(t); found != test.want || !strings.Contains(advice, test.advice) {
				t.Errorf("got %q, want %q; the advice is\n%s", found, test.want, advice)
			}
		})
	}
}

func TestFileServerAnswers(t *testing.T) {
	gaps := []need.Gap{{Need: need.Need{Kind: need.File, At: "http://files.lan:8080/kubelet", Nodes: []string{"node1"}}, State: need.Present}}
	tests := []struct {
		name         string
		outcome      facts.Outcome
		delegates    []string
		want, advice string
	}{
		{name: "healthy", outcome: facts.Accepted},
		{name: "name is unknown", outcome: facts.UnknownName, want: "fail server", advice: "echo 'ADDRESS files.lan' >> /etc/hosts"},
		{name: "not asked", want: "skip server"},
		{name: "another host downloads", delegates: []string{"node2"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			plan, node := installer.Plan{Downloads: installer.Downloads{Delegates: test.delegates}}, &facts.Node{Name: "node1", Remote: true}
			if test.outcome != "" {
				node.Servers = facts.ServerAnswers{{Question: plan.FileServers(gaps)[0].Question, Outcome: test.outcome}}
			}
			if found, advice := describeFindings(t, FileServers(plan, gaps, []*facts.Node{node})); found != test.want || !strings.Contains(advice, test.advice) {
				t.Errorf("got %q, want %q; the advice is\n%s", found, test.want, advice)
			}
		})
	}
}
