package manifests

// Python is what the installer needs of the controller's Python.
type Python struct {
	// Major is the version that the default `python` must have, or 0 for any.
	Major int `yaml:"major"`
	// Modules are needed by the Python that Ansible runs on.
	Modules []Module `yaml:"modules"`
}

// Module is a Python module that Ansible needs.
type Module struct {
	Name    string `yaml:"name,required" check:"package"`
	Version string `yaml:"version" check:"line"`
	// Bundled is set when the installer installs the bundle's copy by itself.
	Bundled bool `yaml:"bundled"`
}
