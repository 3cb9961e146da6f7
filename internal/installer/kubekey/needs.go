package kubekey

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
	"github.com/gapready/gapready/manifests"
)

// describe says what the install needs, before anything in the work folder is looked at.
func (r *Reader) describe(nodes []*facts.Node) *facts.Install {
	install := &facts.Install{
		Top: r.Top, Config: r.configFacts,
		Program: facts.Program{
			Release: r.program.release, Kubernetes: r.program.kubernetes(),
			ChecksSums: r.format.checksSums, HasSums: r.program.sums != nil, IgnoresISO: r.ignoresISO(),
		},
	}
	if r.config == nil {
		return install
	}
	install.Settings = r.settings
	install.Program.KubernetesKey = r.format.versionKey
	install.Computed = r.computed
	install.Config.Hosts = r.matchHosts(nodes)
	install.Config.Misnamed = r.misnamedHosts()
	if !r.config.Has(config.Cluster) {
		install.Config.ISOName = r.config.Settings.Text("iso_name")
	}
	registry := r.format.registry(r.config, r.settings)
	install.Registry = registry.Registry
	if r.program.release == "" || len(r.computed) > 0 {
		return install
	}
	tables := &r.Manifest.Install
	if len(tables.Cautioned(manifests.OtherBinaries, r.settings)) == 0 {
		install.Binaries = r.wantedBinaries(install.Config.Hosts, nodes)
	}
	if len(tables.Cautioned(manifests.OtherContainerImages, r.settings)) == 0 {
		r.addWantedImages(install, nodes, registry)
	}
	return install
}

// matchHosts tells which node each host is: the one of its name or address, or the only node if it is the only host.
func (r *Reader) matchHosts(nodes []*facts.Node) (hosts []facts.ConfiguredHost) {
	for _, host := range r.config.Hosts {
		matched := facts.ConfiguredHost{Name: host.Name, Roles: host.Roles, Arch: host.Arch}
		if r.config.Has(config.Cluster) {
			// Version 3 logs in only to the hosts of its roles. A bare list of hosts leaves none out.
			matched.Idle = len(host.Roles) == 0 && len(r.config.Roles) > 0
		} else {
			matched.ISOName = r.config.SettingsOf(host).Text("iso_name")
			matched.Addresses = internalAddresses(r.config.SettingsOf(host))
		}
		for _, node := range nodes {
			if r.areAlone(nodes) || r.isNode(host, node) {
				matched.Node = node.Name
			}
		}
		hosts = append(hosts, matched)
	}
	return hosts
}

// internalAddresses leaves out a template, which is no address.
func internalAddresses(settings config.Settings) (addresses []string) {
	for _, key := range []string{"internal_ipv4", "internal_ipv6"} {
		if address, err := netip.ParseAddr(settings.Text(key)); err == nil {
			addresses = append(addresses, address.String())
		}
	}
	return addresses
}

var dnsNamePattern = regexp.MustCompile(`^[a-z0-9]+(-+[a-z0-9]+|\.[a-z0-9]+)*$`)

func (r *Reader) misnamedHosts() (names []string) {
	if r.settings["kk.dns_host_names"] != "true" {
		return nil
	}
	for _, host := range r.config.Hosts {
		if !dnsNamePattern.MatchString(host.Name) {
			names = append(names, host.Name)
		}
	}
	return names
}

// areAlone says that there is one node, and one host in the config.
func (r *Reader) areAlone(nodes []*facts.Node) bool {
	return len(nodes) == 1 && len(r.config.Hosts) == 1
}

func (r *Reader) isNode(host config.Host, node *facts.Node) bool {
	shortName, _, _ := strings.Cut(node.Name, ".")
	if strings.EqualFold(node.Name, host.Name) || strings.EqualFold(shortName, host.Name) {
		return true
	}
	isHere := host.Connector == config.Local || r.IsThisMachine(host.Address)
	return isHere && node.IsThisMachine()
}

// inventories lists the hosts that the installer will touch, and that are none of the nodes.
func (r *Reader) inventories(install *facts.Install, nodes []*facts.Node) []facts.Inventory {
	file := cmp.Or(r.fileOf[config.Cluster], r.fileOf[config.Inventory])
	if !install.Configured() || file == "" {
		return nil
	}
	inventory := facts.Inventory{Path: r.absolute(file), InUse: true}
	for _, host := range r.config.Hosts {
		isJudged := slices.ContainsFunc(nodes, func(node *facts.Node) bool {
			// This machine may only be where kk is run, so it takes more than being the only node.
			return r.isNode(host, node) || r.areAlone(nodes) && !node.IsThisMachine()
		})
		if !isJudged && len(host.Roles) > 0 {
			inventory.Hosts = append(inventory.Hosts, facts.InventoryHost{Name: host.Name, Address: host.Address})
		}
	}
	return []facts.Inventory{inventory}
}

// archesOf returns the arches of the hosts in these roles. A host whose arch nothing tells may have that of any node.
func archesOf(roles []string, hosts []facts.ConfiguredHost, nodes []*facts.Node) (arches []string) {
	for _, host := range hosts {
		if !hasAnyRole(host.Roles, roles) {
			continue
		}
		for _, node := range nodes {
			if host.Node == "" || host.Node == node.Name {
				arches = append(arches, cmp.Or(host.Arch, node.OS.Arch))
			}
		}
		arches = append(arches, host.Arch)
	}
	slices.Sort(arches)
	return slices.DeleteFunc(slices.Compact(arches), func(name string) bool { return name == "" })
}

func (r *Reader) wantedBinaries(hosts []facts.ConfiguredHost, nodes []*facts.Node) (binaries []facts.Binary) {
	r.patterns = map[string]string{}
	for _, row := range r.Manifest.Install.Binaries {
		if !row.When.Hold(r.settings) {
			continue
		}
		version, _ := r.settings.Expand(row.Version) // without one, the installer opens a path without one
		for _, name := range archesOf(row.Roles, hosts, nodes) {
			named, _ := arch.Named(name)
			values := r.settings.With(manifests.Settings{
				"version": version, "number": strings.TrimPrefix(version, "v"), "arch": name, "machine": named.Machine,
			})
			binary := facts.Binary{Name: row.Name, Version: version, Arch: name, WantedSHA256: r.program.sums[row.Name][name][version]}
			binary.Path, _ = values.Expand(row.Path)
			binary.URL, _ = values.Expand(row.URL)
			binary.Export, _ = values.Expand(row.Export)
			if r.patterns[binary.Path] == "" {
				r.patterns[binary.Path], _ = manifests.Settings{"version": "*", "number": "*", "arch": "*", "machine": "*"}.Expand(row.Path)
				binaries = append(binaries, binary)
			}
		}
	}
	return binaries
}
