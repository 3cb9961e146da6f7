package gather

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// Inspector looks at a bundle. It reads each image once, however often it looks, unless there are too many to hold.
type Inspector struct {
	// Path and ISO (the image of --iso, if any) are absolute.
	Path, ISO string
	// URL is the address of --repo. With it, Path is empty when there is no bundle.
	URL      string
	Manifest *manifests.Manifest
	// Recognised is false when nothing says that the folder is a bundle, so that it must hold an image.
	Recognised bool
	// Implied is set when the user named no bundle.
	Implied bool
	Deep    bool
	// IndexesToRead says which indexes the nodes of a system still need. It is asked until it names none.
	IndexesToRead func(*facts.Bundle, osdetect.Release) []*facts.Image
	// Outranked says which of the indexes that were read no node needs any longer.
	Outranked func(*facts.Bundle, []*facts.Node, *installer.Plan) []*facts.Image
	// Meter shows the progress of a long read.
	Meter func(title string, total int64) (add func(int64), finish func())

	opened map[string]*openImage
	// ownSources are by the addresses and fingerprints of the sources.
	ownSources map[string]*openImage
	// takesFolders says that the installer can use a repository folder, and not only an ISO that it mounts.
	takesFolders bool
}

// CheckBundle refuses a path that cannot be a bundle.
func CheckBundle(ctx context.Context, path string) error {
	info, err := statInTime(ctx, path)
	if err == nil && !info.IsDir() {
		return words.Errorf("cannot use %s as the bundle: it is a file; name the unpacked folder (and an ISO with --iso)", path)
	}
	if err == nil {
		_, err = stall.Do(ctx, func() ([]os.DirEntry, error) { return firstEntry(path) })
	}
	if errors.Is(err, io.EOF) {
		return words.Errorf("cannot use %s as the bundle: the folder is empty; on a node without the bundle, run `gapready check --node-only`", path)
	}
	if err != nil {
		return words.Errorf("cannot open the bundle %s: %w", path, words.Cause(err))
	}
	return nil
}

func firstEntry(path string) ([]os.DirEntry, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(1)
}

func statInTime(ctx context.Context, path string) (os.FileInfo, error) {
	return stall.Do(ctx, func() (os.FileInfo, error) { return os.Stat(path) })
}

// noteUnsearched records why a name in the bundle could not be looked at, unless nothing is there.
func noteUnsearched(bundle *facts.Bundle, name string, err error) {
	if err == nil || isAbsent(err) {
		return
	}
	bundle.Unsearched = append(bundle.Unsearched, words.Sprintf("%s: %v", name, words.Cause(err)))
	if stall.Is(err) {
		bundle.Silent = append(bundle.Silent, name)
	}
}

// Top returns the folder of the whole package, which is above Path when only the repository folder was named.
func (in *Inspector) Top(ctx context.Context) (string, error) { return Top(ctx, in.Path, in.Manifest) }

// Top is Inspector.Top for any bundle.
func Top(ctx context.Context, bundle string, manifest *manifests.Manifest) (string, error) {
	top, _, err := locateInTime(ctx, bundle, manifest)
	return top, err
}

// readAhead reads the indexes that a node's system will probably need, so that inspect finds them read.
func (in *Inspector) readAhead(ctx context.Context, node *facts.Node) {
	nodes := []*facts.Node{node}
	// Of many ISOs, only the node's packages tell which are worth holding.
	if bundle, err := in.list(ctx, nodes, &installer.Plan{}); err == nil && in.URL == "" && !isLarge(bundle) {
		in.readContents(ctx, bundle, nodes, nil)
	}
}

func (in *Inspector) inspect(ctx context.Context, nodes []*facts.Node, plan *installer.Plan) (*facts.Bundle, error) {
	bundle, err := in.list(ctx, nodes, plan)
	switch {
	case err != nil:
		return nil, err
	case in.URL != "":
		in.inspectServed(ctx, bundle, systemsOf(nodes))
		return bundle, nil
	case !in.Recognised && holdsNothing(bundle):
		return nil, errNoBundle(ctx, in.Path)
	case !in.Recognised:
		bundle.LikelyRoots = likelyRoots(bundle)
	}
	in.readContents(ctx, bundle, nodes, plan)
	if in.Manifest.Sources == "used" && !plan.OpensISOs(in.Manifest) && in.ISO == "" {
		in.inspectOwnSources(ctx, bundle, nodes)
	}
	if in.Deep {
		in.hash(ctx, bundle)
	}
	return bundle, nil
}

