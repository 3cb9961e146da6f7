package change

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/gapready/gapready/internal/base/words"
)

// String says what the change does, as an order: "link /a/b to c". Names in it are not escaped.
func (c Change) String() string {
	switch c.Kind {
	case KindSymlink:
		if c.Before.Type == Link {
			return fmt.Sprintf("link %s to %s instead of %s", c.Path, c.After.Target, c.Before.Target)
		}
		return fmt.Sprintf("link %s to %s", c.Path, c.After.Target)
	case KindFile:
		if c.Before.Type == File {
			return "edit " + c.Path
		}
		return "write " + c.Path
	case KindMkdir:
		return "make the folder " + c.Path
	case KindMove:
		if c.After.Target == "" {
			return "set " + c.Path + " aside"
		}
		return fmt.Sprintf("move %s to %s", c.Path, c.After.Target)
	case KindExtract:
		return fmt.Sprintf("copy the files of %s to %s", c.After.Target, c.Path)
	case KindMount:
		return fmt.Sprintf("mount %s on %s", c.After.Target, c.Path)
	case KindUnmount:
		return fmt.Sprintf("unmount %s from %s", c.Before.Target, c.Path)
	}
	return fmt.Sprintf("%s %s", c.Kind, c.Path)
}

// Reversal is String for taking the change back.
func (c Change) Reversal() string {
	switch {
	case c.Kind == KindMove:
		return fmt.Sprintf("move %s back to %s", c.After.Target, c.Path)
	case c.Kind == KindMount:
		return Unmount(c.Path, c.After.Target).String()
	case c.Kind == KindUnmount:
		return Mount(c.Path, c.Before.Target).String() + " again"
	case c.Before.Type == Link:
		return NewLink(c.Path, c.Before.Target).String() + " again"
	case c.Before.Type == Absent:
		return "remove " + c.Path
	}
	return "restore " + c.Path
}

// describe shows everything that same compares.
func (s State) describe() string {
	var text string
	var details []string
	switch s.Type {
	case Absent:
		return "nothing"
	case Link:
		text = "a link to " + s.Target
	case Dir:
		text = "a folder"
	case File:
		text = "a file of " + words.Count(int(s.Size), "byte")
	default:
		text = "a pipe, socket or device"
	}
	if s.SHA256 != "" {
		details = append(details, fmt.Sprintf("SHA-256 %.12s", s.SHA256))
	}
	if s.Owner != "" {
		if s.Type != Link {
			details = append(details, "mode "+s.Mode.String()[1:])
		}
		details = append(details, "owner "+s.Owner)
	}
	if details == nil {
		return text
	}
	return text + " (" + strings.Join(details, ", ") + ")"
}

// Conflict is a path that holds something other than a change expects.
type Conflict struct {
	Path, Expected, Found string
}

func (c *Conflict) Error() string {
	return fmt.Sprintf("at %s, expected %s but found %s", c.Path, c.Expected, c.Found)
}

func conflict(path string, expected, found State) *Conflict {
	return &Conflict{path, expected.describe(), found.describe()}
}

// failure is "cannot ACTION: cause", with the system's terse causes explained and no temporary name.
func failure(action string, err error) error {
	switch err.(type) { //nolint:errorlint // an error that wraps one of these has words of its own to keep
	case *fs.PathError, *os.LinkError:
		err = words.Cause(err)
	}
	var hint string
	switch {
	case errors.Is(err, syscall.ENOSPC):
		hint = " (the disk is full)"
	case errors.Is(err, syscall.EXDEV):
		hint = " (this filesystem cannot move it in one step)"
	case errors.Is(err, fs.ErrPermission) && syscall.Geteuid() != 0:
		hint = " (run as root, or as its owner)"
	}
	return fmt.Errorf("cannot %s: %w%s", action, err, hint)
}
