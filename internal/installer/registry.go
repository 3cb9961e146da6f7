package installer

import "github.com/gapready/gapready/internal/base/secret"

// Registry is a registry of container images, as an install will use it.
type Registry struct {
	// Host has the port too, if there is one.
	Host string
	// Installed is set when the installer sets the registry up by itself, so that it cannot be asked beforehand.
	Installed bool
	// Push is how the controller pushes, and Pushed are the full names that it pushes.
	Push   Access
	Pushed []string
	// Pull is how the container runtime of each of the Nodes will pull.
	Pull  Access
	Nodes []string
}

// Access is how one client reaches a registry.
type Access struct {
	PlainHTTP, SkipVerify bool
	User                  string
	Password              secret.Text
	// CAFiles, CertFile and KeyFile are absolute paths on the client's machine.
	CAFiles           []string
	CertFile, KeyFile string
}
