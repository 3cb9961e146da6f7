package gather

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// maxWaits is how many names are looked at together, so that many links into one dead mount are waited for once.
const maxWaits = 64

// entryState is what stands at a name of the bundle.
type entryState struct {
	// path has the links among its parents resolved, and target is the text of the link that stands there, if one does.
	path, target string
	whyNoLink    string
	// info is of what the name leads to, and err why that is not known.
	info os.FileInfo
	err  error
}

func lookAtName(ctx context.Context, name string) entryState {
	seen, err := stall.Do(ctx, func() (entryState, error) {
		path := resolveParents(name)
		target, _ := os.Readlink(path) // then it is no link
		return entryState{path: path, target: target, whyNoLink: whyNoLink(path)}, nil
	})
	if err != nil {
		return entryState{path: name, err: err}
	}
	seen.info, seen.err = statInTime(ctx, seen.path)
	return seen
}

// resolveEntries finds what stands at each name. Real files go first, so that an image is named after its file and not a link.
func (in *Inspector) resolveEntries(ctx context.Context, bundle *facts.Bundle) {
	states := parallel.Map(maxWaits, bundle.Entries, func(entry *facts.Entry) entryState {
		return lookAtName(ctx, filepath.Join(bundle.Path, entry.Name))
	})
	for i, seen := range states {
		if seen.target == "" {
			in.resolveEntry(bundle, bundle.Entries[i], seen)
		}
	}
	for i, seen := range states {
		if seen.target != "" {
			in.resolveEntry(bundle, bundle.Entries[i], seen)
		}
	}
	in.findCopyOfISO(ctx, bundle)
}

func (in *Inspector) resolveEntry(bundle *facts.Bundle, entry *facts.Entry, seen entryState) {
	entry.Path = seen.path
	entry.Target = seen.target
	entry.WhyNoLink = seen.whyNoLink
	if stall.Is(seen.err) {
		bundle.Silent = append(bundle.Silent, entry.Name)
	}
	if seen.err != nil {
		entry.Fault = entryFault(entry.Target, seen.err)
		return
	}
	isUsableFolder := seen.info.IsDir() && in.takesFolders
	if !seen.info.Mode().IsRegular() && !isUsableFolder {
		entry.Fault = facts.Fault{State: facts.Obstructed, Cause: words.Sprintf("it is a folder or a special file, not an ISO")}
		return
	}
	entry.Image = in.image(bundle, entry.Path, entry.Name, entry.Target != "")
	if !entry.Companion && !slices.Contains(bundle.Images, entry.Image) {
		bundle.Images = append(bundle.Images, entry.Image)
	}
}

// entryFault explains why a name leads nowhere. target is the text of the link that stands there, if one does.
func entryFault(target string, err error) facts.Fault {
	isLink := target != ""
	switch {
	case isLink && errors.Is(err, syscall.ELOOP):
		return facts.Fault{State: facts.Looping, Cause: words.Sprintf("it is a link to %s, and the links form a loop", target)}
	case isLink && isAbsent(err):
		return facts.Fault{State: facts.Dangling, Cause: words.Sprintf("it is a link to %s, which does not exist", target)}
	case errors.Is(err, fs.ErrNotExist):
		return facts.Fault{State: facts.Absent, Cause: words.Sprintf("it does not exist")}
	case isAbsent(err):
		return facts.Fault{State: facts.Obstructed, Cause: words.Sprintf("part of its path is not a folder")}
	}
	return unreadable(err)
}
