//go:build real

package fetch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

// BenchmarkRealFetch takes 200 RPMs of 500 kB from a server on loopback, which offers all of EL9's metadata beside them.
func BenchmarkRealFetch(b *testing.B) {
	const packages = 200
	rig.Corpus(b)
	served := b.TempDir()
	rig.Run(b, rig.Source("testdata", "rigs", "fetchcase.py"), "source", served)
	spec := []byte("Name: all\nVersion: 1\nRelease: 1.el9\nLicense: MIT\nSummary: x\nBuildArch: noarch\nAutoReqProv: no\n%description\n")
	for i := range packages {
		spec = fmt.Appendf(spec, "%%package p%d\nSummary: x\nAutoReqProv: no\n", i)
		for needed := 2*i + 1; needed < min(2*i+3, packages); needed++ {
			spec = fmt.Appendf(spec, "Requires: all-p%d\n", needed)
		}
		spec = fmt.Appendf(spec, "%%description p%d\n%%files p%[1]d\n/opt/p%[1]d\n", i)
	}
	spec = fmt.Appendf(spec, "%%install\nfor i in $(seq 0 %d); do head -c 500000 /dev/urandom | install -D /dev/stdin %%{buildroot}/opt/p$i; done\n", packages-1)
	rig.Write(b, served, map[string]string{"all.spec": string(spec)})
	rig.Run(b, "rpmbuild", "-bb", "--quiet", "--dbpath", served, "-D", "_topdir "+served, "-D", "_binary_payload w1.zstdio",
		"-D", "__os_install_post %{nil}", filepath.Join(served, "all.spec"))
	rig.Run(b, "createrepo_c", "-q", filepath.Join(served, "RPMS"))
	server := httptest.NewServer(http.FileServer(http.Dir(served)))
	defer server.Close()
	el9, more := server.URL+"/source", server.URL+"/RPMS"

	measure := func(cost *rig.Cost, cmd *exec.Cmd) {
		cmd.Dir = b.TempDir()
		cmd.Env = append(os.Environ(), "HOME="+cmd.Dir)
		result := cost.Measure(b, cmd)
		if info, err := os.Stat(filepath.Join(cmd.Dir, "new.iso")); err != nil || result.Exit != 0 || info.Size() < packages*500_000 {
			b.Fatalf("%s: %v, %+v", cmd, err, result)
		}
		rig.Must(b, os.RemoveAll(cmd.Dir))
	}
	const byHand = `dnf -q --installroot "$PWD/root" --releasever 9 --setopt reposdir=/dev/null --repofrompath "el9,$1" --repofrompath "more,$2" \
		download --resolve --alldeps --destdir rpms all-p0 && createrepo_c -q rpms && genisoimage -quiet -r -o new.iso rpms`
	binary := rig.Binary(b)
	var ours, peer rig.Cost
	for b.Loop() {
		measure(&ours, exec.Command(binary, "fetch", "--os", "centos-9", "--package", "all-p0", "--from", el9, "--from", more, "--allow-unauthenticated", "-o", "new.iso"))
		measure(&peer, exec.Command("sh", "-c", byHand, "sh", el9, more))
	}
	rig.Compare(b, &ours, &peer)
}
