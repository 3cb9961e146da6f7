package installer

import "github.com/gapready/gapready/internal/base/secret"

// Registry is a registry of container images, as an install will use it.
// Nodes that pull from one host with different settings have an entry each.
type Registry struct {
	// Host has the port too, if there is one.
	Host string
	// MirrorOf lists the hosts, such as docker.io, whose images the nodes ask this registry for first.
	// Prefix is the path that a mirror puts before the names of those repositories, if any.
	MirrorOf []string
	Prefix   string
	// Installed is set when the installer sets the registry up by itself, so that it cannot be asked beforehand.
	Installed bool
	// Push is how the controller pushes, and Pushed are the full names that it pushes.
	Push   Access
	Pushed []string
	// CreatesProjects is set when the installer creates Harbor's projects before it pushes.
	CreatesProjects bool
	// Pull is how the container runtime of each of the Nodes will pull, once the installer has configured it.
	Pull  Access
	Nodes []string
	// Runtime is "containerd", "docker" or "crio".
	Runtime string
	// KeepsRunningRuntime is set when the installer does not configure a runtime that is running already.
	// With a KeptVersion, that holds only for a runtime of that version, which has no "v".
	KeepsRunningRuntime bool
	KeptVersion         string
	Lines               RegistryLines
}

// RegistryLines are the lines of the installer's config that change how a registry is reached. Any of them may be empty.
type RegistryLines struct {
	// File is the config that takes them.
	File string
	// PushHTTP and PullHTTP allow plain HTTP, and PushUnverified and PullUnverified allow any certificate.
	PushHTTP, PullHTTP, PushUnverified, PullUnverified string
	// PushCA and PullCA name the registry's certificate authority, and Login gives a user and a password.
	PushCA, PullCA, Login string
	// PushHTTPS and PullHTTPS go back from plain HTTP.
	PushHTTPS, PullHTTPS string
}

// Access is how one client reaches a registry.
type Access struct {
	// PlainHTTP is for a client that speaks HTTP only, and EitherScheme for one that tries both HTTPS and HTTP.
	PlainHTTP, EitherScheme bool
	SkipVerify              bool
	// InsecureRanges are Docker's: a registry with an address in one of them gets EitherScheme and SkipVerify.
	InsecureRanges []string
	// Address is the one that the installer will write into /etc/hosts for the registry's name, if any.
	Address string
	// Direct is for a client that ignores http_proxy and https_proxy.
	Direct   bool
	User     string
	Password secret.Text
	// StoredLogin is for a client that, without a User, takes the login that `docker login` stored.
	StoredLogin bool
	// CAFiles, CertFile and KeyFile are absolute paths on the client's machine, and must exist.
	CAFiles           []string
	CertFile, KeyFile string
	// CertFolders need not exist. They have Docker's layout: authorities in *.crt, and the client's own *.cert and *.key.
	CertFolders []string
	// Copied is set when CAFiles, CertFile and KeyFile are paths on the controller, which the installer copies to the nodes.
	Copied bool
}
