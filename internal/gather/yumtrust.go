package gather

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/internal/repo/pgp"
	"github.com/gapready/gapready/internal/rpm"
	"github.com/gapready/gapready/internal/rpm/rpmfile"
	"github.com/gapready/gapready/internal/rpm/yumtrust"
)

// observeYumTrust looks at the signature of a folder's index, and at the keys that its source names.
func observeYumTrust(files optional.Files, entry sources.Entry, folder *facts.Folder) {
	if entry.Unverified && !entry.VerifyIndex {
		return
	}
	for _, location := range entry.Keys {
		if !location.Local() {
			folder.Keys.Others = folder.Keys.Others || !location.Public()
			continue
		}
		data, _ := files.Bytes(location.Path)
		for _, key := range pgp.Keys(data) {
			folder.Keys.IDs = append(folder.Keys.IDs, key.ID)
		}
	}
	if entry.VerifyIndex {
		signature, _ := files.Bytes(path.Join(folder.Path, "repodata/repomd.xml.asc"))
		folder.Untrusted = folder.Keys.WhyNotIndex(pgp.Signers(signature))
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
		if !folder.VerifiesPackages || folder.Broken != "" || !hasIndexOfAnISO(bundle, *folder) {
			continue
		}
		text, err := imported()
		if err == nil {
			keys := yumtrust.Keys{IDs: slices.Clone(folder.Keys.IDs), Others: folder.Keys.Others}
			for _, key := range pgp.Keys(text) {
				keys.IDs = append(keys.IDs, key.ID)
			}
			files := stall.FS(ctx, nodeFolder{root: node.System.Root, dir: folder.Real})
			folder.Refused, err = refusedIn(ctx, files, node.OS.Arch, keys)
		}
		if err != nil {
			folder.Refused = facts.Refused{Unchecked: err.Error()}
		}
	}
}

// hasIndexOfAnISO reports whether a folder has the index of one of the bundle's ISOs. Without a bundle that is not known yet, so
// it is true.
func hasIndexOfAnISO(bundle *facts.Bundle, folder facts.Folder) bool {
	return bundle == nil || slices.ContainsFunc(bundle.Images, func(image *facts.Image) bool {
		return slices.Contains(image.Fingerprints, folder.Fingerprint)
	})
}

// refusedIn returns the packages of a repository that the signature check refuses. It lists none when all are refused for one
// reason.
func refusedIn(ctx context.Context, folder fs.FS, arch string, keys yumtrust.Keys) (facts.Refused, error) {
	repository, err := repo.Read(ctx, folder, arch)
	if err != nil {
		return facts.Refused{}, err
	}
	refused := map[string][]string{}
	present := 0
	for _, p := range repository.Index.Packages() {
		if ctx.Err() != nil {
			return facts.Refused{}, context.Cause(ctx)
		}
		signers, err := packageSigners(folder, p.Path)
		if isAbsent(err) {
			continue // the search for missing files names it
		}
		if err != nil {
			return facts.Refused{}, err
		}
		present++
		if why := keys.WhyNotPackage(signers); why != "" {
			refused[why] = append(refused[why], p.Path)
		}
	}
	for why, names := range refused {
		if len(names) == present {
			return facts.Refused{All: why}, nil
		}
	}
	return facts.Refused{Files: refused}, nil
}

func packageSigners(folder fs.FS, name string) ([]pgp.ID, error) {
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return pgp.Signers(rpmfile.Signature(file)), nil
}
