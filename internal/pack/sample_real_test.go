//go:build real

package pack

import (
	"os"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

func TestRealSamplesInstall(t *testing.T) {
	p := SamplePackage{Name: "socat", Version: "2:1.7-3", Arch: "noarch", Provides: []string{"relay = 4"}}
	root := t.TempDir()
	rpm := []string{"--root", root, "--dbpath", "/db"}
	rig.Run(t, "rpm", append(rpm, "--justdb", "-i", sampleIn(t, root, osdetect.RPM, p))...)
	got := rig.Run(t, "rpm", append(rpm, "-q", "--whatprovides", "relay", "--qf", "%{NEVRA}")...)
	if got != "socat-2:1.7-3.noarch" {
		t.Errorf("rpm has %q", got)
	}

	p.Arch, p.Provides = "all", []string{"relay (= 4)"}
	rig.Write(t, root, map[string]string{"var/lib/dpkg/status": ""})
	rig.Run(t, "dpkg", "--root", root, "--log", os.DevNull, "--force-not-root,bad-path", "-i", sampleIn(t, root, osdetect.Debian, p))
	if got := rig.Run(t, "dpkg", "--root", root, "-s", "socat"); !strings.Contains(got, "ok installed") || !strings.Contains(got, "Provides: relay (= 4)") {
		t.Errorf("dpkg has %s", got)
	}
}
