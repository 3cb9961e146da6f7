package manifests

// Leftovers is what an interrupted or finished run of the installer leaves on a node.
type Leftovers struct {
	// Mounts are folders at or under which the installer mounts images.
	Mounts []string `yaml:"mounts" check:"node-path"`
	// Files are package sources that the installer writes.
	Files   []string `yaml:"files" check:"node-path"`
	Backups []Backup `yaml:"backups"`
	// Ports are those on which the installer serves its image to the nodes.
	Ports []string `yaml:"ports" check:"port"`
	// Processes are the names of the installer's programs.
	Processes []string `yaml:"processes" check:"line"`
}

// Backup is a copy that the installer makes of the node's package sources.
type Backup struct {
	Of      string `yaml:"of" required:"true" check:"node-path"`
	Pattern string `yaml:"pattern" required:"true" check:"node-path"`
}
