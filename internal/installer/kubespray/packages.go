package kubespray

import (
	"net/url"
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

// addNodes says what Kubespray will do on each node.
func (s *site) addNodes(nodes []*facts.Node) {
	if len(s.answer.Kinds) == 0 {
		return
	}
	kinds, pythons := map[string]*kind{}, map[string]string{}
	for _, kind := range s.answer.Kinds {
		for _, host := range kind.Hosts {
			kinds[host.Name], pythons[host.Name] = kind, host.Python
			isNode := slices.ContainsFunc(nodes, func(node *facts.Node) bool { return node.Name == host.Name })
			if !isNode && !kind.Idle {
				s.plan.OtherHosts.Path, s.plan.OtherHosts.InUse = s.inventory, true
				s.plan.OtherHosts.Hosts = append(s.plan.OtherHosts.Hosts, facts.InventoryHost{Name: host.Name, Address: host.Address})
			}
		}
	}
	for _, node := range nodes {
		var findings []report.Finding
		switch kind := kinds[node.Name]; {
		case kind == nil:
			reason := words.Sprintf("%s has no host of this name, so the packages are those of Kubespray's default settings.", s.inventory)
			findings = append(findings, unchecked(report.Packages, "", reason))
			findings[0].NotCovered = notEvaluated()
		case kind.Idle:
			s.plan.Nodes[node.Name] = installer.Node{Idle: true}
		case wasRead(node):
			s.plan.Nodes[node.Name] = plannedOn(node, kind)
			findings = slices.Concat(s.sourceFindings(node, kind), pingFindings(node, kind), pythonFindings(node, pythons[node.Name], s.answer.ansibleVersion))
		}
		for _, finding := range findings {
			finding.Node = node.Name
			s.add(finding)
		}
	}
}

func plannedOn(node *facts.Node, kind *kind) installer.Node {
	planned := installer.Node{
		Packages:         lists.AppendNew(nil, kind.Packages...),
		ListsAllPackages: len(kind.Packages) > 0,
		UpdatesAptLists:  lacksPythonApt(node),
		Demands:          &installer.Demands{},
	}
	for _, name := range kind.MaybePackages {
		if !slices.Contains(planned.Packages, name) {
			planned.OptionalPackages = lists.AppendNew(planned.OptionalPackages, name)
		}
	}
	if lacksPing(node, kind) {
		planned.Packages = append(planned.Packages, pingPackage(node))
	}
	return planned
}

// lacksPythonApt reports whether Ansible's apt module will first install the library that it needs, after an apt-get update.
func lacksPythonApt(node *facts.Node) bool {
	return node.OS.Family == osdetect.Debian && node.Installed != nil && len(node.Installed.Named("python3-apt")) == 0
}

func pingPackage(node *facts.Node) string {
	if node.OS.Family == osdetect.Debian {
		return "iputils-ping"
	}
	return "iputils"
}

// lacksPing reports whether Kubespray will run ping on a node that has none, and will not install it first.
func lacksPing(node *facts.Node, kind *kind) bool {
	return kind.Pings && node.System.Prerequisites.Lacks("ping") && !slices.Contains(kind.Packages, pingPackage(node))
}

func pingFindings(node *facts.Node, kind *kind) []report.Finding {
	if !lacksPing(node, kind) {
		return nil
	}
	return []report.Finding{fail(report.Prerequisites, "ping",
		words.Sprintf("Kubespray runs ping, which is missing on this node. Install %s, or set ping_access_ip to false.", pingPackage(node)))}
}

// sourceFindings are about the package sources that Kubespray adds by itself.
func (s *site) sourceFindings(node *facts.Node, kind *kind) []report.Finding {
	var findings []report.Finding
	var reported []string
	for _, source := range kind.Sources {
		address, err := url.Parse(source.URL)
		if err != nil || !sources.PublicHost(address.Hostname()) || slices.Contains(reported, address.Host) {
			continue
		}
		reported = append(reported, address.Host)
		finding := fail(report.Config, address.Host, words.Sprintf("Kubespray adds a package source on the internet: %s", s.answer.shown(source.URL)))
		if source.Switch != "" {
			finding.Subject = source.Switch
			finding.Evidence = []string{words.Sprintf("Set %s to false in the inventory's group_vars.", source.Switch)}
		}
		findings = append(findings, finding)
	}
	if len(kind.AddedPackages) > 0 && reported == nil {
		reason := words.Sprintf("Kubespray installs %s from a package source that it adds.", words.Commas(lists.AppendNew(nil, kind.AddedPackages...)))
		findings = append(findings, unchecked(report.Packages, "runtime", reason))
	}
	if kind.Subscribes && !node.System.Sources.Subscribed {
		findings = append(findings, fail(report.Config, "rhel_enable_repos",
			words.Sprintf("Kubespray enables Red Hat's repositories, and this node has no subscription."),
			words.Sprintf("Set %s to false in the inventory's group_vars.", "rhel_enable_repos")))
	}
	return findings
}
