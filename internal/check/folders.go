package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// judgeFolder judges a repository that a source names on the node.
func (m *mountCheck) judgeFolder(folder facts.Folder) {
	ours, manager := m.isOurs(folder), m.node.System.Manager
	switch {
	case ours && m.oursBroken:
	case folder.Fingerprint == "":
		m.judgeEmptyFolder(folder)
	case folder.DeniedToApt != "":
		finding := m.add(report.Fail, folder.Path, "apt reads %s as the user _apt, to whom %s is closed. It will say \"File not found\".", folder.Path, folder.DeniedToApt)
		finding.Next, m.oursBroken = words.Command("chmod", "o+rX", m.pathForCommand(folder.DeniedToApt)), m.oursBroken || ours
	case ours && m.image != nil && !m.hasIndex(folder):
		m.settle(m.add(report.Fail, folder.Path, "The source that fix gave %s, %s, does not hold what %s holds now.", manager, folder.Path, m.image.Name), true, "")
	case folder.Untrusted != "":
		m.judgeUntrusted(folder)
	case m.hasIndex(folder):
		m.judgeHolding(folder)
	}
}

// judgeHolding is for a folder that has the image's index, and may yet be a partial copy, or one of an older image.
func (m *mountCheck) judgeHolding(folder facts.Folder) {
	ours, lacks, needed := m.isOurs(folder), m.lacks(folder), m.lacksNeeded(folder)
	// apt turns to another source that has the file, and yum does not.
	checked := slices.DeleteFunc(slices.Clone(m.folders), func(f facts.Folder) bool { return f.Unchecked != "" })
	matters := !m.putAside(folder.File) && (m.node.System.Manager != deps.Apt || !m.serves(checked))
	start := fmt.Sprintf("%s, the source at %s, has the index of %s", folder.Path, placeName(folder.Place), m.image.Name)
	var finding *report.Finding
	switch {
	case folder.Broken != "":
		finding = m.add(failIf(!m.putAside(folder.File) && (!folder.Optional || !m.served())), folder.Path, "%s, but not the whole of it: %s.", start, folder.Broken)
	case len(needed) > 0:
		finding = m.add(failIf(matters), folder.Path, "%s, but lacks an intact %s, which the install needs.", start, words.List(needed, 3))
	case folder.Unchecked != "" && matters:
		m.add(report.Unknown, folder.Path, "%s, but its files could not be looked at: %s.", start, folder.Unchecked)
		return
	case len(lacks) > 0:
		finding = m.add(report.Warn, folder.Path, "%s, but lacks an intact %s.", start, words.List(lacks, 3))
	default:
		return
	}
	if !ours {
		finding.Evidence = []string{"Copy or mount the image there again, or turn the source off."}
	}
	m.settle(finding, ours, m.editCommand(folder.Place))
}

func (t target) hasIndex(folder facts.Folder) bool {
	return t.image != nil && folder.Fingerprint != "" && slices.Contains(t.image.Fingerprints, folder.Fingerprint)
}

// lacks returns the paths in the image of the package files that it has whole, and a folder with its index does not.
func (t target) lacks(folder facts.Folder) []string {
	if !t.hasIndex(folder) {
		return nil
	}
	source := t.image.Info.Sources[slices.Index(t.image.Fingerprints, folder.Fingerprint)]
	return t.image.Contents[t.node.OS.Arch].Whole(source.Dir, folder.Lacks)
}

func (t target) lacksNeeded(folder facts.Folder) []string {
	lacks := t.lacks(folder)
	if len(lacks) == 0 {
		return nil
	}
	needed := t.neededFiles()
	if t.installerRunsManager() && t.followsRecommended() {
		needed = slices.Concat(needed, t.predictWith(true).Files)
	}
	return slices.DeleteFunc(lacks, func(name string) bool { return !slices.Contains(needed, name) })
}

func (m *mountCheck) judgeUntrusted(folder facts.Folder) {
	outcome, matters := "apt-get update fails", true
	if folder.Listed {
		outcome, matters = "apt-get install -y refuses its packages", m.hasIndex(folder)
	}
	finding := m.add(failIf(matters && !m.putAside(folder.File)), folder.Path, "apt does not trust %s, the source at %s: %s. So %s.",
		folder.Path, placeName(folder.Place), folder.Untrusted, outcome)
	if !m.isOurs(folder) {
		finding.Evidence = []string{"If you trust it, add [trusted=yes] to the line, or Trusted: yes to the stanza."}
	}
	m.settle(finding, m.isOurs(folder), m.editCommand(folder.Place))
}

func (m *mountCheck) judgeEmptyFolder(folder facts.Folder) {
	atBoot := m.bootMountOver(folder.Real)
	mounted := atBoot != nil && slices.ContainsFunc(m.Active, func(mount facts.Mount) bool { return mount.Target == atBoot.Target })
	mountable := atBoot != nil && !mounted && (atBoot.Image == "" || atBoot.RealImage != "")
	switch {
	case strings.Contains(folder.Path, "$") && m.node.System.Manager != deps.Apt:
		m.add(report.Unknown, folder.Path, "%s names %s, and the value of the variable in it is not known.", placeName(folder.Place), folder.Path)
		return
	case mountable && !m.node.System.Live:
		return // the node mounts it when it runs
	}
	index := "repodata/repomd.xml"
	if m.node.System.Manager == deps.Apt {
		index = "Packages or Release file"
	}
	fails := !folder.Optional || !m.listReplaced() && !m.served()
	finding := m.add(failIf(fails && (!folder.FallsOnline || !m.putAside(folder.File))), folder.Path,
		"The source at %s points at nothing: %s has no %s.", placeName(folder.Place), folder.Path, index)
	if folder.FallsOnline {
		finding.Summary += " Its other addresses are on the internet."
	}
	next := m.editCommand(folder.Place)
	if mountable {
		finding.Evidence, next = []string{"fstab has a line for " + atBoot.Target + "."}, words.Command("mount", m.pathForCommand(atBoot.Target))
	}
	m.settle(finding, m.isOurs(folder), next)
}

// served says that the node's sources offer every repository of its image.
func (t target) served() bool { return t.serves(t.node.System.Sources.Folders) }

func (t target) serves(folders []facts.Folder) bool {
	return t.namesImage(slices.DeleteFunc(slices.Clone(folders), func(f facts.Folder) bool {
		return f.DeniedToApt != "" || f.Untrusted != "" || f.Broken != "" || len(t.lacksNeeded(f)) > 0
	}))
}

// namesImage says that the folders have the index of every repository of the image, usable or not.
func (t target) namesImage(folders []facts.Folder) bool {
	return t.image != nil && len(t.image.Fingerprints) > 0 && !slices.ContainsFunc(t.image.Fingerprints, func(sum string) bool {
		return !slices.ContainsFunc(folders, func(f facts.Folder) bool { return sum != "" && f.Fingerprint == sum })
	})
}
