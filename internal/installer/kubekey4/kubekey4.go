// Package kubekey4 is KubeKey 4. Its rules are not copied here: the playbooks in the user's own kk are evaluated.
// Only what kk's Go code, kubeadm and Helm add to them is written by hand.
package kubekey4

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/report"
)

type kubeKey struct {
	*kubekey.Bundle
	program kk
	// workDir is the value of kk's --workdir. It is empty for kk's default.
	workDir string
}

// Open reads kk, its config and its inventory.
func Open(ctx context.Context, request installer.Request) (installer.Installer, error) {
	program, err := readProgram(ctx, request)
	if err != nil {
		return nil, err
	}
	return open(ctx, request, program)
}

func open(ctx context.Context, request installer.Request, program kk) (*kubeKey, error) {
	bundle, err := kubekey.Open(ctx, request, kubekey.Version4)
	if err != nil {
		return nil, err
	}
	return &kubeKey{Bundle: bundle, program: program}, nil
}

// evaluated is one install, with what its playbook would do.
type evaluated struct {
	*kubeKey
	*playbook.Result
	plan  *installer.Plan
	nodes []*facts.Node
	hosts map[string]kubekey.Host
	// config and inventory are the specs of those files.
	config, inventory playbook.Vars
	// looked is set once the work folder and the artifact can be read.
	looked bool
}

func (k *kubeKey) Plan(ctx context.Context, nodes []*facts.Node) (*installer.Plan, error) {
	plan, hosts := k.NewPlan(nodes)
	plan.Release = k.program.release
	plan.NotCovered = installer.NotCoveredWithKubeadm()
	plan.IgnoresISO = k.program.isBefore("v4.0.5")
	e := &evaluated{kubeKey: k, plan: plan, nodes: nodes, hosts: map[string]kubekey.Host{}}
	for _, host := range hosts {
		e.hosts[host.Name] = host
	}
	if k.Parsed == nil || !e.readSpecs() {
		return plan, k.LookAtWorkFolder(ctx, plan, nodes)
	}
	if err := e.look(ctx); err != nil {
		return nil, err
	}
	if k.program.files == nil {
		e.explainNoProgram()
		return plan, nil
	}
	if e.looked { // what the artifact holds changes the push, but not the files that are opened
		e.evaluate(ctx)
	}
	e.reportEvents()
	e.checkConfig()
	e.checkController()
	if !e.Stopped && e.looked {
		e.planSupplies(ctx)
	}
	return plan, ctx.Err()
}

// look finds the work folder, and reads it or the artifact for the files that the install opens.
func (e *evaluated) look(ctx context.Context) error {
	for _, search := range []bool{false, true} {
		if search && !e.findWorkDir() {
			break
		}
		e.looked, e.plan.Needs, e.plan.Places = false, nil, nil
		e.evaluate(ctx)
		e.planNodes()
		if !e.chooseWorkFolder() {
			return nil
		}
		e.listFiles()
		if err := e.LookAtWorkFolder(ctx, e.plan, e.nodes); err != nil {
			return err
		}
		e.looked = true
	}
	return nil
}

// checkController leaves to the demands on a node what they cover too.
func (e *evaluated) checkController() {
	if !e.IsOnController(e.nodes) {
		return
	}
	e.CheckController(e.plan)
	if !slices.ContainsFunc(e.nodes, (*facts.Node).IsThisMachine) {
		kubekey.CheckLocalHost(e.plan, rootfs.Live, os.Getenv("SHELL"), "sudo", "tar")
	}
}

// planSupplies lists the container images, says where everything comes from, and how it is installed.
func (e *evaluated) planSupplies(ctx context.Context) {
	origins := e.findOrigins(ctx)
	e.addFileSources(origins)
	e.listImages(ctx, origins)
	push := e.planPush(ctx)
	e.planRegistry(push, e.readStore(ctx, push, origins))
	e.checkArtifact(ctx)
	e.planSteps(push)
	e.planKubeSphere()
	e.plan.ImageStore, e.plan.AlwaysUnpacks = imageStore{e, push}, !e.program.hasFetchSwitch()
}

func (e *evaluated) explainNoProgram() {
	if e.Top == "" {
		return
	}
	reason := words.Sprintf("kk is not in the bundle, so what kk needs was not checked. Put kk, or a link to it, into %s.", e.Top)
	for _, id := range []report.ID{report.Config, report.Binaries, report.ContainerImages, report.Registry} {
		e.plan.NotChecked(id, "kk", reason, report.Again(report.Here, report.Rerun{Verb: report.Check}))
	}
}

// setting returns a setting as the controller has it, as text.
func (e *evaluated) setting(key string) string {
	return playbook.Text(e.Settings(playbook.Localhost), key)
}

// binaryDir is the absolute path of the work folder, as the playbooks spell it.
func (e *evaluated) binaryDir() string {
	if folder := e.setting("binary_dir"); folder != "" {
		return path.Clean(folder)
	}
	return filepath.Join(e.setting("work_dir"), "kubekey")
}

// nodeNames returns the names that hosts have in the report.
func (e *evaluated) nodeNames(hosts []string) []string {
	listed := make(kubekey.Hosts, len(hosts))
	for i, name := range hosts {
		listed[i] = e.hosts[name]
		listed[i].Name = name
	}
	return listed.NodeNames()
}
