package fleet

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/words"
)

// convertKubeKey writes a KubeKey config as an Ansible inventory in the private folder.
func convertKubeKey(name, text, private string) (inventory, error) {
	config, err := parseKubeKey(text)
	var files map[string][]byte
	if err == nil {
		files, err = config.files(private)
	}
	if err != nil {
		return inventory{}, words.Errorf("cannot use %s: %w", name, err)
	}
	for file, content := range files {
		if err := os.WriteFile(filepath.Join(private, file), content, 0o600); err != nil {
			return inventory{}, words.Errorf("cannot convert %s: %w", name, err)
		}
	}
	return inventory{path: filepath.Join(private, "hosts.yml"), rpms: config.rpms, debs: config.debs}, nil
}

// files returns hosts.yml, and the private keys that the config holds, as they are to be written into dir.
func (k kubeKey) files(dir string) (map[string][]byte, error) {
	// Anything else would be a range, a port or a template to Ansible, or an option to ssh.
	plain := regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)
	word := regexp.MustCompile(`^[\pL\pN_:][\pL\pN_.:%@\\$-]*$`)

	files, hosts := map[string][]byte{}, map[string]any{}
	for i, name := range slices.Sorted(maps.Keys(k.hosts)) {
		host := k.hosts[name].or(login{Type: "ssh", Address: name, Port: "22", User: "root"})
		port, err := strconv.ParseUint(host.Port, 10, 16)
		switch {
		case !plain.MatchString(name):
			return nil, words.Errorf("a host has no name, or one with more than letters, digits, dots and dashes")
		case err != nil:
			return nil, words.Errorf("the port of %s is not a port number", name)
		case !word.MatchString(host.Address) || !word.MatchString(host.User):
			return nil, words.Errorf("the address or user of %s is not one plain word", name)
		case host.Type != "ssh" && host.Type != "local":
			return nil, words.Errorf("the connector of %s is neither ssh nor local", name)
		}
		if host.Key != "" {
			file := fmt.Sprintf("key-%d", i)
			files[file] = []byte(strings.TrimSpace(host.Key) + "\n")
			host.KeyPath = filepath.Join(dir, file)
		}
		hosts[name] = host.variables(port)
	}
	if len(hosts) == 0 {
		return nil, words.Errorf("it lists no hosts")
	}
	for _, name := range slices.Concat(k.rpms, k.debs) {
		if !matches(`^\w[\w.+:()/~=-]*$`, name) {
			return nil, words.Errorf("%q under spec.system is not one package name", name)
		}
	}
	groups := map[string]any{}
	for name, group := range k.groups {
		if plain.MatchString(name) && name != "all" && name != "ungrouped" {
			listed := map[string]any{}
			for _, host := range group.Hosts {
				listed[host] = nil
			}
			groups[name] = map[string]any{"hosts": listed}
		}
	}
	var err error
	files["hosts.yml"], err = yaml.Marshal(map[string]any{"all": map[string]any{"hosts": hosts, "children": groups}})
	return files, err
}

func (l login) variables(port uint64) map[string]any {
	variables := map[string]any{"ansible_port": port}
	if l.Type == "local" {
		variables["ansible_connection"] = "local"
	}
	// KubeKey gives sudo the login's password.
	for name, value := range map[string]string{
		"ansible_host": l.Address, "ansible_user": l.User, "ansible_ssh_private_key_file": l.KeyPath,
		"ansible_ssh_pass": l.Password, "ansible_become_pass": l.Password,
	} {
		if value != "" {
			variables[name] = literal(value)
		}
	}
	return variables
}

// literal is a string that Ansible takes as it is. Only one that could be a template is marked, since
// Ansible 2.19 reads !unsafe "0123" as a number.
func literal(value string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: value}
	if strings.ContainsAny(value, "{#") {
		node.Tag = "!unsafe"
	}
	return node
}
