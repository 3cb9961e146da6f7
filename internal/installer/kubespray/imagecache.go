package kubespray

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/need"
)

const (
	maxArchive = 64 << 30
	// maxDocument bounds a manifest or a config, and maxDocuments all those of one archive.
	maxDocument  = 1 << 20
	maxDocuments = 64 << 20
)

// imageCache is the folder images of download_cache_dir. It has one archive for each image, as docker, nerdctl or ctr saves it.
type imageCache struct {
	// paths has the archive of each image that Kubespray takes from the cache, by its At.
	paths map[string]string
	deep  bool
}

func (c imageCache) Compare(_ context.Context, needs []need.Need) []need.Gap {
	return parallel.Map(parallel.Cores(), needs, func(wanted need.Need) need.Gap {
		name, isCached := c.paths[wanted.At]
		if !isCached {
			return need.Gap{}
		}
		file, err := rootfs.Open(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return wanted.Missing(need.Absent, words.Sprintf("Kubespray's cache has no %s", name))
		case err != nil:
			return wanted.Unchecked(need.Unreadable, words.Sprintf("cannot read %s: %v", name, words.Cause(err)))
		}
		defer file.Close()
		if !c.deep {
			return wanted.Unchecked(need.NotHashed, "")
		}
		saved, err := readArchive(file)
		if err != nil {
			return wanted.Missing(need.Damaged, words.Sprintf("cannot read %s: %v", name, err))
		}
		return saved.compare(wanted, name)
	})
}

// archive has an entry for each file of a saved image. The entry is the content of a JSON document, and nil for a layer.
type archive map[string][]byte

func readArchive(file io.Reader) (archive, error) {
	plain, err := decompress.NewReader(file, maxArchive)
	if err != nil {
		return nil, err
	}
	defer plain.Close()
	saved, kept := archive{}, int64(0)
	for members := tar.NewReader(plain); ; {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return saved, nil
		}
		if err != nil {
			return nil, err
		}
		name, sum := path.Clean(header.Name), sha256.New()
		saved[name] = nil
		if header.Size <= maxDocument && kept < maxDocuments {
			saved[name], err = io.ReadAll(io.TeeReader(members, sum))
			kept += header.Size
		} else {
			_, err = io.Copy(sum, members)
		}
		if err != nil {
			return nil, err
		}
		isBlob := header.Typeflag == tar.TypeReg && path.Dir(name) == "blobs/sha256"
		if isBlob && hex.EncodeToString(sum.Sum(nil)) != path.Base(name) {
			return nil, words.Errorf("%s has a wrong checksum", name)
		}
	}
}

func (a archive) compare(wanted need.Need, name string) need.Gap {
	var saved []struct {
		Config string
		Layers []string
	}
	if json.Unmarshal(a["manifest.json"], &saved) != nil || len(saved) == 0 {
		return wanted.Unchecked(need.Unreadable, words.Sprintf("%s has no manifest.json", name))
	}
	gap := wanted.Missing(need.WrongArch, "")
	for _, image := range saved {
		for _, part := range append(image.Layers, image.Config) {
			if _, found := a[path.Clean(part)]; !found {
				return wanted.Missing(need.Damaged, words.Sprintf("%s is missing %s", name, part))
			}
		}
		var config struct{ Architecture string }
		_ = json.Unmarshal(a[path.Clean(image.Config)], &config) // then it names no arch
		if config.Architecture == wanted.Arch {
			return wanted.Found()
		}
		gap.Instead = append(gap.Instead, config.Architecture)
	}
	return gap
}
