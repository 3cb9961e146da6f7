package kubespray

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/report"
)

const hidden = "***"

// shortestSecret keeps a vault's "1" or "no" from garbling every message.
const shortestSecret = 4

// mask takes the vault's values, and the passwords of addresses, out of a finding.
func (a *answer) mask(finding *report.Finding) {
	finding.Summary = hideInAddresses(hideAll(finding.Summary, a.Vaulted))
	for i, line := range finding.Evidence {
		finding.Evidence[i] = hideInAddresses(hideAll(line, a.Vaulted))
	}
}

// shown returns an address without its login, its query, or a password from the vault.
func (a *answer) shown(address string) string {
	address, _, _ = strings.Cut(web.Redact(address), "?")
	scheme, rest, hasScheme := strings.Cut(address, "://")
	host, path, hasPath := strings.Cut(rest, "/")
	if !hasScheme || !hasPath {
		return hideAll(address[strings.LastIndex(address, "@")+1:], a.Passwords)
	}
	return scheme + "://" + host + "/" + hideAll(path, a.Passwords)
}

func hideAll(text string, secrets []string) string {
	longestFirst := slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range longestFirst {
		if secret = strings.TrimSpace(secret); len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, hidden)
		}
	}
	return text
}

// hideInAddresses hides the login and the query of every address in a text.
func hideInAddresses(text string) string {
	text = regexp.MustCompile(`://[^\s"']*@`).ReplaceAllString(text, "://"+hidden+"@")
	return regexp.MustCompile(`(://[^\s"'?]*\?)[^\s"']+`).ReplaceAllString(text, "${1}"+hidden)
}
