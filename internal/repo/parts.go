package repo

import (
	"errors"
	"io"
	"io/fs"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
)

// This file offers the steps of Read one by one, for a repository that arrives over a network.

// Check lets use read a file, and compares all of it with a checksum as an index gives it, such as "sha256:1f…".
// An empty checksum accepts anything.
func Check(file io.Reader, checksum string, use func(io.Reader) error) error {
	err := checked(file, checksum, use)
	if errors.Is(err, errChecksum) {
		return words.Errorf("it does not match the checksum in its index")
	}
	return err
}

// Parse is Check for an index that may be compressed. The parser gets its text.
func Parse(file io.Reader, checksum string, parser func(io.Reader) error) error {
	return Check(file, checksum, func(raw io.Reader) error { return expand(raw, MaxIndexSize, parser) })
}

// Identify tells which system an index is for, by its packages and, with apt, by its suite.
func Identify(index *deps.Index, suite string) facts.RepositoryInfo {
	info := facts.RepositoryInfo{Family: index.Family(), Sources: []facts.RepositorySource{{Suite: suite}}}
	identify(&info, noFiles{}, index.Packages())
	return info
}

type noFiles struct{}

func (noFiles) Open(string) (fs.File, error) { return nil, fs.ErrNotExist }
