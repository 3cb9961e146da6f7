package gather

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/facts"
)

const (
	aptLists = "/var/lib/apt/lists"
	aptStamp = "/var/lib/apt/periodic/update-success-stamp"
)

// recentAptLists returns what apt fetched, if that was within a day. It tells the time as Ansible's apt module does.
func recentAptLists(root rootfs.Root) *facts.AptLists {
	updated, err := root.Stat(aptStamp)
	if err != nil {
		updated, err = root.Stat(aptLists)
	}
	if err != nil || time.Since(updated.ModTime()) > 24*time.Hour {
		return nil
	}
	lists := &facts.AptLists{}
	entries, _ := root.ReadDir(aptLists) // what cannot be read counts as not fetched
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), "Release") {
			lists.WithoutRelease = lists.WithoutRelease || lacksRelease(entry.Name(), entries)
			continue
		}
		if data, err := textfile.ReadRaw(root, path.Join(aptLists, entry.Name()), fingerprintSize); err == nil {
			sum := sha256.Sum256(data)
			lists.Fingerprints = append(lists.Fingerprints, hex.EncodeToString(sum[:]))
		}
	}
	return lists
}

// lacksRelease says that a list is the index of a flat repository which has no Release file.
func lacksRelease(name string, all []fs.DirEntry) bool {
	source, _, isIndex := strings.Cut(name, "_Packages")
	isItsRelease := func(entry fs.DirEntry) bool {
		return entry.Name() == source+"_Release" || entry.Name() == source+"_InRelease"
	}
	return isIndex && !strings.Contains(source, "_dists_") && !slices.ContainsFunc(all, isItsRelease)
}
