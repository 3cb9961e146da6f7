package repair

import (
	"bytes"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

// AddSource makes the install's image, which is served over HTTP, a source of the node.
// A source that nothing vouches for is refused, unless it is allowed.
func AddSource(install *choose.Install, serving facts.Serving, allowUnauthenticated bool) Plan {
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
	case pinsAnotherKey(install, serving) && !allowUnauthenticated:
		keyFile := sources.OurKeyFile(system.Manager)
		return Plan{cure.refused(words.Sprintf("the index at %s is not signed by the key that this node pinned in %s; "+
			"if you replaced the server, give --allow-unauthenticated once", install.Image.Name, keyFile))}
	case keepsServedSource(install, serving):
		return nil
	}
	repositories, whyUnverified := repositoriesIn("/", install, serving)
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
	if len(lacking) > 0 && serving.ServerKey != nil {
		cure.Changes = write(system, serving.PinnedKey, serving.ServerKey)
	}
	if len(lacking) > 0 || hasOurs {
		cure.Changes = append(cure.Changes, write(system, system.Sources.Ours, sources.Write(system.Manager, lacking))...)
	}
	vouchedFor := whyUnverified == "" || strings.HasPrefix(install.Image.Path, "https://")
	if len(lacking) > 0 && len(cure.Changes) > 0 && !vouchedFor && !allowUnauthenticated {
		cure = cure.refused(words.Sprintf("%s comes over plain HTTP, and %s; serve it with `gapready serve`, which signs it, "+
			"use an https address, or give --allow-unauthenticated", install.Image.Name, whyUnverified))
	}
	return Plan{cure}
}

// pinsAnotherKey says that the node's source for this server pins a key with which the server no longer signs.
func pinsAnotherKey(install *choose.Install, serving facts.Serving) bool {
	system := install.Node.System
	isPinned := serving.PinnedKey.Exists && bytes.Contains(system.Sources.Ours.Data, []byte(sources.OurKeyFile(system.Manager)))
	isForThisServer := slices.ContainsFunc(system.Sources.Mirrors, func(mirror facts.Mirror) bool {
		return isOurMirror(system, mirror) && install.IsImageServer(mirror)
	})
	return isPinned && isForThisServer && !bytes.Equal(serving.PinnedKey.Data, serving.ServerKey)
}

// keepsServedSource says that a source which works should stay as it is.
// Once the install is done, nothing says any more which packages' signatures matter.
func keepsServedSource(install *choose.Install, serving facts.Serving) bool {
	system := install.Node.System
	canBeSigned := serving.ServerKey != nil
	isWrong := func(mirror facts.Mirror) bool {
		works := mirror.Untrusted == "" && mirror.Trouble == ""
		needlesslyUnverified := mirror.Unverified && canBeSigned
		isRight := works && install.IsImageServer(mirror) && !needlesslyUnverified
		return isOurMirror(system, mirror) && !isRight
	}
	isDone := install.WantsPackages() && len(install.Prediction.Files) == 0
	return isDone && install.ServedByImageServer() && !slices.ContainsFunc(system.Sources.Mirrors, isWrong)
}

func isOurMirror(system facts.System, mirror facts.Mirror) bool {
	return mirror.File == sources.OurFile(system.Manager)
}
