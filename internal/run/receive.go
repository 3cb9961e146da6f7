package run

import (
	"cmp"
	"context"
	"io"
	"path"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/carry"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/repair"
	"github.com/gapready/gapready/internal/stock/files"
)

// This file is the end of a trip: fix puts what fetch has brought into the bundle.

// openCarried takes --iso out of the options if it names an ISO from fetch, and verifies all of that ISO.
func openCarried(ctx context.Context, options *Options, progress Progress) (*carry.ISO, error) {
	if !carry.Is(options.ISO) {
		if options.Push {
			return nil, words.Errorf("--push uploads the container images in an ISO from `gapready fetch`; name that ISO with --iso")
		}
		return nil, nil //nolint:nilnil // there is none, and that is no error
	}
	carried, err := carry.Open(options.ISO)
	if err == nil {
		if err = carried.Verify(ctx, progress.Bytes); err != nil {
			carried.Close()
		}
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), words.Errorf("cannot use %s: %w. Nothing was changed; copy the ISO again", options.ISO, words.Cause(err)))
	}
	options.ISO = ""
	return carried, nil
}

// delivery is the part of the carried ISO that the site still lacks.
type delivery struct {
	// files go into the bundle, as do images if the installer has a store for them.
	files, images []carry.Item
	packages      []packageLack
}

func (s *session) deliveryFor(seen snapshot) (d delivery) {
	for _, wanted := range need.ToCarry(seen.gaps) {
		switch item, found := s.carried.Find(wanted); {
		case found && wanted.Kind == need.File:
			d.files = append(d.files, item)
		case found && seen.plan.ImageStore != nil:
			d.images = append(d.images, item)
		}
	}
	for _, lack := range lackingPackages(seen.installs) {
		if s.carried.RepositoryFor(lack.series[0].Node.OS) != nil {
			d.packages = append(d.packages, lack)
		}
	}
	return d
}

func (d delivery) isEmpty() bool { return len(d.files)+len(d.images)+len(d.packages) == 0 }

// previewCarried shows in outline what receive would do. The single files are known only once they are staged.
func (s *session) previewCarried(seen snapshot) []plan.Step {
	if s.carried == nil || seen.survey.Bundle == nil || s.deliveryFor(seen).isEmpty() {
		return nil
	}
	bundle := seen.survey.Bundle
	work := filepath.Join(bundle.Top, bundle.WorkDir)
	var changes []plan.Change
	if pending := bundle.Pending(); pending != nil {
		changes = append(changes, plan.Extract(work, filepath.Join(bundle.Top, pending.Name)))
	}
	return plan.Steps(append(changes, plan.Extract(work, s.carried.Path)), plan.Planned)
}

// receive puts the carried content in place, and returns what it then sees. It first unpacks a packed artifact,
// since the installer would unpack that over the additions.
func (s *session) receive(ctx context.Context, journal *change.Journal, seen snapshot) (snapshot, []plan.Step, error) {
	if s.carried == nil || seen.survey.Bundle == nil || s.deliveryFor(seen).isEmpty() {
		return seen, nil, nil
	}
	rounds := []func(*carry.Stage, snapshot) ([]plan.Change, error){s.stageDelivery}
	if seen.survey.Bundle.Pending() != nil {
		rounds = slices.Insert(rounds, 0, s.stageArtifact)
	}
	var steps []plan.Step
	for _, fill := range rounds {
		stage, err := carry.NewStage(ctx, seen.survey.Bundle.Top, s.carried)
		if err != nil {
			return seen.unrepaired(), steps, err
		}
		changes, err := fill(stage, seen)
		if err == nil {
			var made []plan.Step
			made, err = s.options.Journal.apply(ctx, journal, changes, s.progress)
			steps = append(steps, made...)
		}
		stage.Close()
		if err != nil {
			return seen.unrepaired(), steps, err
		}
		if seen, err = s.look(ctx); err != nil {
			return snapshot{}, steps, err
		}
	}
	return seen, steps, nil
}

