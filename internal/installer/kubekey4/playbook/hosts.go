package playbook

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
)

// host is one host of the inventory. Hosts of a kind differ only in their personal variables, so tasks are evaluated
// on one of them, the model, and the others take its runtime variables.
type host struct {
	name  string
	model *host
	// kind has the names of the model's kind, with its own first.
	kind []string
	// below are the variables that runtime replaces, and above are those that replace it.
	below, runtime, above Vars
	// unknown has the dotted paths of the variables whose values are not known, each with what decides it.
	unknown map[string]string
	// merged caches settings.
	merged Vars
}

// personal are the variables in which hosts of one kind may differ.
var personal = []string{"inventory_hostname", "hostname", "internal_ipv4", "internal_ipv6", "connector", "process"}

// gathered are the facts that playbooks read.
var gathered = []string{"os.type", "os.release", "os.architecture", "os.kernel_version", "os.hostname", "process.memInfo", "process.cpuInfo"}

// Groups returns the hosts of each group of an inventory's spec, and of the group "all".
func Groups(inventory Vars) map[string][]string {
	groups := map[string][]string{}
	var expand func(name string) []string
	expand = func(name string) []string {
		if _, known := groups[name]; known || dig(inventory, "groups", name) == nil {
			return groups[name]
		}
		groups[name] = []string{} // ends a cycle
		members := []string{}
		for _, child := range textsOf(dig(inventory, "groups", name, "groups")) {
			members = lists.AppendNew(slices.Clone(expand(child)), members...)
		}
		groups[name] = lists.AppendNew(members, textsOf(dig(inventory, "groups", name, "hosts"))...)
		return groups[name]
	}
	for _, name := range slices.Sorted(maps.Keys(Map(inventory, "groups"))) {
		groups[name] = append([]string{}, expand(name)...)
	}
	if groups["all"] == nil {
		groups["all"] = lists.AppendNew(slices.Sorted(maps.Keys(Map(inventory, "hosts"))), Localhost)
	}
	return groups
}

func (e *evaluation) addHosts() {
	e.hosts = map[string]*host{}
	groupNames := slices.Sorted(maps.Keys(Map(e.Inventory, "groups")))
	direct := map[string][]string{}
	for _, group := range groupNames {
		for _, name := range textsOf(dig(e.Inventory, "groups", group, "hosts")) {
			direct[name] = append(direct[name], group)
		}
	}
	models := map[string]*host{}
	for _, name := range lists.AppendNew(slices.Sorted(maps.Keys(Map(e.Inventory, "hosts"))), Localhost) {
		own, _ := dig(e.Inventory, "hosts", name).(Vars)
		h := e.newHost(name, own, direct[name])
		// The first control-plane node initialises the cluster, which the others only join.
		alone := name == Localhost || name == e.Only || slices.Index(e.Groups["kube_control_plane"], name) == 0
		kind := fmt.Sprint(direct[name], impersonal(own), impersonal(With(h.below, "os.hostname", nil)), slices.Sorted(maps.Keys(h.unknown)))
		if h.model = models[kind]; h.model == nil || alone {
			h.model = h
		}
		if !alone {
			models[kind] = h.model
		}
		h.model.kind = append(h.model.kind, name)
		e.hosts[name] = h
	}
}

func (e *evaluation) newHost(name string, own Vars, groups []string) *host {
	var ofGroups Vars
	for _, group := range groups {
		vars, _ := dig(e.Inventory, "groups", group, "vars").(Vars)
		ofGroups = Merge(ofGroups, vars)
	}
	h := &host{name: name, below: e.Facts[name], unknown: map[string]string{}}
	if e.Dialect.WeakGroups {
		h.below, ofGroups = Merge(ofGroups, h.below), nil
	}
	ofInventory := Map(e.Inventory, "vars")
	if e.Dialect.WeakInventory {
		h.below, ofInventory = Merge(ofInventory, h.below), nil
	}
	h.above = Merge(ofInventory, ofGroups, own, e.Config)
	for _, fact := range gathered {
		if Value(h.below, fact) == nil {
			h.unknown[fact] = fact
		}
	}
	if h.unknown["os.hostname"] != "" {
		h.unknown["hostname"] = "os.hostname"
	}
	return h
}

