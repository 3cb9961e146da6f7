package installer_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
)

// fillsNotCovered reports whether a node of the syntax tree gives a plan's NotCovered its value.
func fillsNotCovered(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.AssignStmt:
		return strings.HasSuffix(types.ExprString(node.Lhs[0]), "lan.NotCovered")
	case *ast.KeyValueExpr:
		return types.ExprString(node.Key) == "NotCovered"
	case *ast.FuncDecl:
		return strings.HasPrefix(strings.ToLower(node.Name.Name), "notcovered")
	}
	return false
}

func notCoveredIn(file *ast.File) (names []string) {
	for node := range ast.Preorder(file) {
		if !fillsNotCovered(node) {
			continue
		}
		for inner := range ast.Preorder(node) {
			if literal, isLiteral := inner.(*ast.BasicLit); isLiteral && literal.Kind == token.STRING {
				name, _ := strconv.Unquote(literal.Value)
				names = append(names, name)
			}
		}
	}
	return names
}

// The source is read, since many a name is in a plan only with some config.
func TestManualListsWhatNoPlanCovers(t *testing.T) {
	var planned []string
	rig.Must(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			planned = append(planned, notCoveredIn(file)...)
		}
		return err
	}))
	page, err := os.ReadFile(rig.Source("docs", "findings.md"))
	rig.Must(t, err)
	_, table, _ := strings.Cut(string(page), "| Name | What it includes |")
	var listed []string
	for _, row := range regexp.MustCompile(`(?m)^\| (.+?) \|`).FindAllStringSubmatch(table, -1) {
		listed = append(listed, row[1])
	}
	slices.Sort(planned)
	slices.Sort(listed)
	if diff := cmp.Diff(slices.Compact(planned), listed); diff != "" || len(listed) == 0 {
		t.Errorf("the plans (-) and the table under \"Not covered\" in docs/findings.md (+) differ:\n%s", diff)
	}
}
