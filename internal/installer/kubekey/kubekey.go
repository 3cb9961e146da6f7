// Package kubekey has what KubeKey 3 and 4 share: finding the config, matching its hosts to nodes, and the work folder.
// It never runs kk.
package kubekey

import (
	"context"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock/files"
)

// Version is a major version of KubeKey.
type Version struct {
	profile, releasePrefix string
	// kinds are those of its config's documents. The first lists the hosts.
	kinds []config.Kind
}

// The major versions. KubeKey 2 has the formats of version 3.
var (
	Version3 = Version{"kubekey-3", "3.", []config.Kind{config.Cluster}}
	Version4 = Version{"kubekey-4", "4.", []config.Kind{config.Inventory, config.Variables}}
)

// Bundle is the folder in which kk is run. It has all of an installer.Installer but Plan.
type Bundle struct {
	installer.Request
	// Files has the file that was taken for each kind of document. Parsed is what they say, and nil if there is none to use.
	Files  map[config.Kind]File
	Parsed *config.Config
	Work   *files.Folder

	version Version
	// unusable is why kk cannot read the files.
	unusable error
	// sample is the name of a config that was passed over, since it still has kk's example hosts.
	sample string
}

// Open finds and reads the config.
func Open(ctx context.Context, request installer.Request, version Version) (*Bundle, error) {
	work := &files.Folder{Top: request.Top, Dir: request.Profile.Artifact.Into, Profile: request.Profile, Deep: request.Deep, Meter: request.Meter}
	b := &Bundle{Request: request, Files: map[config.Kind]File{}, Work: work, version: version}
	return b, b.findConfig(ctx)
}

// Inventories returns the file that lists the hosts, if there is one.
func (b *Bundle) Inventories(context.Context) ([]string, error) {
	file, found := b.Files[b.version.kinds[0]]
	if !found || b.unusable != nil {
		return nil, b.unusable
	}
	return []string{b.Path(file.Name)}, nil
}

// Close drops the copies of packed ISOs.
func (b *Bundle) Close() { b.Work.Close() }

// Path takes a name as kk does when it is run at the top of the bundle.
func (b *Bundle) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(b.Top, name)
}

// NewPlan starts a plan with what is wrong with the config as a file, and matches its hosts to the nodes.
func (b *Bundle) NewPlan(nodes []*facts.Node) (*installer.Plan, Hosts) {
	plan := &installer.Plan{Nodes: map[string]installer.Node{}}
	if b.Parsed == nil {
		b.explainNoConfig(plan)
		return plan, nil
	}
	for _, kind := range b.version.kinds {
		if file := b.Files[kind]; file.misencoded {
			plan.Fail(report.Config, "encoding", words.Sprintf("%s cannot read %s, which is not UTF-8. Save the whole file as UTF-8, comments too.", b.Profile.Title, file.Name))
		}
	}
	for _, member := range b.Parsed.UnknownMembers {
		plan.Fail(report.Config, member.Role+"/"+member.Name, words.Sprintf("%s is in the role %s, but is not among the hosts.", member.Name, member.Role))
	}
	hosts := b.matchHosts(nodes)
	plan.OtherHosts = b.otherHosts(hosts)
	return plan, hosts
}

func (b *Bundle) explainNoConfig(plan *installer.Plan) {
	reason := words.Sprintf("The bundle has no config at its top.")
	switch {
	case b.unusable != nil:
		plan.Fail(report.Config, "", words.Sprintf("%s will stop: %v.", b.Profile.Title, b.unusable))
		return
	case b.Top == "":
		return
	case b.sample != "":
		reason = words.Sprintf("%s still lists the example hosts that kk wrote. Put your own hosts in their place.", b.sample)
	}
	for _, id := range []report.ID{report.Config, report.Binaries, report.ContainerImages, report.Registry, report.Prerequisites} {
		plan.NotChecked(id, "", reason, report.Again(report.Here, report.Rerun{Verb: report.Check, Config: "FILE"}))
	}
}

// LookAtWorkFolder fills in the plan's work folder, and makes it a place for files. The plan must have its nodes, and the files among its needs.
func (b *Bundle) LookAtWorkFolder(ctx context.Context, plan *installer.Plan, nodes []*facts.Node) (err error) {
	if b.Top == "" {
		return nil
	}
	plan.WorkFolder.WorkDir = b.Work.Dir
	var isos []string
	if b.Parsed != nil {
		isos = plan.ISOPaths(b.Profile, nodes)
	}
	plan.WorkFolder, err = b.Work.Look(ctx, plan.Needs, isos)
	plan.Places = append(plan.Places, b.Work)
	return err
}

// Setting is the advice to give a key under spec a value, which is YAML.
func (b *Bundle) Setting(key, value string) string {
	file := b.Files[b.version.kinds[len(b.version.kinds)-1]]
	if file.Name == "" {
		return words.Sprintf("In a config, set spec.%s to %s", key, value)
	}
	return words.Sprintf("In %s, set spec.%s to %s", file.Name, key, value)
}
