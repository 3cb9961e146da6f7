package fetch

import (
	"context"
	"path"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/carry"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/fetch/download"
	"github.com/gapready/gapready/internal/fetch/pick"
	"github.com/gapready/gapready/internal/fetch/source"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/site"
	"github.com/gapready/gapready/iso"
)

// This file has the packages of a trip. They are only those that the bundle's ISO lacks; fix merges the two.

func (c *carrier) choosePackages(ctx context.Context, reader *source.Reader, lacking *site.Site) {
	for _, stored := range lacking.Systems {
		system := System{Release: stored.Release, Index: stored.Index()}
		for _, r := range stored.Requests {
			request := deps.Request{Manager: r.Manager, Arch: stored.Release.Arch, Wanted: r.Wanted, Optional: r.Optional, SkipInstalled: r.SkipInstalled, Weak: r.Weak}
			system.Nodes = append(system.Nodes, pick.Node{Names: r.Nodes, Installed: lacking.Node(r.Nodes[0]).Installed, Request: request})
		}
		p := &plan{Outcome: Outcome{System: system}}
		p.Err = p.choose(ctx, reader, len(lacking.Systems) > 1)
		c.Systems = append(c.Systems, &p.Outcome)
		if p.Err == nil && len(p.Added) > 0 {
			c.plans = append(c.plans, p)
		}
	}
}

func (c *carrier) packageTransfers() (transfers []transfer) {
	for _, p := range c.plans {
		failed := &DownloadError{}
		for _, pkg := range p.Added {
			get := func(ctx context.Context, count func(int64)) (download.File, error) {
				return p.getPackage(ctx, c.folder, pkg, count)
			}
			transfers = append(transfers, transfer{pkg.Size, get, func(got result) {
				p.downloaded = append(p.downloaded, got.listed(pkg))
				if got.err != nil {
					failed.Failures = append(failed.Failures, got.err)
					p.Err = failed
				}
			}})
		}
	}
	return transfers
}

// repository returns the downloaded packages with an index, in a folder of their own.
func (p *plan) repository(ctx context.Context) (carry.Repository, []iso.Entry, error) {
	system := p.System.Release
	folder := path.Join("packages", choose.SystemName(system.ID, system.Series, system.Arch))
	entries, notes, err := pack.Entries(ctx, pack.Options{Listed: p.downloaded, Modules: p.modules})
	p.Notes = append(p.Notes, notes...)
	for i := range entries {
		entries[i].Path = path.Join(folder, entries[i].Path)
	}
	return carry.Repository{ID: system.ID, Series: system.Series, Arch: system.Arch, Folder: folder}, entries, err
}

// proveCarried resolves the nodes against the bundle's index and the finished ISO together.
func (p *plan) proveCarried(ctx context.Context, written *carry.ISO) error {
	listed := written.RepositoryFor(p.System.Release)
	if listed == nil {
		return words.Errorf("it cannot be read after writing")
	}
	files, repository, err := written.ReadRepository(ctx, *listed)
	if err != nil {
		return err
	}
	return p.proveWith(files, deps.Merge(p.System.Release.Family, repository.Index, p.System.Index))
}
