package download

import (
	"strings"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
)

// Mirrors is what the user said with --mirror. The zero value changes no address.
type Mirrors struct {
	// China takes the mirrors in China, of the installer and of the system.
	China bool
	// hosts maps a host to the address that stands in for it.
	hosts map[string]string
}

// ParseMirrors reads values of the forms "cn" and "HOST=URL".
func ParseMirrors(values []string) (Mirrors, error) {
	mirrors := Mirrors{hosts: map[string]string{}}
	for _, value := range values {
		if strings.EqualFold(value, "cn") {
			mirrors.China = true
			continue
		}
		// The value is not quoted, since it may hold a password.
		host, address, found := strings.Cut(value, "=")
		if !found || host == "" || strings.ContainsAny(host, "/@ ") {
			return Mirrors{}, words.Errorf("--mirror takes cn or HOST=URL, such as github.com=https://mirror.example/github.com")
		}
		if _, err := web.Parse(address); err != nil {
			return Mirrors{}, words.Errorf("cannot use the mirror of %s: %w", host, err)
		}
		mirrors.hosts[strings.ToLower(host)] = address
	}
	return mirrors, nil
}

// Of returns the address that stands in for a host, if there is one.
func (m Mirrors) Of(host string) (address string, found bool) {
	address, found = m.hosts[strings.ToLower(host)]
	return address, found
}

// Redirect puts a host's mirror in place of the scheme and host of an address. The original's password is dropped.
func (m Mirrors) Redirect(address string) string {
	parsed, err := web.Parse(address)
	if err != nil {
		return address
	}
	mirror, found := m.Of(parsed.Host)
	if !found {
		return address
	}
	return strings.TrimRight(mirror, "/") + parsed.RequestURI()
}
