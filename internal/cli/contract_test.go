package cli

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

var extend = flag.Bool("extend", false, "add what is new to testdata/contract.txt")

// TestContract holds every version to what earlier ones offered to scripts.
func TestContract(t *testing.T) {
	file := rig.Source("testdata", "contract.txt")
	data, err := os.ReadFile(file)
	rig.Must(t, err)
	promised := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
	offered := slices.Concat(commandLines(), jsonFields("json ", reflect.TypeFor[report.Report]()))
	for _, line := range promised {
		if !slices.Contains(offered, line) {
			t.Errorf("a promise is broken: %s", line)
		}
	}
	for _, line := range offered {
		if !slices.Contains(promised, line) && !*extend {
			t.Errorf("this is new, and would be a promise for good; if that is meant, run the test with -extend: %s", line)
		}
	}
	if *extend {
		all := slices.Compact(slices.Sorted(slices.Values(append(promised, offered...))))
		rig.Must(t, os.WriteFile(file, []byte(strings.Join(all, "\n")+"\n"), 0o644))
	}
}

func commandLines() []string {
	lines := []string{
		fmt.Sprint("exit ready ", exitOK), fmt.Sprint("exit not-ready ", exitNotReady), fmt.Sprint("exit usage ", exitUsage),
		fmt.Sprint("exit unknown ", exitUnknown), fmt.Sprint("exit refused ", exitRefused),
	}
	for _, id := range report.IDs() {
		lines = append(lines, "finding "+string(id))
	}
	for _, name := range formatNames() {
		lines = append(lines, "format "+name)
	}
	for _, c := range commands() {
		flags, _ := c.flags()
		flags.VisitAll(func(f *pflag.Flag) {
			lines = append(lines, fmt.Sprintf("flag %s --%s %s", c.name, f.Name, f.Value.Type()))
			if f.Shorthand != "" {
				lines = append(lines, fmt.Sprintf("flag %s -%s --%s", c.name, f.Shorthand, f.Name))
			}
		})
	}
	return lines
}

func jsonFields(path string, of reflect.Type) []string {
	switch of.Kind() {
	case reflect.Pointer:
		return jsonFields(path, of.Elem())
	case reflect.Slice:
		return jsonFields(path+"[]", of.Elem())
	case reflect.Struct:
		var lines []string
		for field := range of.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" && field.IsExported() {
				lines = append(lines, jsonFields(path+"."+name, field.Type)...)
			}
		}
		return lines
	}
	return []string{path + " " + of.Kind().String()}
}
