package gather

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo/pgp"
	"github.com/gapready/gapready/internal/rpm"
	"github.com/gapready/gapready/internal/rpm/rpmfile"
	"github.com/gapready/gapready/internal/rpm/yumtrust"
)

// observeYumTrust looks at the signature of a folder's index, and at the keys that its source names.
func observeYumTrust(n nodeFiles, entry sources.Entry, folder *facts.Folder) {
	if entry.Unverified && !entry.VerifyIndex {
		return
	}
	for _, location := range entry.Keys {
		if !location.Local() {
			folder.Keys.Others = folder.Keys.Others || !location.Public()
			continue
		}
		for _, key := range pgp.Keys(n.read(location.Path).Data) {
			folder.Keys.IDs = append(folder.Keys.IDs, key.ID)
		}
	}
	if entry.VerifyIndex {
		signature := n.read(path.Join(folder.Path, "repodata/repomd.xml.asc"))
		folder.Untrusted = folder.Keys.WhyNotIndex(pgp.Signers(signature.Data))
	}
}

// findRefused reads the signatures of the packages in those local sources of yum or dnf that have gpgcheck on.
// With a bundle, only a source that has the index of one of its ISOs matters.
func findRefused(ctx context.Context, node *facts.Node, bundle *facts.Bundle) {
	ctx, cancel := context.WithTimeoutCause(ctx, missingFilesTimeout, words.Errorf("no answer within %s", missingFilesTimeout))
	defer cancel()
	imported := sync.OnceValues(func() ([]byte, error) { return rpm.ImportedKeys(ctx, rootfs.Root(node.System.Root)) })
	for i := range node.System.Sources.Folders {
		folder := &node.System.Sources.Folders[i]
		if !folder.VerifiesPackages || !matters(bundle, *folder) {
			continue
		}
		text, err := imported()
		if err == nil {
			keys := yumtrust.Keys{IDs: slices.Clone(folder.Keys.IDs), Others: folder.Keys.Others}
			for _, key := range pgp.Keys(text) {
				keys.IDs = append(keys.IDs, key.ID)
			}
			folder.Refused, err = refusedIn(ctx, nodeFolder{root: node.System.Root, dir: folder.Real}, keys)
		}
		if err != nil {
			folder.Refused = facts.Refused{Unchecked: err.Error()}
		}
	}
}

func matters(bundle *facts.Bundle, folder facts.Folder) bool {
	return bundle == nil || slices.ContainsFunc(bundle.Images, func(image *facts.Image) bool {
		return slices.Contains(image.Fingerprints, folder.Fingerprint)
	})
}

// refusedIn goes through the package files under a folder. It lists none when all are refused for one reason.
func refusedIn(ctx context.Context, folder fs.FS, keys yumtrust.Keys) (facts.Refused, error) {
	files := map[string][]string{}
	total := 0
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return unlessLostAndFound(name, err)
		case entry.IsDir() || path.Ext(name) != ".rpm":
			return nil
		}
		file, err := folder.Open(name)
		if isAbsent(err) {
			return nil // the search for missing files names it
		}
		if err != nil {
			return err
		}
		defer file.Close()
		total++
		if why := keys.WhyNotPackage(pgp.Signers(rpmfile.Signature(file))); why != "" {
			files[why] = append(files[why], name)
		}
		return nil
	})
	for why, names := range files {
		if len(names) == total {
			return facts.Refused{All: why}, err
		}
	}
	return facts.Refused{Files: files}, err
}

// unlessLostAndFound passes over the one folder of a disk that is closed to every user but root.
func unlessLostAndFound(name string, err error) error {
	if name == "lost+found" {
		return nil
	}
	return err
}
