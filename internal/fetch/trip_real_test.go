//go:build real

package fetch

import (
	"os"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

func TestRealOneTripCuresTheInstall(t *testing.T) {
	const all = "loop-deep=1 loop-lib=3 loop-low=1 loop-middle=1 loop-sibling=3 loop-tool=3 loop-top=1"
	for _, family := range []string{"rpm", "deb"} {
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			script := "mkdir /srv/work; cd /srv/work\n"
			for _, name := range []string{"../pack/testdata/loop-" + family + ".sh", "testdata/trip-" + family + ".sh", "testdata/trip.sh"} {
				part, err := os.ReadFile(name)
				rig.Must(t, err)
				script += string(part)
			}
			output := rig.Kernel(t, script)
			contains(t, output, "\n= fetch: "+all+"\n")
			contains(t, output, "\n= plain: "+all+"\n")
		})
	}
}
