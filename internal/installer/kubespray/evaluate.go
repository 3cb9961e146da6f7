package kubespray

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// evaluationTimeout is ample for a hundred kinds of host. One kind takes a few seconds.
const evaluationTimeout = 15 * time.Minute

//go:embed playbook/playbook.yml playbook/action_plugins/*.py playbook/dryrun/*.py
var playbook embed.FS

// question is what the plugin is asked.
type question struct {
	Checkout string               `json:"checkout"`
	Nodes    map[string]nodeFacts `json:"nodes"`
	// Assumed stands for each host that was not read.
	Assumed nodeFacts `json:"assumed"`
}

// answer is what the plugin found. It holds passwords.
type answer struct {
	Kinds    []*kind   `json:"kinds"`
	Failures []failure `json:"failures"`
	// Error is Ansible's own text, if it could not load the inventory or the playbook. It may quote a password.
	Error string `json:"error"`
	// Unexpected is set when the Error is no error of Ansible's, so that the install may not have it.
	Unexpected bool `json:"unexpected"`
	// Vaulted are all the values that came from a vault, and Passwords those of them that are named like one.
	Vaulted   []string `json:"vaulted"`
	Passwords []string `json:"passwords"`

	ansibleVersion string
	// notRun is why Ansible could not be started, or was stopped.
	notRun error
}

// kind is hosts that have the same groups, settings and system.
type kind struct {
	Hosts []struct {
		Name    string `json:"name"`
		Address string `json:"address"`
		// IP is the host's address in the cluster, if the inventory gives one.
		IP string `json:"ip"`
		// AccessIP is the address at which the other hosts reach it.
		AccessIP string `json:"access_ip"`
		// Python is its ansible_python_interpreter.
		Python string `json:"python"`
		// Labels and Taints are its node_labels and node_taints, unless a template makes them.
		Labels setting `json:"labels"`
		Taints setting `json:"taints"`
	} `json:"hosts"`
	Groups []string `json:"groups"`
	Idle   bool     `json:"idle"`

	Packages []string `json:"packages"`
	// MaybePackages depend on what only the install can know. AddedPackages come from one of the Sources.
	MaybePackages []string `json:"maybe_packages"`
	AddedPackages []string `json:"added_packages"`
	// Sources are the package sources and keys that Kubespray adds. Switch is the variable that turns one off, if any.
	Sources    []struct{ URL, Switch string } `json:"sources"`
	Pings      bool                           `json:"pings"`
	Subscribes bool                           `json:"subscribes"`

	Downloads []download `json:"needs"`
	// Images are those of the manifests that the roles write, which any node may pull.
	Images   []download                     `json:"images"`
	Unlisted []struct{ Role, Cause string } `json:"unlisted"`
	// Configs are the runtime's config files. Each has its Text, or the Error of its Template.
	Configs []struct{ Dest, Template, Text, Error string } `json:"configs"`
	// CiliumFlags is nil unless Cilium is installed from its chart.
	CiliumFlags *string `json:"cilium_flags"`
	Settings    setting `json:"settings"`

	// Error is why there are no Downloads. Undecided is set when the install may not have that error.
	Error     string `json:"error"`
	Undecided bool   `json:"undecided"`
}

// download is one entry of Kubespray's table. It has either an Image or a URL.
type download struct {
	Name, Image, Source          string
	URL, Dest, Version, Checksum string
	Username, Password           string
	// Variable is the one that gives the address its host.
	Variable string
	// Asked is set when a role downloads the file even with skip_downloads.
	Asked bool
}

// failure is an assertion that does not hold, or that has an Error.
type failure struct {
	Task, File, Message, Condition, Error string
	Hosts                                 []string
	OfNode                                bool `json:"of_node"`
	// Undecided is set when the assertion uses a fact or a result that gapready does not have.
	Undecided bool
}

type evaluation struct {
	question []byte
	answer   *answer
}

