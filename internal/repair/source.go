package repair

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

// AddSource makes the install's image, which is served over HTTP, a source of the node.
func AddSource(install *choose.Install, serving facts.Serving) Plan {
	system := install.Node.System
	cure := Cure{ID: report.RepoSources, Subject: "--add-source"}
	switch {
	case system.Sources.Diverted != nil:
		cure.Instead = report.Shell(report.Here, system.EditCommand(*system.Sources.Diverted))
		return Plan{cure.refused(words.Sprintf("%s, where fix writes its source", system.DescribeDiversion()))}
	case len(system.Sources.Unread) > 0:
		return Plan{cure.refused(system.Sources.Unread[0])}
	case install.Choice.Chosen.Fit == identity.Unusable:
		return Plan{cure.refused(words.Sprintf("%s is for %s, which this node cannot use", install.Image.Name, install.Image.Identity))}
	case serving.Unread != "":
		return Plan{cure.refused(words.Sprintf("cannot read the signatures at %s: %s", install.Image.Name, serving.Unread))}
	case keepsServedSource(install):
		return nil
	}
	repositories, _ := repositoriesIn("/", install, serving)
	var lacking []sources.Repository
	for n, repository := range repositories {
		// apt stops at two sources for one address whose options differ.
		isTheirs := func(mirror facts.Mirror) bool { return !isOurMirror(system, mirror) && install.IsImageServer(mirror) }
		if !slices.ContainsFunc(install.MirrorsOf(n), isTheirs) {
			repository.URL = install.Image.Path
			lacking = append(lacking, repository)
		}
	}
	hasOurs := slices.ContainsFunc(system.Sources.Mirrors, func(mirror facts.Mirror) bool { return isOurMirror(system, mirror) })
	if len(lacking) > 0 || hasOurs {
		cure.Changes = write(system, system.Sources.Ours, sources.Write(system.Manager, lacking))
	}
	return Plan{cure}
}

// keepsServedSource says that a source which works should stay as it is.
// Once the install is done, nothing says any more which packages' signatures matter.
func keepsServedSource(install *choose.Install) bool {
	system := install.Node.System
	isWrong := func(mirror facts.Mirror) bool {
		works := mirror.Untrusted == "" && mirror.Trouble == ""
		isRight := works && install.IsImageServer(mirror)
		return isOurMirror(system, mirror) && !isRight
	}
	isDone := install.WantsPackages() && len(install.Prediction.Files) == 0
	return isDone && install.ServedByImageServer() && !slices.ContainsFunc(system.Sources.Mirrors, isWrong)
}

func isOurMirror(system facts.System, mirror facts.Mirror) bool {
	return mirror.File == sources.OurFile(system.Manager)
}
