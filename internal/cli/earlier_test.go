package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
)

func TestAnOutputReplacesOnlyItsOwnKind(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso77)
	rig.Write(t, w.dir+"/root", centOS("7.8"))
	t.Chdir(w.dir)
	const check, facts = "check bundle --facts facts -o ", "facts --root root --arch amd64 -o "
	for range 2 {
		for _, name := range []string{"r.json", "r.yaml", "r.html", "r.txt", "zh.txt --lang zh", "r.json --format text", "r.json"} {
			invoke(t, 1, strings.Fields(check+name)...)
		}
		invoke(t, 0, strings.Fields(facts+"node.json")...)
	}
	rig.Write(t, w.dir, map[string]string{
		"config-sample.yaml": "apiVersion: kubekey.kubesphere.io/v1alpha2\nkind: Cluster\n", "link.yaml": "-> config-sample.yaml",
		"daemon.json": `{"schema": 1}`, "notes.txt": "Ready.\n", "index.html": "<!DOCTYPE html><title>Ours</title>",
	})
	before := rig.Tree(t, w.dir)
	for _, line := range []string{
		check + "config-sample.yaml", check + "link.yaml", check + "daemon.json", check + "notes.txt", check + "index.html", check + "node.json",
		check + "bundle/" + iso77 + " --format json", facts + "r.json", facts + "config-sample.yaml",
		"fix bundle --facts facts --state-dir state -o config-sample.yaml", "cluster -o config-sample.yaml",
		"pack bundle/" + iso77 + " -o config-sample.yaml", "fetch bundle --facts facts --from bundle/" + iso77 + " -o config-sample.yaml",
	} {
		var output strings.Builder
		if code := runWith(t, strings.Fields(line), &output, &output); code == 0 || !strings.Contains(output.String(), "exists") {
			t.Errorf("%s: exit code %d: %s", line, code, &output)
		}
	}
	if diff := cmp.Diff(before, rig.Tree(t, w.dir)); diff != "" {
		t.Error(diff)
	}
	rig.Must(t, os.Truncate("notes.txt", 0))
	invoke(t, 1, strings.Fields(check+"notes.txt")...)
}
