package repair

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
)

// WhyUnverified says why the source that fix writes has signature checking off, or nothing if it is on.
func WhyUnverified(install *choose.Install, serving facts.Serving) string {
	_, why := repositoriesIn("/", install, serving)
	return why
}

// repositoriesIn returns the image's repositories as they lie in dir. Signature checking is on in each where the
// install would pass it. For the first where it is off, unverified says why.
func repositoriesIn(dir string, install *choose.Install, serving facts.Serving) (repositories []sources.Repository, unverified string) {
	manager := install.Node.System.Manager
	for _, source := range install.Image.Info.Sources {
		repository := sources.Repository{Dir: path.Join(dir, source.Dir), Suite: source.Suite, Components: source.Components}
		signed, decisive := signedFiles(install, serving, source)
		var why string
		for _, name := range signed {
			keyFile, found := findKey(manager, serving, name, dir)
			if keyFile != "" {
				repository.Keys = append(repository.Keys, keyFile)
			}
			if !found && why == "" && slices.Contains(decisive, name) {
				why = whyNoKey(manager, serving, name)
			}
		}
		slices.Sort(repository.Keys)
		repository.Keys = slices.Compact(repository.Keys)
		repository.Verify = why == ""
		if serving.ServerKey != nil {
			repository.Pinned = true
			why = "" // the signed index has the checksum of every package
		}
		repositories = append(repositories, repository)
		unverified = cmp.Or(unverified, why)
	}
	return repositories, unverified
}

// signedFiles returns what the manager verifies in a repository. If the install takes only some of that, these decide.
func signedFiles(install *choose.Install, serving facts.Serving, source facts.RepositorySource) (all, decisive []string) {
	if install.Node.System.Manager == deps.Apt {
		release := []string{sources.ReleaseDir(source.Dir, source.Suite)}
		return release, release
	}
	elsewhere := func(name string) bool { return source.Dir != "." && !facts.Within(name, source.Dir) }
	all = slices.DeleteFunc(slices.Sorted(maps.Keys(serving.Signers)), elsewhere)
	if needed := slices.DeleteFunc(slices.Clone(install.Prediction.Files), elsewhere); len(needed) > 0 {
		return all, needed
	}
	return all, all
}

// findKey returns the node's path of the key file that the manager must be told of. It is empty for a key that the node trusts.
func findKey(manager deps.Manager, serving facts.Serving, signed, dir string) (file string, found bool) {
	for _, key := range serving.Keys {
		file := key.File
		if key.InImage {
			file = path.Join(dir, key.File)
		}
		canBeNamed := manager != deps.Apt || sources.Plain(file)
		if canBeNamed && slices.Contains(serving.Signers[signed], key.ID) {
			return file, true
		}
	}
	return "", false
}

func whyNoKey(manager deps.Manager, serving facts.Serving, signed string) string {
	signers := serving.Signers[signed]
	switch {
	case manager == deps.Apt && len(signers) == 0:
		return words.Sprintf("the repository is not signed")
	case manager == deps.Apt:
		return words.Sprintf("neither the ISO nor the node has a usable copy of the key %016X, which signed the repository", signers[0])
	case len(signers) == 0:
		return words.Sprintf("%s is not signed", path.Base(signed))
	}
	return words.Sprintf("neither the ISO nor the node has a usable copy of the key %016X, which signed %s", signers[0], path.Base(signed))
}
