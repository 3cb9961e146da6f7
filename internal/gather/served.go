package gather

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/internal/repo/mirror"
	"github.com/gapready/gapready/osdetect"
)

// inspectServed makes the repository at URL the bundle's only image.
func (in *Inspector) inspectServed(ctx context.Context, bundle *facts.Bundle, systems []osdetect.Release) {
	if in.opened == nil {
		in.opened = map[string]*openImage{in.URL: openServed(ctx, in.URL, systems)}
	}
	bundle.Forced = in.opened[in.URL].Image
	bundle.Images = []*facts.Image{bundle.Forced}
	for _, system := range systems {
		if len(in.IndexesToRead(bundle, system)) > 0 {
			in.opened[in.URL].readServedIndex(ctx, system.Arch)
		}
	}
}

func openServed(ctx context.Context, url string, systems []osdetect.Release) *openImage {
	files := mirror.New(ctx, web.New(web.Options{Deadline: web.ProbeDeadline, Attempts: 2, Avoids: sources.PublicHost}), url)
	for _, system := range systems {
		files.Codenames = append(files.Codenames, cmp.Or(system.Codename, repo.Codename(system.ID, system.Series)))
	}
	image := &openImage{
		Image: &facts.Image{Name: url, Path: url, Folder: true, OverHTTP: true, Contents: map[string]*facts.Contents{}},
		files: files,
	}
	info, err := repo.Probe(files)
	if err != nil {
		image.Fault = servedFault(cmp.Or(files.Trouble(), err))
		return image
	}
	image.Fingerprints = fingerprints(files, ".", info.Sources)
	image.learn(info)
	return image
}

func (image *openImage) readServedIndex(ctx context.Context, arch string) {
	repository, err := repo.ReadIndexes(ctx, image.files, arch)
	if err != nil {
		image.Contents[arch] = &facts.Contents{Fault: faultOf(err)}
		return
	}
	image.Contents[arch] = &facts.Contents{Repository: repository}
	image.learn(repository.Info)
}

func servedFault(err error) facts.Fault {
	if errors.Is(err, repo.ErrNoRepository) {
		cause := words.Sprintf("the server answers, but has no repodata/repomd.xml, Packages index or dists folder for these nodes at that path")
		return facts.Fault{State: facts.NoRepository, Cause: cause}
	}
	answer := answerOf(err)
	if answer.Trouble == facts.Untried {
		return facts.Fault{State: facts.Unreadable, Cause: answer.Cause}
	}
	return facts.Fault{State: facts.Absent, Cause: answer.Cause}
}

// AskAfter finds which of these package files, by arch, a served repository does not hold whole.
func (in *Inspector) AskAfter(ctx context.Context, record *facts.Image, files map[string][]string) {
	image := in.opened[in.URL]
	for _, own := range in.ownSources {
		if own.Image == record {
			image = own
		}
	}
	for arch, paths := range files {
		contents := image.Contents[arch]
		if contents == nil || contents.Repository == nil || slices.Equal(contents.AskedAfter, paths) && contents.Hashed == in.Deep {
			continue
		}
		damaged, err := repo.ExamineSome(ctx, image.files, contents.Repository, paths, in.Deep)
		if err != nil {
			return // ctx has ended
		}
		contents.AskedAfter = paths
		contents.Hashed = in.Deep
		contents.Repository.Damaged = damaged
	}
}
