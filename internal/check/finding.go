package check

import (
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

// This file has what the checks share in making findings and remedies.

// withID gives the findings of one check its ID.
func withID(id report.ID, findings ...report.Finding) []report.Finding {
	for i := range findings {
		findings[i].ID = id
	}
	return findings
}

func pass(summary string) report.Finding {
	return report.Finding{Status: report.Pass, Summary: summary}
}

func warn(summary string) report.Finding {
	return report.Finding{Status: report.Warn, Summary: summary}
}

func fail(summary string) report.Finding {
	return report.Finding{Status: report.Fail, Summary: summary}
}

func unknown(summary string) report.Finding {
	return report.Finding{Status: report.Unknown, Summary: summary}
}

func skip(summary string) report.Finding {
	return report.Finding{Status: report.Skip, Summary: summary}
}

// failIf is Fail, or else Warn.
func failIf(fails bool) report.Status {
	if fails {
		return report.Fail
	}
	return report.Warn
}

// statusOf is Unknown for what could not be looked at, and Fail for any other fault.
func statusOf(fault facts.Fault) report.Status {
	if fault.Unknown() {
		return report.Unknown
	}
	return report.Fail
}

// unread is the finding for what could not be looked at, if there is any.
func unread(causes []string) []report.Finding {
	if len(causes) == 0 {
		return nil
	}
	finding := unknown(words.Sprintf("Part of the node could not be read: %s.", causes[0]))
	finding.Evidence = causes[1:]
	return []report.Finding{finding}
}

// systemName is "CentOS 7.8 amd64", or with an edition "UOS 20e amd64".
func systemName(node *facts.Node) string {
	system := node.OS
	if series := identity.SeriesOf(system); series != system.Series {
		system.Release = series
	}
	return report.Node{OS: system}.System()
}

// here is a command for this machine.
func here(args ...string) report.Remedy { return report.Shell(report.Here, words.Command(args...)) }

// onNode is a command for the finding's node.
func onNode(args ...string) report.Remedy { return report.Shell(report.OnNode, words.Command(args...)) }

// edit opens a file of the node at a line.
func edit(system facts.System, place facts.Place) report.Remedy {
	return report.Shell(report.OnNode, system.EditCommand(place))
}

// offerFix gives a finding the remedy of a fix on its node.
func offerFix(finding report.Finding, node *facts.Node, repairs report.Repairs) report.Finding {
	finding.Remedy = report.Again(report.OnNode, report.Rerun{Verb: report.Fix, Repairs: repairs})
	if node.FromInventory && !repairs.Serve() {
		finding.Remedy.RunOn = report.Here // fix -i has the node make it
	}
	if node.Remote && repairs.Serve() {
		finding.Evidence = append(finding.Evidence, words.Sprintf("The repair needs a copy of the bundle on the node, at the same path."))
	}
	return finding
}

// serving is the repair that makes the install's image a source of the node.
func serving(install *choose.Install) report.Repairs {
	if install.Image != nil && install.Image.OverHTTP {
		return report.Repairs{AddSource: true}
	}
	if install.ServesByCopy() {
		return report.Repairs{Extract: true}
	}
	return report.Repairs{Mount: true}
}

// repack makes a plain ISO of the install's image, and takes that.
func repack(install *choose.Install) report.Remedy {
	return report.PackThenFix(install.NewISO.Path, []string{install.Image.Path}, report.Repairs{})
}

// fixFlaw returns the remedy for a file that its own tool cannot read.
func fixFlaw(system facts.System, flaw textfile.Flaw, place facts.Place) report.Remedy {
	file := system.FileForCommand(place.File)
	switch flaw {
	case textfile.FlawUTF16:
		// Copying over the file keeps its mode, owner and label, and the umask keeps a password in it private meanwhile.
		converted := file + ".utf8"
		convert := "(umask 077 && " + words.Command("iconv", "-f", "UTF-16", "-t", "UTF-8", file) + " > " + words.Quote(converted) + ")"
		return report.Shell(report.OnNode, convert+" && "+words.Command("cp", converted, file)+" && "+words.Command("rm", converted))
	case textfile.FlawCR:
		return onNode("sed", "-i", `s/\r/\n/g`, file)
	case textfile.FlawBOM:
		return onNode("sed", "-i", `1s/^\xef\xbb\xbf//`, file)
	}
	return edit(system, place)
}
