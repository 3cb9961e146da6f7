package serve

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/repo/indexkey"
	"github.com/gapready/gapready/iso"
)

// source is an open ISO or folder, with what is offered of it.
type source struct {
	offer   *offer
	changed func() bool
	close   func() error
}

func open(ctx context.Context, path string, key *indexkey.Key) (source, error) {
	before, err := os.Stat(path)
	if err != nil {
		return source{}, err
	}
	if before.IsDir() {
		return openFolder(ctx, path, key)
	}
	file, err := rootfs.Open(path)
	if err != nil {
		return source{}, err
	}
	image, err := iso.Open(path)
	if err != nil {
		return source{}, errors.Join(err, file.Close())
	}
	opened := source{changed: watchISO(file, before), close: func() error { return errors.Join(image.Close(), file.Close()) }}
	if opened.offer, _, err = newOffer(ctx, image, key, before.ModTime()); err != nil {
		return source{}, errors.Join(err, opened.close())
	}
	return opened, nil
}

func openFolder(ctx context.Context, path string, key *indexkey.Key) (source, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return source{}, err
	}
	if isCarried(folder{root}) {
		offer, err := offerCarried(folder{root})
		return source{offer, func() bool { return false }, root.Close}, err
	}
	offer, info, err := newOffer(ctx, folder{root}, key, time.Time{})
	if err != nil {
		return source{}, errors.Join(err, root.Close())
	}
	return source{offer, watchIndexes(folder{root}, info), root.Close}, nil
}

// folder follows no link that is absolute or climbs out of it, as an ISO does not.
type folder struct{ *os.Root }

// Open refuses a pipe, on which it would hang, and a device, which would show what lies outside the folder.
func (f folder) Open(name string) (fs.File, error) {
	info, err := f.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() && !info.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: textfile.ErrSpecial}
	}
	return f.FS().Open(name)
}

// ReadLink makes folder an fs.ReadLinkFS.
func (f folder) ReadLink(name string) (string, error) { return f.Readlink(name) }
