package deps

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
)

// Manager is a package manager.
type Manager string

// The managers. Yum is version 3, on EL7 and older.
const (
	Yum Manager = "yum"
	Dnf Manager = "dnf"
	Apt Manager = "apt"
)

// Request is one install command.
type Request struct {
	// Manager and Arch (in Go's spelling) default to what the installed set tells.
	Manager Manager
	Arch    string
	// Wanted holds names of packages, or of what they provide.
	Wanted []string
	// Optional names are wanted if the image has them.
	Optional []string
	// SkipInstalled leaves out of the command what the node already has, so that it is not upgraded.
	SkipInstalled bool
	// Weak follows weak dependencies. For dnf that only adds to the result's Files.
	Weak bool
	// Unexplained saves the time that it takes to say why an install fails, and whether it could be forced.
	Unexplained bool
}

// Verdict is what the package manager would do.
type Verdict string

// The verdicts.
const (
	// Installable means that installs, upgrades and declared replacements are enough.
	Installable Verdict = "installable"
	// Destructive means that it works only if installed packages are downgraded or removed.
	Destructive Verdict = "destructive"
	// Blocked means that it does not work even then.
	Blocked Verdict = "blocked"
	// Unknown means that there is no telling; Result.Reason says why.
	Unknown Verdict = "unknown"
)

// Step is one package of a plan.
type Step struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	Arch    string `json:"arch,omitempty"`
	// From is the installed version in an upgrade or a downgrade, and the package that goes in a replacement.
	From string `json:"from,omitempty"`
}

// Result is the prediction for a Request. Its lists are sorted, but for Problems, which follow the request.
type Result struct {
	Verdict Verdict
	Reason  string
	// The plan, when the verdict is Installable or Destructive. A package in Replace is also installed or upgraded.
	Install, Upgrade, Downgrade, Remove, Replace []Step
	// Missing is what to bring across the gap. A name may be a capability; a version is exact.
	Missing []Step
	// Problems has one sentence for each independent reason why the verdict is not Installable.
	Problems []string
	// AbsentOptional holds the optional names that neither the image nor the node has.
	AbsentOptional []string
	// Silent says that the manager would downgrade or remove by itself, and exit with status 0.
	Silent bool
	// StopsSSHD is set by CheckSSHD.
	StopsSSHD bool
	// Files are the paths in the image of the packages that the plan installs.
	Files []string

	refused bool
}

// problem is a reason why an install fails, with the package that would cure it, if any.
type problem struct {
	text  string
	bring Step
}

// note passes over a problem whose cure is already listed: a package that pins five siblings is one problem.
func (r *Result) note(p problem) {
	if p.bring.Name == "" || r.bring(p.bring) {
		r.Problems = lists.AppendNew(r.Problems, p.text)
	}
}

// bring lists a missing package, and says whether it is new to the list.
func (r *Result) bring(missing Step) bool {
	listed := slices.IndexFunc(r.Missing, func(step Step) bool { return step.Name == missing.Name && step.Arch == missing.Arch })
	if listed >= 0 {
		r.Missing[listed].Version = cmp.Or(r.Missing[listed].Version, missing.Version)
		return false
	}
	r.Missing = append(r.Missing, missing)
	return true
}

// refuse notes a problem that blocks the install, whatever else is true.
func (r *Result) refuse(p problem) {
	r.note(p)
	r.refused = true
}

func (r *Result) sort() {
	for _, steps := range [][]Step{r.Install, r.Upgrade, r.Downgrade, r.Remove, r.Replace, r.Missing} {
		slices.SortFunc(steps, compareSteps)
	}
	slices.Sort(r.Files)
	slices.Sort(r.AbsentOptional)
}

func compareSteps(a, b Step) int {
	return cmp.Or(
		strings.Compare(a.Name, b.Name),
		strings.Compare(a.Arch, b.Arch),
		strings.Compare(a.Version, b.Version),
		strings.Compare(a.From, b.From),
	)
}
