package yumconf

import "strings"

// Vars are the manager's variables, such as releasever.
type Vars map[string]string

// maxExpansion bounds what variables may add to one value, so that a small file cannot fill the memory.
const maxExpansion = 4096

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// Expand replaces $name and ${name}. A variable that is not set stays as it is written, as it does for yum.
func (v Vars) Expand(text string) string {
	parts := strings.Split(text, "$")
	budget := maxExpansion
	for i, part := range parts[1:] {
		name, rest := cutName(part)
		value, set := v[name]
		if !set || len(value) > budget {
			parts[i+1] = "$" + part
			continue
		}
		parts[i+1] = value + rest
		budget -= len(value)
	}
	return strings.Join(parts, "")
}

func cutName(text string) (name, rest string) {
	if name, rest, closed := strings.Cut(text, "}"); closed && strings.HasPrefix(name, "{") {
		return name[1:], rest
	}
	rest = strings.TrimLeft(text, nameCharacters)
	return text[:len(text)-len(rest)], rest
}