// impersonal drops the personal values, and keeps whether each is set.
func impersonal(vars Vars) Vars {
	vars = Merge(vars)
	for _, name := range personal {
		vars[name] = vars[name] != nil && vars[name] != ""
	}
	return vars
}

// settings returns the host's variables, without those about other hosts.
func (h *host) settings() Vars {
	if h.model != h {
		vars := maps.Clone(h.model.settings())
		for _, name := range append(personal, "os") {
			if vars[name] = h.above[name]; vars[name] == nil {
				vars[name] = h.below[name]
			}
		}
		return h.named(vars)
	}
	if h.merged == nil {
		h.merged = h.named(Merge(h.below, h.runtime, h.above))
	}
	return h.merged
}

func (h *host) named(vars Vars) Vars {
	vars["inventory_hostname"] = cmp.Or(textOf(vars["inventory_hostname"]), h.name)
	vars["hostname"] = cmp.Or(textOf(dig(vars, "os", "hostname")), textOf(vars["hostname"]), h.name)
	return vars
}

func (e *evaluation) set(h *host, vars Vars) {
	h.runtime, h.merged, e.hostvars = Merge(h.runtime, vars), nil, nil
}

// context returns all that a template sees on a host.
func (e *evaluation) context(h *host) Vars {
	vars := maps.Clone(h.settings())
	vars["groups"] = e.Groups
	return vars
}

// passesAll finds a call that renders a variable's own template with all variables.
var passesAll = regexp.MustCompile(`tpl +\$?\.\S+ +[.$][ )|}]`)

// withHostvars adds every host's variables if a template may read them. That is costly in a large cluster.
func (e *evaluation) withHostvars(vars Vars, text string) Vars {
	if !strings.Contains(text, "hostvars") && !passesAll.MatchString(text) {
		return vars
	}
	if e.hostvars == nil {
		e.hostvars = make(Vars, len(e.hosts))
		for name, h := range e.hosts {
			e.hostvars[name] = h.settings()
		}
	}
	vars = maps.Clone(vars)
	vars["hostvars"] = e.hostvars
	return vars
}

// doubt returns what decides the first unknown variable among those that a template read, or "" if all are known.
// Other hosts are not asked about their facts: a host that was not read is reported by itself.
func (e *evaluation) doubt(h *host, reads []string) string {
	for _, path := range reads {
		if cause := h.model.doubt(path); cause != "" {
			return cause
		}
		if parts := strings.SplitN(path, ".", 3); parts[0] == "hostvars" && len(parts) == 3 {
			for _, name := range e.Groups["all"] {
				if other := e.hosts[name]; other != nil && other.model == other {
					if cause := other.doubt(parts[2]); cause != "" && !slices.Contains(gathered, cause) {
						return cause
					}
				}
			}
		}
	}
	return ""
}

func (h *host) doubt(path string) (cause string) {
	path, _, _ = strings.Cut(path, ".*")
	for unknown, why := range h.unknown {
		if (within(path, unknown) || within(unknown, path)) && (cause == "" || why < cause) {
			cause = why
		}
	}
	return cause
}

// within reports whether a dotted path is parent, or lies below it.
func within(path, parent string) bool {
	return strings.HasPrefix(path, parent) && (len(path) == len(parent) || path[len(parent)] == '.')
}

var groupMember = regexp.MustCompile(`^(.*?)\s*(?:\[(\d+)]|\|\s*random)$`)

// match returns the models of the hosts that a play names. A random host of a group may be any of them.
func (e *evaluation) match(patterns []string) (models []*host) {
	for _, pattern := range patterns {
		names := append([]string{pattern}, e.Groups[pattern]...)
		if parts := groupMember.FindStringSubmatch(strings.TrimSpace(pattern)); parts != nil {
			names = e.Groups[parts[1]]
			if index, err := strconv.Atoi(parts[2]); err == nil {
				names = names[min(index, len(names)):min(index+1, len(names))]
			}
		}
		for _, name := range names {
			if h := e.hosts[name]; h != nil && (e.Only == "" || e.Only == name) {
				models = lists.AppendNew(models, h.model)
			}
		}
	}
	return models
}
