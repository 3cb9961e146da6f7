package check

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// Registry asks whether the installer can push to its registries, and whether each node can pull from them.
func Registry(plan installer.Plan, nodes []*facts.Node, pushes facts.ServerAnswers) (findings []report.Finding) {
	var toInstall, working []string
	for _, registry := range plan.Registries {
		if registry.Installed {
			toInstall = lists.AppendNew(toInstall, registry.Host)
		}
		findings = append(findings, pushFindings(registry, pushes)...)
	}
	pulls := plan.Pulls()
	for _, node := range nodes {
		for _, pull := range pulls {
			if node.Unreachable == "" && slices.Contains(pull.Nodes, node.Name) {
				working = lists.AppendNew(working, pull.Host)
				findings = append(findings, about(node, pullFindings(pull, pulls, node, pushes))...)
			}
		}
	}
	switch {
	case len(findings) > 0 || slices.ContainsFunc(plan.Findings, func(f report.Finding) bool { return f.ID == report.Registry }):
	case len(toInstall) > 0:
		findings = append(findings, pass(words.Sprintf("The installer will set up registry %s.", words.List(toInstall, 3))))
	case len(working) > 0:
		findings = append(findings, pass(words.Sprintf("Registry %s answers, and accepts the install's settings.", words.List(working, 3))))
	}
	return withID(report.Registry, findings...)
}

// FileServers asks whether each node can download from the site's file servers.
func FileServers(plan installer.Plan, gaps []need.Gap, nodes []*facts.Node) (findings []report.Finding) {
	for _, server := range plan.FileServers(gaps) {
		for _, node := range nodes {
			if node.Unreachable != "" || !slices.Contains(server.Nodes, node.Name) {
				continue
			}
			answer, isAnswered := node.Servers.To(server.Question)
			if answer.Outcome == facts.Accepted {
				continue
			}
			finding := notAskedFrom(node, server.Origin, answer)
			if isAnswered && answer.Outcome != facts.NotTested {
				finding = fail(words.Sprintf("The node cannot download from %s: %s.", server.Origin, causeOf(answer)))
				finding = client{host: server.Origin[strings.Index(server.Origin, "//")+2:], node: node}.advise(finding, answer)
			}
			finding.Subject = "server"
			findings = append(findings, about(node, withID(report.Binaries, finding))...)
		}
	}
	return findings
}

func probeAgain() report.Remedy {
	return report.Again(report.Here, report.Rerun{Verb: report.Check, Probe: true})
}

func notAskedFrom(node *facts.Node, server string, answer facts.ServerAnswer) report.Finding {
	finding := report.NotChecked(report.Registry, words.Sprintf("%s was not tested from the node.", server), probeAgain())
	switch {
	case answer.Outcome == facts.NotTested:
		finding.Summary = words.Sprintf("%s could not be tested from the node: %s.", server, answer.Cause)
	case node.Remote && !node.FromInventory:
		finding.Summary = words.Sprintf("The facts have no test of %s with these settings. Gather the facts again on site, in the bundle's folder.", server)
		finding.Remedy = report.Remedy{}
	case !node.Remote && !node.System.Live:
		finding.NotCovered = words.Sprintf("what only a running node shows")
	}
	return finding
}

func pushFindings(registry installer.Registry, pushes facts.ServerAnswers) (findings []report.Finding) {
	answer, isAnswered := pushes.To(registry.PushQuestion())
	lines := registry.Lines
	pusher := client{registry.Host, nil, lines.File, lines.PushHTTP, lines.PushHTTPS, lines.PushUnverified, lines.PushCA, lines.Login}
	switch {
	case len(registry.Pushed) == 0 || registry.Installed || answer.Outcome == facts.Accepted:
	case !registry.CanBeAsked():
		findings = append(findings, fail(words.Sprintf("Registry %s is on the internet, so the push will fail. Name the site's own registry.", registry.Host)))
	case !isAnswered:
		finding := report.NotChecked(report.Registry, words.Sprintf("The push to registry %s was not tested.", registry.Host), probeAgain())
		finding.NotCovered = words.Sprintf("the controller")
		findings = append(findings, finding)
	case answer.Outcome == facts.NotTested:
		findings = append(findings, report.NotChecked(report.Registry, words.Sprintf("The push to registry %s could not be tested: %s.", registry.Host, answer.Cause), probeAgain()))
	case answer.Outcome == facts.ServerDown:
		findings = append(findings, fail(words.Sprintf("Registry %s is down: %s. Start it, or correct its address.", registry.Host, causeOf(answer))))
	case answer.Outcome != facts.ProjectsRefused:
		findings = append(findings, pusher.advise(fail(words.Sprintf("The push to registry %s will fail: %s.", registry.Host, causeOf(answer))), answer))
	case len(answer.Denied) > 0 && registry.Push.User == "":
		findings = append(findings, pusher.withLine(fail(words.Sprintf("Registry %s needs a login to push, and the config has none.", registry.Host)), lines.Login))
	case len(answer.Denied) > 0:
		summary := words.Sprintf("Registry %s does not let the user %s push to %s.", registry.Host, registry.Push.User, words.List(answer.Denied, len(answer.Denied)))
		findings = append(findings, pusher.withLine(fail(summary), lines.Login))
	}
	for i := range findings {
		findings[i].Subject = "push"
	}
	if len(answer.Absent) > 0 && !registry.CreatesProjects {
		findings = append(findings, absentProjects(registry, answer.Absent))
	}
	return findings
}

