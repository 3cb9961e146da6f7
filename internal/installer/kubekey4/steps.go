package kubekey4

import (
	"context"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock/images"
)

// push is how the images of the work folder get into the registry.
type push struct {
	// events has one for each image.
	events []playbook.Event
	arches []string
	// settings are those of the run that pushes.
	settings playbook.Vars
	// separate is set when that is a command of its own, and withInventory when the inventory has settings for it.
	separate, withInventory bool
}

// planPush takes the install's own push, or else that of kk artifact images.
func (e *evaluated) planPush(ctx context.Context) (p push) {
	p.settings = e.Settings(playbook.Localhost)
	if host := e.registryHost(); host == "" || images.IsPublic(host) {
		return p
	}
	result := e.Result
	if len(result.Of(playbook.Pushes)) == 0 && !e.installsRegistry() && len(e.Work.Glob("images/blobs/*")) > 0 {
		input := e.input(pushPlaybook)
		input.Tags, input.Only = []string{"push"}, playbook.Localhost
		p.withInventory = e.inventory["vars"] != nil || playbook.Value(e.inventory, "hosts.localhost") != nil
		if !p.withInventory {
			input.Inventory = localInventory()
		}
		result, p.separate = playbook.Evaluate(ctx, input), true
		p.settings = result.Settings(playbook.Localhost)
		e.reportTasks(result.Events)
	}
	for _, event := range result.Of(playbook.Pushes) {
		if !slices.ContainsFunc(p.events, func(earlier playbook.Event) bool { return earlier.Path == event.Path }) {
			p.events = append(p.events, event)
		}
	}
	p.arches = playbook.Texts(p.settings, "download.arch")
	if !e.program.hasFetchSwitch() { // it pushes every arch that it has
		p.arches = lists.AppendNew(p.arches, "amd64", "arm64")
	}
	return p
}

// artifact returns the one that kk is given, or "". With -a, kk unpacks on every run, and that replaces a link to an ISO.
// So it is named only while it is packed, unless kk would go online without it.
func (e *evaluated) artifact() string {
	if found := e.plan.WorkFolder.Artifacts; len(found) > 0 && (!found[0].Unpacked || !e.program.hasFetchSwitch()) {
		return found[0].Name
	}
	return ""
}

func (e *evaluated) checkArtifact(ctx context.Context) {
	name, wanted := e.artifact(), e.setting("download.artifact_md5")
	switch {
	case name == "" && !e.program.hasFetchSwitch():
		e.plan.NotChecked(report.Artifact, "", words.Sprintf("kk %s downloads from the internet unless it is given an artifact. Put the artifact, or a link to it, at the top of the bundle.", e.program.release),
			report.Again(report.Here, report.Rerun{Verb: report.Check}))
	case name == "" || wanted == "":
	case !e.Deep:
		e.plan.NotChecked(report.Artifact, "md5", words.Sprintf("The MD5 checksum of %s, which the config requires, was not verified.", name),
			report.Again(report.Here, report.Rerun{Verb: report.Check, Deep: true}))
	default:
		if sum := e.Work.MD5(ctx, name); sum == "" {
			e.plan.NotChecked(report.Artifact, "md5", words.Sprintf("%s could not be read to verify its MD5 checksum.", name), report.Remedy{})
		} else if sum != strings.TrimSpace(wanted) {
			e.plan.Fail(report.Artifact, "md5", words.Sprintf("The MD5 checksum of %s is %s, and the config requires %s.", name, sum, wanted))
		}
	}
}

// planSteps lists the commands that install. They are the runs that were evaluated.
func (e *evaluated) planSteps(p push) {
	var inventory, flags []string
	if file, found := e.Files[config.Inventory]; found {
		inventory = []string{"-i", file.Name}
	}
	if file, found := e.Files[config.Variables]; found {
		flags = append(flags, "-c", file.Name)
	}
	if e.workDir != "" {
		flags = append(flags, "--workdir", e.workDir)
	}
	if e.artifact() != "" {
		flags = append(flags, "-a", e.artifact())
	}
	if e.program.hasFetchSwitch() {
		flags = append(flags, "--set", "download.fetch=false")
	}
	if !e.program.hasFetchSwitch() || e.artifact() == "" && e.Parsed.Settings.Text("download.artifact_file") != "" {
		flags = append(flags, "--set", "download.artifact_file="+e.artifact())
	}
	// A release that is not known may have another default.
	if playbook.Value(e.config, "kubernetes.kube_version") == nil && !e.program.isKnown() {
		flags = append(flags, "--set", "kubernetes.kube_version="+e.program.defaultKubernetes())
	}
	if p.separate && len(p.events) > 0 {
		args := []string{"./kk", "artifact", "images", "--push"}
		if p.withInventory {
			args = append(args, inventory...)
		}
		e.plan.Steps = append(e.plan.Steps, installer.Step{Args: append(args, flags...)})
	}
	e.plan.Steps = append(e.plan.Steps, installer.Step{Args: slices.Concat([]string{"./kk", "create", "cluster"}, inventory, flags)})
}
