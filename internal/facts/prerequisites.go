package facts

// Prerequisites is what installers demand of a node, as it was found there.
type Prerequisites struct {
	// Has says, for each program by its name and each file or folder by its path, whether it is there.
	Has map[string]bool `json:"has"`
	// FreeMiB is the room in each folder to which an installer copies, up to AmpleMiB.
	FreeMiB map[string]int64 `json:"free_mib,omitempty"`
	// Pythons has the version, such as "3.6", of each Python in the PythonFolders, by its path. The version is empty if no name tells it.
	Pythons map[string]string `json:"pythons,omitzero"`
	// Kernel is the release of the running kernel.
	Kernel string `json:"kernel,omitempty"`
	// Addresses are those of a running node's interfaces.
	Addresses []string `json:"addresses,omitempty"`
	// SecurePath says whether /etc/sudoers itself sets secure_path. It is nil if that could not be read, as by all but root.
	SecurePath *bool `json:"secure_path,omitempty"`
	// ConffilesSettled says that dpkg is told which version of a configuration file to keep, so that it does not ask.
	ConffilesSettled bool `json:"conffiles_settled,omitempty"`
	// NeedrestartAsks says that needrestart is hooked into apt, and would ask which services to restart.
	NeedrestartAsks bool `json:"needrestart_asks,omitempty"`
	// Real has the paths that an installer moves, with the links among their parents resolved.
	Real   map[string]string `json:"-"`
	Unread []string          `json:"unread,omitempty"`
}

// ChronyConf makes dpkg ask which version to keep, if it is there before the package chrony.
const ChronyConf = "/etc/chrony/chrony.conf"

// SecurePathLine is the usual secure_path of sudoers.
const SecurePathLine = `Defaults secure_path="/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"`

// CNIFolder is where the network plugins are unpacked.
const CNIFolder = "/opt/cni/bin"

// PythonFolders returns those in which Ansible looks for a Python.
func PythonFolders() []string { return []string{"/usr/bin", "/bin", "/usr/local/bin", "/usr/libexec"} }

// AmpleMiB is more room than any installer needs. Beyond it, the facts of like nodes would differ for nothing.
const AmpleMiB = 8 << 10

// Lacks reports whether a program or path was looked for, and is not there.
func (p *Prerequisites) Lacks(name string) bool {
	if p == nil {
		return false
	}
	has, searched := p.Has[name]
	return searched && !has
}
