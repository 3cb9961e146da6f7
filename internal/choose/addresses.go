package choose

import (
	"net/url"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/ansible/variables"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/manifests"
)

// Address is where a variable sends the installer for a file or a container image.
type Address struct {
	Variable string
	// Origin is the variable that gives the host, and so the one to set.
	Origin string
	facts.Endpoint
	Kind AddressKind
}

// AddressKind is what can be told of an address.
type AddressKind int

// The kinds of address.
const (
	Internal AddressKind = iota + 1
	Public
	// Diverted is public, but another setting may keep the installer from going there directly.
	Diverted
	// PerhapsUnused is public, but whether it is used depends on a template.
	PerhapsUnused
	// Undefined starts with the variable Origin, which nothing sets.
	Undefined
	// MalformedURL has no scheme or host, and MalformedRegistry has a scheme, a password, or nothing at all.
	MalformedURL
	MalformedRegistry
	// Templated has a host that only Ansible can work out.
	Templated
)

// Addresses returns those that the installer will use for the node. There are none without an inventory.
func (i *Install) Addresses() []Address {
	if i.Node.Host == nil || i.PassedOver() {
		return nil
	}
	playbooks := i.Manifest.Playbooks
	downloads := i.Target.Select(playbooks.Downloads)
	registries := i.Target.Select(playbooks.Registries)
	addresses := slices.Concat(i.addressesIn(downloads.Names, false), i.addressesIn(registries.Names, true))
	for _, address := range slices.Concat(i.addressesIn(downloads.Maybe, false), i.addressesIn(registries.Maybe, true)) {
		if address.Kind == Public {
			address.Kind = PerhapsUnused
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// addressesIn passes over a variable that this release does not define.
func (i *Install) addressesIn(names []string, isRegistry bool) []Address {
	var addresses []Address
	for _, name := range names {
		if _, defined := i.Variables.Raw(name); !defined {
			continue
		}
		value := i.Variables.Value(name)
		// What a template adds to a whole registry variable is taken to be a path.
		origin := i.Variables.Value(value.Origin)
		if isRegistry && origin.Whole && origin.Text == value.Text {
			value = origin
		}
		address := addressOf(name, value, isRegistry)
		if address.Kind == Internal && sources.PublicHost(address.Host) {
			address.Kind = Public
		}
		if address.Kind == Public && i.Detour(address) != "" {
			address.Kind = Diverted
		}
		addresses = append(addresses, address)
	}
	return addresses
}

// Detour returns a variable by which the installer may get what lies at a public address, or nothing.
func (i *Install) Detour(address Address) string {
	inventory := i.Node.Host.Variables
	for _, name := range i.Manifest.Playbooks.Detours {
		if manifests.IsTrue(inventory[name]) {
			return name
		}
	}
	for _, name := range i.Manifest.Playbooks.Mirrors {
		if address.Scheme == "" && strings.Contains(inventory[name], `"`+address.Host+`"`) {
			return name
		}
	}
	return ""
}

func addressOf(name string, value variables.Value, isRegistry bool) Address {
	address := Address{Variable: name, Origin: value.Origin, Kind: Internal}
	text := strings.TrimSpace(value.Text)
	scheme, rest, hasScheme := strings.Cut(text, "://")
	if !hasScheme {
		rest = text
	}
	authority, _, hostEnds := strings.Cut(rest, "/")
	isBareHost := !hasScheme && authority != "" && !strings.Contains(authority, "@")
	switch {
	case !hostEnds && isUsersOwn(value.Undefined):
		address.Kind = Undefined
		address.Origin = value.Undefined
	case !hostEnds && !value.Whole:
		address.Kind = Templated
	case isRegistry && !isBareHost:
		address.Kind = MalformedRegistry
	case isRegistry:
		address.Host = registryHost(authority)
	default:
		parsed, err := url.Parse(scheme + "://" + authority)
		hasHost := authority != "" || scheme == "file"
		if err != nil || !hasScheme || !hasHost {
			address.Kind = MalformedURL
			break
		}
		address.Endpoint = facts.Endpoint{Scheme: parsed.Scheme, Host: strings.ToLower(parsed.Host)}
	}
	return address
}

// isUsersOwn is false for a variable that Ansible or the installer may define while it runs.
func isUsersOwn(variable string) bool {
	for _, prefix := range []string{"ansible_", "inventory_", "main_"} {
		if strings.HasPrefix(variable, prefix) {
			return false
		}
	}
	return variable != ""
}

// registryHost follows container runtimes, which take a first name without a dot or port for a user of Docker Hub.
func registryHost(first string) string {
	if first == "localhost" || strings.ContainsAny(first, ".:") {
		return strings.ToLower(first)
	}
	return "docker.io"
}

// EndpointsToTry returns the internal servers in the installs' addresses that speak HTTP, each once.
func (d Decisions) EndpointsToTry() []facts.Endpoint {
	var endpoints []facts.Endpoint
	for _, install := range d.Installs {
		for _, address := range install.Addresses() {
			speaksHTTP := slices.Contains([]string{"", "http", "https"}, address.Scheme)
			if address.Kind == Internal && speaksHTTP && !slices.Contains(endpoints, address.Endpoint) {
				endpoints = append(endpoints, address.Endpoint)
			}
		}
	}
	return endpoints
}
