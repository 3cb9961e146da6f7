package choose

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
)

// Prediction is the resolver's result, with the verdict lowered for what the resolver does not see.
type Prediction struct {
	deps.Result
	// Doubt is why the verdict is unknown, unless the resolver's own Reason says.
	Doubt Doubt
	// BadFiles are package files that the install needs, and that the image does not hold whole.
	BadFiles []facts.DamagedFile
	// RefusedRelease is apt's default release, when the image is no such release and will be its only source.
	RefusedRelease string
	// NestedIn is the folder of the image's index, if that is not where the installer will look.
	NestedIn string
	// IndexTooNew is set for an index in zstd, which yum 3 predates.
	IndexTooNew bool
	// TooNew are package files that the install needs, and that the node's rpm cannot install.
	TooNew       []TooNew
	UnreadHeader UnreadHeader
}

// Doubt is why there is no telling what the package manager would do.
type Doubt int

// The doubts.
const (
	NoImage Doubt = iota + 1
	InstalledUnread
	NoIndex
	// WrongForm: the packages resolve, but the Prediction needs a repack.
	WrongForm
	HeaderUnread
)

// NeedsRepack reports whether the form of the image may keep the node from using it.
func (p Prediction) NeedsRepack() bool { return p.NestedIn != "" || p.IndexTooNew }

// predictor resolves each question once. Nodes in one state share their installed set, so a fleet asks few.
type predictor struct {
	results       map[question]deps.Result
	headersToRead []facts.HeaderRequest
}

type question struct {
	installed *deps.Installed
	arch      string
	manager   deps.Manager
	// index is nil for the question of what the node lacks.
	index              *deps.Index
	required, optional string
	weak               bool
}

func newPredictor() *predictor { return &predictor{results: map[question]deps.Result{}} }

func (p *predictor) resolve(install *Install, index *deps.Index, weak bool) deps.Result {
	node := install.Node
	key := question{
		installed: node.Installed, arch: node.OS.Arch, manager: install.Manager, index: index, weak: weak,
		required: strings.Join(install.Required, " "), optional: strings.Join(install.Optional, " "),
	}
	if result, known := p.results[key]; known {
		return result
	}
	request := deps.Request{Manager: install.Manager, Arch: node.OS.Arch, Wanted: install.Required, Weak: weak}
	if index == nil {
		index = deps.NewIndex(node.Installed.Family(), nil, deps.Modules{}, nil)
		request.SkipInstalled = true
	} else {
		request.SkipInstalled = install.SkipsInstalled()
		request.Optional = install.Optional
	}
	result := deps.CheckSSHD(node.Installed, deps.Resolve(node.Installed, index, request))
	if result.StopsSSHD {
		if _, isInISO := deps.WithSSHServer(node.Installed, index, request, result); isInISO {
			result.Missing = nil
		}
	}
	p.results[key] = result
	return result
}

// findLacking runs before the choice, which depends on it for an installer that skips what is installed.
func (p *predictor) findLacking(install *Install) {
	if install.SkipsInstalled() && install.Node.Installed != nil && len(install.Required) > 0 {
		install.HasEverything = p.resolve(install, nil, false).Verdict == deps.Installable
	}
}

// settle fills in the install once its choice is made.
func (p *predictor) settle(install *Install) {
	if chosen := install.Choice.Chosen; chosen != nil {
		install.Image = chosen.Image
	}
	if !install.WantsPackages() {
		return
	}
	install.Prediction = p.predict(install, install.Image)
	if weakDependenciesMatter(install) {
		recommended := p.predictWith(install, install.Image, true)
		install.Recommended = &recommended
	}
	if install.Node.Installed != nil && needsMissingPackages(install) {
		install.Lacking = p.resolve(install, nil, false).Missing
	}
}

// needsMissingPackages reports whether the node's missing packages must be worked out. The usual run saves that resolution.
func needsMissingPackages(install *Install) bool {
	return install.Image == nil || install.SkipsInstalled() || !install.InstallerInstalls()
}

