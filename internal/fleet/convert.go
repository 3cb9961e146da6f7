package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
)

// convertKubeKey writes a KubeKey config as an Ansible inventory in the private folder.
func convertKubeKey(kubeKey *config.Config, private string) (inventory, error) {
	files, err := inventoryFiles(kubeKey, private)
	if err != nil {
		return inventory{}, err
	}
	for file, content := range files {
		if err := os.WriteFile(filepath.Join(private, file), content, 0o600); err != nil {
			return inventory{}, words.Errorf("cannot convert KubeKey's config for Ansible: %w", err)
		}
	}
	return inventory{path: filepath.Join(private, "hosts.yml")}, nil
}

// inventoryFiles returns hosts.yml, and the private keys that the config holds, as they are to be written into dir.
func inventoryFiles(kubeKey *config.Config, dir string) (map[string][]byte, error) {
	files := map[string][]byte{}
	hosts := map[string]any{}
	for i, host := range kubeKey.Hosts {
		if host.Key != "" {
			file := fmt.Sprintf("key-%d", i)
			files[file] = []byte(strings.TrimSpace(string(host.Key)) + "\n")
			host.KeyPath = filepath.Join(dir, file)
		}
		hosts[host.Name] = connectionVariables(host)
	}
	groups := map[string]any{}
	for role, members := range kubeKey.Roles {
		if !canBeGroup(role) {
			continue
		}
		listed := map[string]any{}
		for _, host := range members {
			listed[host] = nil
		}
		groups[role] = map[string]any{"hosts": listed}
	}
	var err error
	files["hosts.yml"], err = yaml.Marshal(map[string]any{"all": map[string]any{"hosts": hosts, "children": groups}})
	return files, err
}

// canBeGroup leaves out Ansible's own groups, and a name that would be a range or a template to it.
func canBeGroup(role string) bool {
	return matches(`^[\pL\pN_][\pL\pN_.-]*$`, role) && role != "all" && role != "ungrouped"
}

func connectionVariables(host config.Host) map[string]any {
	variables := map[string]any{"ansible_port": host.Port}
	if isLocal(host) {
		variables["ansible_connection"] = "local"
	}
	if needsSudo(host) {
		variables["ansible_become"] = true
	}
	// KubeKey gives sudo the login's password.
	for name, value := range map[string]string{
		"ansible_host": host.Address, "ansible_user": host.User, "ansible_ssh_private_key_file": host.KeyPath,
		"ansible_ssh_pass": string(host.Password), "ansible_become_pass": string(host.Password),
	} {
		if value != "" {
			variables[name] = literal(value)
		}
	}
	return variables
}

// needsSudo reports whether the login is not root's. KubeKey does all its work as root.
func needsSudo(host config.Host) bool {
	if isLocal(host) {
		return os.Geteuid() != 0
	}
	return host.User != "root"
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
