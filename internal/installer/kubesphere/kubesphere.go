// Package kubesphere is KubeSphere 2's offline installer. Its profile has the ISO names, the packages and the Python that it needs.
package kubesphere

import (
	"context"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
)

type bundle struct {
	installer.Request
	hosts hostsFile
}

// Open reads conf/hosts.ini, if the bundle has one.
func Open(_ context.Context, request installer.Request) (installer.Installer, error) {
	if request.Config != "" {
		return nil, words.Errorf("--config takes KubeKey's config, but the profile is %s", request.Profile.Name)
	}
	b := &bundle{Request: request}
	if request.Top != "" {
		b.hosts = readHosts(filepath.Join(request.Top, hostsName))
	}
	return b, nil
}

func (b *bundle) Plan(ctx context.Context, nodes []*facts.Node) (*installer.Plan, error) {
	if b.Top == "" {
		return &installer.Plan{}, nil
	}
	return stall.While(ctx, b.Top, func() (*installer.Plan, error) {
		// The installer's scripts are no longer published, so what they take from these places is not known.
		plan := &installer.Plan{NotCovered: []string{words.Sprintf("which files k8s.iso holds"), words.Sprintf("which container images Repos/ holds")}}
		b.hosts.addTo(plan, nodes)
		b.checkController(plan)
		b.addDemands(plan, nodes)
		b.checkImages(plan)
		if rootfs.IsFile(filepath.Join(b.Top, "scripts", "install.sh")) {
			plan.Steps = []installer.Step{{Args: []string{"cd", "scripts"}}, {Args: []string{"./install.sh"}}}
		}
		return plan, nil
	})
}

func (b *bundle) Close() {}