// weakDependenciesMatter reports whether weak dependencies could break an install that works without them. yum 3 has none.
func weakDependenciesMatter(install *Install) bool {
	switch {
	case install.Image == nil || install.Prediction.Verdict != deps.Installable:
		return false
	case install.Manager == deps.Yum || install.Node.Installed.Settings().NoRecommends:
		return false
	case install.Manager == deps.Apt:
		return true
	}
	// dnf drops one that does not resolve, so only a file that is not whole can stop it.
	incomplete := func(folder facts.Folder) bool { return len(folder.Lacks) > 0 }
	return len(install.Contents().BadFiles()) > 0 || slices.ContainsFunc(install.Node.System.Sources.Folders, incomplete)
}

// predict says what the package manager would do with an image, which may be nil.
func (p *predictor) predict(install *Install, image *facts.Image) Prediction {
	switch {
	case image != nil:
		return p.predictWith(install, image, false)
	case install.HasEverything:
		return Prediction{Result: p.resolve(install, nil, false)}
	}
	return Prediction{}.doubted(NoImage)
}

func (p *predictor) predictWith(install *Install, image *facts.Image, weak bool) Prediction {
	var prediction Prediction
	if install.Manifest.Images.Flat && install.InstallerMounts() {
		prediction.NestedIn = nestedIn(image)
	}
	contents := image.Contents[install.Node.OS.Arch]
	switch {
	case install.Node.Installed == nil:
		return prediction.doubted(InstalledUnread)
	case contents == nil || contents.Repository == nil:
		return prediction.doubted(NoIndex)
	}
	prediction.Result = p.resolve(install, contents.Repository.Index, weak)
	prediction.IndexTooNew = install.Manager == deps.Yum && contents.Repository.Zstd
	prediction.blockForBadFiles(contents)
	p.applyHeaders(install, image, &prediction)
	if prediction.NeedsRepack() && prediction.Verdict == deps.Installable {
		prediction = prediction.doubted(WrongForm)
	}
	release := install.Node.Installed.Settings().DefaultRelease
	isOnlySource := install.InstallerReplacesSources() && !install.HasEverything
	if isOnlySource && !isRelease(contents.Repository, release) {
		prediction.Verdict = deps.Blocked
		prediction.RefusedRelease = release
	}
	return prediction
}

func (p Prediction) doubted(doubt Doubt) Prediction {
	p.Verdict = deps.Unknown
	p.Doubt = doubt
	return p
}

// blockForBadFiles blocks a plan that resolves, but needs a file which the image does not hold whole.
func (p *Prediction) blockForBadFiles(contents *facts.Contents) {
	needed := map[string]bool{}
	for _, file := range contents.BadFiles() {
		if !needed[file.Path] && slices.Contains(p.Files, file.Path) {
			needed[file.Path] = true
			p.BadFiles = append(p.BadFiles, file)
		}
	}
	if len(needed) == 0 {
		return
	}
	p.Verdict = deps.Blocked
	p.Missing = slices.Clone(p.Missing) // the resolver's result is shared
	for _, pkg := range contents.Repository.Index.Packages() {
		if needed[pkg.Path] {
			p.Missing = append(p.Missing, deps.Step{Name: pkg.Name, Version: pkg.Version, Arch: pkg.Arch})
		}
	}
	slices.SortStableFunc(p.Missing, func(a, b deps.Step) int { return cmp.Compare(a.Name, b.Name) })
}

// isRelease says that apt accepts a default release with this repository as its only source.
func isRelease(repository *facts.Repository, release string) bool {
	isTerm := strings.Index(release, "=") == 1 // such as "a=stable", which apt does not test
	if release == "" || isTerm {
		return true
	}
	return slices.ContainsFunc(append([]string{"now"}, repository.ReleaseNames...), deps.AptMatcher(release))
}

// nestedIn returns the folder of an index that is not at the top of the image.
func nestedIn(image *facts.Image) string {
	for _, source := range image.Info.Sources {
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
