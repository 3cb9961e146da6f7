package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/osdetect"
)

// tripWorld wants "app" from an ISO of its first release. One node is of that time, and one has been updated since.
// The working folder is the connected machine's, with a mirror that has a later update too.
func tripWorld(t *testing.T, family osdetect.Family) (w *world, flags []string) {
	system, tag, pin := rocky("9.3"), "-1.el9 x86_64", func(name, v string) string { return name + " = " + v + "-1.el9" }
	if family == osdetect.Debian {
		system, tag, pin = ubuntu("22.04.3"), "-1 amd64", func(name, v string) string { return name + " (= " + v + "-1)" }
	}
	lib := func(v string) []string {
		return []string{"lib " + v + tag, "lib-tools " + v + tag + " " + pin("lib", v)}
	}
	app := func(v string) string { return "app " + v + tag + " " + pin("lib", v) }
	w = newWorld(t)
	w.image("Repos/packages.iso", family, append(lib("1"), app("1"), "other 7"+tag)...)
	w.node("before", system, lib("1")...)
	w.node("after", system, lib("2")[0])
	profile := filepath.Join(w.dir, "site.yaml")
	rig.Write(t, w.dir, map[string]string{"site.yaml": "schema: 1\nname: site\ntitle: Site\nimages: {folder: Repos, rules: [{path: packages.iso}]}\nsources: replaced\n"})
	t.Chdir(t.TempDir())
	rig.Must(t, pack.Sample("mirror.iso", family, samplePackages(slices.Concat(lib("2"), lib("3"), []string{app("2"), app("3")})...)))
	return w, []string{"--profile", profile, "--package", "app"}
}

func TestAFleetBeforeAndAfterAnUpdateIsReadyAfterThePrintedTrip(t *testing.T) {
	for family, plain := range map[osdetect.Family]string{osdetect.RPM: "-amd64 app lib-tools", osdetect.Debian: "for name in app lib-tools; do"} {
		w, flags := tripWorld(t, family)
		o := w.check(1, flags...)
		if !strings.Contains(o.Stdout, plain) || strings.Contains(o.Text, plain) {
			t.Errorf("the plain command forgets the node that is ready now, or is in the text report:\n%s", o.Stdout)
		}
		facts, fetch, fix := o.printedTrip()
		invoke(t, 0, facts...)
		runText(t, 0, append(fetch, "--from", "mirror.iso")...).says("3 packages to add").says("  app 2-1").says("  lib 2-1").says("  lib-tools 2-1")
		invoke(t, nothingFailed, append(fix, "--state-dir", w.state)...)
		w.check(0, append(flags, "--package", "other")...)
	}
}

func TestFetchSaysWhatNoSourceHas(t *testing.T) {
	w, flags := tripWorld(t, osdetect.RPM)
	before := rig.Tree(t, ".")
	runText(t, 1, slices.Concat([]string{"fetch", w.path("Repos/packages.iso"), "--facts", w.facts, "--from", "mirror.iso", "-o", "new.iso", "--package", "absent"}, flags)...).
		says("No source has a suitable version of: absent").says("no ISO was written")
	if after := rig.Tree(t, "."); len(after) != len(before) {
		t.Errorf("it left %v", after)
	}
}

func TestFetchWithoutABundleOrFacts(t *testing.T) {
	w, _ := tripWorld(t, osdetect.RPM)
	fetch := func(exit int, flags ...string) *outcome {
		t.Helper()
		return runText(t, exit, append([]string{"fetch", "--from", "mirror.iso"}, flags...)...)
	}
	fetch(0, "--os", "rocky-9.4", "--package", "app", "--dry-run").says("2 packages to add").says("app 3-1").says("may need more")
	fetch(0, "--facts", w.facts, "--package", "app", "-o", "whole.iso").says("3 packages to add").says("app 2-1")
	fetch(4, "--facts", w.facts, "--package", "app", "-o", "whole.iso").says("exists")
	fetch(0, "--facts", filepath.Join(w.facts, "after.json"), "--package", "lib", "-o", "same.iso").says("lib 2-1")

	w.node("other", ubuntu("22.04.3"), "bash 1 amd64")
	fetch(2, "--facts", w.facts, "--package", "app", "-o", "two").says("no source is for Ubuntu")
	fetch(0, "--facts", w.facts, "--package", "app", "--os", "rocky-9", "--dry-run")
	fetch(2, "--facts", w.facts, "--package", "app", "--os", "rocky-8", "--dry-run").says("none of the nodes")
	fetch(2, "--os", "rocky-9.4", "--dry-run").says("no packages to install")
	fetch(2, "--os", "plan9", "--dry-run").says("cannot tell the system")
	fetch(2, "--package", "app", "--dry-run").says("fetch needs the site file")
	fetch(2, "--os", "rocky-9.4").says("needs -o")
	if o := fetch(2, "--from", "deb", "https://me:s3cret@127.0.0.1", "main").says("needs quotes"); strings.Contains(o.Stderr, "s3cret") {
		t.Error(o.Stderr)
	}
}

func TestFetchReplacesADamagedPackageOfTheISO(t *testing.T) {
	w, flags := tripWorld(t, osdetect.RPM)
	image, err := os.ReadFile(w.path("Repos/packages.iso"))
	rig.Must(t, err)
	w.write(map[string]string{"Repos/packages.iso": strings.Replace(string(image), "other-7-1.el9.src.rpm", "other-7-1.el9.SRC.rpm", 1)})
	rig.Must(t, pack.Sample("more.iso", osdetect.RPM, samplePackages("other 7-1.el9 x86_64")))
	runText(t, 0, slices.Concat([]string{"fetch", w.path("Repos/packages.iso"), "--facts", w.facts, "--from", "mirror.iso", "--from", "more.iso", "-o", "new.iso", "--package", "other"}, flags)...).
		says("Left out 1 package").says("  other 7-1")
}

func TestFetchKeepsNoISOThatEL7CannotUnpack(t *testing.T) {
	w := newWorld(t)
	w.node("n", centOS("7.9"), "yum 3.4.3-168.el7 noarch", "rpm 4.11.3-48.el7 x86_64")
	t.Chdir(t.TempDir())
	rig.Must(t, pack.Sample("mirror.iso", osdetect.RPM, samplePackages("app 1-1 x86_64 rpmlib(PayloadIsZstd) <= 5.4.18-1")))
	runText(t, 1, "fetch", "--facts", w.facts, "--package", "app", "--from", "mirror.iso", "-o", "new.iso").says("rpm is too old")
}
