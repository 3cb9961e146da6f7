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
	"github.com/gapready/gapready/internal/repo/pgp"
	"github.com/gapready/gapready/internal/rpm"
	"github.com/gapready/gapready/internal/rpm/rpmfile"
)

// fingerprints returns those of the repositories of an image or of its copy in dir.
func fingerprints(fsys fs.FS, dir string, repositories []facts.RepositorySource) []string {
	sums := make([]string, len(repositories))
	for i, source := range repositories {
		sums[i], _ = fingerprint(fsys, path.Join(dir, source.Dir), source.Suite) // what cannot be read matches nothing
	}
	return sums
}

// readServing looks at every image whose index was read for the node.
func (in *Inspector) readServing(ctx context.Context, bundle *facts.Bundle, node *facts.Node, extract bool) {
	root, isApt := rootfs.Root(node.System.Root), node.System.Manager == deps.Apt
	own := nodeKeys(ctx, root, isApt)
	for _, image := range bundle.Images {
		contents := image.Contents[node.OS.Arch]
		if contents == nil || contents.Repository == nil {
			continue
		}
		files := in.opened[image.Path].files
		if image.Serving == nil {
			image.Serving = &facts.Serving{Signers: signers(ctx, files, contents.Repository, isApt)}
		}
		serving := image.Serving
		copied, keyFiles := path.Join(node.System.Mounts.Base, image.MountName()+facts.CopySuffix), files
		if image.Folder && extract {
			keyFiles = nodeFolder{node.System.Root, copied, image.Path}
			serving.Lost = lostInCopy(ctx, node, image, copied)
		}
		serving.Keys = slices.Clone(own)
		for _, name := range image.Info.Keys {
			serving.Keys = append(serving.Keys, keysIn(keyFiles, facts.Key{File: name, InImage: true}, name, isApt)...)
		}
		_, err := root.Lstat(copied)
		serving.Copied = err == nil
		serving.CopyCurrent = extract && in.copyIsCurrent(ctx, node, image, copied)
		if isApt {
			serving.DeniedToApt = closedInImage(root, image, files)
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

// signers takes a signature that cannot be read for none.
func signers(ctx context.Context, files fs.FS, repository *facts.Repository, isApt bool) map[string][]pgp.ID {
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
		if file, err := files.Open(p.Path); err == nil {
			found[p.Path] = pgp.Signers(rpmfile.Signature(file))
			file.Close()
		}
	}
	return found
}

func nodeKeys(ctx context.Context, root rootfs.Root, isApt bool) []facts.Key {
	n := nodeFiles{root, new([]string)} // a key that cannot be read cannot be used
	var keys []facts.Key
	if !isApt {
		for _, key := range pgp.Keys(rpm.ImportedKeys(ctx, root)) {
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

// keysIn returns the keys in a file that the manager can use. rpm takes only text. apt goes by the end of
// the name, and refuses a key that has expired.
func keysIn(fsys fs.FS, like facts.Key, name string, isApt bool) []facts.Key {
	data, _ := textfile.ReadRaw(fsys, name, textfile.MaxConfigSize)
	armored := pgp.Armored(data)
	if isApt && (armored && path.Ext(name) != ".asc" || !armored && path.Ext(name) != ".gpg") || !isApt && !armored {
		return nil
	}
	var keys []facts.Key
	for _, key := range pgp.Keys(data) {
		if like.ID = key.ID; !isApt || current(key) {
			keys = append(keys, like)
		}
	}
	return keys
}
