package gather

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo/mirror"
	"github.com/gapready/gapready/internal/repo/pgp"
	"github.com/gapready/gapready/internal/rpm"
)

// fingerprints returns those of the repositories of an image or of its copy in dir.
func fingerprints(fsys fs.FS, dir string, repositories []facts.RepositorySource) []string {
	sums := make([]string, len(repositories))
	for i, source := range repositories {
		sums[i], _ = fingerprint(fsys, path.Join(dir, source.Dir), source.Suite) // what cannot be read matches nothing
	}
	return sums
}

// Serving reads what it takes to make an image, whose index was read for the local node, a source of that node.
// With copied, it is to be served from a copy.
func (in *Inspector) Serving(ctx context.Context, node *facts.Node, record *facts.Image, copied bool) facts.Serving {
	root := rootfs.Root(node.System.Root)
	isApt := node.System.Manager == deps.Apt
	image := in.opened[record.Path]
	if image.signers == nil {
		image.signers = signers(ctx, image.files, image.Contents[node.OS.Arch], isApt)
	}
	serving := facts.Serving{Signers: image.signers, Keys: nodeKeys(ctx, root, isApt)}
	if served, overHTTP := image.files.(*mirror.FS); overHTTP && served.Trouble() != nil {
		serving.Unread = served.Trouble().Error()
	}
	if image.OverHTTP {
		serving.ServerKey = serverKey(image.files, image.Info, isApt)
		serving.PinnedKey = nodeFiles{root, new([]string)}.read(sources.OurKeyFile(node.System.Manager))
	}
	copyFolder := image.CopyFolder(node.System.Mounts)
	keyFiles := image.files
	if copied && image.Folder {
		keyFiles = nodeFolder{node.System.Root, copyFolder, image.Path}
		serving.Lost = lostInCopy(ctx, node, record, copyFolder)
	}
	for _, name := range image.Info.Keys {
		serving.Keys = append(serving.Keys, keysIn(keyFiles, facts.Key{File: name, InImage: true}, name, isApt)...)
	}
	if copied {
		_, err := root.Lstat(copyFolder)
		serving.Copied = err == nil
		serving.CopyCurrent = in.copyIsCurrent(ctx, node, record, copyFolder)
	}
	return serving
}

// findDeniedToApt looks at every image whose index was read for the local node.
func (in *Inspector) findDeniedToApt(bundle *facts.Bundle, node *facts.Node) {
	if node.System.Manager != deps.Apt {
		return
	}
	for _, image := range bundle.Images {
		if image.Contents[node.OS.Arch] != nil && !image.OverHTTP {
			image.DeniedToApt = closedInImage(rootfs.Root(node.System.Root), image, in.opened[image.Path].files)
		}
	}
}

// closedInImage matters for an ISO too: genisoimage -R keeps the mode of a private folder.
func closedInImage(root rootfs.Root, image *facts.Image, files fs.FS) string {
	user, dir := aptUserOf(root), "."
	if image.Folder && facts.Within(image.Path, string(root)) {
		files, dir = root, path.Join("/", strings.TrimPrefix(image.Path, string(root)))
	}
	return user.closedIn(files, dir, image.Info.Sources)
}

// signers returns the keys that signed a repository. A signature that cannot be read counts as none.
func signers(ctx context.Context, files fs.FS, contents *facts.Contents, isApt bool) map[string][]pgp.ID {
	repository := contents.Repository
	found := map[string][]pgp.ID{}
	if isApt {
		for _, source := range repository.Info.Sources {
			dir := sources.ReleaseDir(source.Dir, source.Suite)
			signature, _ := releaseSignature(files, dir)
			found[dir] = pgp.Signers(signature)
		}
		return found
	}
	for _, p := range repository.Index.Packages() {
		if ctx.Err() != nil {
			break
		}
		if len(contents.AskedAfter) > 0 && !slices.Contains(contents.AskedAfter, p.Path) {
			continue
		}
		if ids, err := packageSigners(files, p.Path); err == nil {
			found[p.Path] = ids
		}
	}
	return found
}

func nodeKeys(ctx context.Context, root rootfs.Root, isApt bool) []facts.Key {
	n := nodeFiles{root, new([]string)} // a key that cannot be read cannot be used
	var keys []facts.Key
	if !isApt {
		imported, _ := rpm.ImportedKeys(ctx, root) // the packages cannot be listed then either, which is reported
		for _, key := range pgp.Keys(imported) {
			keys = append(keys, facts.Key{ID: key.ID})
		}
		for _, name := range n.list("/etc/pki/rpm-gpg") {
			keys = append(keys, keysIn(root, facts.Key{File: name}, name, isApt)...)
		}
		return keys
	}
	user := aptUserOf(root)
	for _, name := range slices.Concat([]string{"/etc/apt/trusted.gpg"}, n.list("/etc/apt/trusted.gpg.d"), n.list("/etc/apt/keyrings"), n.list("/usr/share/keyrings")) {
		key := facts.Key{File: name}
		if strings.HasPrefix(name, "/etc/apt/trusted") {
			key.File = ""
		}
		if !strings.Contains(name, "removed-keys") && user.closedTo(root, n.real(name)) == "" {
			keys = append(keys, keysIn(root, key, name, isApt)...)
		}
	}
	return keys
}

// keysIn returns the keys in a file that the manager can use, each like the one given. apt refuses a key that has expired.
func keysIn(fsys fs.FS, like facts.Key, name string, isApt bool) []facts.Key {
	data, _ := textfile.ReadRaw(fsys, name, textfile.MaxConfigSize) // a key that cannot be read cannot be used
	if !readsKeyFile(isApt, name, pgp.Armored(data)) {
		return nil
	}
	var keys []facts.Key
	for _, key := range pgp.Keys(data) {
		if !isApt || current(key) {
			like.ID = key.ID
			keys = append(keys, like)
		}
	}
	return keys
}

// readsKeyFile says whether the manager takes a key file. rpm takes only text, and apt goes by the end of the name.
func readsKeyFile(isApt bool, name string, armored bool) bool {
	switch {
	case !isApt:
		return armored
	case armored:
		return path.Ext(name) == ".asc"
	}
	return path.Ext(name) == ".gpg"
}
