package run

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock/images"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

const pushesAtOnce = 4

// push uploads the carried images that the site's registries lack, and looks again. A failure does not stop the others.
func (s *session) push(ctx context.Context, seen snapshot) (snapshot, error) {
	uploads, err := s.uploads(seen)
	if err != nil || len(uploads) == 0 {
		return seen, err
	}
	names := slices.Sorted(maps.Keys(uploads))
	if s.options.Journal.DryRun {
		s.pushed = report.Finding{Summary: words.Sprintf("These container images would be pushed. `undo` cannot remove them from the registry."), Evidence: names}
		s.showPushed(seen.report)
		return seen, nil
	}
	add, finish := s.progress.Items(words.Sprintf("pushing"), int64(len(names)))
	errs := parallel.Map(pushesAtOnce, names, func(name string) error {
		defer add(1)
		registry, _ := registryFor(seen.plan, name)
		if err := images.Push(ctx, registry, ref.Parse(name), uploads[name]); err != nil {
			return words.Errorf("cannot push %s: %w", name, err)
		}
		return nil
	})
	finish()
	for i, name := range names {
		if errs[i] == nil {
			s.pushed.Summary = words.Sprintf("These container images were pushed. `undo` cannot remove them from the registry.")
			s.pushed.Evidence = append(s.pushed.Evidence, name)
		}
	}
	if seen, err = s.look(ctx); err != nil {
		return snapshot{}, err
	}
	if err := errors.Join(errs...); err != nil {
		return seen.unrepaired(), err
	}
	return seen, nil
}

// uploads returns the carried arches of each image that a registry is known to lack, by the name that the nodes pull.
func (s *session) uploads(seen snapshot) (map[string][]images.Upload, error) {
	uploads := map[string][]images.Upload{}
	for _, gap := range seen.gaps {
		if _, hasRegistry := registryFor(seen.plan, gap.At); !s.pushes || gap.Kind != need.Image || !gap.CallsForTrip() || !hasRegistry {
			continue
		}
		item, found := s.carried.Find(gap.Need)
		if !found {
			continue
		}
		blobs, err := s.carried.Blobs(item)
		if err != nil {
			return nil, err
		}
		open := func(blob oci.Descriptor) (io.ReadCloser, error) { return s.carried.OpenBlob(blob) }
		uploads[gap.At] = append(uploads[gap.At], images.Upload{Arch: gap.Arch, Blobs: blobs, Open: open})
	}
	return uploads, nil
}

// registryFor returns the registry of the site that the nodes ask for an image.
func registryFor(plan *installer.Plan, image string) (installer.Registry, bool) {
	for _, registry := range plan.Registries {
		if registry.Serves(ref.Parse(image).Host) && registry.CanBeAsked() {
			return registry, true
		}
	}
	return installer.Registry{}, false
}

func (s *session) showPushed(r *report.Report) {
	if finding := s.pushed; finding.Summary != "" {
		finding.ID, finding.Subject, finding.Status = report.ContainerImages, "pushed", report.Warn
		r.Findings = append(r.Findings, finding)
	}
}
