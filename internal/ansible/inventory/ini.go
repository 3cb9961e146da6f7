package inventory

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
)

// INI is an inventory in Ansible's INI format, with its ranges and nested groups spelled out.
type INI struct {
	// Hosts are in the order of the file.
	Hosts []INIHost
	// Groups are sorted, and leave out "all" and "ungrouped".
	Groups []string
}

// INIHost is one host of an INI inventory.
type INIHost struct {
	Name string
	// Groups are sorted, and include those that the host is in through another group.
	Groups []string
	// Variables are the host's own, over those of its groups. Each is spelled as in the file: see Value.
	Variables map[string]string
}

type iniGroup struct {
	parents   []string
	variables map[string]string
	// declared is set by a section that lists the group's hosts or children. line is where the group was first named.
	declared bool
	line     int
}

// iniParser follows Ansible's plugins/inventory/ini.py.
type iniParser struct {
	hosts  []*INIHost
	byName map[string]*INIHost
	groups map[string]*iniGroup
	// line is the number of the current line. It lies in the section of this group and kind.
	line        int
	group, kind string
}

var (
	sectionPattern = regexp.MustCompile(`^\[([^:\]\s]+)(?::(hosts|children|vars))?\]\s*(?:#.*)?$`)
	childPattern   = regexp.MustCompile(`^([^:\]\s]+)\s*(?:#.*)?$`)
)

// ParseINI reads the text of an INI inventory. It refuses what Ansible refuses, and any template.
func ParseINI(text string) (*INI, error) {
	p := iniParser{byName: map[string]*INIHost{}, groups: map[string]*iniGroup{}, group: "ungrouped"}
	p.groupNamed("all").declared = true
	p.groupNamed("ungrouped").declared = true
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		p.line++
		if err := p.readLine(strings.TrimSpace(line)); err != nil {
			return nil, words.Errorf("line %d: %w", p.line, err)
		}
	}
	var parsed INI
	for _, name := range slices.Sorted(maps.Keys(p.groups)) {
		if group := p.groups[name]; !group.declared {
			return nil, words.Errorf("line %d names a group that has no section of its own", group.line)
		}
		if !isBuiltInGroup(name) {
			parsed.Groups = append(parsed.Groups, name)
		}
	}
	for _, host := range p.hosts {
		parsed.Hosts = append(parsed.Hosts, p.resolve(*host))
	}
	return &parsed, nil
}

func isBuiltInGroup(name string) bool { return name == "all" || name == "ungrouped" }

func (p *iniParser) groupNamed(name string) *iniGroup {
	if p.groups[name] == nil {
		p.groups[name] = &iniGroup{variables: map[string]string{}, line: p.line}
	}
	return p.groups[name]
}

func (p *iniParser) readLine(line string) error {
	if line == "" || line[0] == '#' || line[0] == ';' {
		return nil
	}
	if section := sectionPattern.FindStringSubmatch(line); section != nil {
		p.group, p.kind = section[1], section[2]
		group := p.groupNamed(p.group)
		group.declared = group.declared || p.kind != "vars"
		return nil
	}
	switch {
	case line[0] == '[' && strings.HasSuffix(line, "]"):
		return words.Errorf("expected [GROUP], [GROUP:children] or [GROUP:vars]")
	case p.kind == "vars":
		if name, value, isAssignment := strings.Cut(line, "="); isAssignment {
			line = strings.TrimSpace(name) + "=" + strings.TrimSpace(value)
		}
		return setVariable(p.groups[p.group].variables, line)
	case p.kind == "children":
		return p.readChild(line)
	}
	return p.readHosts(line)
}

func setVariable(variables map[string]string, assignment string) error {
	name, value, isAssignment := strings.Cut(assignment, "=")
	switch {
	case !isAssignment:
		return words.Errorf("expected NAME=VALUE; put a value with spaces in quotes")
	case strings.Contains(value, "{{") || strings.Contains(value, "{%") || strings.Contains(value, "{#"):
		return words.Errorf("a value is a template")
	case name == "ansible_group_priority":
		return words.Errorf("ansible_group_priority changes the order of the groups")
	}
	variables[name] = value
	return nil
}

func (p *iniParser) readChild(line string) error {
	match := childPattern.FindStringSubmatch(line)
	if match == nil || isBuiltInGroup(match[1]) {
		return words.Errorf("expected the name of a group")
	}
	if _, isAncestor := p.lineage(p.group)[match[1]]; isAncestor {
		return words.Errorf("a group contains itself")
	}
	child := p.groupNamed(match[1])
	child.parents = lists.AppendNew(child.parents, p.group)
	return nil
}

func (p *iniParser) readHosts(line string) error {
	fields, err := splitFields(line)
	if err != nil {
		return err
	}
	names, port, err := expandHosts(fields[0])
	if err != nil {
		return err
	}
	variables := map[string]string{}
	for _, field := range fields[1:] {
		if err := setVariable(variables, field); err != nil {
			return err
		}
	}
	for _, name := range names {
		host := p.hostNamed(name, port)
		host.Groups = lists.AppendNew(host.Groups, p.group)
		maps.Copy(host.Variables, variables)
	}
	return nil
}

// hostNamed adds a host that is new. A port after the name counts only then.
func (p *iniParser) hostNamed(name, port string) *INIHost {
	if p.byName[name] == nil {
		host := &INIHost{Name: name, Variables: map[string]string{}}
		if port != "" {
			host.Variables["ansible_port"] = port
		}
		p.byName[name] = host
		p.hosts = append(p.hosts, host)
	}
	return p.byName[name]
}

// lineage returns these groups, those that contain them, and "all". Each comes with its longest distance from "all".
func (p *iniParser) lineage(groups ...string) map[string]int {
	depths := map[string]int{"all": 0}
	var depthOf func(name string) int
	depthOf = func(name string) int {
		depth, known := depths[name]
		if !known {
			depth = 1
			for _, parent := range p.groups[name].parents {
				depth = max(depth, depthOf(parent)+1)
			}
			depths[name] = depth
		}
		return depth
	}
	for _, name := range groups {
		depthOf(name)
	}
	return depths
}

// resolve adds what a host gets from its groups. A deeper group wins, and then the one that is later in the alphabet.
func (p *iniParser) resolve(host INIHost) INIHost {
	direct := slices.DeleteFunc(host.Groups, isBuiltInGroup)
	if len(direct) == 0 {
		direct = []string{"ungrouped"}
	}
	depths := p.lineage(direct...)
	groups := slices.SortedFunc(maps.Keys(depths), func(a, b string) int { return cmp.Or(depths[a]-depths[b], strings.Compare(a, b)) })
	variables := map[string]string{}
	for _, name := range groups {
		maps.Copy(variables, p.groups[name].variables)
	}
	maps.Copy(variables, host.Variables)
	slices.Sort(groups)
	return INIHost{Name: host.Name, Groups: slices.DeleteFunc(groups, isBuiltInGroup), Variables: variables}
}
