// Package kubekey3 is KubeKey 3. Its defaults are constants that cannot be read from the kk binary, so they are tables here.
// Only its checksums are read from the user's own kk.
package kubekey3

import (
	"context"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/report"
)

type kubeKey struct {
	*kubekey.Bundle
	program program
}

// Open reads kk and its config.
func Open(ctx context.Context, request installer.Request) (installer.Installer, error) {
	program, err := readProgram(request)
	if err != nil {
		return nil, err
	}
	bundle, err := kubekey.Open(ctx, request, kubekey.Version3)
	if err != nil {
		return nil, err
	}
	return &kubeKey{bundle, program}, nil
}

func (k *kubeKey) Plan(ctx context.Context, nodes []*facts.Node) (*installer.Plan, error) {
	plan, hosts := k.NewPlan(nodes)
	plan.Release = k.program.release
	if k.Parsed == nil {
		return plan, k.LookAtWorkFolder(ctx, plan, nodes)
	}
	c := k.newCluster(plan, hosts, nodes)
	plan.NotCovered = installer.NotCoveredWithKubeadm()
	c.planNodes()
	c.connectNodes()
	c.checkConfig(ctx)
	c.checkOwnRegistry(ctx)
	if k.Top == "" {
		return plan, nil
	}
	c.checkKeptCertificates()
	if k.IsOnController(nodes) {
		k.CheckController(plan)
	}
	c.listNeeds()
	if err := k.LookAtWorkFolder(ctx, plan, nodes); err != nil {
		return nil, err
	}
	images := c.readStore(ctx)
	c.planRegistry(images)
	c.planSteps(images)
	c.planKubeSphere()
	plan.ImageStore = imageStore{c}
	return plan, nil
}

// planNodes says what kk will do on each node. A node that is none of the hosts is treated as a host without a special role.
func (c *cluster) planNodes() {
	for _, node := range c.nodes {
		var host kubekey.Host
		if found := c.hosts.Of(node); found != nil {
			host = *found
		}
		c.plan.Nodes[node.Name] = installer.Node{
			Idle: host.Idle, Arch: host.Arch, Packages: c.extraPackages(node), Demands: c.demandsOn(host),
		}
	}
}

// listNeeds lists the binaries and container images, or says why they are not known.
func (c *cluster) listNeeds() {
	var reason string
	var next report.Remedy
	switch {
	case c.program.release == "":
		reason = words.Sprintf("The files that kk needs were not checked. gapready knows kk %s to %s, and could not identify this kk as one of them.", releases[0].name, releases[len(releases)-1].name)
		next = report.Again(report.Here, report.Rerun{Verb: report.Check, InstallerVersion: "VERSION"})
	case c.distribution != "kubernetes":
		reason = words.Sprintf("gapready does not know what kk needs to install %s.", c.distribution)
	default:
		c.listBinaries()
		c.listImages()
		return
	}
	c.plan.NotChecked(report.Binaries, "", reason, next)
	c.plan.NotChecked(report.ContainerImages, "", reason, next)
}
