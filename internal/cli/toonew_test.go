package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/rpm/rpmfile"
)

// el7RPM returns a package file that requires some names.
func el7RPM(name string, requires ...string) string {
	p := &rpmfile.Package{Name: name, Version: "1", Release: "1.el7", Arch: "x86_64"}
	p.Dependencies[rpmfile.Provides] = []rpmfile.Dependency{{Name: name, Sense: rpmfile.Equal, Version: "1-1.el7"}}
	for _, required := range append(requires, "rpmlib(PayloadIsXz)") {
		p.Dependencies[rpmfile.Requires] = append(p.Dependencies[rpmfile.Requires], rpmfile.Dependency{Name: required})
	}
	return string(rpmfile.Build(p))
}

// packs makes an ISO in the bundle, and returns what pack printed.
func (w *world) packs(name string, files map[string]string) string {
	dir := w.TempDir()
	rig.Write(w, dir, files)
	return invoke(w, 0, "pack", "-o", w.path(name), dir).Stdout
}

func TestPackagesTooNewForEL7(t *testing.T) {
	files := map[string]string{
		"app.rpm":   el7RPM("app", "lib"),
		"lib.rpm":   el7RPM("lib", "rpmlib(PayloadIsZstd)"),
		"rich.rpm":  el7RPM("rich", "(plain or other)"),
		"huge.rpm":  el7RPM("huge", "rpmlib(LargeFiles)"),
		"plain.rpm": el7RPM("plain"),
	}
	w := newWorld(t)
	const note = "EL7 cannot install 3 packages, which need rpmlib(LargeFiles), rpmlib(PayloadIsZstd) and rpmlib(RichDependencies) of rpm"
	if printed := w.packs("centos-7.9-amd64.iso", files); !strings.Contains(printed, note) {
		t.Errorf("pack says %q", printed)
	}
	for name, noted := range map[string]bool{"new.iso": true, "rocky-9-amd64.iso": false} {
		if printed := newWorld(t).packs(name, files); strings.Contains(printed, note) != noted {
			t.Errorf("for %s pack says %q", name, printed)
		}
	}

	w.node("n", centOS("7.9"), "yum 3.4.3-1 x86_64")
	w.check(0, "--package", "plain")
	w.check(1, "--package", "app").has(report.Packages, report.Fail, "lib-1-1.el7.x86_64.rpm, which is compressed with zstd")
	w.check(1, "--package", "rich").has(report.Packages, report.Fail, "has the rich dependency (plain or other)")
	w.check(1, "--package", "huge").has(report.Packages, report.Fail, "which needs rpmlib(LargeFiles)")

	w.node("n", centOS("7.9"), "yum 3.4.3-1 x86_64", "rpm-libs 4.11.3-1 x86_64 libzstd.so.1()(64bit)")
	w.check(0, "--package", "app")
	w.node("n", centOS("7.9"), "yum 4.7-1 x86_64")
	w.check(0, "--package", "app", "--package", "rich", "--package", "huge")
}

func TestISOThatEL7CanInstallFromIsPreferred(t *testing.T) {
	w := newWorld(t)
	w.node("n", centOS("7.9"), "yum 3.4.3-1 x86_64")
	w.packs("centos-7.9-amd64.iso", map[string]string{"app.rpm": el7RPM("app", "rpmlib(PayloadIsZstd)")})
	w.packs("centos-7.8-amd64.iso", map[string]string{"app.rpm": el7RPM("app")})
	w.check(0, "--package", "app").says("centos-7.8-amd64.iso")
}

func TestDamagedHeaderIsSeenWithoutDeep(t *testing.T) {
	w := newWorld(t)
	w.node("n", centOS("7.9"), "yum 3.4.3-1 x86_64")
	app := el7RPM("app")
	w.packs("centos-7.9-amd64.iso", map[string]string{"app.rpm": app})
	image, err := os.ReadFile(w.path("centos-7.9-amd64.iso"))
	rig.Must(t, err)
	w.write(map[string]string{"centos-7.9-amd64.iso": strings.Replace(string(image), app, strings.Repeat("\x00", len(app)), 1)})
	w.check(1, "--package", "app").has(report.Packages, report.Fail, "the install needs app-1-1.el7.x86_64.rpm")
}
