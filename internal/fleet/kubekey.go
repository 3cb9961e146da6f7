package fleet

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/words"
)

// kubeKey is what KubeKey's config (kind Cluster, up to version 3) or Inventory (version 4) says about the nodes.
type kubeKey struct {
	hosts      map[string]login
	groups     map[string]group
	rpms, debs []string
}

// login is how to reach one host. The keys are those of a version 4 connector.
type login struct {
	Type     string `yaml:"type"`
	Address  string `yaml:"host"`
	Port     string `yaml:"port"`
	User     string `yaml:"user"`
	Password string `yaml:"password"`
	KeyPath  string `yaml:"private_key"`
	Key      string `yaml:"private_key_content"`
}

// or fills what is not set from the defaults.
func (l login) or(d login) login {
	return login{
		cmp.Or(l.Type, d.Type), cmp.Or(l.Address, d.Address), cmp.Or(l.Port, d.Port), cmp.Or(l.User, d.User),
		cmp.Or(l.Password, d.Password), cmp.Or(l.KeyPath, d.KeyPath), cmp.Or(l.Key, d.Key),
	}
}

type variables struct{ Connector login }

type group struct {
	Hosts, Groups []string
	Vars          variables
}

func isKubeKey(text string) bool {
	return matches(`(?m)^(apiVersion: *["']?kubekey\.kubesphere\.io/|kind: *["']?(Cluster|Inventory)\b)`, text)
}

// parseKubeKey reads the first document that lists hosts. A sample config has KubeSphere's settings after it.
func parseKubeKey(text string) (kubeKey, error) {
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document struct {
			Kind string
			Spec yaml.Node
		}
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return kubeKey{}, words.Errorf("it is KubeKey's, but not of kind Cluster or Inventory, which list the hosts")
		case err != nil:
			return kubeKey{}, withoutValues(err)
		case document.Kind == "Cluster":
			return parseCluster(&document.Spec)
		case document.Kind == "Inventory":
			return parseInventory(&document.Spec)
		}
	}
}

// withoutValues keeps only the line of a YAML error, which would quote the text there.
func withoutValues(err error) error {
	if line := find(`^yaml: (?:unmarshal errors:\s+)?line (\d+):`, err.Error()); line != "" {
		return words.Errorf("line %s is not the YAML that KubeKey expects; put a password with punctuation in quotes", line)
	}
	return words.Errorf("it is not valid YAML; put a password with punctuation in quotes")
}

func parseCluster(node *yaml.Node) (kubeKey, error) {
	var spec struct {
		Hosts []struct {
			Name, Address, Port, User, Password string
			Internal                            string `yaml:"internalAddress"`
			KeyPath                             string `yaml:"privateKeyPath"`
			Key                                 string `yaml:"privateKey"`
		}
		Roles  map[string][]string `yaml:"roleGroups"`
		System struct{ RPMs, Debs []string }
	}
	if err := node.Decode(&spec); err != nil {
		return kubeKey{}, withoutValues(err)
	}
	config := kubeKey{map[string]login{}, map[string]group{}, spec.System.RPMs, spec.System.Debs}
	for i, host := range spec.Hosts {
		if _, twice := config.hosts[host.Name]; twice {
			return kubeKey{}, words.Errorf("host %d has the name of an earlier one", i+1)
		}
		internal, _, _ := strings.Cut(host.Internal, ",") // a dual-stack host has two
		config.hosts[host.Name] = login{"ssh", cmp.Or(host.Address, internal), host.Port, host.User, host.Password, host.KeyPath, host.Key}
	}
	names := slices.Sorted(maps.Keys(config.hosts))
	for role, members := range spec.Roles {
		var hosts []string
		for _, member := range members {
			hosts = append(hosts, selectHosts(member, names)...)
		}
		config.groups[role] = group{Hosts: hosts}
	}
	return config, nil
}

// selectHosts returns the names that a member of a role stands for: itself, or a range such as node[1:10].
func selectHosts(member string, names []string) []string {
	bounds := regexp.MustCompile(`^(.*)\[(\d+):(\d+)\]$`).FindStringSubmatch(member)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		if bounds == nil {
			return name != member
		}
		first, _ := strconv.Atoi(bounds[2])
		last, _ := strconv.Atoi(bounds[3])
		digits, prefixed := strings.CutPrefix(name, bounds[1])
		number, err := strconv.Atoi(digits)
		return !prefixed || err != nil || number < first || number > last
	})
}

func parseInventory(node *yaml.Node) (kubeKey, error) {
	var spec struct {
		Hosts  map[string]variables
		Vars   variables
		Groups map[string]group
	}
	if err := node.Decode(&spec); err != nil {
		return kubeKey{}, withoutValues(err)
	}
	config := kubeKey{hosts: map[string]login{}, groups: map[string]group{}}
	for name, host := range spec.Hosts {
		config.hosts[name] = host.Connector
	}
	// A host may be named in a group alone.
	for _, name := range slices.Sorted(maps.Keys(spec.Groups)) {
		config.groups[name] = group{Hosts: members(spec.Groups, name, map[string]bool{})}
		for _, host := range config.groups[name].Hosts {
			config.hosts[host] = config.hosts[host].or(spec.Groups[name].Vars.Connector)
		}
	}
	self, _ := os.Hostname()
	for name, host := range config.hosts {
		host = host.or(spec.Vars.Connector)
		if address := cmp.Or(host.Address, name); host.Type == "" && (address == "localhost" || address == self) {
			host.Type = "local"
		}
		config.hosts[name] = host
	}
	return config, nil
}

// members returns the hosts of a group and of the groups in it.
func members(groups map[string]group, name string, seen map[string]bool) []string {
	if seen[name] {
		return nil
	}
	seen[name] = true
	hosts := slices.Clone(groups[name].Hosts)
	for _, child := range groups[name].Groups {
		hosts = append(hosts, members(groups, child, seen)...)
	}
	return hosts
}
