package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
)

// repositories returns the image's repositories as they lie in dir. Signature checking is on in each where the
// install would pass it. For the first where it is off, unverified says why.
func (t target) repositories(dir string) (repositories []sources.Repository, unverified string) {
	for _, source := range t.image.Info.Sources {
		repository := sources.Repository{Dir: path.Join(dir, source.Dir), Suite: source.Suite, Components: source.Components}
		signed, decisive := t.signedFiles(source)
		var why string
		for _, name := range signed {
			file, lack := t.keyFor(name, dir)
			if file != "" && !slices.Contains(repository.Keys, file) {
				repository.Keys = append(repository.Keys, file)
			}
			if why == "" && lack != "" && (decisive == nil || slices.Contains(decisive, name)) {
				why = lack
			}
		}
		slices.Sort(repository.Keys)
		repository.Verify = why == ""
		repositories, unverified = append(repositories, repository), cmp.Or(unverified, why)
	}
	return repositories, unverified
}

// signedFiles returns what the manager verifies in a repository. If the install takes only some of that, these decide.
func (t target) signedFiles(source facts.RepositorySource) (all, decisive []string) {
	if t.node.System.Manager == deps.Apt {
		return []string{sources.ReleaseDir(source.Dir, source.Suite)}, nil
	}
	elsewhere := func(name string) bool { return source.Dir != "." && !strings.HasPrefix(name, source.Dir+"/") }
	if needed := slices.DeleteFunc(slices.Clone(t.neededFiles()), elsewhere); len(needed) > 0 {
		decisive = needed
	}
	return slices.DeleteFunc(sortedKeys(t.image.Serving.Signers), elsewhere), decisive
}

// keyFor returns the node's path of the key file that the manager must be told of, if any, or else what is lacking.
func (t target) keyFor(name, dir string) (file, lack string) {
	serving, isApt := t.image.Serving, t.node.System.Manager == deps.Apt
	signers, what := serving.Signers[name], path.Base(name)
	if isApt {
		what = "the repository"
	}
	if len(signers) == 0 {
		return "", what + " is not signed"
	}
	for _, key := range serving.Keys {
		if file = keyFile(key, dir); slices.Contains(signers, key.ID) && (!isApt || sources.Plain(file)) {
			return file, ""
		}
	}
	return "", fmt.Sprintf("neither the image nor the node has a usable copy of the key %016X, which signed %s", signers[0], what)
}

func keyFile(key facts.Key, dir string) string {
	if key.InImage {
		return path.Join(dir, key.File)
	}
	return key.File
}

// whyUnverified ends the sentence "Signature checking is off". Only fix has read the signatures.
func (t target) whyUnverified() string {
	if t.image == nil || t.image.Serving == nil {
		return ""
	}
	if _, why := t.repositories("/"); why != "" {
		return ": " + why
	}
	return ""
}
