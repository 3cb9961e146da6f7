//go:build real

package deps_test

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

// compareWith has a program print -1, 0 or 1 for each of many lines with two versions.
func compareWith(t *testing.T, family osdetect.Family, pattern string, count int, program *exec.Cmd) {
	first, err := strconv.Atoi(seed())
	rig.Must(t, err)
	versions := rapid.SliceOfN(rapid.StringMatching(pattern), 50, 50)
	var pairs [][2]string
	var input strings.Builder
	for batch := 0; len(pairs) < count; batch++ {
		drawn := versions.Example(first*10_000 + batch)
		for i, a := range drawn[1:] {
			// Most pairs differ in the first character, so each version also meets one that starts as it does.
			for _, b := range []string{drawn[i], a + strings.NewReplacer(":", "", "-", "").Replace(drawn[i][len(drawn[i])/2:])} {
				pairs = append(pairs, [2]string{a, b})
				fmt.Fprintln(&input, a, b)
			}
		}
	}
	program.Stdin = strings.NewReader(input.String())
	orders := strings.Fields(rig.Output(t, program))
	for i, pair := range pairs {
		if got := strconv.Itoa(deps.Compare(family, pair[0], pair[1])); got != orders[i] {
			t.Errorf("%s against %s is %s, and the real tool says %s", pair[0], pair[1], got, orders[i])
		}
	}
}

func TestRealRPMVersionOrder(t *testing.T) {
	const script = "import rpm, sys\nfor a, b in (map(rpm.ver, line.split()) for line in sys.stdin): print((a > b) - (a < b))"
	compareWith(t, osdetect.RPM, `([012]:)?[01][019ab.~^_+Z]{0,5}-[012a.~^]{1,3}`, 50_000, exec.Command("/usr/bin/python3", "-c", script))
}

func TestRealDpkgVersionOrder(t *testing.T) {
	const script = `while read -r a b; do
		if dpkg --compare-versions "$a" lt "$b"; then echo -1; elif dpkg --compare-versions "$a" eq "$b"; then echo 0; else echo 1; fi
	done`
	compareWith(t, osdetect.Debian, `([012]:)?[01][019ab.~+Z]{0,5}(-[012a.~+]{1,3}){0,2}`, 3000, exec.Command("sh", "-c", script))
}
