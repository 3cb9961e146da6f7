package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
)

// predictionKey makes nodes with the same installed set, which facts.Decoder shares among them, cost one resolution.
type predictionKey struct {
	installed *deps.Installed
	arch      string
	manager   deps.Manager
	image     *facts.Image
	weak      bool
}

// predict says what the package manager would do with the target's image. Without an image, it tells what the node lacks.
func (t target) predict() deps.Result { return t.predictWith(false) }

func (t target) predictWith(weak bool) deps.Result {
	if t.node.Installed == nil {
		return deps.Result{Verdict: deps.Unknown, Reason: "cannot read the installed packages: " + t.node.InstalledError}
	}
	key := predictionKey{t.node.Installed, t.node.OS.Arch, t.manager(), t.image, weak}
	result, known := t.predictions[key]
	if !known {
		if t.predictions == nil {
			t.predictions = map[predictionKey]deps.Result{}
		}
		result = t.resolve(weak)
		t.predictions[key] = result
	}
	return result
}

// manager is told by the installed packages or, in a tree that has neither yum nor dnf, by the release.
func (t target) manager() deps.Manager {
	if t.node.System.Manager == deps.Yum && len(t.node.Installed.Named("dnf"))+len(t.node.Installed.Named("yum")) == 0 {
		return deps.Yum
	}
	return t.node.Installed.Manager()
}

func (t target) resolve(weak bool) deps.Result {
	request := deps.Request{Manager: t.manager(), Arch: t.node.OS.Arch, Wanted: t.wanted(), SkipInstalled: true, Weak: weak}
	if t.image == nil {
		return deps.Resolve(t.node.Installed, deps.NewIndex(t.node.Installed.Family(), nil, deps.Modules{}, nil), request)
	}
	contents := t.image.Contents[t.node.OS.Arch]
	if contents == nil || contents.Repository == nil {
		return deps.Result{Verdict: deps.Unknown, Reason: t.image.Name + " has no index that this node can use"}
	}
	request.SkipInstalled = t.Manifest.Packages.SkipInstalled
	request.Optional = slices.DeleteFunc(t.Manifest.Packages.Optional.For(t.node.OS.Family), func(name string) bool {
		return slices.Contains(request.Wanted, name)
	})
	result := deps.Resolve(t.node.Installed, contents.Repository.Index, request)
	result = withBadFiles(result, contents)
	if why := t.whyRepack(); why != "" && result.Verdict == deps.Installable {
		result.Verdict, result.Reason = deps.Unknown, why
	}
	if release := t.node.Installed.Settings().DefaultRelease; t.listReplaced() && !t.hasEverything() && !knowsRelease(contents.Repository, release) {
		result.Verdict = deps.Blocked
		result.Problems = append(result.Problems, fmt.Sprintf(
			"APT::Default-Release is %q in /etc/apt/apt.conf or apt.conf.d, and apt will stop because %s is no such release; take the setting out", release, t.image.Name))
	}
	return result
}

// knowsRelease says that apt accepts a default release with this repository as its only source. It does not test "a=stable".
func knowsRelease(repository *facts.Repository, release string) bool {
	return release == "" || strings.Index(release, "=") == 1 || slices.ContainsFunc(append([]string{"now"}, repository.ReleaseNames...), deps.AptMatcher(release))
}

// whyRepack says what about the image's form may keep the node from using it.
func (t target) whyRepack() string {
	if folder := t.overlookedFolder(); folder != "" {
		return fmt.Sprintf("%s has its repository in %s, and %s expects it at the top of the image", t.image.Name, folder, t.Manifest.Title)
	}
	if t.image == nil || t.node.Installed == nil || t.manager() != deps.Yum {
		return ""
	}
	if contents := t.image.Contents[t.node.OS.Arch]; contents != nil && contents.Repository != nil && contents.Repository.Zstd {
		return "the index of " + t.image.Name + " is compressed with zstd, which yum 3 predates"
	}
	return ""
}

// overlookedFolder is where the image has its index, if that is not where the installer will look.
func (t target) overlookedFolder() string {
	if t.image == nil || !t.Manifest.Images.Flat || !t.installerMounts() {
		return ""
	}
	for _, source := range t.image.Info.Sources {
		folder := path.Join(source.Dir, source.Suite)
		if len(source.Components) > 0 {
			folder = path.Join(source.Dir, "dists")
		}
		if folder != "." {
			return folder
		}
	}
	return ""
}

// withBadFiles blocks a plan that resolves but needs a file which the image does not hold whole.
func withBadFiles(result deps.Result, contents *facts.Contents) deps.Result {
	needed := neededBadFiles(result, contents)
	for _, file := range needed {
		result.Verdict = deps.Blocked
		result.Problems = append(result.Problems, fmt.Sprintf("the install needs %s, which %s", file.Path, file.Problem))
	}
	if len(needed) == 0 {
		return result
	}
	for _, p := range contents.Repository.Index.Packages() {
		if slices.ContainsFunc(needed, func(file facts.DamagedFile) bool { return file.Path == p.Path }) {
			result.Missing = append(result.Missing, deps.Step{Name: p.Name, Version: p.Version, Arch: p.Arch})
		}
	}
	slices.SortStableFunc(result.Missing, func(a, b deps.Step) int { return cmp.Compare(a.Name, b.Name) })
	return result
}

func neededBadFiles(result deps.Result, contents *facts.Contents) []facts.DamagedFile {
	var needed []facts.DamagedFile
	for _, file := range slices.Concat(contents.Repository.Damaged, contents.Damaged) {
		if slices.Contains(result.Files, file.Path) && !slices.ContainsFunc(needed, func(seen facts.DamagedFile) bool { return seen.Path == file.Path }) {
			needed = append(needed, file)
		}
	}
	return needed
}

// wantsPackages is false when the packages finding is skipped.
func (t target) wantsPackages() bool {
	return len(t.wanted())+len(t.Manifest.Packages.Optional.For(t.node.OS.Family)) > 0
}

// hasEverything reports whether the installer will ask the package manager for nothing that it requires.
func (t target) hasEverything() bool {
	t.image = nil
	return t.Manifest.Packages.SkipInstalled && len(t.wanted()) > 0 && t.predict().Verdict == deps.Installable
}