// evaluate returns an error only when the run was interrupted, or the temporary folder is unusable.
func (i *Installer) evaluate(ctx context.Context, inventory string, nodes []*facts.Node) (*answer, error) {
	asked, err := json.Marshal(questionAbout(i.checkout.path, nodes))
	if err != nil {
		return nil, err
	}
	if i.last != nil && bytes.Equal(i.last.question, asked) {
		return i.last.answer, nil
	}
	result, err := i.ask(ctx, inventory, asked)
	// A repair may have mended Ansible by the next time.
	if err == nil && len(result.Kinds) > 0 && result.versionFailure() == nil {
		i.last = &evaluation{asked, result}
	}
	return result, err
}

func (i *Installer) ask(ctx context.Context, inventory string, asked []byte) (*answer, error) {
	fence := ansible.Fence(i.request.Top)
	program, err := fence.Find("ansible-playbook")
	if err != nil {
		return &answer{notRun: err}, nil // it becomes a finding
	}
	workspace, err := ansible.NewWorkspace(fence)
	if err != nil {
		return nil, err
	}
	defer workspace.Close()
	file := filepath.Join(workspace.Dir, "question.json")
	if err := os.WriteFile(file, asked, 0o600); err != nil {
		return nil, words.Errorf("cannot write the playbook: %w", err)
	}
	if i.request.Meter != nil {
		_, finish := i.request.Meter(words.Sprintf("Evaluating Kubespray's playbook"), 0)
		defer finish()
	}
	limited, cancel := context.WithTimeout(ctx, evaluationTimeout)
	defer cancel()
	result := &answer{}
	var taskError string
	play := i.play(program, inventory)
	play.Env = append(play.Env, "GAPREADY_REQUEST="+file)
	remarks, err := workspace.Run(limited, play, func(event ansible.Event) {
		if event.Failed {
			taskError = "ERROR! " + event.Message
		} else if event.Task == "version" {
			result.ansibleVersion = event.Message
		}
	})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		result.notRun = words.Errorf("it gave no answer in %.0f seconds", evaluationTimeout.Seconds())
	case err != nil:
		result.notRun = words.Cause(err)
	default:
		data, err := os.ReadFile(file + ".answer")
		if err != nil || json.Unmarshal(data, result) != nil {
			result.Kinds, result.Error = nil, remarks+"\n"+taskError
		} else if result.Error != "" {
			result.Error = "ERROR! " + result.Error
		}
	}
	return result, nil
}

// play runs in the checkout, and with the ansible.cfg that the install will read there.
func (i *Installer) play(program, inventory string) ansible.Play {
	play := ansible.Play{
		Program: program, Files: playbook, Dir: i.checkout.path,
		Args: []string{"--inventory=" + inventory},
		Env: []string{
			// Otherwise Ansible goes on with the hosts that it had read before a bad line.
			"ANSIBLE_INVENTORY_UNPARSED_FAILED=True", "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=True",
			"ANSIBLE_INVENTORY_IGNORE_REGEX=^(artifacts|credentials|patches)$",
			"ANSIBLE_ASK_PASS=False", "ANSIBLE_BECOME_ASK_PASS=False", "ANSIBLE_ASK_VAULT_PASS=False", "ANSIBLE_STRATEGY=linear",
		},
	}
	fence := ansible.Fence(i.request.Top)
	if _, own := fence.Config(i.checkout.path); own != "" {
		play.Env = append(play.Env, "ANSIBLE_CONFIG="+own)
	}
	if fence.Holds(inventory) {
		play.Env = append(play.Env, "ANSIBLE_INVENTORY_ENABLED=yaml,ini") // Ansible would run an inventory that is executable
	}
	for _, variables := range i.request.ExtraVars {
		play.Args = append(play.Args, "--extra-vars="+absoluteVariables(variables))
	}
	if file := i.request.VaultPasswordFile; file != "" {
		play.Args = append(play.Args, "--vault-password-file="+absolute(file))
	}
	return play
}

// absoluteVariables makes the file of an -e @FILE independent of the working folder.
func absoluteVariables(variables string) string {
	if file, isFile := strings.CutPrefix(variables, "@"); isFile {
		return "@" + absolute(file)
	}
	return variables
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil && !strings.HasPrefix(path, "~") {
		return whole
	}
	return path
}
