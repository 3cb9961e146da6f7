package deps

import (
	"maps"
	"slices"
	"sync"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/osdetect"
)

// Index is what an ISO offers. Any number of goroutines may resolve against it.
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
func NewIndex(family osdetect.Family, packages []*Package, modules Modules, fileLists FileLists) *Index {
	return &Index{
		catalog:   newCatalog(family, packages),
		modules:   modules,
		fileLists: fileLists,
		owners:    map[string][]*Package{},
	}
}

// Modules returns the module metadata.
func (x *Index) Modules() Modules { return x.modules }

// Prepare does now what the first Resolve would have to, for a caller with a core to spare.
func (x *Index) Prepare() {
	x.provides()
	x.names()
}

// findOwners adds the owners of paths to a map. It reads the file lists only for paths that are new to it.
func (x *Index) findOwners(paths []string, into map[string][]*Package) error {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	err := x.searchFileLists(paths)
	for _, path := range paths {
		into[path] = x.owners[path]
	}
	return err
}

func (x *Index) searchFileLists(paths []string) error {
	owners := map[string][]*Package{}
	for _, path := range paths {
		if _, known := x.owners[path]; !known {
			owners[path] = nil
		}
	}
	if len(owners) == 0 {
		return nil
	}
	err := x.fileLists(slices.Sorted(maps.Keys(owners)), func(path string, owner Package) {
		for q := range x.names().find(owner.Name) {
			if q.Version == owner.Version && q.Arch == owner.Arch {
				owners[path] = lists.AppendNew(owners[path], q)
			}
		}
	})
	if err == nil {
		maps.Copy(x.owners, owners)
	}
	return err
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
