package change

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// checkShape refuses a change that no constructor makes, whether it comes from a plan or from a journal.
func (c Change) checkShape() error {
	before, after := c.Before.Type, c.After.Type
	paths := []string{c.Path}
	var fits bool
	switch c.Kind {
	case KindSymlink:
		fits = (before == Absent || before == Link && c.Before.Target != "") && after == Link && c.After.Target != ""
	case KindFile:
		fits = (before == Absent || before == File) && after == File
	case KindMkdir:
		fits = before == Absent && after == Dir
	case KindMove:
		fits = after == Absent
		if c.After.Target != "" {
			paths = append(paths, c.After.Target)
		}
		if _, inside := within(c.After.Target, c.Path); inside {
			return errors.New("nothing can be moved into itself")
		}
	case KindExtract:
		fits, paths = before == Absent && after == Dir, append(paths, c.After.Target)
	case KindMount:
		fits, paths = before == Absent && after == Mounted, append(paths, c.After.Target)
	case KindUnmount:
		fits = before == Mounted && after == Absent
	case KindDelete:
		_, err := parseObject(c.Before.Content)
		fits = before == Object && after == Absent && err == nil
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
func (c Change) checkPrepared() error {
	if err := c.checkShape(); err != nil {
		return err
	}
	if c.Kind == KindMove && c.After.Target == "" || c.Kind == KindUnmount && c.Before.Mount == nil {
		return fmt.Errorf("the %s of %s is incomplete", c.Kind, c.Path)
	}
	for _, state := range []State{c.Before, c.After} {
		if whole := state.measured(); c.Kind == KindFile && (whole.SHA256 != state.SHA256 || whole.Size != state.Size) {
			return fmt.Errorf("the saved content of %s does not match its checksum", c.Path)
		}
	}
	return nil
}
