package change

import (
	"context"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/change/plan"
)

func (p *preparation) addCopy(c plan.Change) error {
	source, _, err := p.findImage(c.After.Target, false)
	if err != nil {
		return err
	}
	original, err := p.stat(source)
	if err != nil {
		return err
	}
	c.After = plan.State{Type: plan.File, Target: source, Size: original.Size, Mode: extractedMode}
	if err := p.reserve(filepath.Dir(c.Path), []member{{State: c.After}}); err != nil {
		return err
	}
	return p.addPlace(c)
}

// copyISO makes the copy that planned describes, durably, and returns it with its checksum.
func copyISO(ctx context.Context, planned plan.State, to string, progress func(string, int64, int64)) (plan.State, error) {
	source := planned.Target
	bar := &meter{total: planned.Size, report: func(done, total int64) {
		if progress != nil {
			progress(source, done, total)
		}
	}}
	made, err := copyMember(ctx, rootfs.Root(filepath.Dir(source)), member{filepath.Base(source), planned}, to, bar)
	if err != nil {
		return planned, err
	}
	made.Target = source
	file, err := rootfs.Open(to)
	if err != nil {
		return made, err
	}
	defer file.Close()
	return made, file.Sync()
}
