package manifests

// Python is what the installer needs of the controller's Python.
type Python struct {
	// Ansible is "used", "unused", or empty if not known. Then it is checked where it is installed.
	Ansible string `yaml:"ansible" check:"use"`
	// Installs is the series of Ansible that the installer takes from the bundle by itself, such as "2.7".
	Installs string `yaml:"installs" check:"line"`
	// Major is the version that the default `python` must have, or 0 for any.
	Major int `yaml:"major"`
	// Modules are needed by the Python that Ansible runs on.
	Modules []Module `yaml:"modules"`
	// Requirements is a pip requirements file in the bundle, which gives netaddr's version where Modules does not.
	Requirements string `yaml:"requirements" check:"bundle-path"`
	// Spare are modules in Requirements that an install can do without.
	Spare []string `yaml:"spare" check:"package"`
	// Roles is a folder of the bundle, whose files tell by which name the installer calls the ipaddr filter.
	Roles string `yaml:"roles" check:"bundle-path"`
}

// Module is a Python module that Ansible needs.
type Module struct {
	// Name is the one that it is imported by.
	Name    string `yaml:"name" required:"true" check:"package"`
	Version string `yaml:"version" check:"line"`
	// Bundled is set when the installer installs the bundle's copy by itself.
	Bundled bool `yaml:"bundled"`
}
