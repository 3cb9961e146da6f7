// Package aptconf reads a node's apt.conf and apt.conf.d as apt-get does, except for lists.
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

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

// Conf is apt's configuration. It can hold a proxy's password.
type Conf struct {
	// Settings are by their full names, in lower case.
	Settings map[string]Setting
	// Malformed is the first statement at which apt stops, whatever it is asked to do.
	Malformed *Malformed
}

// Malformed is a syntax error, or an #include that leads nowhere.
type Malformed struct {
	File string        `json:"file"`
	Line int           `json:"line"`
	Flaw textfile.Flaw `json:"flaw"`
}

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
	// maxDepth is apt's limit for #include, and maxSteps ours for files and directives together.
	maxDepth = 11
	maxSteps = 1000
)

var partName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w:-][\w:.-]*$`) })

// Read returns all that can be read, and the first failure.
func Read(root rootfs.Root) (Conf, error) {
	r := reader{root: root, Conf: Conf{Settings: map[string]Setting{}}}
	r.readFolder(mainFile+".d", 0)
	if !passedOver(root, mainFile) {
		r.readFile(mainFile, 0)
	}
	for name, setting := range maps.Clone(r.Settings) {
		if plain, isOwn := strings.CutPrefix(name, ownScope); isOwn {
			r.Settings[plain] = setting
		}
	}
	return r.Conf, r.failure
}

// Parts lists the files that apt reads in one of its folders: those with this extension, or with none.
func Parts(root rootfs.Root, dir, extension string) ([]string, error) {
	entries, err := root.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read %s: %w", dir, words.Cause(err))
	}
	var names []string
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if ext := path.Ext(name); (ext == "" || ext == extension) && partName().MatchString(entry.Name()) && !passedOver(root, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// passedOver is true of a folder, or a link to /dev/null.
func passedOver(root rootfs.Root, name string) bool {
	info, err := root.Stat(name)
	return err == nil && !info.Mode().IsRegular()
}

type reader struct {
	Conf
	root    rootfs.Root
	steps   int
	failure error
}

func (r *reader) step() bool {
	if r.steps++; r.steps > maxSteps {
		r.failure = cmp.Or(r.failure, fmt.Errorf("apt's configuration has more than %d files and directives", maxSteps))
	}
	return r.steps <= maxSteps
}

func (r *reader) readFolder(dir string, depth int) {
	names, err := Parts(r.root, dir, ".conf")
	r.failure = cmp.Or(r.failure, err)
	for _, name := range names {
		r.readFile(name, depth)
	}
}

func (r *reader) readFile(name string, depth int) {
	if !r.step() {
		return
	}
	data, err := textfile.ReadRaw(r.root, name, textfile.MaxConfigSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.failure = cmp.Or(r.failure, fmt.Errorf("cannot read %s: %w", name, words.Cause(err)))
	}
	if line := r.add(name, string(data), depth); line > 0 && r.Malformed == nil {
		_, flaw := textfile.Lines(data)
		if flaw == "" || flaw == textfile.FlawBOM && line > 1 {
			flaw = textfile.FlawSyntax
		}
		r.Malformed = &Malformed{name, line, flaw}
	}
}

// add returns the line at which apt stops, or 0.
func (r *reader) add(file, text string, depth int) int {
	scopes := []string{""}
	for s := range statements(text) {
		name, value, hasValue, ok := s.parse()
		scope := scopes[len(scopes)-1]
		switch {
		case !ok, name == "#clear" && !hasValue && s.end != '{':
			return s.line
		case s.end == '{':
			if scope += name; hasValue {
				r.Settings[scope] = Setting{value, file, s.line}
			}
			if scope != "" {
				scope = scope[:min(len(scope), maxName)] + "::"
			}
			scopes = append(scopes, scope)
		case hasValue && strings.HasPrefix(name, "#"):
			if scope != "" || !r.obey(name, value, depth) {
				return s.line
			}
		case hasValue:
			r.Settings[scope+name] = Setting{value, file, s.line}
		}
		if s.end == '}' && len(scopes) > 1 {
			scopes = scopes[:len(scopes)-1]
		}
	}
	return 0
}

// obey carries out a directive, and says whether apt goes on.
func (r *reader) obey(directive, value string, depth int) bool {
	switch {
	case !r.step():
	case directive == "#clear":
		tree := strings.ToLower(value)
		maps.DeleteFunc(r.Settings, func(name string, _ Setting) bool { return name == tree || strings.HasPrefix(name, tree+"::") })
	case directive == "#include" && path.IsAbs(value): // any other starts from wherever apt is run
		if _, err := r.root.Stat(value); depth >= maxDepth || errors.Is(err, fs.ErrNotExist) {
			return false
		}
		if strings.HasSuffix(value, "/") {
			r.readFolder(path.Clean(value), depth+1)
		} else {
			r.readFile(value, depth+1)
		}
	}
	return slices.Contains(directives, directive)
}

// Bool returns a setting as apt reads a boolean.
func (c Conf) Bool(name string, fallback bool) bool { return Bool(c.Settings[name].Value, fallback) }

// Path returns a setting that names a file or folder, which starts from /etc/apt.
func (c Conf) Path(name, fallback string) string {
	switch setting, set := c.Settings[name]; {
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
