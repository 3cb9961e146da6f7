package config

import (
	"maps"
	"slices"

	"gopkg.in/yaml.v3"
)

type group struct {
	Hosts, Groups []string
	Vars          map[string]any
}

func (c *Config) readVariables(node *yaml.Node) error {
	return decode(node, &c.overriding.tree)
}

func (c *Config) readInventory(node *yaml.Node) error {
	var spec struct {
		Hosts  map[string]map[string]any
		Vars   map[string]any
		Groups map[string]group
	}
	if err := decode(node, &spec); err != nil {
		return err
	}
	c.Settings = Settings{spec.Vars}
	names := slices.Collect(maps.Keys(spec.Hosts))
	groups := slices.Sorted(maps.Keys(spec.Groups))
	for _, role := range groups {
		c.Roles[role] = members(spec.Groups, role, map[string]bool{})
		for _, name := range spec.Groups[role].Hosts {
			names = append(names, name)
			_, listed := spec.Hosts[name]
			if !listed && name != "localhost" {
				c.UnknownMembers = append(c.UnknownMembers, Member{role, name})
			}
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		var own Settings
		// A group's variables reach its direct members only.
		for _, role := range groups {
			if slices.Contains(spec.Groups[role].Hosts, name) {
				own = Merge(own, Settings{spec.Groups[role].Vars})
			}
		}
		if err := c.addInventoryHost(name, Merge(own, Settings{spec.Hosts[name]})); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) addInventoryHost(name string, own Settings) error {
	connector := Merge(c.Settings, own).Under("connector")
	host, err := Host{
		Name: name, Connector: Connector(connector.Text("type")), Address: connector.Text("host"), User: connector.Text("user"),
		Password: connector.Secret("password"), Key: connector.Secret("private_key_content"),
		KeyPath: connector.Text("private_key"), Roles: c.rolesOf(name), variables: own,
	}.withDefaults(connector.Text("port"))
	if host.Connector == Automatic && name == "localhost" {
		host.Connector = Local
	}
	c.Hosts = append(c.Hosts, host)
	return err
}

// members returns the hosts of a group and of the groups in it, each once.
func members(groups map[string]group, name string, seen map[string]bool) []string {
	if seen[name] {
		return nil
	}
	seen[name] = true
	hosts := slices.Clone(groups[name].Hosts)
	for _, child := range groups[name].Groups {
		hosts = append(hosts, members(groups, child, seen)...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
