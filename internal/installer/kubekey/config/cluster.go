package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/base/words"
)

// clusterSpec has the keys in lower case, as foldKeys leaves them.
type clusterSpec struct {
	Hosts []struct {
		Name, Address, InternalAddress, Port, User, PrivateKeyPath, Arch string
		Password, PrivateKey                                             secret.Text
		Labels                                                           map[string]string
	}
	RoleGroups map[string][]string
	System     struct{ RPMs, Debs []string }
}

func (c *Config) readCluster(node *yaml.Node) error {
	foldKeys(node)
	var spec clusterSpec
	if err := decode(node, &spec); err != nil {
		return err
	}
	c.RPMs = spec.System.RPMs
	c.Debs = spec.System.Debs
	listed := map[string]bool{}
	for i, entry := range spec.Hosts {
		if listed[entry.Name] {
			return words.Errorf("host %d has the name of an earlier one", i+1)
		}
		listed[entry.Name] = true
		internal, _, _ := strings.Cut(entry.InternalAddress, ",") // a dual-stack host has two
		host, err := Host{
			Name: entry.Name, Connector: SSH, Address: cmp.Or(entry.Address, internal), InternalAddress: cmp.Or(internal, entry.Address), User: entry.User,
			Password: entry.Password, Key: entry.PrivateKey, KeyPath: entry.PrivateKeyPath, Arch: cmp.Or(entry.Arch, "amd64"),
			Labels: entry.Labels,
		}.withDefaults(entry.Port)
		if err != nil {
			return err
		}
		c.Hosts = append(c.Hosts, host)
	}
	for _, role := range slices.Sorted(maps.Keys(spec.RoleGroups)) {
		c.Roles[role] = nil
		for _, member := range spec.RoleGroups[role] {
			c.addMember(role, member, listed)
		}
	}
	for i := range c.Hosts {
		c.Hosts[i].Roles = c.rolesOf(c.Hosts[i].Name)
	}
	return decode(node, &c.Settings.tree)
}

var rangePattern = regexp.MustCompile(`^(.*)\[(\d{1,4}):(\d{1,4})\]$`)

// addMember takes a name, or a range such as node[1:10].
func (c *Config) addMember(role, member string, listed map[string]bool) {
	names := []string{member}
	if bounds := rangePattern.FindStringSubmatch(member); bounds != nil {
		first, _ := strconv.Atoi(bounds[2])
		last, _ := strconv.Atoi(bounds[3])
		names = nil
		for number := first; number <= last; number++ {
			names = append(names, bounds[1]+strconv.Itoa(number))
		}
	}
	reported := false // one is enough of a range
	for _, name := range names {
		if listed[name] {
			c.Roles[role] = append(c.Roles[role], name)
		} else if !reported {
			c.UnknownMembers = append(c.UnknownMembers, Member{role, name})
			reported = true
		}
	}
}

func (c *Config) rolesOf(name string) (roles []string) {
	for role, members := range c.Roles {
		if slices.Contains(members, name) {
			roles = append(roles, role)
		}
	}
	slices.Sort(roles)
	return roles
}

// foldKeys puts keys in lower case, since version 3 reads them in any. The names of roles, labels and feature gates are not keys of its own.
func foldKeys(node *yaml.Node) {
	if node.Kind != yaml.MappingNode {
		for _, item := range node.Content {
			foldKeys(item)
		}
		return
	}
	for pair := range slices.Chunk(node.Content, 2) {
		pair[0].Value = strings.ToLower(pair[0].Value)
		if !slices.Contains([]string{"rolegroups", "labels", "featuregates"}, pair[0].Value) {
			foldKeys(pair[1])
		}
	}
}
