// Package aptconf reads a node's apt.conf and apt.conf.d as apt-get does, except for lists and #include.
package aptconf

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gapready/gapready/internal/rootfs"
	"github.com/gapready/gapready/internal/textfile"
	"github.com/gapready/gapready/internal/words"
)

// Conf holds the settings by their full names in lower case. It can hold a proxy's password.
type Conf map[string]Setting

// Setting is a value, and the line that gave it.
type Setting struct {
	Value, File string
	Line        int
}

const (
	mainFile = "/etc/apt/apt.conf"
	// ownScope overrides the same settings outside it, wherever they stand.
	ownScope = "binary::apt-get::"
	// maxName keeps scopes that are never closed from filling the memory.
	maxName = 256
)

// token is a quoted text, a comment, a sign or a word.
var token = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"\n]*"|(?s:/\*.*?\*/)|//.*|#.*|[{};\n]|[^\s{};"#/]+`)
})

var partName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w:-][\w:.-]*$`) })

// Read returns all that can be read, and the first failure.
func Read(root rootfs.Root) (Conf, error) {
	conf := Conf{}
	names, failure := Parts(root, mainFile+".d", ".conf")
	for _, name := range append(names, mainFile) {
		text, err := textfile.Read(root, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			failure = cmp.Or(failure, fmt.Errorf("cannot read %s: %w", name, words.Cause(err)))
		}
		conf.add(name, text)
	}
	for name, setting := range maps.Clone(conf) {
		if plain, isOwn := strings.CutPrefix(name, ownScope); isOwn {
			conf[plain] = setting
		}
	}
	return conf, failure
}

// Parts lists the files that apt reads in one of its folders: those with this extension, or with none.
func Parts(root rootfs.Root, dir, extension string) ([]string, error) {
	entries, err := root.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read %s: %w", dir, words.Cause(err))
	}
	var names []string
	for _, entry := range entries {
		if ext := path.Ext(entry.Name()); !entry.IsDir() && (ext == "" || ext == extension) && partName().MatchString(entry.Name()) {
			names = append(names, path.Join(dir, entry.Name()))
		}
	}
	return names, nil
}

func (c Conf) add(file, text string) {
	scopes, line := []string{""}, 1
	var statement []string
	for _, next := range token().FindAllString(text, -1) {
		line += strings.Count(next, "\n")
		switch next[0] {
		case '\n', '/':
		case '#':
			if names, clears := strings.CutPrefix(next, "#clear "); clears {
				name, _, _ := strings.Cut(names, ";")
				c.clear(strings.ToLower(strings.TrimSpace(name)))
			}
		case '{', '}', ';':
			name := scopes[len(scopes)-1]
			if len(statement) > 0 && len(name) < maxName {
				name += strings.ToLower(statement[0])
			}
			if len(statement) == 2 {
				c[name] = Setting{statement[1], file, line}
			}
			if statement = nil; next == "{" {
				scopes = append(scopes, name[:min(len(name), maxName)]+"::")
			} else if next == "}" && len(scopes) > 1 {
				scopes = scopes[:len(scopes)-1]
			}
		default:
			statement = append(statement, strings.Trim(next, `"`))
		}
	}
}

func (c Conf) clear(tree string) {
	maps.DeleteFunc(c, func(name string, _ Setting) bool { return name == tree || strings.HasPrefix(name, tree+"::") })
}

// Bool returns a setting as apt reads a boolean.
func (c Conf) Bool(name string, fallback bool) bool { return Bool(c[name].Value, fallback) }

// Path returns a setting that names a file or folder, which starts from /etc/apt.
func (c Conf) Path(name, fallback string) string {
	switch setting, set := c[name]; {
	case !set:
		return fallback
	case setting.Value == "":
		return "/dev/null"
	case path.IsAbs(setting.Value):
		return path.Clean(setting.Value)
	default:
		return path.Join("/etc/apt", setting.Value)
	}
}

// Bool reads a boolean as apt does, in a source list too.
func Bool(value string, fallback bool) bool {
	if value = strings.ToLower(value); fallback {
		return !slices.Contains([]string{"no", "false", "without", "off", "disable", "0"}, value)
	}
	return slices.Contains([]string{"yes", "true", "with", "on", "enable", "1"}, value)
}
