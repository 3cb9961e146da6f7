// Package pack builds a repository image from images, folders and package files, with no other program.
//
// Every package is read and checked before anything is written. The sources are only ever read.
package pack

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

// mostNamed is how many files a message names before it counts the rest.
const mostNamed = 3

// Options says what to pack, and where.
type Options struct {
	// Output is the new image. It must not exist.
	Output  string
	Sources []string
	// Listed are further packages.
	Listed []Listed
	// IndexesOf are ISOs and folders whose groups, modules and date are kept, although their packages are not.
	IndexesOf []string
	// Modules are further modules.yaml texts.
	Modules [][]byte
	// Approve, if not nil, is given the finished image under a temporary name. Its error is returned, and the image is not kept.
	Approve func(path string) error
	// Progress may be nil.
	Progress Progress
}

// Progress is told how many bytes of a stage are done, by one goroutine at a time.
type Progress func(stage string, done, total int64)

// Result describes the new image.
type Result struct {
	Family   osdetect.Family
	Packages int
	Size     int64
	SHA256   string
	// ChecksumFile is the path of the file for `sha256sum -c`.
	ChecksumFile string
	// Notes are sentences on what was left out. They hold raw names.
	Notes []string
}

// SourceError lists everything that is wrong with the sources. Any other error of Pack is about the output.
type SourceError struct {
	// Problems hold raw names.
	Problems []string
}

func (e *SourceError) Error() string { return strings.Join(e.Problems, "; ") }

// Pack writes the image and its checksum file, or else nothing.
func Pack(ctx context.Context, options Options) (Result, error) {
	if err := CheckOutput(options.Output); err != nil {
		return Result{}, err
	}
	from := &sources{ctx: ctx}
	defer from.close()
	members, err := from.collect(options)
	if err != nil {
		return Result{}, err
	}
	family := members[0].family
	result, err := newContents(family, members, from.carried, time.Now()).publish(ctx, options)
	if err != nil {
		return Result{}, err
	}
	result.Family, result.Packages = family, len(members)
	result.Notes = slices.Concat(from.notes, from.carried.orphans(members), tooNewForEL7(options.Output, members))
	return result, nil
}

// Entries returns the files of a repository of the Listed packages, for a part of another image.
func Entries(ctx context.Context, options Options) (entries []iso.Entry, notes []string, err error) {
	from := &sources{ctx: ctx}
	members, err := from.collect(Options{Listed: options.Listed, Modules: options.Modules})
	if err != nil {
		return nil, nil, err
	}
	return newContents(members[0].family, members, from.carried, time.Now()).entries, from.carried.orphans(members), nil
}

// Write makes an image of any files, with the care of Pack. It is left to options.Approve to read them back.
func Write(ctx context.Context, entries []iso.Entry, label string, options Options) (Result, error) {
	c := &contents{label: label, entries: entries}
	for _, entry := range entries {
		c.size += entry.Size
	}
	return c.publish(ctx, options)
}

func (c *contents) publish(ctx context.Context, options Options) (Result, error) {
	out, err := newOutput(options.Output)
	if err != nil {
		return Result{}, err
	}
	out.approve = options.Approve
	image, err := out.write(ctx, c, options.Progress)
	if err != nil {
		return Result{}, err
	}
	return Result{Size: image.size, SHA256: image.sha256, ChecksumFile: out.checksumFile}, nil
}

// collect reads and checks every package. It returns at least one.
func (s *sources) collect(options Options) ([]*member, error) {
	for _, source := range options.Sources {
		s.add(source, withPackages)
	}
	for _, source := range options.IndexesOf {
		s.add(source, indexOnly)
	}
	for _, file := range options.Listed {
		s.addListed(file)
	}
	for _, text := range options.Modules {
		s.addModules(text)
	}
	members := s.read(options.Progress)
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	members, conflicts := distinct(members)
	if problems := slices.Concat(s.problems, conflicts, mixture(members)); len(problems) > 0 {
		return nil, &SourceError{problems}
	}
	if len(members) == 0 {
		return nil, &SourceError{append([]string{words.Sprintf("the sources hold no RPM or Debian package")}, s.notes...)}
	}
	return members, nil
}
