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
	out, err := newOutput(options.Output)
	if err != nil {
		return Result{}, err
	}
	out.approve = options.Approve
	from := &sources{ctx: ctx}
	defer from.close()
	for _, source := range options.Sources {
		from.add(source, withPackages)
	}
	for _, source := range options.IndexesOf {
		from.add(source, indexOnly)
	}
	for _, file := range options.Listed {
		from.addListed(file)
	}
	for _, text := range options.Modules {
		from.addModules(text)
	}
	members := from.read(options.Progress)
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	members, conflicts := distinct(members)
	problems := slices.Concat(from.problems, conflicts, mixture(members))
	if len(problems) > 0 {
		return Result{}, &SourceError{problems}
	}
	if len(members) == 0 {
		return Result{}, &SourceError{append([]string{words.Sprintf("the sources hold no RPM or Debian package")}, from.notes...)}
	}
	family := members[0].family
	image, err := out.write(ctx, newContents(family, members, from.carried, time.Now()), options.Progress)
	if err != nil {
		return Result{}, err
	}
	return Result{
		Family:       family,
		Packages:     len(members),
		Size:         image.size,
		SHA256:       image.sha256,
		ChecksumFile: out.checksumFile,
		Notes:        slices.Concat(from.notes, from.carried.orphans(members), tooNewForEL7(options.Output, members)),
	}, nil
}
