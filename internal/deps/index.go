package deps

import "sync"

// Index is what an image offers. Any number of goroutines may resolve against it.
type Index struct {
	catalog
	modules Modules

	fileLists FileLists
	mutex     sync.Mutex
	owners    map[string][]*Package
}

// FileLists finds the packages that own paths which the main index leaves out. It is slow, and seldom needed.
type FileLists func(paths []string, found func(path string, owner Package)) error

// NewIndex indexes packages, which must not change afterwards. Only yum repositories have modules and file lists.
func NewIndex(family Family, packages []*Package, modules Modules, fileLists FileLists) *Index {
	return &Index{catalog: newCatalog(family, packages), modules: modules, fileLists: fileLists, owners: map[string][]*Package{}}
}

// Modules is dnf's module metadata.
type Modules struct {
	Builds []ModuleBuild `json:"builds,omitempty"`
	// Defaults maps a module to its default stream.
	Defaults map[string]string `json:"defaults,omitempty"`
}

// ModuleBuild is one build of a module's stream.
type ModuleBuild struct {
	Name    string `json:"name"`
	Stream  string `json:"stream"`
	Version uint64 `json:"version,omitempty"`
	// Requires lists alternatives. Each maps a module to the streams that will do: any if none, and "-x" is any but x.
	Requires []map[string][]string `json:"requires,omitempty"`
	// Artifacts are its packages, as name-epoch:version-release.arch.
	Artifacts []string `json:"artifacts,omitempty"`
	// Demodularized names packages that have left the module.
	Demodularized []string `json:"demodularized,omitempty"`
}
