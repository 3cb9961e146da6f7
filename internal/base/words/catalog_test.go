package words

import (
	"encoding/json"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// source is the project's root, from this package's folder.
const source = "../../.."

// messages returns every format in the product, with where it first stands.
func messages(t *testing.T) map[string]string {
	found := map[string]string{}
	add := func(format, place string) {
		if found[format] == "" {
			found[format] = place
		}
	}
	err := filepath.WalkDir(source, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "testdata", "dev", "build"}, entry.Name()):
			return fs.SkipDir
		case filepath.Ext(name) == ".tmpl":
			page, err := os.ReadFile(name)
			for _, call := range regexp.MustCompile(`\bsay ("[^"]*")`).FindAllStringSubmatch(string(page), -1) {
				add(constant.StringVal(constant.MakeFromLiteral(call[1], token.STRING, 0)), name)
			}
			return err
		case filepath.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go"):
			readFormats(t, name, add)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func readFormats(t *testing.T, name string, add func(format, place string)) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, name, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		call, isCall := node.(*ast.CallExpr)
		if !isCall {
			continue
		}
		var format ast.Expr
		switch calledInWords(file, call) {
		case "Sprintf", "Errorf", "Error", "Text":
			format = call.Args[0]
		case "Plural":
			format = call.Args[2] // Chinese has one form
		default:
			continue
		}
		place := files.Position(call.Pos()).String()
		if text, isLiteral := literal(format); isLiteral {
			add(text, place)
		} else if file.Name.Name != "words" {
			t.Errorf("%s: the format is not a literal, so it cannot be translated", place)
		}
	}
}

// calledInWords names the function of this package that is called, if it is one.
func calledInWords(file *ast.File, call *ast.CallExpr) string {
	switch function := call.Fun.(type) {
	case *ast.Ident:
		if file.Name.Name == "words" {
			return function.Name
		}
	case *ast.SelectorExpr:
		if pkg, isName := function.X.(*ast.Ident); isName && pkg.Name == "words" {
			return function.Sel.Name
		}
	}
	return ""
}

func literal(expression ast.Expr) (string, bool) {
	switch expression := expression.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(expression.Value)
		return text, err == nil
	case *ast.BinaryExpr:
		left, leftIs := literal(expression.X)
		right, rightIs := literal(expression.Y)
		return left + right, leftIs && rightIs
	}
	return "", false
}

var placeholder = regexp.MustCompile(`%([-+#0.\d]*)(?:\[(\d+)\])?([a-zA-Z%])`)

// placeholders has the flags and verb of each argument that a format prints, by the argument's number.
func placeholders(format string) map[int]string {
	verbs := map[int]string{}
	number := 0
	for _, match := range placeholder.FindAllStringSubmatch(format, -1) {
		if match[3] == "%" {
			continue
		}
		number++
		if match[2] != "" {
			number, _ = strconv.Atoi(match[2])
		}
		verbs[number] = match[1] + match[3]
	}
	return verbs
}

var (
	// verbatim is what people type or search for: quoted commands and flags.
	verbatim = regexp.MustCompile("`[^`]+`|--[a-z][-a-z]+")
	// bareMirror is 镜像 where it could mean an ISO, a container image or a mirror site.
	bareMirror = regexp.MustCompile(`(ISO |容器)?镜像(站)?`)
)

func TestEveryMessageHasItsTranslation(t *testing.T) {
	wanted := messages(t)
	for format, place := range wanted {
		translated, found := catalog()[format]
		if !found {
			t.Errorf("%s: zh/ has no translation of %q", place, format)
			continue
		}
		if !maps.Equal(placeholders(format), placeholders(translated)) {
			t.Errorf("%q has other placeholders than %q", translated, format)
		}
		for _, part := range verbatim.FindAllString(format, -1) {
			if !strings.Contains(translated, part) {
				t.Errorf("%q lacks %s", translated, part)
			}
		}
		if slices.Contains(bareMirror.FindAllString(translated, -1), "镜像") {
			t.Errorf("%q has a bare 镜像", translated)
		}
	}
	for format := range catalog() {
		if wanted[format] == "" {
			t.Errorf("zh/ translates %q, which is no message", format)
		}
	}
}

func TestTheCatalogFilesAreSoundAndApart(t *testing.T) {
	names, err := fs.Glob(catalogFiles, "zh/*.json")
	if err != nil {
		t.Fatal(err)
	}
	total := 0
	for _, name := range names {
		var formats map[string]string
		data, _ := catalogFiles.ReadFile(name)
		if err := json.Unmarshal(data, &formats); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		total += len(formats)
	}
	if total != len(catalog()) {
		t.Errorf("%d formats stand in two files", total-len(catalog()))
	}
}

func TestLanguageOf(t *testing.T) {
	for locale, want := range map[string]Language{
		"zh_CN.UTF-8": Chinese, "zh_CN.utf8": Chinese, "zh_SG.UTF-8": Chinese,
		"zh_CN.GBK": English, "zh_CN": English, "en_US.UTF-8": English, "C": English, "": English,
	} {
		if got := LanguageOf(locale); got != want {
			t.Errorf("%q is %s", locale, got)
		}
	}
}
