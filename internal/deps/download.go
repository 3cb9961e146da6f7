package deps

// DownloadCommand returns the command that fetches packages on a connected machine of the node's release.
func DownloadCommand(manager Manager, missing []Step) []string {
	var command []string
	switch manager {
	case Apt:
		command = []string{"apt-get", "download"}
	case Yum:
		command = []string{"yumdownloader", "--resolve"}
	default:
		command = []string{"dnf", "download", "--resolve"}
	}
	for _, step := range missing {
		spec := step.spec(manager)
		if spec != "" && spec[0] != '-' { // a name from an ISO must not become an option
			command = append(command, spec)
		}
	}
	return command
}

// spec names a package on a manager's command line.
func (s Step) spec(manager Manager) string {
	if manager == Apt {
		return s.Name + prefixed(":", s.Arch) + prefixed("=", s.Version)
	}
	return s.Name + prefixed("-", s.Version) + prefixed(".", s.Arch)
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
