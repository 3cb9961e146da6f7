package kubespray

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
)

// checkProxy finds the site's own servers that the nodes will ask through the inventory's proxy. gapready asks them directly.
func (s *site) checkProxy() {
	for _, kind := range s.answer.Kinds {
		if !kind.hasProxy() {
			continue
		}
		exempt := slices.Concat(s.hostAddresses(), kind.Settings.get("no_proxy").texts())
		proxyFor := (&httpproxy.Config{HTTPProxy: "proxy", NoProxy: strings.Join(exempt, ",")}).ProxyFunc()
		for _, host := range s.ownServers() {
			if through, _ := proxyFor(&url.URL{Scheme: "http", Host: host}); through != nil {
				s.addOnce(unchecked(report.Config, "proxy", words.Sprintf("The nodes will reach %s through the inventory's proxy, which was not tested. Add that host to additional_no_proxy.", host)))
			}
		}
	}
}

// hostAddresses returns the names and addresses of the inventory's hosts.
func (s *site) hostAddresses() (addresses []string) {
	for _, kind := range s.answer.Kinds {
		for _, host := range kind.Hosts {
			addresses = append(addresses, host.Name, host.AccessIP)
		}
	}
	return addresses
}

// ownServers returns the host and port of each of the site's registries and file servers.
func (s *site) ownServers() (hosts []string) {
	for _, registry := range s.plan.Registries {
		hosts = append(hosts, registry.Host)
	}
	for _, address := range slices.Sorted(maps.Keys(s.plan.Downloads.Addresses)) {
		if parsed, err := url.Parse(address); err == nil {
			hosts = append(hosts, parsed.Host)
		}
	}
	return slices.DeleteFunc(hosts, func(host string) bool { return sources.PublicHost((&url.URL{Host: host}).Hostname()) })
}