func absentProjects(registry installer.Registry, projects []string) report.Finding {
	finding := fail(words.Plural(len(projects), "Harbor at %s is missing the project %s. The installer does not create projects.",
		"Harbor at %s is missing the projects %s. The installer does not create projects.", registry.Host, words.List(projects, len(projects))))
	finding.Subject = "projects"
	finding.Remedy.RunOn = report.Here
	curl, scheme := []string{"curl", "-f", "-u", cmp.Or(registry.Push.User, "admin"), "-H", "Content-Type: application/json"}, "https://"
	if registry.Push.PlainHTTP {
		scheme = "http://"
	} else if registry.Push.SkipVerify {
		curl = append(curl, "-k")
	}
	for _, project := range projects {
		body, _ := json.Marshal(map[string]any{"project_name": project, "public": true}) // text and a truth value always encode
		create := slices.Concat(curl, []string{"-d", string(body), scheme + registry.Host + "/api/v2.0/projects"})
		finding.Remedy.Commands = append(finding.Remedy.Commands, report.Command{Shell: words.Command(create...)})
	}
	return finding
}

func pullFindings(pull installer.Pull, all []installer.Pull, node *facts.Node, pushes facts.ServerAnswers) []report.Finding {
	answer, isAnswered := node.Servers.To(pull.Question)
	push, _ := pushes.To(pull.PushQuestion())
	// Harbor denies a pull from a project that does not exist yet.
	answer.Denied = slices.DeleteFunc(slices.Clone(answer.Denied), func(project string) bool { return slices.Contains(push.Absent, project) })
	sharedWithPush := []facts.Outcome{facts.ServerDown, facts.NotRegistry, facts.LoginRefused, facts.LeadsToInternet}
	var finding report.Finding
	switch {
	case !isAnswered || answer.Outcome == facts.NotTested:
		finding = notAskedFrom(node, pull.Host, answer)
	case answer.Proxied && answer.Outcome == facts.Accepted:
		reason := words.Sprintf("The running %s reaches registry %s through a proxy, which was not tested. Add the registry to NO_PROXY in the runtime's systemd service.", pull.Runtime, pull.Host)
		finding = report.NotChecked(report.Registry, reason, report.Accept(report.Registry, "pull"))
	case answer.Proxied:
		finding = unknown(words.Sprintf("The running %s reaches registry %s through a proxy, which was not tested. Without the proxy: %s.", pull.Runtime, pull.Host, causeOf(answer)))
	case answer.Outcome == facts.Accepted, answer.Outcome == facts.ProjectsRefused && len(answer.Denied) == 0:
		return nil
	case answer.Outcome == push.Outcome && slices.Contains(sharedWithPush, push.Outcome):
		return nil // the push's finding names the cause once for all
	default:
		finding = failedPull(pull, node, answer)
		finding.Status = failIf(!hasAnotherWay(pull, all, node))
	}
	finding.Subject = "pull"
	return []report.Finding{finding}
}

