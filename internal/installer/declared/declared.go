// Package declared is an installer that a profile describes whole: its ISOs, packages, leftovers and Python.
package declared

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/stock/files"
)

type declared struct {
	installer.Request
	work *files.Folder
}

// Open refuses a config, which a profile has no way to read.
func Open(_ context.Context, request installer.Request) (installer.Installer, error) {
	if request.Config != "" {
		return nil, words.Errorf("--config takes KubeKey's config, but the profile is %s", request.Profile.Name)
	}
	work := &files.Folder{Top: request.Top, Dir: request.Profile.Artifact.Into, Profile: request.Profile, Meter: request.Meter}
	return &declared{request, work}, nil
}

func (d *declared) Inventories(ctx context.Context) ([]string, error) {
	if d.Top == "" {
		return nil, nil
	}
	return stall.Do(ctx, func() (paths []string, _ error) {
		for _, pattern := range d.Profile.Inventories {
			names, _ := fs.Glob(os.DirFS(d.Top), pattern) // the profile's patterns were checked when it was read
			for _, name := range names {
				paths = append(paths, filepath.Join(d.Top, name))
			}
		}
		return paths, nil
	})
}

func (d *declared) Plan(ctx context.Context, _ []*facts.Node) (plan *installer.Plan, err error) {
	plan = &installer.Plan{}
	if d.Top != "" && d.work.Dir != "" {
		plan.WorkFolder, err = d.work.Look(ctx, nil, nil)
	}
	return plan, err
}

func (d *declared) Close() { d.work.Close() }
