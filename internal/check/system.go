package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/fstab"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
)

// systemFindings judges the node's mounts, package sources, leftovers and package manager.
func (t target) systemFindings() []report.Finding {
	// The manager's name starts suggested commands, so a facts file may not make one up.
	if !slices.Contains([]deps.Manager{deps.Yum, deps.Dnf, deps.Apt}, t.node.System.Manager) {
		return t.ungatheredFindings()
	}
	leftovers := t.leftoverFindings()
	// --clean moves the very files that the other repairs edit, so they are planned in the round after it.
	if i := slices.IndexFunc(leftovers, func(f report.Finding) bool { return len(f.Changes) > 0 || f.Refused != "" }); i >= 0 {
		if r := t.Repairs; r.Mount || r.Extract || r.DisableOnline {
			leftovers[i].Evidence = append(leftovers[i].Evidence, "The other repairs of mounts and sources wait for --clean, so their changes are not listed.")
		}
		waiting := *t.Input
		waiting.Repairs, t.Input = Repairs{}, &waiting
	}
	return slices.Concat(t.mountFindings(), t.sourceFindings(), leftovers, t.managerFindings())
}

func (t target) ungatheredFindings() []report.Finding {
	status, summary := report.Unknown, "The facts of this node do not cover it; gather them again."
	if t.node.OS.Family == "" {
		status, summary = report.Skip, "The system is not known to use yum, dnf or apt."
	}
	var findings []report.Finding
	for _, id := range []report.ID{report.Mount, report.RepoSources, report.Leftovers, report.PackageManager} {
		findings = append(findings, report.Finding{ID: id, Status: status, Summary: summary})
	}
	return findings
}

// notes collects the findings of one check.
type notes struct {
	id       report.ID
	findings []report.Finding
}

// add returns the new finding, which is valid until the next is added.
func (n *notes) add(status report.Status, subject, format string, args ...any) *report.Finding {
	n.findings = append(n.findings, report.Finding{ID: n.id, Status: status, Subject: subject, Summary: fmt.Sprintf(format, args...)})
	return &n.findings[len(n.findings)-1]
}

func (n *notes) unread(causes []string) {
	if len(causes) > 0 {
		n.add(report.Unknown, "", "Not everything could be looked at: %s.", causes[0]).Evidence = causes[1:]
	}
}

// orElse returns the findings, or this one if there are none.
func (n *notes) orElse(status report.Status, summary string) []report.Finding {
	if len(n.findings) == 0 {
		n.add(status, "", "%s", summary)
	}
	return n.findings
}

func failIf(fails bool) report.Status {
	if fails {
		return report.Fail
	}
	return report.Warn
}

// listReplaced says that the installer puts the node's sources aside while it installs.
func (t target) listReplaced() bool {
	return t.Manifest.Sources == "replaced" && t.Manifest.InstallsOn(t.node.OS)
}

// putAside says that this source list is one of those. An installer moves the usual ones, and what its manifest says it backs up.
func (t target) putAside(file string) bool {
	moved := []string{sources.RepoDir, sources.MainList, sources.ListDir}
	for _, backup := range t.Manifest.Leftovers.Backups {
		moved = append(moved, backup.Of)
	}
	return t.listReplaced() && slices.ContainsFunc(moved, func(name string) bool { return facts.Within(file, name) })
}

// installerMounts says that the installer mounts an image by itself.
func (t target) installerMounts() bool {
	return len(t.Manifest.Images.Rules) > 0 && t.Manifest.InstallsOn(t.node.OS)
}

// offerRepair names the fix command with these flags. Another machine must be repaired on that machine.
func (t target) offerRepair(finding *report.Finding, flags ...string) {
	if !t.Remote {
		finding.Next = t.fixCommand(flags...)
		return
	}
	where, advice := "--node-only", "Run the command on the node itself."
	if t.Bundle != nil && (slices.Contains(flags, "--mount") || slices.Contains(flags, "--extract")) {
		where, advice = t.Bundle.Path, "Run the command on the node itself, with a copy of the bundle there."
	}
	finding.Evidence = append(finding.Evidence, advice)
	finding.Next, finding.Partial = words.Command(append([]string{"gapready", "fix", where, "--profile", t.profileArgument()}, flags...)...), true
}

// profileArgument names the profile as the user did, or else by its name.
func (in *Input) profileArgument() string {
	if i := slices.Index(in.Fix, "--profile"); i >= 0 && i+1 < len(in.Fix) {
		return in.Fix[i+1]
	}
	return in.Manifest.Name
}

// pathForCommand is where someone who pastes a command finds a node's file. It is absolute, so never an option.
func (t target) pathForCommand(name string) string { return t.node.System.Here("/" + name) }

// enterNode is the start of a command that must run the node's own program.
func (t target) enterNode() []string {
	if t.Remote || t.node.System.Live {
		return nil
	}
	return []string{"chroot", t.node.System.Root}
}

// editCommand opens a line. Under --root it follows links as the node would, so that no file of this machine is opened.
func (t target) editCommand(place facts.Place) string {
	return words.Command("vi", "+"+strconv.Itoa(max(place.Line, 1)), t.pathForCommand(t.realFile(place.File)))
}

func (t target) realFile(name string) string {
	system := t.node.System
	if i := slices.IndexFunc(system.Sources.Files, func(f facts.SourceFile) bool { return f.Path == name }); i >= 0 {
		return cmp.Or(system.Sources.Files[i].Real, name)
	}
	if name == fstab.Path {
		return cmp.Or(system.Mounts.Fstab.Real, name)
	}
	return name
}

func placeName(place facts.Place) string { return fmt.Sprintf("%s:%d", place.File, place.Line) }

// explainFlaw returns what is wrong with a file, to follow its name in a sentence, and the command that mends it.
func (t target) explainFlaw(flaw textfile.Flaw, place facts.Place) (fault, next string) {
	file := t.pathForCommand(t.realFile(place.File))
	switch flaw {
	case textfile.FlawUTF16:
		converted := words.Quote(file + ".utf8")
		return "is saved as UTF-16", words.Command("iconv", "-f", "UTF-16", "-t", "UTF-8", file) + " > " + converted + " && mv " + converted + " " + words.Quote(file)
	case textfile.FlawCR:
		return "ends its lines with CR alone", words.Command("sed", "-i", `s/\r/\n/g`, file)
	case textfile.FlawBOM:
		return "starts with a byte order mark", words.Command("sed", "-i", `1s/^\xef\xbb\xbf//`, file)
	case textfile.FlawEncoding:
		return fmt.Sprintf("has text that is not UTF-8 outside a comment, on line %d", place.Line), t.editCommand(place)
	}
	return fmt.Sprintf("is malformed on line %d", place.Line), t.editCommand(place)
}

// whyNotEdit is the refusal for a file that is only diagnosed, or empty if it can be edited.
func (t target) whyNotEdit(name string, flaw textfile.Flaw) string {
	if flaw.Editable() {
		return ""
	}
	fault, _ := t.explainFlaw(flaw, facts.Place{File: name})
	return name + " " + fault + ", and gapready does not edit such a file"
}

// write returns the change that gives a node's file this content, if it needs one.
func (t target) write(file facts.Editable, content []byte) []plan.Change {
	switch here := t.node.System.Here(file.Real); {
	case slices.Equal(file.Data, content):
		return nil
	case file.Exists:
		return []plan.Change{plan.EditFile(here, file.Data, content)}
	default:
		return []plan.Change{plan.NewFile(here, content, 0o644)}
	}
}
