//go:build real

package components

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

func TestRealAPIServerAgreesWithTheTable(t *testing.T) {
	server := filepath.Join(rig.CondaBin(t, "kubernetes-1.34"), APIServer)
	for list, names := range map[string][]string{
		APIServer:    {"service-node-port-range", "logtostderr", "cloud-provider", "enable-logs-handler"},
		FeatureGates: {"TTLAfterFinished", "RotateKubeletServerCertificate", "SidecarContainers", "CSIStorageCapacity"},
	} {
		for _, name := range names {
			argument, complaint := "--"+name+"=1", "unknown flag"
			if list == FeatureGates {
				argument, complaint = "--feature-gates="+name+"=true", "unrecognized feature gate"
			}
			want := accepted
			if result := rig.Try(t, exec.Command(server, argument, "--secure-port=-1")); strings.Contains(result.Stderr, complaint) {
				want = refused
			}
			if got := loadTable().verdict(list, name, 34); got != want {
				t.Errorf("%s: got %d, want %d", name, got, want)
			}
		}
	}
}
