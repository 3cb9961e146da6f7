//go:build real

package fetch

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

func TestRealGnuPGSignaturesVerify(t *testing.T) {
	w, home := newWorld(t, rocky), t.TempDir()
	gpg := func(args ...string) string {
		return rig.Run(t, "gpg", append([]string{"--homedir", home, "--batch", "--passphrase", ""}, args...)...)
	}
	t.Cleanup(func() { rig.Run(t, "gpgconf", "--homedir", home, "--kill", "gpg-agent") })
	gpg("--quick-generate-key", "test", "rsa2048", "sign")
	gpg("--armor", "--detach-sign", filepath.Join(w.repository, "repodata", "repomd.xml"))
	for _, form := range []string{"--armor", "--no-armor"} {
		w.options.Sources.Keyrings = []string{w.file("key", gpg(form, "--export"))}
		w.succeeds(w.plain)
	}
}

// TestRealDebianArchive serves this machine's copy of Debian's signed index over plain HTTP, and trusts this machine's keys.
func TestRealDebianArchive(t *testing.T) {
	w := newWorld(t, debian)
	for served, list := range map[string]string{"InRelease": "InRelease", "main/binary-amd64/Packages": "main_binary-amd64_Packages*"} {
		paths, err := filepath.Glob("/var/lib/apt/lists/*_dists_bookworm_" + list)
		if err != nil || len(paths) != 1 {
			t.Fatalf("`apt-get update` leaves one %s, not %q", list, paths)
		}
		rig.Write(t, w.repository, map[string]string{"dists/bookworm/" + served: rig.Run(t, "/usr/lib/apt/apt-helper", "cat-file", paths[0])})
	}
	w.system.Nodes[0].Request.Wanted = []string{"socat"}
	w.options.DryRun = true
	line := "deb " + w.plain + " bookworm main"
	w.fails("signed by a key that was not given", line)
	w.options.Sources.Machine = "/"
	outcomes, err := w.fetch(line)
	rig.Must(t, err)
	contains(t, fmt.Sprint(outcomes[0].Added), "libc6 2.36")
}

func TestRealDnfTakesAModularPackageFromTheNewISO(t *testing.T) {
	w, top := newWorld(t, rocky), t.TempDir()
	rig.Write(t, top, map[string]string{
		"app.spec": "Name: app\nVersion: 1\nRelease: 1.module_el9\nLicense: MIT\nSummary: x\nBuildArch: noarch\nModularityLabel: app:1:1:c\n%description\n%files\n",
		"RPMS/modules.yaml": `---
document: modulemd
version: 2
data: {name: app, stream: "1", version: 1, context: c, arch: x86_64, summary: x, description: x, license: {module: [MIT]},
  artifacts: {rpms: ["app-0:1-1.module_el9.noarch"]}}
...
---
document: modulemd-defaults
version: 1
data: {module: app, stream: "1"}
...
`})
	rig.Run(t, "rpmbuild", "-bb", "--quiet", "--dbpath", top, "-D", "_topdir "+top, filepath.Join(top, "app.spec"))
	w.repository = filepath.Join(top, "RPMS")
	rig.Run(t, "createrepo_c", "-q", w.repository)
	_, err := w.fetch(w.secure)
	rig.Must(t, err)
	unpacked := t.TempDir()
	rig.Run(t, "bsdtar", "-xf", w.options.Output, "-C", unpacked)
	dnf := exec.Command("dnf", "-y", "--installroot", t.TempDir(), "--releasever", "9", "--noplugins", "--nogpgcheck",
		"--setopt", "module_platform_id=platform:el9", "--repofrompath", "iso,"+unpacked, "--repo", "iso", "install", "app")
	dnf.Env = append(os.Environ(), "HOME="+top)
	if output := rig.Output(t, dnf); !strings.Contains(output, "Enabling module streams") {
		t.Error(output)
	}
}
