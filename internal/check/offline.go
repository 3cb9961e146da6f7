package check

import (
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// OfflineSettings judges where an inventory sends the installer for files and container images.
// The answers are nil when no server was tried.
func OfflineSettings(manifest *manifests.Manifest, playbooks *facts.Playbooks, installs []*choose.Install, answers map[facts.Endpoint]facts.Answer) []report.Finding {
	listed := slices.DeleteFunc(slices.Clone(installs), func(install *choose.Install) bool { return install.Node.Host == nil })
	if len(listed) == 0 || playbooks == nil || len(playbooks.Defaults) == 0 {
		return []report.Finding{settingsNotRead(manifest, installs, len(listed) > 0)}
	}
	var findings []report.Finding
	for _, use := range groupAddresses(listed) {
		findings = append(findings, judgeAddress(manifest.Title, use, answers)...)
	}
	findings = append(findings, onlineSwitches(listed)...)
	if !slices.ContainsFunc(findings, func(finding report.Finding) bool { return finding.Status != report.Skip }) {
		findings = append(findings, pass(words.Sprintf("No address of a file or container image that the install is known to use points at the internet.")))
	}
	return withID(report.Config, findings...)
}

func settingsNotRead(manifest *manifests.Manifest, installs []*choose.Install, listed bool) report.Finding {
	reason := words.Sprintf("The inventory says where %s gets files and container images, and which packages a node needs. None was read.", manifest.Title)
	rerun := report.Rerun{Verb: report.Check, Inventory: "INVENTORY"}
	switch {
	case listed:
		reason = words.Sprintf("The defaults of %s's addresses are in its checkout, which was not found.", manifest.Title)
		rerun = report.Rerun{Verb: report.Check, Bundle: "CHECKOUT"}
	case installs[0].Node.FromInventory:
		reason = words.Sprintf("ansible-inventory could not list the inventory, so its groups and settings were not read.")
		return report.NotChecked(report.Config, reason, here("ansible-inventory", "--list", "-i", "INVENTORY"))
	}
	return report.NotChecked(report.Config, reason, report.Again(report.Here, rerun))
}

// addressUse is the addresses that one variable leads to one server.
type addressUse struct {
	choose.Address
	detour           string
	variables, nodes []string
}

func groupAddresses(installs []*choose.Install) []*addressUse {
	var uses []*addressUse
	known := map[choose.Address]*addressUse{}
	for _, install := range installs {
		for _, address := range install.Addresses() {
			key := address
			key.Variable = ""
			if key.Kind == choose.Internal {
				key.Origin = "" // a server is judged once
			}
			use := known[key]
			if use == nil {
				use = &addressUse{Address: address, detour: install.Detour(address)}
				known[key] = use
				uses = append(uses, use)
			}
			use.variables = lists.AppendNew(use.variables, address.Variable)
			use.nodes = slices.Compact(append(use.nodes, install.Node.Name))
		}
	}
	return uses
}

func judgeAddress(title string, use *addressUse, answers map[facts.Endpoint]facts.Answer) []report.Finding {
	var finding report.Finding
	switch use.Kind {
	case choose.Public:
		finding = fail(words.Sprintf("%s points at %s, on the internet. Set it to your file server in the inventory's group_vars.", use.Origin, use.Host))
		if use.Scheme == "" {
			finding = fail(words.Sprintf("%s points at %s, on the internet. Set it to your registry in the inventory's group_vars.", use.Origin, use.Host))
		}
	case choose.Diverted:
		finding = warn(words.Sprintf("%s points at %s, on the internet. That works only if %s keeps %s from going there, which was not tried.", use.Origin, use.Host, use.detour, title))
	case choose.Undefined:
		finding = fail(words.Sprintf("%s is used, but neither the inventory nor the checkout sets it.", use.Origin))
	case choose.MalformedURL:
		finding = fail(words.Sprintf("%s does not start with a scheme and a host, as in http://10.0.0.5:8080.", use.Origin))
	case choose.MalformedRegistry:
		finding = fail(words.Sprintf("%s must start with a registry's host and no scheme, as in 10.0.0.5:5000.", use.Origin))
	case choose.PerhapsUnused:
		reason := words.Sprintf("%s points at %s, on the internet, and only Ansible can work out whether it is used.", use.Variable, use.Host)
		return []report.Finding{report.NotChecked(report.Config, reason, report.Remedy{})}
	case choose.Templated:
		reason := words.Sprintf("Only Ansible can work out the host in %s.", use.Origin)
		return []report.Finding{report.NotChecked(report.Config, reason, here("ansible", use.nodes[0], "-m", "debug", "-a", "var="+use.Origin, "-i", "INVENTORY"))}
	case choose.Internal:
		answer, tried := answers[use.Endpoint]
		switch {
		case answers == nil && use.Host != "":
			reason := words.Sprintf("%s, which %s names, was not tried.", use.Host, use.Origin)
			return []report.Finding{report.NotChecked(report.Config, reason, report.Again(report.Here, report.Rerun{Verb: report.Check, Probe: true}))}
		case !tried || answer.Trouble == "":
			return nil
		}
		finding = silentServer(use, answer)
	}
	finding.Subject = use.Origin
	finding.Evidence = []string{words.Sprintf("It gives the host of %s, for %s.", words.List(use.variables, 4), words.List(use.nodes, 3))}
	return []report.Finding{finding}
}

// silentServer only warns where the nodes may fare better than this machine: they may know the name, or trust the certificate.
func silentServer(use *addressUse, answer facts.Answer) report.Finding {
	switch answer.Trouble {
	case facts.NoSuchHost:
		return unknown(words.Sprintf("This machine cannot look up %s, which %s names: %s.", use.Host, use.Origin, answer.Cause))
	case facts.Untried:
		return warn(words.Sprintf("%s, which %s names, answers, but this machine does not trust it: %s.", use.Host, use.Origin, answer.Cause))
	case facts.NotFound:
		return fail(words.Sprintf("%s, which %s names, answers, but is no registry: it has no /v2/.", use.Host, use.Origin))
	}
	return fail(words.Sprintf("%s, which %s names, does not answer this machine as it should: %s.", use.Host, use.Origin, answer.Cause))
}

// onlineSwitches finds the variables by which the installer adds a public package source.
func onlineSwitches(installs []*choose.Install) []report.Finding {
	var findings []report.Finding
	for _, install := range installs {
		for _, name := range install.Target.Select(install.Manifest.Playbooks.Online).Names {
			value, known := install.Target.Variable(name)
			isOff := known && !manifests.IsTrue(value)
			if isOff || install.PassedOver() {
				continue
			}
			finding := fail(words.Sprintf("On %s, %s adds package sources on the internet by itself. Set %s to false in the inventory's group_vars.",
				install.Node.OS.Name, install.Manifest.Title, name))
			finding.Node = install.Node.Name
			finding.Subject = name
			findings = append(findings, finding)
		}
	}
	return findings
}
