package facts

// Answer is how a server took a request. The zero value is an answer as it should be.
type Answer struct {
	Trouble Trouble `json:"trouble,omitempty"`
	// Cause names no path and no password.
	Cause string `json:"cause,omitempty"`
}

// Trouble is what went wrong with a request.
type Trouble string

// The troubles.
const (
	// NoSuchHost is a name that does not resolve, and NoAnswer a port that is closed or silent.
	NoSuchHost Trouble = "no-such-host"
	NoAnswer   Trouble = "no-answer"
	// NotFound is a server that works, and has nothing at that path.
	NotFound Trouble = "not-found"
	// ServerFault is any other answer that a package manager would stop at.
	ServerFault Trouble = "server-fault"
	// Untried means that the request takes something which gapready lacks, such as a password or a certificate.
	Untried Trouble = "untried"
)

// Mirror is an internal source on the network, as the node itself found it.
type Mirror struct {
	Place
	// Server is the scheme, host and port. The rest of an address can hold a secret.
	Server string `json:"server"`
	// Address is all of it, and is never stored. It is zero in facts from a file.
	Address SourceAddress `json:"-"`
	Answer
	// Fingerprint is a hash of its index, as for a Folder.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Components are apt's. They are kept only once the source has answered, which shows that they are no part of a password.
	Components []string `json:"components,omitempty"`
	Optional   bool     `json:"optional,omitempty"`
	Unverified bool     `json:"unverified,omitempty"`
	// Restricted says that a yum source which fix did not write checks signatures, or hides packages.
	Restricted bool `json:"restricted,omitempty"`
	// Untrusted is why the package manager will not install from it.
	Untrusted string `json:"untrusted,omitempty"`
}

// SourceAddress is where a package manager reads one index. The URL may hold a password, and only apt has a Suite.
type SourceAddress struct {
	URL   string `json:"url"`
	Suite string `json:"suite,omitempty"`
}

// AptLists is what apt holds of its sources' indexes.
type AptLists struct {
	// Fingerprints are those of the Release files.
	Fingerprints []string `json:"fingerprints,omitempty"`
	// WithoutRelease says that one source has no Release file. Its index cannot be told from that of another such.
	WithoutRelease bool `json:"without_release,omitempty"`
}
