// Package kubekey4 is KubeKey 4.
package kubekey4

import (
	"context"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/report"
)

type kubeKey struct{ *kubekey.Bundle }

// Open reads the bundle's config and inventory.
func Open(ctx context.Context, request installer.Request) (installer.Installer, error) {
	bundle, err := kubekey.Open(ctx, request, kubekey.Version4)
	if err != nil {
		return nil, err
	}
	return &kubeKey{bundle}, nil
}

func (k *kubeKey) Plan(ctx context.Context, nodes []*facts.Node) (*installer.Plan, error) {
	plan, _ := k.NewPlan(nodes)
	if k.Parsed != nil {
		plan.NotChecked(report.Binaries, "", words.Sprintf("The playbooks in kk were not read."), report.Remedy{})
	}
	return plan, k.LookAtWorkFolder(ctx, plan, nodes)
}
