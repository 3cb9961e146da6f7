package kubekey4

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
)

var packageList = regexp.MustCompile(`(?m)^\s*PKGS="([^"$]*)"`)

// planNodes says what kk will do on each node: which ISO it opens, and which packages it installs.
func (e *evaluated) planNodes() {
	isos, packages := map[string]string{}, map[string][]string{}
	for _, event := range e.Events {
		for _, host := range event.Hosts {
			if isISO(event) {
				_, isos[host], _ = strings.Cut(event.Path, "/repository/")
			}
		}
		if event.Kind != playbook.Runs {
			continue
		}
		if list := packageList.FindStringSubmatch(event.Text); list != nil {
			for _, host := range event.Hosts {
				packages[host] = strings.Fields(list[1])
			}
		}
	}
	for _, node := range e.nodes {
		e.plan.Nodes[node.Name] = installer.Node{ISOName: playbook.Text(e.config, "iso_name"), Demands: e.demands("")}
	}
	for name, host := range e.hosts {
		if host.Node == nil {
			continue
		}
		planned := installer.Node{ISOName: playbook.Text(e.Settings(name), "iso_name"), Demands: e.demands(name)}
		// Before 4.0.5 the name keeps the quotes and line ends of os-release, so no ISO is found by it.
		if planned.ISOName = cmp.Or(isos[name], planned.ISOName); strings.ContainsAny(planned.ISOName, "\"\n") || !isRead(host.Node) {
			planned.ISOName = ""
		} else if isos[name] != "" {
			e.plan.IgnoresISO = false
		}
		planned.ISOIsUsersChoice = e.Parsed.SettingsOf(host.Host).Has("iso_name")
		planned.NoPackages = isRead(host.Node) && len(isos) > 0 && isos[name] == ""
		required := e.Profile.Packages.Required.For(host.Node.OS.Family)
		planned.Packages = slices.DeleteFunc(slices.Clone(packages[name]), func(name string) bool { return slices.Contains(required, name) })
		e.plan.Nodes[host.Node.Name] = planned
	}
	e.connectNodes()
}

// isISO reports whether an event opens the ISO with the packages, which has checks of its own.
func isISO(event playbook.Event) bool {
	return event.Kind == playbook.Opens && strings.Contains(event.Path, "/repository/") && strings.HasSuffix(event.Dest, ".iso")
}
