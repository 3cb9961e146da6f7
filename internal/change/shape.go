package change

import (
	"path/filepath"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// checkShape refuses a change that no constructor makes, whether it comes from a plan or from a journal.
func checkShape(c plan.Change) error {
	if _, inside := within(c.After.Target, c.Path); inside && c.Kind == plan.KindMove {
		return words.Errorf("a folder cannot be moved into itself")
	}
	if !statesFitKind(c) {
		return words.Errorf("a change of kind %q from %q to %q is malformed", c.Kind, c.Before.Type, c.After.Type)
	}
	for _, path := range pathsOf(c) {
		if !isPlainPath(path) {
			return words.Errorf("%q is not a plain absolute path", path)
		}
	}
	return nil
}

func statesFitKind(c plan.Change) bool {
	goes := func(before, after plan.Type) bool { return c.Before.Type == before && c.After.Type == after }
	switch c.Kind {
	case plan.KindSymlink:
		retargets := goes(plan.Link, plan.Link) && c.Before.Target != ""
		return c.After.Target != "" && (goes(plan.Absent, plan.Link) || retargets)
	case plan.KindFile:
		return goes(plan.Absent, plan.File) || goes(plan.File, plan.File)
	case plan.KindMkdir, plan.KindExtract:
		return goes(plan.Absent, plan.Dir)
	case plan.KindCopy:
		return goes(plan.Absent, plan.File)
	case plan.KindPlace:
		return goes(plan.Absent, plan.File) || goes(plan.Absent, plan.Dir)
	case plan.KindMove:
		return c.After.Type == plan.Absent
	case plan.KindMount:
		return goes(plan.Absent, plan.Mounted)
	case plan.KindUnmount:
		return goes(plan.Mounted, plan.Absent)
	case plan.KindDelete:
		_, err := parseObject(c.Before.Content)
		return goes(plan.Object, plan.Absent) && err == nil
	}
	return false
}

// pathsOf returns the paths that a change writes or reads.
func pathsOf(c plan.Change) []string {
	hasDestination := c.Kind == plan.KindMove && c.After.Target != ""
	if hasDestination || c.Kind == plan.KindExtract || c.Kind == plan.KindCopy || c.Kind == plan.KindMount {
		return []string{c.Path, c.After.Target}
	}
	return []string{c.Path}
}

func isPlainPath(path string) bool {
	if path == "/" || strings.ContainsRune(path, 0) {
		return false
	}
	return filepath.IsAbs(path) && filepath.Clean(path) == path
}

// checkPrepared is checkShape for a change that has been through Prepare.
func checkPrepared(c plan.Change) error {
	if err := checkShape(c); err != nil {
		return err
	}
	switch {
	case c.Kind == plan.KindMove && c.After.Target == "":
		return words.Errorf("the move of %s is incomplete", c.Path)
	case c.Kind == plan.KindUnmount && c.Before.Mount == nil:
		return words.Errorf("the unmount of %s is incomplete", c.Path)
	case c.Kind == plan.KindFile && (!matchesItsSum(c.Before) || !matchesItsSum(c.After)):
		return words.Errorf("the saved content of %s does not match its checksum", c.Path)
	}
	return nil
}

func matchesItsSum(state plan.State) bool {
	whole := measured(state)
	return whole.SHA256 == state.SHA256 && whole.Size == state.Size
}
