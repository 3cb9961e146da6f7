// Package kubespray reads a Kubespray checkout into plain facts. It evaluates nothing in it.
package kubespray

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/ansible/variables"
	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo/identity"
)

// Where the releases keep each thing. Of two files with defaults, the later wins.
var (
	defaultsFiles = []string{
		"roles/bootstrap?os/defaults/main.yml",
		"roles/container-engine/docker/defaults/main.yml",
		"roles/kubernetes/preinstall/defaults/main.yml",
		"roles/download/defaults/main.yml",
		"roles/download/defaults/main/main.yml",
		"roles/kubespray?defaults/defaults/main.y*ml",
		"roles/kubespray?defaults/defaults/main/main.y*ml",
		"roles/kubespray?defaults/defaults/main/download.yml",
	}
	packageFiles = []string{
		"roles/kubernetes/preinstall/defaults/main.yml",
		"roles/kubernetes/preinstall/vars/*.yml",
		"roles/system_packages/vars/main.yml",
	}
	ansibleVersionFiles = []string{"ansible_version.yml", "playbooks/ansible_version.yml"}
)

// Read reads the checkout whose top is fsys.
func Read(fsys fs.FS) *facts.Playbooks {
	c := checkout{fsys: fsys, found: &facts.Playbooks{Defaults: variables.Set{}}}
	for _, defaults := range decodeAll[map[string]any](c, defaultsFiles) {
		maps.Copy(c.found.Defaults, variables.From(defaults))
	}
	c.readRelease()
	c.readPackages()
	c.readAnsibleRange()
	c.found.Modules = modulesIn(c.text(requirementsFile))
	return c.found
}

type checkout struct {
	fsys  fs.FS
	found *facts.Playbooks
}

func (c checkout) text(name string) string {
	text, err := textfile.Read(c.fsys, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.cannotRead(name, words.Cause(err))
	}
	return text
}

func (c checkout) cannotRead(name string, cause error) {
	note := words.Sprintf("cannot read %s: %v", name, cause)
	c.found.Unread = lists.AppendNew(c.found.Unread, note)
}

// decodeAll returns the contents of the YAML files that match the patterns.
func decodeAll[T any](c checkout, patterns []string) []T {
	var all []T
	for _, pattern := range patterns {
		names, _ := fs.Glob(c.fsys, pattern) // the patterns are sound
		for _, name := range names {
			var content T
			if err := decode(c.text(name), &content); err != nil {
				c.cannotRead(name, err)
			}
			all = append(all, content)
		}
	}
	return all
}

func decode(text string, out any) error {
	var document yaml.Node
	// A comment in GBK does no harm.
	if err := yaml.Unmarshal([]byte(strings.ToValidUTF8(text, "\ufffd")), &document); err != nil {
		return err
	}
	if document.IsZero() {
		return nil
	}
	keepLastKeys(&document)
	return document.Decode(out)
}

// keepLastKeys drops all but the last of a repeated key, as Ansible does. Some releases repeat one.
func keepLastKeys(node *yaml.Node) {
	for _, child := range node.Content {
		keepLastKeys(child)
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	last := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		last[pair[0].Value] = pair[0]
	}
	var kept []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		if last[pair[0].Value] == pair[0] {
			kept = append(kept, pair...)
		}
	}
	node.Content = kept
}

var oldestKubernetes = regexp.MustCompile(`^v?1\.(\d\d)\.`)

// readRelease does not trust galaxy.yml alone: 2.21 has none, and that of 2.22.1 and 2.23.1 names the release before.
// Up to 2.27, the oldest Kubernetes that a release takes tells its series: 1.24 for 2.22.
func (c checkout) readRelease() {
	type galaxy struct {
		Version string `yaml:"version"`
	}
	for _, file := range decodeAll[galaxy](c, []string{"galaxy.yml"}) {
		c.found.Release = file.Version
	}
	match := oldestKubernetes.FindStringSubmatch(c.found.Defaults["kube_version_min_required"])
	if match == nil || identity.Compare(c.found.Release, "2.24") >= 0 {
		return
	}
	minor, _ := strconv.Atoi(match[1]) // two digits
	series := fmt.Sprintf("2.%d", minor-2)
	if !strings.HasPrefix(c.found.Release, series+".") {
		c.found.Release = series
	}
}

func (c checkout) readPackages() {
	type lists struct {
		Conditional map[string]any `yaml:"pkgs"`
		OfSystem    []string       `yaml:"required_pkgs"`
		Common      []string       `yaml:"common_required_pkgs"`
	}
	var names []string
	for _, file := range decodeAll[lists](c, packageFiles) {
		names = slices.Concat(names, slices.Collect(maps.Keys(file.Conditional)), file.OfSystem, file.Common)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, "{{") })
	slices.Sort(names)
	c.found.Packages = slices.Compact(names)
}

func (c checkout) readAnsibleRange() {
	type play struct {
		Vars struct {
			From  string `yaml:"minimal_ansible_version"`
			Below string `yaml:"maximal_ansible_version"`
		} `yaml:"vars"`
	}
	for _, plays := range decodeAll[[]play](c, ansibleVersionFiles) {
		if len(plays) > 0 {
			c.found.AnsibleFrom = plays[0].Vars.From
			c.found.AnsibleBelow = plays[0].Vars.Below
		}
	}
}
