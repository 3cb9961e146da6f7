package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

func TestOnlyAFlawedInventoryIsCopied(t *testing.T) {
	for text, want := range map[string]string{
		"a\r\n#\xb1\n":                   "",
		"\ufeffa\n":                      "a\n",
		"a pass='x #y' # \xb1\n ;\xb1\n": "a pass='x #y' \n\n",
		"a pass=x#y\t#\xb1":              "a pass=x#y\t",
	} {
		dir := t.TempDir()
		rig.Write(t, dir, map[string]string{"hosts.ini": text})
		prepared, err := prepareInventory(filepath.Join(dir, "hosts.ini"), t.TempDir())
		rig.Must(t, err)
		given, err := os.ReadFile(prepared.path)
		rig.Must(t, err)
		got := string(given)
		if want == "" && (got != text || prepared.notes != nil) || want != "" && (got != want || len(prepared.notes) != 1) {
			t.Errorf("%q became %q, with the notes %q", text, got, prepared.notes)
		}
		if info, _ := os.Stat(prepared.path); want != "" && info.Mode() != 0o600 {
			t.Errorf("the copy has mode %s", info.Mode())
		}
	}
}

func TestInventoriesThatCannotBeOpened(t *testing.T) {
	for name, want := range map[string]string{"absent.ini": "cannot open absent.ini: no such file", os.DevNull: "not a regular file"} {
		if _, err := prepareInventory(name, t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
