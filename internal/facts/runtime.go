package facts

import "github.com/gapready/gapready/internal/base/secret"

// Runtime is a container runtime that is installed on a node, with the settings that it runs with.
type Runtime struct {
	// Name is "containerd" or "docker", and Version has no "v". The version of a Docker that does not run is not known.
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Running is set when its socket exists. The settings are read only then.
	Running    bool   `json:"running,omitempty"`
	ConfigFile string `json:"config_file,omitempty"`
	// Unread is why the version or the settings could not be read.
	Unread string `json:"unread,omitempty"`

	DataFolder    string `json:"data_folder,omitempty"`
	SystemdCgroup bool   `json:"systemd_cgroup,omitempty"`
	// CRIDisabled is set for a containerd that the kubelet cannot use.
	CRIDisabled bool `json:"cri_disabled,omitempty"`
	// PauseImage is containerd's sandbox image, and HasPauseImage says that it is in the local store.
	PauseImage    string `json:"pause_image,omitempty"`
	HasPauseImage bool   `json:"has_pause_image,omitempty"`

	// CertFolders each have a folder for each registry, with certificates or a hosts.toml.
	CertFolders []string `json:"cert_folders,omitempty"`
	// HostFiles are the hosts that have a hosts.toml in one of them.
	HostFiles []string `json:"host_files,omitempty"`
	// Mirrors has the URLs that are tried first for the images of a host. containerd's "*" stands for any host.
	Mirrors map[string][]string `json:"mirrors,omitempty"`
	// Insecure are Docker's insecure registries: hosts, and address ranges.
	Insecure []string `json:"insecure,omitempty"`
	// Registries has containerd's settings for each host.
	Registries map[string]RuntimeRegistry `json:"registries,omitempty"`
	// Proxy is the one in the environment of its process, if there is one.
	Proxy *Proxy `json:"proxy,omitempty"`
}

// RuntimeRegistry is how containerd reaches one registry. The paths are the node's.
type RuntimeRegistry struct {
	SkipVerify bool   `json:"skip_verify,omitempty"`
	CAFile     string `json:"ca_file,omitempty"`
	CertFile   string `json:"cert_file,omitempty"`
	KeyFile    string `json:"key_file,omitempty"`
	// User and Password are known only on the node itself.
	User     string      `json:"-"`
	Password secret.Text `json:"-"`
}