// list finds the bundle's ISOs and opens them, without reading their indexes.
func (in *Inspector) list(ctx context.Context, nodes []*facts.Node, plan *installer.Plan) (*facts.Bundle, error) {
	top, folder, err := locateInTime(ctx, in.Path, in.Manifest)
	if err != nil {
		return nil, err
	}
	bundle := &facts.Bundle{Path: in.Path, Recognised: in.Recognised, Implied: in.Implied, Top: top, Folder: folder}
	bundle.Inventories = readInventories(ctx, top, in.Manifest)
	in.followPlan(bundle, plan)
	if in.URL != "" {
		return bundle, nil
	}
	bundle.Unwritable = whyNoLink(filepath.Join(in.Path, "new")) != ""
	in.takesFolders = !plan.OpensISOs(in.Manifest)
	found := searchBundle(ctx, in.Path, bundle.Folder, in.takesFolders)
	for _, name := range plan.Repositories {
		if mayExist(filepath.Join(in.Path, name)) {
			found.names[name] = true
		}
	}
	bundle.Unsearched = found.unsearched
	bundle.Silent = found.silent
	for _, system := range systemsOf(nodes) {
		if wanted, err := in.Manifest.ImagePath(system); err == nil && !in.takesFolders {
			found.names[path.Join(bundle.Folder, wanted)] = true
		}
	}
	for _, node := range nodes {
		if wanted, err := plan.ISOPath(in.Manifest, node); err == nil {
			found.names[path.Join(bundle.Folder, wanted)] = true
		}
	}
	companions := map[string]bool{}
	for _, name := range in.Manifest.Images.Companions {
		companions[path.Join(bundle.Folder, name)] = true
	}
	maps.Copy(found.names, companions)
	for _, name := range slices.Sorted(maps.Keys(found.names)) {
		bundle.Entries = append(bundle.Entries, &facts.Entry{Name: name, Companion: companions[name]})
	}
	in.resolveEntries(ctx, bundle)
	in.addPackedISOs(bundle)
	return bundle, in.openImages(ctx, bundle)
}

func holdsNothing(bundle *facts.Bundle) bool {
	return len(bundle.Entries) == 0 && bundle.Forced == nil && len(bundle.Unsearched) == 0
}

func unreadable(err error) facts.Fault {
	return facts.Fault{State: facts.Unreadable, Cause: words.Cause(err).Error()}
}

// image returns the one record of the file or folder that a path leads to. It is opened later.
func (in *Inspector) image(bundle *facts.Bundle, path, name string, viaLink bool) *facts.Image {
	actual := resolve(path)
	if known := in.opened[actual]; known != nil {
		return known.Image
	}
	if viaLink {
		name, _ = filepath.Rel(resolve(bundle.Path), actual) // both are absolute
	}
	if in.opened == nil {
		in.opened = map[string]*openImage{}
	}
	in.opened[actual] = &openImage{Image: &facts.Image{Name: name, Path: actual, Contents: map[string]*facts.Contents{}}}
	return in.opened[actual].Image
}

func (in *Inspector) openImages(ctx context.Context, bundle *facts.Bundle) error {
	if in.ISO != "" {
		info, err := statInTime(ctx, in.ISO)
		if err != nil {
			return words.Errorf("cannot open the ISO %s: %w", in.ISO, words.Cause(err))
		}
		if info.IsDir() && !in.takesFolders {
			return words.Errorf("cannot use %s as the ISO: it is a folder, and %s mounts an ISO; `gapready pack` makes one", in.ISO, in.Manifest.Title)
		}
		bundle.Forced = in.image(bundle, in.ISO, "", true)
		if slices.ContainsFunc(bundle.Entries, func(entry *facts.Entry) bool { return entry.Companion && entry.Image == bundle.Forced }) {
			return words.Errorf("cannot use %s as the ISO: it is one of the installer's own, not a package repository", in.ISO)
		}
		bundle.Images = lists.AppendNew(bundle.Images, bundle.Forced)
	}
	slices.SortFunc(bundle.Images, func(a, b *facts.Image) int { return strings.Compare(a.Name, b.Name) })
	parallel.Each(imagesAtOnce(bundle), slices.Collect(maps.Values(in.opened)), func(image *openImage) {
		isRepository := slices.Contains(bundle.Images, image.Image)
		image.probe(ctx, isRepository)
		if isRepository && isLarge(bundle) && len(image.Contents) == 0 {
			image.closeFiles() // the lists of files of fifty DVDs take more room than the indexes that are held
		}
	})
	return nil
}

// Close closes the images. Their indexes cannot be resolved against afterwards.
func (in *Inspector) Close() {
	for _, image := range in.opened {
		image.closeFiles()
	}
}

// resolve resolves the links in as much of an absolute path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return resolveParents(path)
}

func resolveParents(path string) string {
	if path == "/" {
		return path
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}
