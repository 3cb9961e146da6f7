//go:build real

package cli_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

// besideEarlierRelease times a check without hashing, beside the plain check of the release that GAPREADY_PEER names.
func besideEarlierRelease(b *testing.B, w *world) {
	earlier := os.Getenv("GAPREADY_PEER")
	if earlier == "" {
		b.Skip("GAPREADY_PEER does not name the binary of an earlier release")
	}
	var ours, theirs rig.Cost
	for b.Loop() {
		for range 10 {
			now := ours.Measure(b, exec.Command(rig.Binary(b), "check", w.bundle, "--facts", w.facts, "--deep=false", "--strict=false"))
			if before := theirs.Measure(b, exec.Command(earlier, "check", w.bundle, "--facts", w.facts)); now.Exit != 0 || before.Exit != 0 {
				b.Fatalf("%+v\n%+v", now, before)
			}
		}
	}
	rig.Compare(b, &ours, &theirs)
}

func BenchmarkRealQuickCheckOfKubeKey3(b *testing.B) {
	in := version3(b).unpacked()
	kk, err := os.ReadFile(in.path("kk"))
	rig.Must(b, err)
	in.write(map[string]string{"kk": string(kk) + strings.Repeat("as long as a real kk ", 4<<20)})
	besideEarlierRelease(b, in.world)
}

func BenchmarkRealQuickCheckOfKubeSphere2(b *testing.B) {
	w := newWorld(b)
	packages := each("openssl curl rsync socat unzip e2fsprogs xfsprogs ebtables ipvsadm ipset libselinux-python device-mapper-libs nss", "1-1.el7 x86_64")
	for _, name := range []string{"centos-7.7-amd64.iso", "k8s.iso", "pip27.iso"} {
		w.image("Repos/"+name, osdetect.RPM, packages...)
	}
	w.node("node1", centOS("7.7"), "bash 4-1.el7 x86_64")
	besideEarlierRelease(b, w)
}