func failedPull(pull installer.Pull, node *facts.Node, answer facts.ServerAnswer) report.Finding {
	finding := fail(words.Sprintf("The node cannot pull from registry %s: %s.", pull.Host, causeOf(answer)))
	lines := pull.Lines
	puller := client{pull.Host, node, lines.File, lines.PullHTTP, lines.PullHTTPS, lines.PullUnverified, lines.PullCA, lines.Login}
	isAboutSettings := !slices.Contains([]facts.Outcome{facts.UnknownName, facts.ServerDown, facts.NotRegistry, facts.RequestFailed}, answer.Outcome)
	if answer.RuntimeConfig == "" || !isAboutSettings {
		return puller.advise(finding, answer)
	}
	finding.Evidence = []string{words.Sprintf("%s is running already, so the installer leaves its settings as they are. Change %s, and restart %s.",
		pull.Runtime, answer.RuntimeConfig, pull.Runtime)}
	finding.Remedy = edit(node.System, facts.Place{File: answer.RuntimeConfig})
	return finding
}

// hasAnotherWay reports whether the node gets a registry's images from another one, as from a second mirror.
func hasAnotherWay(failed installer.Pull, all []installer.Pull, node *facts.Node) bool {
	for _, sample := range failed.Samples {
		if !slices.ContainsFunc(all, func(other installer.Pull) bool {
			answer, _ := node.Servers.To(other.Question)
			return answer.Outcome == facts.Accepted && other.Serves(ref.Parse(sample).Host)
		}) {
			return false
		}
	}
	return len(failed.Samples) > 0
}

// causeOf words an outcome as a clause.
func causeOf(answer facts.ServerAnswer) string {
	switch answer.Outcome {
	case facts.UnknownName:
		return words.Sprintf("the name does not resolve")
	case facts.NotRegistry:
		return words.Sprintf("the server answers, but is not a container registry")
	case facts.SpeaksHTTP:
		return words.Sprintf("the server speaks plain HTTP, not HTTPS")
	case facts.SpeaksHTTPS:
		return words.Sprintf("the server speaks HTTPS, not plain HTTP")
	case facts.UnknownCA:
		return words.Sprintf("the server's certificate authority is not trusted")
	case facts.LoginRefused:
		return words.Sprintf("the server refuses the user name or the password")
	case facts.ProjectsRefused:
		return words.Sprintf("the registry denies access to %s", words.List(answer.Denied, len(answer.Denied)))
	}
	return strings.TrimSuffix(answer.Cause, ".")
}

// client is a machine that talks to a server, with the lines of the installer's config that change how.
type client struct {
	host string
	// node is nil for the controller.
	node                                     *facts.Node
	file, http, https, unverified, ca, login string
}

// advise adds the config line or the command that fixes an outcome.
func (c client) advise(finding report.Finding, answer facts.ServerAnswer) report.Finding {
	machine := report.Here
	if c.node != nil {
		machine = report.OnNode
	}
	switch answer.Outcome {
	case facts.UnknownName:
		line := cmp.Or(answer.KnownAddress, "ADDRESS") + " " + (&url.URL{Host: c.host}).Hostname()
		finding.Remedy = report.Shell(machine, words.Command("echo", line)+" >> /etc/hosts")
	case facts.SpeaksHTTP:
		return c.withLine(finding, c.http)
	case facts.SpeaksHTTPS:
		return c.withLine(finding, c.https)
	case facts.LoginRefused, facts.ProjectsRefused:
		return c.withLine(finding, c.login)
	case facts.BadCertificate:
		return c.withLine(finding, c.unverified)
	case facts.UnknownCA:
		finding = c.withLine(finding, c.ca)
		if c.node != nil {
			finding.Evidence = append(finding.Evidence, words.Sprintf("Copy the authority's ca.crt to the node, and run the command below."))
			finding.Remedy = report.Shell(machine, trustCommand(c.node))
		}
		if c.unverified != "" {
			finding.Evidence = append(finding.Evidence, words.Sprintf("To accept any certificate instead, set: %s", c.unverified))
		}
	}
	return finding
}

func (c client) withLine(finding report.Finding, line string) report.Finding {
	if line != "" {
		finding.Evidence = append(finding.Evidence, words.Sprintf("In %s, set: %s", cmp.Or(c.file, words.Sprintf("the installer's config")), line))
	}
	return finding
}

// trustCommand adds ca.crt to a node's trust store.
func trustCommand(node *facts.Node) string {
	folder, update := "/etc/pki/ca-trust/source/anchors", "update-ca-trust"
	if node.System.Manager == deps.Apt {
		folder, update = "/usr/local/share/ca-certificates", "update-ca-certificates"
	}
	return words.Command("cp", "ca.crt", path.Join(folder, "site-ca.crt")) + " && " + update
}
