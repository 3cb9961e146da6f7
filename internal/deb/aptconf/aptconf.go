// Package aptconf reads a node's apt.conf and apt.conf.d as apt-get does, except for lists.
package aptconf

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gapready/gapready/internal/base/optional"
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

// Read returns all that can be read of the node whose "/" is fsys, and the first failure.
func Read(fsys fs.FS) (Conf, error) {
	var failure error
	r := reader{files: optional.KeepFirst(fsys, &failure), Conf: Conf{Settings: map[string]Setting{}}}
	r.readFolder(mainFile+".d", 0)
	if isRegular(r.files, mainFile) {
		r.readFile(mainFile, 0)
	}
	for name, setting := range maps.Clone(r.Settings) {
		if plain, isOwn := strings.CutPrefix(name, ownScope); isOwn {
			r.Settings[plain] = setting
		}
	}
	return r.Conf, failure
}

// Parts lists the files that apt reads in one of its folders: those with this extension, or with none.
func Parts(files optional.Files, dir, extension string) []string {
	var names []string
	for _, name := range files.List(dir) {
		ext := path.Ext(name)
		wellNamed := (ext == "" || ext == extension) && partName().MatchString(path.Base(name))
		if wellNamed && isRegular(files, name) {
			names = append(names, name)
		}
	}
	return names
}

// isRegular is false of a folder or a link to /dev/null, which apt passes over.
func isRegular(files optional.Files, name string) bool {
	info, found := files.Stat(name)
	return found && info.Mode().IsRegular()
}

type reader struct {
	Conf
	files optional.Files
	steps int
}

// step counts a file or a directive, and says whether it is within the limit.
func (r *reader) step() bool {
	r.steps++
	if r.steps > maxSteps {
		r.files.Report(words.Errorf("apt's configuration has more than %d files and directives", maxSteps))
		return false
	}
	return true
}

func (r *reader) readFolder(dir string, depth int) {
	for _, name := range Parts(r.files, dir, ".conf") {
		r.readFile(name, depth)
	}
}

func (r *reader) readFile(name string, depth int) {
	if !r.step() {
		return
	}
	data, _ := r.files.Bytes(name)
	stopsAt := r.add(name, string(data), depth)
	if stopsAt == 0 || r.Malformed != nil {
		return
	}
	_, flaw := textfile.Lines(data)
	markIsNotTheCause := flaw == textfile.FlawBOM && stopsAt > 1
	if flaw == "" || markIsNotTheCause {
		flaw = textfile.FlawSyntax
	}
	r.Malformed = &Malformed{File: name, Line: stopsAt, Flaw: flaw}
}

// add takes in the settings of one file. It returns the line at which apt stops, or 0.
func (r *reader) add(file, text string, depth int) int {
	scopes := []string{""}
	for s := range statements(text) {
		name, value, hasValue, ok := s.parse()
		scope := scopes[len(scopes)-1]
		clearsNothing := name == "#clear" && !hasValue && s.end != '{'
		switch {
		case !ok, clearsNothing:
			return s.line
		case s.end == '{':
			scope += name
			if hasValue {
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
		r.clear(strings.ToLower(value))
	case directive == "#include" && path.IsAbs(value): // any other starts from wherever apt is run
		return r.include(value, depth)
	}
	return slices.Contains(directives, directive)
}

func (r *reader) clear(tree string) {
	maps.DeleteFunc(r.Settings, func(name string, _ Setting) bool {
		return name == tree || strings.HasPrefix(name, tree+"::")
	})
}

// include reads a file, or a folder if the name ends in a slash, and says whether apt goes on.
func (r *reader) include(name string, depth int) bool {
	_, err := fs.Stat(r.files.FS, path.Join(".", name))
	switch {
	case depth >= maxDepth, optional.IsAbsent(err):
		return false
	case strings.HasSuffix(name, "/"):
		r.readFolder(path.Clean(name), depth+1)
	default:
		r.readFile(name, depth+1)
	}
	return true
}

// Bool returns a setting as apt reads a boolean.
func (c Conf) Bool(name string, fallback bool) bool { return Bool(c.Settings[name].Value, fallback) }

// Path returns a setting that names a file or folder, which starts from /etc/apt.
func (c Conf) Path(name, fallback string) string {
	setting, set := c.Settings[name]
	switch {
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
	switch strings.ToLower(value) {
	case "no", "false", "without", "off", "disable", "0":
		return false
	case "yes", "true", "with", "on", "enable", "1":
		return true
	}
	return fallback
}
