package check

import (
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

// withheldInFolder is the part of the mount check for a source that has the ISO's index, and options that may keep
// its packages from the install.
func withheldInFolder(install *choose.Install, folder facts.Folder) []mountFault {
	manager := install.Node.System.Manager
	takesPackages := len(install.Prediction.Files) > 0 || !install.WantsPackages()
	matters := takesPackages && !install.PutsAside(folder.File)
	// The manager turns to another source for a package that one hides, but not for one that it refuses.
	hidingMatters := matters && !install.Served()
	excluded := install.NeededButExcludedIn(folder)
	refused, whyRefused := install.NeededButRefusedIn(folder)

	var finding report.Finding
	switch {
	case folder.OffersNothing != "":
		finding.Status = failIf(hidingMatters)
		finding.Summary = words.Sprintf("apt installs no package from %s, the source at %s: %s.", folder.Path, folder.Place, folder.OffersNothing)
	case len(excluded) > 0:
		finding.Status = failIf(hidingMatters)
		finding.Summary = words.Sprintf("The exclude or includepkgs of the source at %s hides %s, which the install needs.", folder.Place, words.List(excluded, len(excluded)))
	case folder.Refused.All != "":
		finding.Status = failIf(matters)
		finding.Summary = words.Sprintf("%s will refuse every package of %s, the source at %s: %s.", manager, folder.Path, folder.Place, folder.Refused.All)
		finding.Evidence = adviceOnKeys(install, folder)
	case len(refused) > 0:
		finding.Status = failIf(matters)
		finding.Summary = words.Sprintf("%s will refuse %s from the source at %s, which the install needs: %s.", manager, words.List(refused, 3), folder.Place, whyRefused)
		finding.Evidence = adviceOnKeys(install, folder)
	case folder.Refused.Unchecked != "" && matters:
		finding = unknown(words.Sprintf("The source at %s has gpgcheck on, and its signatures could not be checked: %s.", folder.Place, folder.Refused.Unchecked))
		finding.Subject = folder.Path
		return []mountFault{{Finding: finding}}
	default:
		return nil
	}
	return folderFault(install, folder, finding)
}

func adviceOnKeys(install *choose.Install, folder facts.Folder) []string {
	if install.Node.System.IsOurs(folder) {
		return nil
	}
	return []string{words.Sprintf("Name the key's file in gpgkey=, or import it with rpm --import. If you trust the packages as they are, set gpgcheck=0.")}
}

// untrustedIndex reports a source of yum or dnf whose repo_gpgcheck cannot pass.
func untrustedIndex(install *choose.Install, folder facts.Folder) []mountFault {
	passedOver := folder.Optional && !emptyFolderStops(install, folder)
	return folderFault(install, folder, report.Finding{
		Status:   failIf(!install.PutsAside(folder.File) && !passedOver),
		Summary:  words.Sprintf("%s cannot read %s, the source at %s: %s.", install.Node.System.Manager, folder.Path, folder.Place, folder.Untrusted),
		Evidence: []string{words.Sprintf("If you trust the source, set repo_gpgcheck=0 in its section.")},
	})
}

func expiredFolder(install *choose.Install, folder facts.Folder) []mountFault {
	return folderFault(install, folder, report.Finding{
		Status:   failIf(!install.PutsAside(folder.File)),
		Summary:  words.Sprintf("The Release file of %s, the source at %s, expired on %s. So apt-get update fails.", folder.Path, folder.Place, folder.Expired),
		Evidence: []string{words.Sprintf("Add [check-valid-until=no] to the line, or Check-Valid-Until: no to the stanza.")},
	})
}
