package deps

import (
	"maps"
	"strings"
	"sync"

	"github.com/gapready/gapready/osdetect"
)

// Merge returns an index of all that several offer, as one ISO made of them would. Of equal builds the first is kept.
func Merge(family osdetect.Family, indexes ...*Index) *Index {
	type build struct{ name, version, arch string }
	seen := map[build]bool{}
	var packages []*Package
	var withFileLists []*Index
	modules := Modules{Defaults: map[string]string{}}
	for _, x := range indexes {
		for _, p := range x.packages {
			key := build{p.Name, strings.TrimPrefix(p.Version, "0:"), p.Arch}
			if !seen[key] {
				seen[key] = true
				packages = append(packages, p)
			}
		}
		modules.Builds = append(modules.Builds, x.modules.Builds...)
		maps.Copy(modules.Defaults, x.modules.Defaults)
		if x.fileLists != nil {
			withFileLists = append(withFileLists, x)
		}
	}
	return NewIndex(family, packages, modules, fileListsOf(withFileLists...))
}

// Only returns an index of the packages that keep accepts, which it must go on doing. It is quick, since it shares x's tables.
func (x *Index) Only(keep func(*Package) bool) *Index {
	part := NewIndex(x.family, filter(x.packages, keep), x.modules, nil)
	if x.fileLists != nil {
		part.fileLists = fileListsOf(x)
	}
	narrowed := func(whole func() *table) func() *table {
		return sync.OnceValue(func() *table {
			t := *whole()
			keptBefore := t.keep
			t.keep = func(p *Package) bool { return keptBefore(p) && keep(p) }
			return &t
		})
	}
	part.names = narrowed(x.names)
	part.provides = narrowed(x.provides)
	part.files = narrowed(x.files)
	part.replaces = narrowed(x.replaces)
	return part
}

// fileListsOf asks other indexes, which remember their answers.
func fileListsOf(indexes ...*Index) FileLists {
	if len(indexes) == 0 {
		return nil
	}
	return func(paths []string, found func(path string, owner Package)) error {
		for _, x := range indexes {
			owners := map[string][]*Package{}
			if err := x.findOwners(paths, owners); err != nil {
				return err
			}
			for path, packages := range owners {
				for _, owner := range packages {
					found(path, *owner)
				}
			}
		}
		return nil
	}
}

// ListsAsModular says whether the index's module metadata has one of the packages.
func (x *Index) ListsAsModular(packages []*Package) bool {
	artifacts := map[string]bool{}
	for _, p := range packages {
		artifacts[p.artifact()] = true
	}
	for _, build := range x.modules.Builds {
		for _, artifact := range build.Artifacts {
			if artifacts[artifact] {
				return true
			}
		}
	}
	return false
}
