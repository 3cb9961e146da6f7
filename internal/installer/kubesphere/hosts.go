package kubesphere

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/ansible/inventory"
	"github.com/gapready/gapready/internal/base/machine"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

const hostsName = "conf/hosts.ini"

// hostsFile is conf/hosts.ini. The zero value is a bundle without one.
type hostsFile struct {
	path  string
	hosts []host
	err   error
}

type host struct {
	name string
	// address is where Ansible logs in, and ip is the host's address in the cluster.
	address, ip string
	local       bool
	groups      []string
}

func readHosts(path string) hostsFile {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return hostsFile{}
	}
	file, err := inventory.Read(path)
	if err != nil {
		return hostsFile{path: path, err: err}
	}
	parsed, err := inventory.ParseINI(file.Text)
	if err != nil {
		return hostsFile{path: path, err: err}
	}
	found := hostsFile{path: path}
	for _, listed := range parsed.Hosts {
		value := func(variable string) string {
			text, _ := inventory.Value(listed.Variables[variable])
			return text
		}
		found.hosts = append(found.hosts, host{listed.Name, value("ansible_host"), value("ip"), value("ansible_connection") == "local", listed.Groups})
	}
	if len(found.hosts) == 0 {
		found.err = words.Errorf("it lists no hosts")
	}
	return found
}

func (h host) isAt(addresses []string) bool {
	return slices.Contains(addresses, h.ip) || slices.Contains(addresses, h.address)
}

// isForAnotherMachine reports whether the file's local host has an ip that is none of these addresses, as the sample's has.
func (f hostsFile) isForAnotherMachine(addresses []string) bool {
	return slices.ContainsFunc(f.hosts, func(h host) bool { return h.local && h.ip != "" && !slices.Contains(addresses, h.ip) })
}

func (b *bundle) Inventories(context.Context) ([]string, error) {
	if b.hosts.path == "" || b.hosts.isForAnotherMachine(machine.Addresses()) {
		return nil, nil
	}
	return []string{b.hosts.path}, nil
}

// addTo gives the plan the hosts that are none of the nodes. The sample has none: the install is then an all-in-one.
func (f hostsFile) addTo(plan *installer.Plan, nodes []*facts.Node) {
	if f.path == "" || slices.ContainsFunc(nodes, func(node *facts.Node) bool { return node.FromInventory }) {
		return
	}
	if f.err != nil {
		reason := words.Sprintf("%s cannot be read, so the nodes that it lists were not checked: %s.", hostsName, f.err)
		plan.NotChecked(report.OtherNodes, "", reason, report.Again(report.Here, report.Rerun{Verb: report.Check, Inventory: f.path}))
		return
	}
	if len(nodes) == 1 && len(addressesOf(nodes[0])) > 0 && f.isForAnotherMachine(addressesOf(nodes[0])) {
		if done := f.addAsSample(plan, nodes[0]); done {
			return
		}
	}
	plan.OtherHosts = facts.Inventory{Path: f.path}
	for _, h := range f.hosts {
		if !slices.ContainsFunc(nodes, func(node *facts.Node) bool { return h.isAt(addressesOf(node)) }) {
			plan.OtherHosts.Hosts = append(plan.OtherHosts.Hosts, facts.InventoryHost{Name: h.name, Address: h.address, Local: h.local})
		}
	}
}

// readsOwnHosts reports whether the run's inventory is the bundle's conf/hosts.ini.
func (b *bundle) readsOwnHosts() bool {
	named, _ := filepath.Abs(b.Inventory) // on an error it is another file
	return b.Inventory != "" && named == b.hosts.path
}

// checkController notes a controller that is none of the hosts. The installer opens an ISO for that machine too.
func (b *bundle) checkController(plan *installer.Plan) {
	isController := func(h host) bool { return h.local || h.isAt(machine.Addresses()) }
	if b.readsOwnHosts() && b.hosts.err == nil && !slices.ContainsFunc(b.hosts.hosts, isController) {
		plan.Unlisted(report.OtherNodes, "controller", words.Sprintf(
			"This machine is not in %s, so the ISO that the installer opens here was not checked. List it with ansible_connection=local.", hostsName))
	}
}

// addAsSample is for a file whose local host is not the only node. It reports whether it has settled which hosts the install has.
func (f hostsFile) addAsSample(plan *installer.Plan, node *facts.Node) bool {
	i := slices.IndexFunc(f.hosts, func(h host) bool { return h.isAt(addressesOf(node)) })
	switch {
	case i < 0:
		plan.NotCovered = append(plan.NotCovered, words.Sprintf("the hosts of the sample conf/hosts.ini (checked as an all-in-one install)"))
	case node.IsThisMachine():
		// The file is either a real one on a worker, or a sample that happens to have this machine's address.
		reason := words.Sprintf("This machine is %s in %s, so it is not the controller. Run gapready on the controller, or add --node-only. For an all-in-one install, ignore this.",
			f.hosts[i].name, hostsName)
		plan.Unlisted(report.OtherNodes, "", reason)
	default:
		return false
	}
	return true
}

func addressesOf(node *facts.Node) []string {
	if found := node.System.Prerequisites; found != nil {
		return found.Addresses
	}
	return nil
}
