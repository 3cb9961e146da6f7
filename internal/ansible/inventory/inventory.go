// Package inventory reads Ansible's inventories without running Ansible. No error of it quotes a value, which may be a password.
package inventory

import (
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/facts"
)

// Hosts lists the hosts of an INI or YAML inventory leniently, only to tell whom a run left out. A range such as node[1:9] stays one name.
func Hosts(name, text string) ([]facts.InventoryHost, error) {
	var list hostList
	if extension := path.Ext(name); extension != ".yaml" && extension != ".yml" {
		list.readINI(text)
		return list.hosts, nil
	}
	var groups map[string]group
	if err := yaml.Unmarshal([]byte(text), &groups); err != nil {
		return nil, err
	}
	list.readGroups(groups)
	slices.SortFunc(list.hosts, func(a, b facts.InventoryHost) int { return facts.CompareNames(a.Name, b.Name) })
	return list.hosts, nil
}

type hostList struct {
	hosts    []facts.InventoryHost
	position map[string]int
}

// set adds a host that is new, and takes one of its variables.
func (l *hostList) set(name, variable, value string) {
	if l.position == nil {
		l.position = map[string]int{}
	}
	if _, listed := l.position[name]; !listed {
		l.position[name] = len(l.hosts)
		l.hosts = append(l.hosts, facts.InventoryHost{Name: name, Address: name})
	}
	host := &l.hosts[l.position[name]]
	switch variable {
	case "ansible_host", "ansible_ssh_host":
		host.Address = value
	case "ansible_connection":
		host.Local = value == "local"
	}
}

func (l *hostList) readINI(text string) {
	listsHosts := true
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		switch {
		case len(fields) == 0 || fields[0][0] == '#' || fields[0][0] == ';':
		case fields[0][0] == '[':
			listsHosts = !strings.HasSuffix(fields[0], ":vars]") && !strings.HasSuffix(fields[0], ":children]")
		case listsHosts:
			for _, field := range fields {
				if field[0] == '#' {
					break
				}
				variable, value, _ := strings.Cut(field, "=")
				l.set(fields[0], variable, strings.Trim(value, `"'`))
			}
		}
	}
}

type group struct {
	Hosts    map[string]map[string]yaml.Node
	Children map[string]group
}

func (l *hostList) readGroups(groups map[string]group) {
	for _, group := range groups {
		for name, variables := range group.Hosts {
			l.set(name, "", "")
			for variable, value := range variables {
				l.set(name, variable, value.Value)
			}
		}
		l.readGroups(group.Children)
	}
}
