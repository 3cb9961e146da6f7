package facts

import (
	"fmt"
	"slices"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/osdetect"
)

// Controller is this machine as the one that runs the installer's Ansible. The zero value was not looked at.
type Controller struct {
	Looked bool
	// Required is set when this machine must run Ansible: the user said so, or has run it with an inventory.
	Required bool
	// Offline is set when the node is a tree, in which nothing can be run.
	Offline bool
	// Ansible is nil when there is none on the PATH.
	Ansible *Ansible
	// Default is `python` on the PATH, if the installer cares and there is one.
	Default *Python
	// Wanted is the version of netaddr that the installer asks for, if it says.
	Wanted string
	// Calls are the names by which the installer calls the filter, if its files tell.
	Calls []string

	// Pushes has what the registries answered when it tested the right to push.
	Pushes ServerAnswers `json:"pushes,omitempty"`

	// WhyNoISO9660 is why its kernel cannot mount an ISO, and KernelLack is the kind of that cause.
	WhyNoISO9660 string
	KernelLack   KernelLack

	// The rest is gathered only when netaddr is lacking.

	// Others are the Pythons that have it.
	Others []Python
	Search Search
	// OS and Manager are this machine's own, by which an OS package of netaddr is weighed.
	OS      osdetect.Release
	Manager deps.Manager
	// Site is the site folder of Ansible's Python, with links resolved, and InSite the paths of netaddr's remains there.
	Site   string
	InSite []string
	// Unpacked is the version that gapready has put into that folder before.
	Unpacked string
}

// NetaddrModule is the module behind the filter, as manifests name it.
const NetaddrModule = "netaddr"

// The names of the filter. The short one is built in up to Ansible 2.9, and later needs two collections.
const (
	ShortFilter = "ipaddr"
	LongFilter  = "ansible.utils.ipaddr"
)

// Expression is a call of a filter, as a key of Ansible.Filters.
func Expression(filter, query string) string { return filter + "('" + query + "')" }

// Expressions are all that Ansible is asked to evaluate.
func Expressions() []string {
	return []string{
		Expression(ShortFilter, "net"), Expression(ShortFilter, "private"),
		Expression(LongFilter, "net"), Expression(LongFilter, "private"),
	}
}

// Ansible is what ansible-playbook answered.
type Ansible struct {
	Program string
	// Error is why there is no answer. Broken is set when the fault is Ansible's own.
	Error  string
	Broken bool

	Version string
	Python  Python
	// Filters has each expression, with "" if it gave the right value, or else with what it gave.
	Filters map[string]string
}

// Python is one interpreter, as it describes itself.
type Python struct {
	Path string
	// Error is why it could not be run. Only Path is set then.
	Error   string
	Version [3]int
	Prefix  string
	// Site is where pip would install, or "" if this Python looks in no such folder.
	Site    string
	Netaddr Netaddr
	// Resources is set when it has importlib.resources, or the backport.
	Resources bool
	// Lacks are the manifest's modules that it cannot import.
	Lacks []string
}

// Series is the version as people name it: "3.11".
func (p Python) Series() string { return fmt.Sprintf("%d.%d", p.Version[0], p.Version[1]) }

// AtLeast compares the version with a major and a minor.
func (p Python) AtLeast(major, minor int) bool {
	return slices.Compare(p.Version[:2], []int{major, minor}) >= 0
}

// Same reports whether both see the same modules, by whichever names they were started.
func (p Python) Same(other Python) bool {
	return p.Prefix == other.Prefix && p.Version == other.Version
}

// Netaddr is the module as one Python finds it. Without a Path it is absent.
type Netaddr struct {
	Works   bool
	Version string
	Path    string
	// Hollow is a folder of that name with no module in it.
	Hollow bool
	// Error is why the module at Path cannot be imported. Shadows is set when it would hide one in the site folder.
	Error   string
	Shadows bool
}

// Search is what the bundle holds for the controller.
type Search struct {
	Copies []Copy
	// Ansible is set when there is a package of Ansible itself.
	Ansible bool
	// Unsearched are the folders and images that could not be read, each with its cause.
	Unsearched []string
}

// Copy is netaddr in the bundle.
type Copy struct {
	// Path is the absolute path of the file, or of the image that holds it as Member.
	Path, Member string
	Version      string
	// Error is why it cannot be used on any Python, or on this machine.
	Error string

	// Package is the name of an OS package, and empty for a wheel or sdist.
	Package string

	// Needs is the oldest Python that a wheel or sdist is for, as major and minor.
	Needs [2]int
	// Files is what goes into the site folder, by relative path. It is kept only for a repair.
	Files map[string][]byte
}
