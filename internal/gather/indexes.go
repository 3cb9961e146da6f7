package gather

import (
	"cmp"
	"context"
	"path"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/iso"
)

// maxHeldIndexes is how many indexes are held before those that no node will get are let go. A DVD's takes 10 MiB.
const maxHeldIndexes = 2

// isLarge says that a bundle has so many images that memory matters more than time.
func isLarge(bundle *facts.Bundle) bool { return len(bundle.Images) > 4 }

// imagesAtOnce returns how many ISOs to read in parallel. A large bundle gets two, so that memory does not grow with the number
// of cores.
func imagesAtOnce(bundle *facts.Bundle) int {
	if isLarge(bundle) {
		return 2
	}
	return parallel.Cores()
}

// readContents parses the indexes that the nodes need, a few at a time. Without a plan it holds all that it reads.
func (in *Inspector) readContents(ctx context.Context, bundle *facts.Bundle, nodes []*facts.Node, plan *installer.Plan) {
	for _, image := range bundle.Images {
		image.Outranked = false // what the nodes will get may have changed since the last look
	}
	atOnce := imagesAtOnce(bundle)
	for _, system := range systemsOf(nodes) {
		for ctx.Err() == nil {
			images := in.IndexesToRead(bundle, system)
			if len(images) == 0 {
				break
			}
			parallel.Each(atOnce, images[:min(atOnce, len(images))], func(image *facts.Image) {
				in.opened[image.Path].readIndex(ctx, system.Arch)
			})
			if plan != nil && countIndexes(bundle) > maxHeldIndexes {
				in.letGoOfOutranked(ctx, bundle, nodes, plan)
			}
		}
	}
	for _, node := range nodes {
		if image := in.usersChoice(bundle, node, plan); image != nil && !image.Fault.Any() && image.Contents[node.OS.Arch] == nil {
			in.opened[image.Path].readIndex(ctx, node.OS.Arch)
		}
	}
}

// usersChoice returns the ISO that the installer's config names for a node, or nil.
func (in *Inspector) usersChoice(bundle *facts.Bundle, node *facts.Node, plan *installer.Plan) *facts.Image {
	if plan == nil || !plan.On(node).ISOIsUsersChoice {
		return nil
	}
	name, err := plan.ISOPath(in.Manifest, node)
	if entry := bundle.Entry(path.Join(bundle.Folder, name)); err == nil && entry != nil {
		return entry.Image
	}
	return nil
}

func (image *openImage) readIndex(ctx context.Context, arch string) {
	if image.files == nil {
		if fault := image.reopen(ctx); fault.Any() {
			image.Contents[arch] = &facts.Contents{Fault: fault}
			return
		}
	}
	files := image.files
	repository, err := stall.While(ctx, image.Path, func() (*facts.Repository, error) { return repo.Read(ctx, files, arch) })
	if err == nil {
		err = stalledAmong(repository.Damaged)
	}
	if err != nil {
		image.Contents[arch] = &facts.Contents{Fault: faultOf(err)}
		return
	}
	image.Contents[arch] = &facts.Contents{Repository: repository}
	image.learn(repository.Info)
}

// stalledAmong returns an error if a file did not respond, so that packages on a dead mount are not reported as missing.
func stalledAmong(files []facts.DamagedFile) error {
	for _, file := range files {
		if stall.Is(file.Err) {
			return words.Errorf("cannot read its packages: %w", file.Err)
		}
	}
	return nil
}

func (image *openImage) reopen(ctx context.Context) facts.Fault {
	path := cmp.Or(image.copy, image.Path)
	files, err := stall.While(ctx, path, func() (*iso.Image, error) { return iso.Open(path) })
	if err != nil {
		return faultOf(err)
	}
	image.files = files
	return facts.Fault{}
}

func countIndexes(bundle *facts.Bundle) int {
	count := 0
	for _, image := range bundle.Images {
		for _, contents := range image.Contents {
			if contents.Repository != nil {
				count++
			}
		}
	}
	return count
}

func (in *Inspector) letGoOfOutranked(ctx context.Context, bundle *facts.Bundle, nodes []*facts.Node, plan *installer.Plan) {
	if in.Deep {
		in.hash(ctx, bundle) // a wrong hash lowers an image's rank
	}
	for _, image := range in.Outranked(bundle, nodes, plan) {
		image.Outranked = true
		clear(image.Contents)
		in.opened[image.Path].closeFiles()
	}
}
