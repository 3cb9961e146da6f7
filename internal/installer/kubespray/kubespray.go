// Package kubespray asks a checkout of Kubespray what an install will need, through the site's own Ansible.
//
// The plugin in the folder playbook loads cluster.yml and goes through it with the facts that gapready has of the nodes.
// It evaluates variables, conditions and assertions, and runs no task.
package kubespray

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/ansible/inventory"
	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

// JumpHost is the name of the host through which Kubespray reaches the others.
const JumpHost = "bastion"

var inventoryPatterns = []string{"inventory/*/*.ini", "inventory/*/hosts", "inventory/*/hosts.y*ml", "inventory/*/inventory.y*ml"}

// Installer is a checkout of Kubespray, with the inventory that it will be given.
type Installer struct {
	request installer.Request
	// checkout has no path when the bundle has none.
	checkout checkout
	// last is kept, because an evaluation takes seconds.
	last *evaluation
}

// Open finds the checkout. It runs nothing.
func Open(_ context.Context, request installer.Request) (installer.Installer, error) {
	if request.Config != "" {
		return nil, words.Errorf("--config takes KubeKey's config, but the profile is %s", request.Profile.Name)
	}
	return &Installer{request: request, checkout: findCheckout(request)}, nil
}

// Close has nothing to remove.
func (*Installer) Close() {}

// Inventories returns the checkout's inventories that have hosts. Kubespray's own example for one machine is left out.
func (i *Installer) Inventories(context.Context) ([]string, error) {
	if i.checkout.path == "" {
		return nil, nil
	}
	var paths []string
	for _, pattern := range inventoryPatterns {
		names, _ := fs.Glob(os.DirFS(i.checkout.path), pattern) // the patterns are valid
		for _, name := range names {
			if !i.isSample(name) {
				paths = append(paths, filepath.Join(i.checkout.path, name))
			}
		}
	}
	slices.Sort(paths)
	return paths, nil
}

// isSample is false for a file that cannot be read, so that the run says what is wrong with it.
func (i *Installer) isSample(name string) bool {
	file, err := inventory.Read(filepath.Join(i.checkout.path, name))
	if err != nil {
		return false
	}
	hosts, err := inventory.Hosts(name, file.Text)
	isLocalExample := name == "inventory/local/hosts.ini" && len(hosts) == 1 && hosts[0].Name == "node1" && hosts[0].Local
	return err == nil && (len(hosts) == 0 || isLocalExample)
}

// Plan has the site's own Ansible evaluate the checkout. No node is contacted.
func (i *Installer) Plan(ctx context.Context, nodes []*facts.Node) (*installer.Plan, error) {
	plan := &installer.Plan{Release: i.checkout.release, Nodes: map[string]installer.Node{}, Findings: i.checkout.findings()}
	for _, node := range nodes {
		plan.Nodes[node.Name] = installer.Node{UpdatesAptLists: lacksPythonApt(node)}
	}
	defer keepChosen(plan, nodes)
	plan.Home, plan.PythonModules = i.checkout.path, i.checkout.modules
	if plan.Home != "" && plan.Home == i.request.Top {
		plan.Repositories = besideCheckout
	}
	hosts, whyNot := i.inventory(ctx)
	if hosts == "" {
		whyNot.NotCovered = notEvaluated()
		plan.Findings = append(plan.Findings, whyNot)
		i.markIdle(ctx, plan, nodes)
		return plan, nil
	}
	result, err := i.evaluate(ctx, hosts, nodes)
	if err != nil {
		return nil, err
	}
	if len(result.Kinds) == 0 {
		i.markIdle(ctx, plan, nodes)
	}
	site := &site{request: i.request, checkout: i.checkout, inventory: hosts, plan: plan, answer: result, nodes: map[string]*facts.Node{}}
	for _, node := range nodes {
		if wasRead(node) {
			site.nodes[node.Name] = node
		}
	}
	site.fillPlan(nodes)
	return plan, nil
}

// notEvaluated is what a run on one node leaves out.
func notEvaluated() string { return words.Sprintf("Kubespray's settings, files and container images") }

// inventory returns the inventory to evaluate, or else the finding that says why there is none.
func (i *Installer) inventory(ctx context.Context) (string, report.Finding) {
	if i.checkout.path == "" {
		reason := words.Sprintf("No checkout of Kubespray was read, so its files and container images are not known. The packages are those of its default settings.")
		return "", report.NotChecked(report.Config, reason, report.Again(report.Here, report.Rerun{Verb: report.Check, Bundle: "CHECKOUT"}))
	}
	if named := i.request.Inventory; named != "" {
		if path, err := filepath.Abs(named); err == nil && !inventory.IsHostList(named) {
			return path, report.Finding{}
		}
	} else if own, _ := i.Inventories(ctx); len(own) == 1 {
		return own[0], report.Finding{}
	}
	reason := words.Sprintf("No inventory was read, so Kubespray's files and container images are not known. The packages are those of its default settings.")
	return "", report.NotChecked(report.Config, reason, report.Again(report.Here, report.Rerun{Verb: report.Check, Inventory: "INVENTORY"}))
}

// site turns the answer of an evaluation into a plan.
type site struct {
	request   installer.Request
	checkout  checkout
	inventory string
	answer    *answer
	// nodes are those that were read, by name.
	nodes map[string]*facts.Node
	plan  *installer.Plan
	// pullsHere is set when an image is not in the cache, and the controller is to pull it.
	pullsHere bool
}

func (s *site) add(findings ...report.Finding) {
	s.plan.Findings = append(s.plan.Findings, findings...)
}

func (s *site) fillPlan(nodes []*facts.Node) {
	s.addRefusals()
	s.addNodes(nodes)
	s.addDemands()
	s.checkComponents()
	s.checkRuntimeConfigs()
	s.addNeeds()
	s.checkController(nodes)
	s.checkProxy()
	s.addUnlisted()
	s.plan.Steps = s.steps()
	s.plan.NotCovered = []string{words.Sprintf("the commands that Kubespray runs on the nodes")}
	for i := range s.plan.Findings {
		s.answer.mask(&s.plan.Findings[i])
	}
}

// namesOf returns the hosts of a kind that this run is about.
func (s *site) namesOf(kind *kind) []string {
	var names []string
	for _, host := range kind.Hosts {
		if s.nodes[host.Name] != nil || len(s.nodes) == 0 {
			names = lists.AppendNew(names, host.Name)
		}
	}
	return names
}

func (s *site) steps() []installer.Step {
	var steps []installer.Step
	if folder, err := filepath.Rel(s.request.Top, s.checkout.path); err == nil && folder != "." {
		steps = append(steps, installer.Step{Args: []string{"cd", folder}})
	}
	hosts := s.inventory
	if inside, err := filepath.Rel(s.checkout.path, hosts); err == nil && filepath.IsLocal(inside) {
		hosts = inside
	}
	args := []string{"ansible-playbook", "-i", hosts, "--become"}
	for _, variables := range s.request.ExtraVars {
		args = append(args, "-e", secret.HideInVariables(absoluteVariables(variables)))
	}
	if file := s.request.VaultPasswordFile; file != "" {
		args = append(args, "--vault-password-file", absolute(file))
	}
	return append(steps, installer.Step{Args: append(args, "cluster.yml")})
}