// unrepaired marks the report of a fix that could not do what it was asked to.
func (seen snapshot) unrepaired() snapshot {
	seen.report.NodeUnrepaired = true
	return seen
}

func (s *session) stageArtifact(stage *carry.Stage, seen snapshot) ([]plan.Change, error) {
	bundle := seen.survey.Bundle
	artifact := bundle.Pending()
	if len(bundle.Artifacts) > 1 {
		return nil, words.Errorf("the bundle has several artifacts: %s, and also %s; keep only the one to install", artifact.Name, bundle.Artifacts[1].Name)
	}
	file, err := rootfs.Open(filepath.Join(bundle.Top, artifact.Name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	add, finish := s.progress.Bytes(words.Sprintf("unpacking %s", artifact.Name), info.Size())
	defer finish()
	if err := stage.Unpack(bundle.WorkDir, io.TeeReader(file, meterWriter(add))); err != nil {
		return nil, words.Errorf("cannot unpack %s: %w", artifact.Name, err)
	}
	if err := s.markUnpacked(stage, seen); err != nil {
		return nil, err
	}
	return stage.Changes()
}

// markUnpacked records that the artifact is unpacked, so that the added files do not make it look as if it had to be unpacked
// again.
func (s *session) markUnpacked(stage *carry.Stage, seen snapshot) error {
	bundle := seen.survey.Bundle
	if len(bundle.Artifacts) == 0 || seen.plan.AlwaysUnpacks {
		return nil
	}
	mark := path.Join(bundle.WorkDir, files.UnpackedMark(s.manifest))
	if bundle.Pending() == nil && rootfs.IsFile(filepath.Join(bundle.Top, mark)) {
		return nil
	}
	return stage.MarkUnpacked(mark, filepath.Join(bundle.Top, bundle.Artifacts[0].Name))
}

type meterWriter func(int64)

func (add meterWriter) Write(data []byte) (int, error) {
	add(int64(len(data)))
	return len(data), nil
}

func (s *session) stageDelivery(stage *carry.Stage, seen snapshot) ([]plan.Change, error) {
	bundle, d := seen.survey.Bundle, s.deliveryFor(seen)
	for _, file := range d.files {
		if err := stage.AddFile(bundle.WorkDir, file); err != nil {
			return nil, err
		}
	}
	if err := stage.AddImages(bundle.WorkDir, seen.plan.ImageStore, d.images); err != nil {
		return nil, err
	}
	if err := s.markUnpacked(stage, seen); err != nil {
		return nil, err
	}
	bars := Stages{Meter: s.progress.Bytes}
	defer bars.Finish()
	var links []plan.Change
	s.merged = map[string]string{}
	for _, lack := range d.packages {
		name, err := filepath.Rel(bundle.Path, lack.series[0].NewISO.Path)
		if err != nil {
			return nil, err
		}
		inside, _ := filepath.Rel(bundle.Top, bundle.Path) // both are absolute
		name = path.Join(inside, name)
		if err := stage.AddPackages(name, *s.carried.RepositoryFor(lack.series[0].Node.OS), lack.bases, bars.Show); err != nil {
			return nil, words.Errorf("cannot merge the downloaded packages with the bundle's: %w", err)
		}
		for _, install := range lack.series {
			s.merged[install.Node.Name] = stage.Destination(name)
		}
		links = append(links, linksTo(stage.Destination(name), lack.series)...)
	}
	changes, err := stage.Changes()
	return append(changes, links...), err
}

// linksTo makes each name that the installer opens for a series lead to a new ISO, as --iso would.
func linksTo(iso string, series choose.Series) (changes []plan.Change) {
	for _, install := range series {
		if entry := install.Choice.Entry; entry != nil && entry.WhyNoLink == "" {
			changes = append(changes, repair.Link(entry, iso)...)
		}
	}
	return changes
}
