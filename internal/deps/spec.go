package deps

// Spec names a package on a manager's command line.
func (s Step) Spec(manager Manager) string {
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
