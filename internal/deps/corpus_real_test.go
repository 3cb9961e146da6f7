//go:build real

package deps_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/rig"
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
			agreeOn(t, buildCase(t, kind), 2000, 99.5)
		})
	}
}

func TestRealDnfAgreesOnModules(t *testing.T) {
	t.Parallel()
	dir := buildCase(t, "el9-modules")
	t.Run("no stream enabled", func(t *testing.T) { agreeOn(t, dir, 300, 99.5) })
	for module, stream := range map[string]string{"mariadb": "10.11", "nodejs": "20", "php": "8.2", "postgresql": "16", "ruby": "3.3", "nginx": ""} {
		state := map[bool]string{true: "disabled", false: "enabled"}[stream == ""]
		rig.Write(t, dir, map[string]string{
			"root/etc/dnf/modules.d/" + module + ".module": fmt.Sprintf("[%s]\nname=%[1]s\nstream=%s\nprofiles=\nstate=%s\n", module, stream, state),
		})
	}
	t.Run("streams enabled", func(t *testing.T) { agreeOn(t, dir, 300, 99.5) })
}

func TestRealAptAgreesOnDebian(t *testing.T) {
	t.Parallel()
	agreeOn(t, buildCase(t, "debian-drift"), 40, 99)
}
