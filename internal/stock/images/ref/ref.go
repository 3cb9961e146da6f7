// Package ref reads the names of container images, as container runtimes do.
package ref

import (
	"cmp"
	"regexp"
	"strings"
)

// DockerHub is the host of a name that has none.
const DockerHub = "docker.io"

// Ref is the name of a container image: Host/Namespace/Name:Tag@Digest.
type Ref struct {
	// Host has the port too, if there is one.
	Host string
	// Namespace may be empty, or have several parts.
	Namespace string
	Name      string
	// Tag is empty only when there is a Digest.
	Tag    string
	Digest string
}

// Parse splits a name, and fills in docker.io, library and latest. It takes any text: Valid says whether a runtime would.
func Parse(text string) Ref {
	r := Ref{Host: DockerHub}
	text, r.Digest, _ = strings.Cut(text, "@")
	if first, rest, hasSlash := strings.Cut(text, "/"); hasSlash && isHost(first) {
		r.Host, text = first, rest
	}
	if slash := strings.LastIndex(text, "/"); slash >= 0 {
		r.Namespace, text = text[:slash], text[slash+1:]
	}
	r.Name, r.Tag, _ = strings.Cut(text, ":")
	if r.Host == "index.docker.io" {
		r.Host = DockerHub
	}
	if r.Host == DockerHub && r.Namespace == "" {
		r.Namespace = "library"
	}
	if r.Tag == "" && r.Digest == "" {
		r.Tag = "latest"
	}
	return r
}

func isHost(first string) bool {
	return strings.ContainsAny(first, ".:") || first == "localhost" || first != strings.ToLower(first)
}

const (
	hostPattern = `([a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?|\[[a-fA-F0-9:]+\])(:[0-9]+)?`
	partPattern = `[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*`
)

var namePattern = regexp.MustCompile(`^(` + hostPattern + `/)?` + partPattern + `(/` + partPattern + `)*` +
	`(:\w[\w.-]{0,127})?(@sha(256:[a-f0-9]{64}|512:[a-f0-9]{128}))?$`)

// Valid reports whether a container runtime accepts the name.
func Valid(text string) bool { return namePattern.MatchString(text) }

// Repository is the name inside the registry, without the tag: "calico/node".
func (r Ref) Repository() string {
	if r.Namespace == "" {
		return r.Name
	}
	return r.Namespace + "/" + r.Name
}

// Reference is what a runtime asks the repository for: the digest if there is one, or else the tag.
func (r Ref) Reference() string { return cmp.Or(r.Digest, r.Tag) }

// String is the full name.
func (r Ref) String() string {
	text := r.Host + "/" + r.Repository()
	if r.Tag != "" {
		text += ":" + r.Tag
	}
	if r.Digest != "" {
		text += "@" + r.Digest
	}
	return text
}
