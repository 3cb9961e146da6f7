package gather

import (
	"context"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/words"
)

// errNoBundle is the error for a folder that is no bundle. If the folder lies inside one, it names that.
func errNoBundle(ctx context.Context, dir string) error {
	// Further up, a folder is more likely to match by chance than to be meant.
	const levels = 3
	above := dir
	for range levels {
		above = filepath.Dir(above)
		if manifest, _ := Recognise(ctx, above); manifest != nil { // a folder that several installers match is none's
			return words.Errorf("%s is inside the %s bundle; run this command in %s", dir, manifest.Title, above)
		}
	}
	return words.Errorf("cannot use %s as the bundle: it holds no ISO or package repository, and no installer was recognised; on a node without the bundle, run `gapready check --node-only`", dir)
}
