package gather

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/facts"
)

// findCopyOfISO searches the bundle for a copy of an --iso that is outside it. If the bundle has a copy, that copy takes its
// place. Otherwise it looks at the name where fix would put one.
func (in *Inspector) findCopyOfISO(ctx context.Context, bundle *facts.Bundle) {
	if in.ISO == "" {
		return
	}
	original := resolve(in.ISO)
	if facts.Within(original, resolve(bundle.Top)) || !rootfs.IsFile(original) {
		return
	}
	for _, image := range bundle.Images {
		if bundle.IsOutside(image) {
			continue
		}
		if same, _ := stall.While(ctx, image.Path, func() (bool, error) { return sameContent(ctx, original, image.Path), nil }); same {
			in.ISO = image.Path
			in.opened[image.Path].copyOf = original
			return
		}
	}
	for name := bundle.NameForCopy(original); bundle.Entry(name) == nil; name = bundle.NameForCopy(original) {
		entry := &facts.Entry{Name: name}
		bundle.Entries = append(bundle.Entries, entry)
		if in.resolveEntry(bundle, entry, lookAtName(ctx, filepath.Join(bundle.Path, name))); entry.Fault.Any() && entry.Target == "" {
			return
		}
	}
}

// sameContent reports whether two files are equal. A file that cannot be read counts as different.
func sameContent(ctx context.Context, a, b string) bool {
	var files [2]*os.File
	var infos [2]os.FileInfo
	for i, name := range []string{a, b} {
		file, err := rootfs.Open(name)
		if err != nil {
			return false
		}
		defer file.Close()
		if infos[i], err = file.Stat(); err != nil {
			return false
		}
		files[i] = file
	}
	if infos[0].Size() != infos[1].Size() {
		return false
	}
	const piece = 1 << 20
	first, second := make([]byte, piece), make([]byte, piece)
	for left := infos[0].Size(); left > 0; left -= piece {
		n := min(left, piece)
		_, errFirst := io.ReadFull(files[0], first[:n])
		_, errSecond := io.ReadFull(files[1], second[:n])
		if ctx.Err() != nil || errFirst != nil || errSecond != nil || !bytes.Equal(first[:n], second[:n]) {
			return false
		}
	}
	return true
}
