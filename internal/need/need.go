// Package need describes, as plain data, the files and container images that an install needs, and which of them are missing.
package need

// Kind says what a need is.
type Kind string

// The kinds. A File is a program, an archive or a chart.
const (
	File  Kind = "file"
	Image Kind = "image"
)

// Need is one file or container image, for one arch. It holds no password.
type Need struct {
	Kind Kind `json:"kind"`
	// Name is what people call it, such as "etcd" or "calico/node".
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Arch is in Go's spelling. It is empty for a file that suits every arch, such as a chart.
	Arch string `json:"arch,omitempty"`
	// Nodes are the hosts that use it.
	Nodes []string `json:"nodes,omitempty"`
	// At is where the installer looks: a path in its work folder, a URL, or the name by which the nodes pull an image.
	At string `json:"at"`
	// Source is where a connected machine gets it. It is zero when no source is known.
	Source Source `json:"source,omitzero"`
	// Checksum is the one that the installer demands of a file, as "sha256:HEX". It is empty if the installer has none.
	Checksum string `json:"checksum,omitempty"`
	// Optional is set when the install ends well without it, and only a later use of some feature does not.
	Optional bool `json:"optional,omitempty"`
}

// Source is the address of a file, or the full name of a container image, on the internet.
type Source struct {
	Address string `json:"address,omitempty"`
	// Member is the path of the needed file inside the .tar.gz at Address, if the installer takes only that file.
	Member string `json:"member,omitempty"`
	// China is the address on the installer's own mirror in China. It leads to the needed file itself.
	China string `json:"china,omitempty"`
}

// String is "etcd v3.5.13 amd64".
func (n Need) String() string {
	text := n.Name
	for _, part := range []string{n.Version, n.Arch} {
		if part != "" {
			text += " " + part
		}
	}
	return text
}
