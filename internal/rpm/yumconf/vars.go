package yumconf

import (
	"io/fs"
	"path"
	"strings"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/deps"
)

// Vars are the manager's variables, such as releasever.
type Vars map[string]string

// maxExpansion bounds what variables may add to one value, so that a small file cannot fill the memory.
const maxExpansion = 4096

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// readVars takes the first line of each file. An empty one sets its variable too, as Oracle's ociregion does.
func (c *Conf) readVars(fsys fs.FS) {
	files := optional.KeepFirst(fsys, &c.UnreadVars)
	for _, dir := range c.varsDirs() {
		for _, name := range files.List(dir) {
			_, err := fs.ReadLink(fsys, strings.TrimPrefix(name, "/"))
			yumSkips := c.Manager == deps.Yum && err == nil
			if yumSkips || files.IsFolder(name) {
				continue
			}
			if _, readable := files.Bytes(name); readable {
				c.Vars[path.Base(name)], _, _ = strings.Cut(files.Text(name), "\n")
			}
		}
	}
	if release, known := c.Vars["releasever"]; known && c.Manager != deps.Yum {
		major, minor, _ := strings.Cut(release, ".")
		c.Vars.setIfUnset("releasever_major", major)
		c.Vars.setIfUnset("releasever_minor", minor)
	}
}

// varsDirs has the folder that wins last.
func (c *Conf) varsDirs() []string {
	switch {
	case c.Manager == deps.Yum:
		return []string{"/etc/yum/vars"}
	case c.Main.Options["varsdir"] != nil:
		return c.Main.List("varsdir", nil)
	case c.Dnf5:
		return []string{"/usr/share/dnf5/vars.d", "/etc/dnf/vars"}
	}
	return []string{"/etc/yum/vars", "/etc/dnf/vars"}
}

func (v Vars) setIfUnset(name, value string) {
	if _, set := v[name]; !set {
		v[name] = value
	}
}

// Expand replaces $name and ${name}, and a newer dnf's ${name:-word} and ${name:+word}.
// A variable that is not set stays as it is written.
func (v Vars) Expand(text string) string {
	var out strings.Builder
	budget := maxExpansion
	for {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		value, rest, known := v.cutVariable(after)
		if !known || len(value) > budget {
			value, rest = "$", after
		}
		out.WriteString(value)
		budget -= len(value)
		text = rest
	}
}

// cutVariable takes the variable at the start of what follows a dollar sign.
func (v Vars) cutVariable(text string) (value, rest string, known bool) {
	inner, braced := strings.CutPrefix(text, "{")
	rest = strings.TrimLeft(inner, nameCharacters)
	value, known = v[inner[:len(inner)-len(rest)]]
	if !braced {
		return value, rest, known
	}
	end := closingBrace(rest)
	if end < 0 {
		return "", "", false
	}
	modifier, rest := rest[:end], rest[end+1:]
	if word, isDefault := strings.CutPrefix(modifier, ":-"); isDefault {
		if value == "" {
			value = v.Expand(word)
		}
		return value, rest, true
	}
	if word, isAlternative := strings.CutPrefix(modifier, ":+"); isAlternative {
		if value != "" {
			value = v.Expand(word)
		}
		return value, rest, true
	}
	return value, rest, known && modifier == ""
}

// closingBrace returns where the brace that is open at the start of text closes, or -1. It looks no further than a URL is long.
func closingBrace(text string) int {
	const reach = 256
	depth := 1
	for i := range min(len(text), reach) {
		switch text[i] {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			return i
		}
	}
	return -1
}
