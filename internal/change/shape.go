package change

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/gapready/gapready/internal/change/plan"
)

// checkShape refuses a change that no constructor makes, whether it comes from a plan or from a journal.
func checkShape(c plan.Change) error {
	before, after := c.Before.Type, c.After.Type
	paths := []string{c.Path}
	var fits bool
	switch c.Kind {
	case plan.KindSymlink:
		fits = (before == plan.Absent || before == plan.Link && c.Before.Target != "") && after == plan.Link && c.After.Target != ""
	case plan.KindFile:
		fits = (before == plan.Absent || before == plan.File) && after == plan.File
	case plan.KindMkdir:
		fits = before == plan.Absent && after == plan.Dir
	case plan.KindMove:
		fits = after == plan.Absent
		if c.After.Target != "" {
			paths = append(paths, c.After.Target)
		}
		if _, inside := within(c.After.Target, c.Path); inside {
			return errors.New("nothing can be moved into itself")
		}
	case plan.KindExtract:
		fits, paths = before == plan.Absent && after == plan.Dir, append(paths, c.After.Target)
	case plan.KindMount:
		fits, paths = before == plan.Absent && after == plan.Mounted, append(paths, c.After.Target)
	case plan.KindUnmount:
		fits = before == plan.Mounted && after == plan.Absent
	case plan.KindDelete:
		_, err := parseObject(c.Before.Content)
		fits = before == plan.Object && after == plan.Absent && err == nil
	}
	if !fits {
		return fmt.Errorf("a change of kind %q from %q to %q is malformed", c.Kind, before, after)
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) || filepath.Clean(path) != path || path == "/" || strings.ContainsRune(path, 0) {
			return fmt.Errorf("%q is not a plain absolute path", path)
		}
	}
	return nil
}

// checkPrepared is checkShape for a change that has been through Prepare.
func checkPrepared(c plan.Change) error {
	if err := checkShape(c); err != nil {
		return err
	}
	if c.Kind == plan.KindMove && c.After.Target == "" || c.Kind == plan.KindUnmount && c.Before.Mount == nil {
		return fmt.Errorf("the %s of %s is incomplete", c.Kind, c.Path)
	}
	for _, state := range []plan.State{c.Before, c.After} {
		if whole := measured(state); c.Kind == plan.KindFile && (whole.SHA256 != state.SHA256 || whole.Size != state.Size) {
			return fmt.Errorf("the saved content of %s does not match its checksum", c.Path)
		}
	}
	return nil
}
