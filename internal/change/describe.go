package change

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// describe shows everything that same compares.
func describe(s plan.State) string {
	var text string
	var details []string
	switch s.Type {
	case plan.Absent:
		return "nothing"
	case plan.Link:
		text = "a link to " + s.Target
	case plan.Dir:
		text = "a folder"
	case plan.File:
		text = "a file of " + words.Count(int(s.Size), "byte")
	default:
		text = "a pipe, socket or device"
	}
	if s.SHA256 != "" {
		details = append(details, fmt.Sprintf("SHA-256 %.12s", s.SHA256))
	}
	if s.Owner != "" {
		if s.Type != plan.Link {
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

func conflict(path string, expected, found plan.State) *Conflict {
	return &Conflict{path, describe(expected), describe(found)}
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
