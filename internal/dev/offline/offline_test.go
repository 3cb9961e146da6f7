package offline_test

import (
	"net"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

func TestOnlyLoopbackIsUp(t *testing.T) {
	interfaces, err := net.Interfaces()
	rig.Must(t, err)
	for _, i := range interfaces {
		if isUp := i.Flags&net.FlagUp != 0; isUp != (i.Name == "lo") {
			t.Errorf("%s has the flags %v", i.Name, i.Flags)
		}
	}
}

func TestEveryTestBinaryIsConfined(t *testing.T) {
	const offline = "github.com/gapready/gapready/internal/dev/offline"
	for _, tags := range []string{"", "real"} {
		list := exec.Command("go", "list", "-test", "-tags="+tags, "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
		list.Dir = rig.Source()
		binaries := 0
		for line := range strings.Lines(rig.Output(t, list)) {
			fields := strings.Fields(line)
			if name, isTest := strings.CutSuffix(fields[0], ".test"); isTest {
				binaries++
				if !slices.Contains(fields, offline) {
					t.Errorf("the tests of %s can reach the network; add: import _ %q", name, offline)
				}
			}
		}
		if binaries == 0 {
			t.Error("go list named no test binary")
		}
	}
}
