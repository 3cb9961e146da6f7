package cli_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

// holds reports whether now has everything that then had. Objects may have gained keys.
func holds(now, then any) bool {
	switch then := then.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		for key, value := range then {
			if !holds(now[key], value) {
				return false
			}
		}
		return true
	case []any:
		now, _ := now.([]any)
		for i, value := range then {
			if len(now) != len(then) || !holds(now[i], value) {
				return false
			}
		}
		return true
	}
	return reflect.DeepEqual(now, then)
}

func TestStoredFactsAreReadWhole(t *testing.T) {
	for _, name := range []string{"schema1/facts-deb.json", "schema1/facts-rpm.json", "released/c267128/facts.json", "released/1de8ebd/facts.json"} {
		stored, err := os.ReadFile(rig.Source("testdata", name))
		rig.Must(t, err)
		node, err := new(facts.Decoder).Decode(stored)
		rig.Must(t, err)
		again, err := json.Marshal(node)
		rig.Must(t, err)
		var then, now map[string]any
		rig.Must(t, json.Unmarshal(stored, &then))
		rig.Must(t, json.Unmarshal(again, &now))
		delete(then, "installed") // compressed, so its bytes may differ; the next test shows what it holds
		if !holds(now, then) {
			t.Errorf("%s reads as:\n%s", name, again)
		}
	}
}

func TestSchema1FactsAreJudgedAsBefore(t *testing.T) {
	w := newWorld(t)
	w.image("ubuntu-22.04.iso", osdetect.Debian, "abi 1 amd64 libfoo-abi (= 2)", "newer 1 amd64 libfoo (>= 1:3)", "libfoo 1:3 amd64")
	w.image("rocky-9.iso", osdetect.RPM, "abi 1-1.el9 x86_64 /usr/libexec/foo", "foo 1:1.0-1.el9 x86_64", "kernel 5-1.el9 x86_64")

	w.facts = rig.Source("testdata", "schema1", "facts-deb.json")
	w.check(1, "--package", "abi").has(report.Packages, report.Pass, "1 to install").
		has(report.Leftovers, report.Fail, "sources.list.kubekey.bak").has(report.PackageManager, report.Fail, "base").
		has(report.RepoSources, report.Warn, "download.docker.com")
	w.check(1, "--package", "newer").has(report.Packages, report.Fail, "hold")

	w.facts = rig.Source("testdata", "schema1", "facts-rpm.json")
	w.check(1, "--package", "abi").has(report.Packages, report.Pass, "1 to install").has(report.Mount, report.Fail, "/media/dvd")
	w.check(1, "--package", "foo").has(report.Packages, report.Fail, "conflicts")
	w.check(1, "--package", "kernel").has(report.Packages, report.Fail, "exclude")
}

func TestWhatTheReleasedBinariesWroteStillWorks(t *testing.T) {
	for _, commit := range []string{"c267128", "1de8ebd"} {
		stored := func(name string) string {
			data, err := os.ReadFile(rig.Source("testdata", "released", commit, name))
			rig.Must(t, err)
			return string(data)
		}
		w := newWorld(t)
		w.image("ubuntu-22.04.iso", osdetect.Debian, "app 1 amd64 base (= 1)")
		rig.Write(t, w.facts, map[string]string{"node1.json": stored("facts.json")})
		w.check(0, "--package", "app", "--probe", "--deep", "--strict").has(report.Packages, report.Pass, "1 to install").
			has(report.Mount, report.Warn, "/data/gone.iso").has(report.RepoSources, report.Warn, "archive.ubuntu.com")

		const list = "root/etc/apt/sources.list"
		here := strings.NewReplacer("/tmp/gapready-fixture", w.dir, `"0:0"`, fmt.Sprintf(`"%d:%d"`, os.Geteuid(), os.Getegid()))
		rig.Write(t, w.dir, map[string]string{list: stored("sources.list"), "state/000001.json": here.Replace(stored("journal.json"))})
		rig.Must(t, errors.Join(os.Chmod(w.dir+"/"+list, 0o644), os.Chmod(w.state, 0o700)))
		runText(t, 0, "undo", "--state-dir", w.state).says("--disable-online")
		if text, err := os.ReadFile(w.dir + "/" + list); string(text) != "deb http://archive.ubuntu.com/ubuntu jammy main\n" {
			t.Errorf("%s: after undo the list is %q (%v)", commit, text, err)
		}
	}
}
