// Package store reads the container images that lie in a work folder, and that an installer pushes from there.
// Each installer lists them in its own layout.
package store

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock"
	"github.com/gapready/gapready/internal/stock/files"
)

// Store is the images of a work folder, with the registry that they are pushed to.
type Store struct {
	Folder *files.Folder
	Images []Image
	// IndexFault is why the list of the images, at IndexPath in the folder, cannot be used.
	IndexFault facts.Fault
	IndexPath  string
	// Registry is asked for what will not be pushed.
	Registry stock.Place
	// NamingAdvice says how to have the images pushed under the names that the nodes pull.
	NamingAdvice []string
}

// Pushed returns the names under which the images are pushed.
func (s *Store) Pushed() (names []string) {
	for _, image := range s.Images {
		if image.PushedAs != "" {
			names = lists.AppendNew(names, image.PushedAs)
		}
	}
	return names
}

// Obstacles returns the damaged images that are not among the needs. The installer stops when it cannot push one,
// so they are needs too.
func (s *Store) Obstacles(needs []need.Need) (more []need.Need) {
	for _, image := range s.Images {
		if image.Fault.Any() && image.PushedAs != "" && !slices.ContainsFunc(needs, image.isPushedAs) {
			name, tag := splitTag(image.Name)
			more = append(more, need.Need{
				Kind: need.Image, Name: name, Version: tag, Arch: image.Arch, At: image.PushedAs, Source: need.Source{Address: image.Name},
			})
		}
	}
	return more
}

// Compare looks for the needs that are container images: in the store, and else in the registry.
func (s *Store) Compare(ctx context.Context, needs []need.Need) []need.Gap {
	gaps := make([]need.Gap, len(needs))
	var positions []int
	var notPushed []need.Need
	for i, wanted := range needs {
		if wanted.Kind != need.Image {
			continue
		}
		gaps[i] = s.gapOf(ctx, wanted)
		if gaps[i].Cause == need.Absent || gaps[i].Cause == need.OtherName {
			positions = append(positions, i)
			notPushed = append(notPushed, wanted)
		}
	}
	if s.Registry == nil {
		return gaps
	}
	for i, answer := range s.Registry.Compare(ctx, notPushed) {
		gap := &gaps[positions[i]]
		// An image that was carried here under another name is hardly in a registry that could not be asked.
		if answer.State == need.Present || answer.State != "" && gap.Cause == need.Absent {
			answer.Instead = slices.Concat(gap.Instead, answer.Instead)
			*gap = answer
		}
	}
	return gaps
}

func (s *Store) gapOf(ctx context.Context, wanted need.Need) need.Gap {
	if why := s.Folder.WhyUnread(); why != "" {
		return wanted.Unchecked(need.Unreadable, why)
	}
	if s.IndexFault.Any() {
		fault := facts.Fault{State: s.IndexFault.State, Cause: s.IndexPath + ": " + s.IndexFault.Cause}
		return s.faultyGap(ctx, wanted, fault, []string{s.IndexPath})
	}
	i := slices.IndexFunc(s.Images, func(image Image) bool { return image.isPushedAs(wanted) })
	if i < 0 {
		return s.notPushed(wanted)
	}
	switch image := s.Images[i]; {
	case image.Fault.Any():
		return s.faultyGap(ctx, wanted, image.Fault, image.spoiled)
	case image.BuiltFor != "" && image.BuiltFor != image.Arch:
		return wanted.Missing(need.WrongArch, words.Sprintf("it was built for %s", image.BuiltFor))
	case !s.Folder.Deep:
		return wanted.Unchecked(need.NotHashed, "")
	}
	return wanted.Found()
}

func (s *Store) faultyGap(ctx context.Context, wanted need.Need, fault facts.Fault, spoiled []string) need.Gap {
	if fault.Unknown() {
		return wanted.Unchecked(need.Unreadable, fault.Cause)
	}
	gap := wanted.Missing(need.Damaged, fault.Cause)
	gap.Copy = s.Folder.FindCopy(ctx, spoiled...)
	return gap
}

// notPushed is the gap of an image that nothing is pushed as.
func (s *Store) notPushed(wanted need.Need) need.Gap {
	if copies := s.CopiesOf(wanted); len(copies) > 0 {
		gap := wanted.Missing(need.OtherName, words.Sprintf("the bundle has it, but pushes it as %s", copies[0].PushedAs))
		if copies[0].PushedAs == "" {
			gap.Detail = words.Sprintf("the bundle has it, but does not push it")
		}
		gap.Advice = s.NamingAdvice
		return gap
	}
	gap := wanted.Missing(need.Absent, "")
	for _, image := range s.Images {
		if name, _ := splitTag(image.Name); path.Base(name) == path.Base(wanted.Name) {
			gap.Instead = append(gap.Instead, image.Name+" "+image.Arch)
		}
	}
	return gap
}

// CopiesOf returns the stored images that are the needed one, in whatever namespace.
func (s *Store) CopiesOf(wanted need.Need) (copies []Image) {
	for _, image := range s.Images {
		if image.Arch == wanted.Arch && path.Base(image.Name) == path.Base(wanted.At) {
			copies = append(copies, image)
		}
	}
	return copies
}

func splitTag(image string) (name, tag string) {
	folder, last := path.Split(image)
	name, tag, _ = strings.Cut(last, ":")
	return folder + name, tag
}
