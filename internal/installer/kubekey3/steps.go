package kubekey3

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/stock/images/store"
)

// planSteps lists the commands that install. A release that is not known gets none, since its flags may be others.
func (c *cluster) planSteps(images *store.Store) {
	if c.program.release == "" {
		return
	}
	plan := c.plan
	plan.CanSkipPackages = true
	plan.PackagesNeedArtifact = true
	config := []string{"-f", c.configFile().Name}
	var artifact []string
	if len(plan.WorkFolder.Artifacts) > 0 {
		artifact = []string{"-a", plan.WorkFolder.Artifacts[0].Name}
	}
	if len(c.registryHosts) > 0 {
		plan.Steps = append(plan.Steps, installer.Step{Args: slices.Concat([]string{"./kk", "init", "registry"}, config, artifact)})
	}
	if c.installsHarbor() {
		plan.Steps = append(plan.Steps, c.createProjects(images.Pushed())...)
	}
	create := installer.Step{Args: slices.Concat([]string{"./kk", "create", "cluster"}, config, artifact), ForPackages: []string{"--with-packages"}}
	if c.configuresOpenEBS() {
		create.Args = append(create.Args, "--with-local-storage")
	}
	switch hasImages := len(images.Images) > 0; {
	case artifact == nil:
		create.ForPackages = []string{"-a", "ARTIFACT.tar.gz", "--with-packages"}
		if hasImages {
			push := slices.Concat([]string{"./kk", "artifact", "images", "push"}, config, []string{"--images-dir", path.Join(c.Work.Dir, "images")})
			plan.Steps = append(plan.Steps, installer.Step{Args: push})
		}
	case !hasImages: // kk stops when it finds no index to push from
		create.Args = append(create.Args, "--skip-push-images")
	}
	plan.Steps = append(plan.Steps, create)
}

// createProjects returns the commands that make Harbor's projects. kk 3 makes none, and cannot push without them.
func (c *cluster) createProjects(pushed []string) (steps []installer.Step) {
	var projects []string
	for _, name := range pushed {
		projects = lists.AppendNew(projects, strings.Split(name, "/")[1])
	}
	for _, project := range projects {
		body, _ := json.Marshal(map[string]any{"project_name": project, "public": true}) // text and a truth value always encode
		steps = append(steps, installer.Step{
			Title: words.Sprintf("Create Harbor's projects. curl asks for the password of admin:"),
			Args: []string{
				"curl", "--cacert", path.Join(c.Work.Dir, "pki/registry/ca.pem"), "-u", "admin", "-H", "Content-Type: application/json",
				"-d", string(body), "https://" + c.registryHost() + "/api/v2.0/projects",
			},
		})
	}
	return steps
}
