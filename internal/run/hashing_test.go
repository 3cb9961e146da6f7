package run_test

import (
	"sync/atomic"
	"testing"

	"github.com/gapready/gapready/internal/demo"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/run"
)

func TestFixLooksTwiceAndHashesOnce(t *testing.T) {
	scene, err := demo.Build(t.Context(), t.TempDir())
	rig.Must(t, err)
	options := run.Options{Bundle: scene.Bundle, Facts: []string{scene.Facts}, Deep: true, Journal: run.Journal{StateDir: t.TempDir()}}
	var read atomic.Int64
	meter := func(string, int64) (func(int64), func()) { return func(n int64) { read.Add(n) }, func() {} }
	progress := run.Progress{Bytes: meter, Items: meter}

	_, err = run.Check(t.Context(), options, progress)
	rig.Must(t, err)
	byCheck := read.Swap(0)
	fixed, err := run.Fix(t.Context(), options, progress)
	rig.Must(t, err)
	if byCheck == 0 || read.Load() != byCheck || len(fixed.Changes) == 0 {
		t.Errorf("check hashed %d bytes, and fix %d, with the changes %v", byCheck, read.Load(), fixed.Changes)
	}
}
