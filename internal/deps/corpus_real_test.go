//go:build real

package deps_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
)

var lists = flag.Int("lists", 0, "wanted lists for each real case, instead of the usual number")

var realcase = rig.Source("testdata", "rigs", "realcase.py")

// buildCase makes a node, a repository and its image from real metadata.
func buildCase(t testing.TB, kind string) string {
	if strings.HasPrefix(kind, "el9") {
		rig.Corpus(t)
	}
	dir := t.TempDir()
	rig.Run(t, realcase, "build", kind, dir)
	return dir
}

func agreeOn(t *testing.T, dir string, count int, percent float64) {
	if *lists > 0 {
		count = *lists
	}
	installed, index := readCase(t, dir)
	var agreement tally
	for line := range strings.Lines(rig.Run(t, realcase, "ask", dir, strconv.Itoa(count), seed())) {
		var answer struct {
			Wanted  []string
			Verdict string
		}
		rig.Must(t, json.Unmarshal([]byte(line), &answer))
		agreement.add(t, answer.Wanted, answer.Verdict, deps.Resolve(installed, index, deps.Request{Wanted: answer.Wanted}))
	}
	agreement.require(t, percent)
}

func TestRealDnfAgreesOnEL9(t *testing.T) {
	for _, kind := range []string{"el9-drift", "el9-full"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			agreeOn(t, buildCase(t, kind), 700, 99.5)
		})
	}
}

func TestRealDnfFetchesLittleThatWeDoNotExpect(t *testing.T) {
	t.Parallel()
	dir := buildCase(t, "el9-drift")
	installed, index := readCase(t, dir)
	var asked, weak, same, short int
	for line := range strings.Lines(rig.Run(t, realcase, "downloads", dir, "400", seed())) {
		var dnf struct{ Wanted, Files []string }
		rig.Must(t, json.Unmarshal([]byte(line), &dnf))
		slices.Sort(dnf.Files)
		ours := deps.Resolve(installed, index, deps.Request{Wanted: dnf.Wanted, Weak: true}).Files
		if asked++; len(ours) > len(deps.Resolve(installed, index, deps.Request{Wanted: dnf.Wanted}).Files) {
			weak++
		}
		if slices.Equal(ours, dnf.Files) {
			same++
		} else if unexpected := slices.DeleteFunc(dnf.Files, func(file string) bool { return slices.Contains(ours, file) }); len(unexpected) > 0 {
			short++
			t.Logf("%v: dnf also fetches %v", dnf.Wanted, unexpected)
		}
	}
	t.Logf("%d installs, %d with weak dependencies: the same files in %d, and some missed in %d", asked, weak, same, short)
	if weak < asked/20 || short > asked/20 {
		t.Error("want weak dependencies in at least 5%, and files missed in at most 5%")
	}
}

func TestRealDnfAgreesOnModules(t *testing.T) {
	t.Parallel()
	dir := buildCase(t, "el9-modules")
	t.Run("no stream enabled", func(t *testing.T) { agreeOn(t, dir, 150, 99.5) })
	for module, stream := range map[string]string{"mariadb": "10.11", "nodejs": "20", "php": "8.2", "postgresql": "16", "ruby": "3.3", "nginx": ""} {
		state := map[bool]string{true: "disabled", false: "enabled"}[stream == ""]
		rig.Write(t, dir, map[string]string{
			"root/etc/dnf/modules.d/" + module + ".module": fmt.Sprintf("[%s]\nname=%[1]s\nstream=%s\nprofiles=\nstate=%s\n", module, stream, state),
		})
	}
	t.Run("streams enabled", func(t *testing.T) { agreeOn(t, dir, 150, 99.5) })
}

func TestRealAptAgreesOnDebian(t *testing.T) {
	t.Parallel()
	agreeOn(t, buildCase(t, "debian-drift"), 16, 99)
}
