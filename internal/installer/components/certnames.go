package components

import (
	"net/netip"
	"regexp"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

// CheckCertNames fails each extra name for the API server's certificate that kubeadm refuses. key is the setting that lists them.
func CheckCertNames(plan *installer.Plan, key string, names []string) {
	for _, name := range names {
		if _, err := netip.ParseAddr(name); err != nil && name != "" && !IsDNSName(strings.TrimPrefix(name, "*.")) {
			plan.Fail(report.Config, "cert-names", words.Sprintf("kubeadm refuses %q in %s: it is neither an IP address nor a DNS name in lower case.", name, key))
		}
	}
}

var dnsNamePattern = regexp.MustCompile(`^[a-z0-9]+(-+[a-z0-9]+|\.[a-z0-9]+)*$`)

// IsDNSName reports whether kubeadm accepts a name for a node or a domain.
func IsDNSName(name string) bool { return len(name) <= 253 && dnsNamePattern.MatchString(name) }
