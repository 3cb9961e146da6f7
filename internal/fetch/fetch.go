// Package fetch downloads what nodes lack, and writes an ISO from which all of them are proven to install.
//
// Package source reads the repositories, and package pick chooses from them. Every system is planned before
// anything is downloaded, and an ISO gets its name only after the nodes have been resolved against the very file.
package fetch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/fetch/download"
	"github.com/gapready/gapready/internal/fetch/pick"
	"github.com/gapready/gapready/internal/fetch/source"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/osdetect"
)

// Options says where the packages come from, and where they go.
type Options struct {
	Sources source.Options
	// Output is the new ISO. For several systems it is a folder, as it is when a folder stands there.
	Output string
	// DryRun stops once the packages are chosen.
	DryRun bool
	// Progress may be nil.
	Progress pack.Progress
}

// System is the nodes that get one ISO.
type System struct {
	Release osdetect.Release
	Nodes   []pick.Node
	// Images are the bundle's for these nodes, if any. The new ISO has all their packages.
	Images []*facts.Image
	// Index stands in for Images when the bundle is on the other side of the gap. Its packages are not carried.
	Index *deps.Index
	// FileName is the ISO's name when the output is a folder.
	FileName string
	// Assumed says that there are no facts, and the one node stands for any of the system.
	Assumed bool
	// Notes start those of the outcome.
	Notes []string
}

// Outcome is what was done for one system.
type Outcome struct {
	System System
	Path   string
	// Added are the packages from the sources, by name. Kept counts those from the bundle.
	Added []*deps.Package
	Kept  int
	// Addresses has where each added package comes from, without any password.
	Addresses map[*deps.Package]string
	// Failures are set when no choice of packages serves every node. No ISO is kept then, for any system.
	Failures []pick.Failure
	// Err is why a trip does not bring these packages, if that is for another reason than Failures.
	Err error
	// Notes are sentences on what was left out or taken on trust. They hold raw names.
	Notes []string
	// Written is zero when no ISO was kept.
	Written pack.Result
}

// DownloadSize is that of the added packages together.
func (o *Outcome) DownloadSize() int64 { return sizeOf(o.Added) }

// InputError is a fault of the sources or the bundle, found before anything is downloaded.
type InputError struct{ Err error }

func (e InputError) Error() string { return e.Err.Error() }

func (e InputError) Unwrap() error { return e.Err }

// ErrNotProven is the cause when some outcome has Failures.
const ErrNotProven = words.Error("not every node would install")

// Fetch writes an ISO for every system, or else none. With an error it still returns what it found out.
func Fetch(ctx context.Context, systems []System, options Options) ([]*Outcome, error) {
	paths, err := outputPaths(systems, options)
	if err != nil {
		return nil, err
	}
	reader, err := source.NewReader(options.Sources)
	if err != nil {
		return nil, InputError{err}
	}
	defer reader.Close()
	var plans []*plan
	var outcomes []*Outcome
	for i, system := range systems {
		p := &plan{Outcome: Outcome{System: system, Path: paths[i]}, progress: options.Progress}
		plans = append(plans, p)
		outcomes = append(outcomes, &p.Outcome)
		if err := p.choose(ctx, reader, len(systems) > 1); err != nil {
			return outcomes, InputError{err}
		}
	}
	if slices.ContainsFunc(outcomes, func(o *Outcome) bool { return len(o.Failures) > 0 }) {
		return outcomes, ErrNotProven
	}
	if options.DryRun {
		return outcomes, nil
	}
	return outcomes, writeAll(ctx, plans, options.Sources.Client)
}

// outputPaths finds at once a name that is taken.
func outputPaths(systems []System, options Options) ([]string, error) {
	info, err := os.Stat(options.Output)
	isFolder := err == nil && info.IsDir()
	if len(systems) == 1 && !isFolder {
		return []string{options.Output}, checkOutput(options.Output, options)
	}
	if filepath.Ext(options.Output) == ".iso" && !isFolder {
		return nil, InputError{words.Errorf("the nodes are of %d systems, which get an ISO each, so -o must name a folder", len(systems))}
	}
	var paths []string
	for _, system := range systems {
		path := filepath.Join(options.Output, system.FileName)
		paths = append(paths, path)
		if !isFolder {
			path = options.Output // the folder to make
		}
		if err := checkOutput(path, options); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func checkOutput(path string, options Options) error {
	if options.DryRun {
		return nil
	}
	return pack.CheckOutput(filepath.Clean(path))
}

// writeAll leaves, after a failure, only the downloads, and those only if a rerun can use them.
func writeAll(ctx context.Context, plans []*plan, client *web.Client) error {
	folder := filepath.Dir(plans[0].Path)
	err := os.Mkdir(folder, 0o755)
	if err == nil {
		defer os.Remove(folder) // only if it stayed empty
	} else if !errors.Is(err, fs.ErrExist) {
		return words.Errorf("cannot write %s: %w", folder, words.Cause(err))
	}
	downloads, err := download.Open(plans[0].Path+downloadsSuffix, client)
	if err != nil {
		return err
	}
	defer downloads.Close()
	for _, p := range plans {
		if err = p.write(ctx, downloads); err != nil {
			break
		}
	}
	if err == nil || errors.Is(err, ErrNotProven) {
		downloads.Clear()
	}
	for _, p := range plans {
		if err != nil {
			p.withdraw()
		}
	}
	return err
}

func sizeOf(packages []*deps.Package) int64 {
	var size int64
	for _, p := range packages {
		size += p.Size
	}
	return size
}
