package sources

import (
	"encoding/hex"
	"path"
	"slices"
	"strings"
)

// Location is where a source lies. Of a network address it keeps the host alone: a user name, a password,
// the path and the query can each hold a secret.
type Location struct {
	Scheme string `json:"scheme"`
	Host   string `json:"host,omitempty"`
	// Path is set for a file on the node.
	Path string `json:"path,omitempty"`
	// List says that this is a list of mirrors, not a repository.
	List bool `json:"list,omitempty"`
}

// Locate reads a URL or an absolute path.
func Locate(address string) (Location, bool) {
	if strings.HasPrefix(address, "/") {
		return Location{Scheme: "file", Path: path.Clean(address)}, true
	}
	scheme, rest, found := strings.Cut(address, ":")
	if !found || scheme == "" || !onlyOf(scheme, "+-.") {
		return Location{}, false
	}
	var location Location
	location.Scheme, location.List = strings.CutPrefix(strings.ToLower(scheme), "mirror+")
	rest, hasHost := strings.CutPrefix(rest, "//")
	switch {
	case location.Scheme == "file" || location.Scheme == "copy":
		location.Scheme = "file"
		location.Path = path.Clean("/" + unescape(strings.TrimPrefix(rest, "localhost/")))
	case hasHost && location.Scheme != "cdrom":
		location.Host = host(rest)
	}
	return location, true
}

// host returns the host and port of what follows "//". People leave "/", "#" and "@" unescaped in passwords,
// so unless the text starts with a plain host, all up to the last "@" counts as the credentials.
func host(rest string) string {
	upToPath := func(text string) string {
		if end := strings.IndexAny(text, "/?#"); end >= 0 {
			return text[:end]
		}
		return text
	}
	if strings.ContainsAny(upToPath(rest), ":@") {
		rest = rest[strings.LastIndexByte(rest, '@')+1:]
	}
	authority := strings.ToLower(upToPath(rest))
	name, port, _ := strings.Cut(authority, ":")
	isIPv6 := strings.HasPrefix(name, "[")
	if !isIPv6 && strings.Trim(port, "0123456789") != "" {
		return name
	}
	return authority
}

// Local says that the repository is a folder of the node.
func (l Location) Local() bool { return l.Path != "" && !l.List }

// Public says that the host is a well-known one on the internet.
func (l Location) Public() bool {
	return l.within(publicDomains) && !l.cloud() || isPublicCloud(l.name())
}

// cloud says that the host answers only inside one provider's network.
func (l Location) cloud() bool { return l.within(cloudDomains) && !isPublicCloud(l.name()) }

// name returns the host without its port and without a final dot.
func (l Location) name() string {
	name, _, _ := strings.Cut(l.Host, ":")
	return strings.TrimSuffix(name, ".")
}

// internal says that the location may well be reached without the internet.
func (l Location) internal() bool { return !l.Public() && !l.cloud() }

func (l Location) within(domains []string) bool {
	name := "." + l.name()
	return slices.ContainsFunc(domains, func(domain string) bool {
		above, found := strings.CutSuffix(name, domain)
		return found && strings.HasSuffix(above, ".")
	})
}

// String is "https://mirrors.aliyun.com", "file:///mnt/iso" or "cdrom:".
func (l Location) String() string {
	if l.Host != "" {
		return l.Scheme + "://" + l.Host
	}
	if l.Path != "" {
		return l.Scheme + "://" + l.Path
	}
	return l.Scheme + ":"
}

// unescape decodes %XX, and keeps any other "%", as curl and apt do.
func unescape(text string) string {
	parts := strings.Split(text, "%")
	for i, part := range parts[1:] {
		decoded, err := hex.DecodeString(part[:min(2, len(part))])
		if err == nil && len(decoded) == 1 {
			parts[i+1] = string(decoded) + part[2:]
		} else {
			parts[i+1] = "%" + part
		}
	}
	return strings.Join(parts, "")
}
