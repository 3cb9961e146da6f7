package change

import (
	"errors"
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
		return words.Sprintf("nothing")
	case plan.Link:
		text = words.Sprintf("a link to %s", s.Target)
	case plan.Dir:
		text = words.Sprintf("a folder")
	case plan.File:
		text = words.Plural(int(s.Size), "a file of %d byte", "a file of %d bytes", s.Size)
	default:
		text = words.Sprintf("a pipe, socket or device")
	}
	if s.SHA256 != "" {
		details = append(details, words.Sprintf("SHA-256 %.12s", s.SHA256))
	}
	if s.Owner != "" {
		if s.Type != plan.Link {
			details = append(details, words.Sprintf("mode %s", s.Mode.String()[1:]))
		}
		details = append(details, words.Sprintf("owner %s", s.Owner))
	}
	if details == nil {
		return text
	}
	return words.Sprintf("%s (%s)", text, strings.Join(details, ", "))
}

// Conflict is a path that holds something other than a change expects.
type Conflict struct {
	Path, Expected, Found string
}

func (c *Conflict) Error() string {
	return words.Sprintf("at %s, expected %s but found %s", c.Path, c.Expected, c.Found)
}

func conflict(path string, expected, found plan.State) *Conflict {
	return &Conflict{path, describe(expected), describe(found)}
}

// failure says that a change could not be made or taken back. order is its String or its Reversal.
func failure(order string, err error) error {
	return words.Errorf("cannot %s: %w", order, explain(err))
}

// explain spells out the system's terse causes, and drops the path, which may be a temporary name.
func explain(err error) error {
	switch err.(type) { //nolint:errorlint // an error that wraps one of these has words of its own to keep
	case *fs.PathError, *os.LinkError:
		err = words.Cause(err)
	}
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return words.Errorf("%w (the disk is full)", err)
	case errors.Is(err, syscall.EXDEV):
		return words.Errorf("%w (this filesystem cannot move it in one step)", err)
	case errors.Is(err, fs.ErrPermission) && syscall.Geteuid() != 0:
		return words.Errorf("%w (run as root, or as its owner)", err)
	}
	return err
}
