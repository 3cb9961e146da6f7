package run_test

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
)

const module = "github.com/gapready/gapready/"

// reached returns the project's packages that these import, directly or not, with themselves.
func reached(t *testing.T, names ...string) map[string]*build.Package {
	found := map[string]*build.Package{}
	for len(names) > 0 {
		name := names[0]
		names = names[1:]
		if found[name] != nil {
			continue
		}
		pkg, err := build.ImportDir(rig.Source(name), 0)
		rig.Must(t, err)
		found[name] = pkg
		for _, imported := range pkg.Imports {
			if own, isOwn := strings.CutPrefix(imported, module); isOwn {
				names = append(names, own)
			}
		}
	}
	return found
}

var (
	// pureLibraries work on bytes in memory.
	pureLibraries = regexp.MustCompile(`^(golang.org/x/text/|github.com/rivo/uniseg|gopkg.in/yaml.v3|github.com/klauspost/compress/|github.com/ulikunitz/xz|pault.ag/go/debian/version)`)
	// reachesOut are the standard packages and functions that touch the machine.
	reachesOut = regexp.MustCompile(`^((os|exec|signal|user|net|http|syscall|ioutil|log|plugin)\.|filepath\.(Abs|Glob|Walk|EvalSymlinks)|fmt\.(Print|Scan))`)
	// onlyNames are those of them that are types of errors, or parse text.
	onlyNames = regexp.MustCompile(`^(os\.LinkError|syscall\.E[A-Z0-9]+|net\.(ParseIP|SplitHostPort|JoinHostPort))$`)
)

func TestChoosingJudgingAndPlanningDoNoIO(t *testing.T) {
	for name, pkg := range reached(t, "internal/choose", "internal/check", "internal/repair") {
		for _, imported := range pkg.Imports {
			isLibrary := strings.Contains(strings.Split(imported, "/")[0], ".") && !strings.HasPrefix(imported, module)
			if isLibrary && !pureLibraries.MatchString(imported) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
		for _, file := range pkg.GoFiles {
			for _, used := range qualifiedNames(t, filepath.Join(pkg.Dir, file)) {
				if reachesOut.MatchString(used) && !onlyNames.MatchString(used) {
					t.Errorf("%s/%s uses %s", name, file, used)
				}
			}
		}
	}
}

// qualifiedNames returns what a file uses of the packages that it imports, as "os.Open".
func qualifiedNames(t *testing.T, file string) []string {
	syntax, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
	rig.Must(t, err)
	imported := map[string]string{}
	for _, spec := range syntax.Imports {
		name := path.Base(strings.Trim(spec.Path.Value, `"`))
		if spec.Name != nil {
			imported[spec.Name.Name] = name
		} else {
			imported[name] = name
		}
	}
	var names []string
	for node := range ast.Preorder(syntax) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if qualifier, ok := selector.X.(*ast.Ident); ok && imported[qualifier.Name] != "" {
				names = append(names, imported[qualifier.Name]+"."+selector.Sel.Name)
			}
		}
	}
	return names
}

func TestCheckKnowsNoChangeAndNoFlag(t *testing.T) {
	for name := range reached(t, "internal/check") {
		if slices.Contains([]string{"internal/change", "internal/repair", "internal/run", "internal/cli"}, name) {
			t.Errorf("check reaches %s", name)
		}
	}
}

// An open file can hide only behind an interface, a function or a channel.
func TestFactsHoldNoOpenFile(t *testing.T) {
	// deps.Index is left out: its functions search what it holds in memory, also once the image is closed.
	seen := map[string]bool{"deps.Index": true, "deps.Installed": true, "error": true, "time.Time": true}
	var walk func(where string, kind reflect.Type)
	walk = func(where string, kind reflect.Type) {
		if seen[kind.String()] {
			return
		}
		seen[kind.String()] = true
		switch kind.Kind() {
		case reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
			t.Errorf("%s is a %s", where, kind)
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			walk(where, kind.Elem())
		case reflect.Struct:
			for field := range kind.Fields() {
				walk(where+"."+field.Name, field.Type)
			}
		}
	}
	walk("Survey", reflect.TypeFor[facts.Survey]())
}
