package serve

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/internal/repo/indexkey"
	"github.com/gapready/gapready/internal/repo/pgp"
	"github.com/gapready/gapready/osdetect"
)

// releaseNotes are the files in which a DVD says which system it is for.
var releaseNotes = []string{".treeinfo", ".disk/info"}

// offer is the part of an ISO or folder that is served. No other file in it can be read or listed.
type offer struct {
	files fs.FS
	// stored are the paths that are read from files.
	stored map[string]bool
	// made are the files that are served from memory: the signed indexes, their signatures and the public keys.
	made map[string][]byte
}

// newOffer offers the indexes, the public keys and what the indexes list, and signs each top index.
// modified is when the ISO or folder last changed.
func newOffer(ctx context.Context, files fs.FS, key *indexkey.Key, modified time.Time) (*offer, facts.RepositoryInfo, error) {
	info, listed, err := repo.Listed(ctx, files)
	if err != nil {
		return nil, info, err
	}
	o := &offer{files: files, stored: map[string]bool{}, made: map[string][]byte{}}
	for _, name := range slices.Concat(listed, releaseNotes) {
		o.stored[name] = true
	}
	for _, name := range info.Keys {
		// The name says little: server.key is a private key.
		if data, err := textfile.ReadRaw(files, name, textfile.MaxConfigSize); err == nil && pgp.OnlyPublicKeys(data) {
			o.made[name] = data
		}
	}
	for _, source := range info.Sources {
		if err := o.sign(info.Family, source, key, modified); err != nil {
			return nil, info, err
		}
	}
	return o, info, nil
}

// sign puts the key's signature in the place of any that the repository has.
func (o *offer) sign(family osdetect.Family, source facts.RepositorySource, key *indexkey.Key, modified time.Time) (err error) {
	index, signature := source.SignedIndex(family)
	if family == osdetect.RPM {
		o.made[index], err = textfile.ReadRaw(o.files, index, textfile.MaxConfigSize)
	} else {
		delete(o.stored, path.Join(source.ReleaseDir(), "InRelease")) // apt would take it first
		o.made[index], err = releaseFile(o.files, source, modified)
	}
	if err != nil {
		return err
	}
	if o.made[signature], err = key.Sign(o.made[index]); err != nil {
		return err
	}
	o.made[path.Join(source.Dir, indexkey.ServedName)], err = key.Armored()
	return err
}

// open returns fs.ErrNotExist for anything but a regular file that is offered.
func (o *offer) open(name string) (io.ReadSeekCloser, error) {
	if !o.stored[name] && o.made[name] == nil {
		name = o.throughLinks(name)
	}
	if data, found := o.made[name]; found {
		return madeFile{bytes.NewReader(data)}, nil
	}
	if !o.stored[name] {
		return nil, fs.ErrNotExist
	}
	file, err := o.files.Open(name)
	if err != nil {
		return nil, err
	}
	content, canSeek := file.(io.ReadSeekCloser)
	if info, err := file.Stat(); err != nil || info.IsDir() || !canSeek {
		file.Close()
		return nil, fs.ErrNotExist
	}
	return content, nil
}

// throughLinks replaces each folder of a path that is a relative link, such as dists/stable, by its target.
func (o *offer) throughLinks(name string) string {
	dir := "."
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		if target, err := fs.ReadLink(o.files, path.Join(dir, part)); err == nil {
			part = target
		}
		dir = path.Join(dir, part)
	}
	return path.Join(dir, path.Base(name))
}

// list returns the names in a folder that are offered or lead to something that is. A folder's name ends in a slash.
func (o *offer) list(dir string) []string {
	names := map[string]bool{}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(o.stored)), maps.Keys(o.made)) {
		below, within := strings.CutPrefix(name, dir+"/")
		if !within && dir != "." {
			continue
		}
		first := strings.SplitAfterN(below, "/", 2)[0]
		names[first] = names[first] || o.has(name)
	}
	maps.DeleteFunc(names, func(_ string, exists bool) bool { return !exists })
	return slices.Sorted(maps.Keys(names))
}

func (o *offer) has(name string) bool {
	_, err := fs.Stat(o.files, name)
	return err == nil || o.made[name] != nil
}

type madeFile struct{ *bytes.Reader }

func (madeFile) Close() error { return nil }
