package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

const (
	kubeSphereBoth = "openssl curl rsync socat unzip e2fsprogs xfsprogs ebtables ipvsadm ipset "
	kubeSphereRPMs = kubeSphereBoth + "libselinux-python device-mapper-libs nss"
	kubeSphereDebs = kubeSphereBoth + "python-apt apt-transport-https software-properties-common"

	yum3 = "yum 3.4.3-167.el7 noarch"
	bash = "bash 4.2-34.el7 x86_64"

	iso77, iso78, iso79 = "Repos/centos-7.7-amd64.iso", "Repos/centos-7.8-amd64.iso", "Repos/centos-7.9-amd64.iso"
)

func (w *world) el7Image(name string, more ...string) {
	w.image(name, osdetect.RPM, append(each(kubeSphereRPMs, "1-1.el7 x86_64"), more...)...)
}

// blockedImage lacks ebtables, as a real one did.
func (w *world) blockedImage(name string) {
	w.image(name, osdetect.RPM, each(strings.Replace(kubeSphereRPMs, "ebtables", "", 1), "1-1.el7 x86_64")...)
}

func centOS78World(t testing.TB) *world {
	w := newWorld(t)
	w.node("master3", centOS("7.8"), yum3, bash)
	return w
}

func TestNearestReleaseThatIsNotOlderWins(t *testing.T) {
	for images, want := range map[string]string{"7.4 7.7": "7.7", "7.7 7.9 7.10": "7.9", "7.7 7.10": "7.10"} {
		w := centOS78World(t)
		for release := range strings.FieldsSeq(images) {
			w.el7Image("Repos/centos-" + release + "-amd64.iso")
		}
		w.cures(map[string]string{iso78: "centos-" + want + "-amd64.iso"}).chose(iso78, "Repos/centos-"+want+"-amd64.iso")
	}
}

func TestVerdictOutranksNearness(t *testing.T) {
	w := centOS78World(t)
	w.blockedImage(iso79)
	w.el7Image("Repos/centos-7.4-amd64.iso")
	w.cures(map[string]string{iso78: "centos-7.4-amd64.iso"})
}

func TestWrongLinkIsReplaced(t *testing.T) {
	for _, c := range []struct{ target, cause string }{
		{"gone.iso", "which does not exist"},
		{"centos-7.8-amd64.iso", "form a loop"},
		{"centos-8.2-amd64.iso", "is for centos 8.2 amd64, not CentOS 7.8"},
		{"centos-7.9-amd64.iso", "cannot install the packages"},
		{"centos-7.6-amd64.iso", "truncated"},
	} {
		t.Run(c.target, func(t *testing.T) {
			w := centOS78World(t)
			w.el7Image(iso77)
			w.blockedImage(iso79)
			w.el7Image("Repos/centos-7.6-amd64.iso")
			w.truncate("Repos/centos-7.6-amd64.iso")
			w.image("Repos/centos-8.2-amd64.iso", osdetect.RPM, each(kubeSphereRPMs, "1-1.el8 x86_64")...)
			w.write(map[string]string{iso78: "-> " + c.target})
			w.check(1).has(report.ImageName, report.Fail, c.cause)
			w.cures(map[string]string{iso78: "centos-7.7-amd64.iso"})
		})
	}
}

func TestWorkingLinkIsKept(t *testing.T) {
	w := centOS78World(t)
	w.el7Image("Repos/centos-7.4-amd64.iso")
	w.el7Image(iso79)
	w.write(map[string]string{iso78: "-> " + w.path("Repos/centos-7.4-amd64.iso")})
	w.leavesAlone(0).chose(iso78, "Repos/centos-7.4-amd64.iso").has(report.BundleLayout, report.Warn, "absolute link")
}

func TestFileIsMovedAsideOnlyWithISO(t *testing.T) {
	for cause, place := range map[string]func(*world){
		"truncated":            func(w *world) { w.el7Image(iso78); w.truncate(iso78) },
		"not an ISO":           func(w *world) { w.write(map[string]string{iso78: "<html>404</html>\n"}) },
		"empty file":           func(w *world) { w.write(map[string]string{iso78: ""}) },
		"copy through Windows": func(w *world) { w.write(map[string]string{iso78: "centos-7.7-amd64.iso"}) },
		"is for centos 8":      func(w *world) { w.image(iso78, osdetect.RPM, each(kubeSphereRPMs, "1-1.el8 x86_64")...) },
		"would install":        func(w *world) { w.blockedImage(iso78) },
	} {
		t.Run(cause, func(t *testing.T) {
			w := centOS78World(t)
			w.el7Image(iso77)
			place(w)
			w.leavesAlone(1).says(cause).says("--iso '" + w.path(iso77) + "'")
			runText(t, 1, "check", w.bundle, "--facts", w.facts).says("--iso '" + w.path(iso77) + "'")
			w.cures(map[string]string{iso78: "centos-7.7-amd64.iso"}, "--iso", w.path(iso77))
		})
	}
}

func TestNoCandidateGetsNoLinkAndAReason(t *testing.T) {
	for reason, arrange := range map[string]func(*world){
		"The bundle has no valid ISO for CentOS 8 amd64": func(w *world) { w.node("master3", centOS("8.2"), "bash 4.4-1.el8 x86_64") },
		"does not use an ISO on CentOS 7.8 arm64":        func(w *world) { w.node("master3", centOS("7.8"), "bash 4.2-1.el7 aarch64") },
		"does not use an ISO on Rocky":                   func(w *world) { w.node("master3", rocky("8.9"), "bash 4.4-1.el8 x86_64") },
		"truncated":                                      func(w *world) { w.truncate(iso77) },
		"its name says amd64, its contents arm64": func(w *world) {
			rig.Must(w, os.Remove(w.path(iso77)))
			w.image(iso77, osdetect.RPM, each(kubeSphereRPMs, "1-1.el7 aarch64")...)
		},
	} {
		t.Run(reason, func(t *testing.T) {
			w := centOS78World(t)
			w.el7Image(iso77)
			arrange(w)
			if o := w.leavesAlone(1).has(report.ImageName, report.Fail, reason); o.Nodes[0].Image.Chosen != "" {
				t.Errorf("chose %s", o.Nodes[0].Image.Chosen)
			}
		})
	}
}

func TestOtherDistributionIsLinkedOnlyWithISO(t *testing.T) {
	w := newWorld(t)
	w.node("n", osRelease(`NAME="Red Hat Enterprise Linux Server"`, "ID=rhel", "VERSION_ID=7.8"), yum3, bash)
	w.el7Image(iso77)
	w.leavesAlone(1).has(report.ImageName, report.Fail, "another distribution of this series (packages: installable)")
	w.cures(map[string]string{iso78: "centos-7.7-amd64.iso"}, "--iso", w.path(iso77)).has(report.ImageName, report.Warn, "another distribution")
}

func TestSilentDowngradeIsLinkedOnlyWithISO(t *testing.T) {
	for _, c := range []struct {
		release, tag, manager string
		linked                bool
		says                  string
	}{
		{"7", "el7", yum3, true, "libfoo is newer"},
		{"7", "el7", bash, true, "libfoo is newer"},
		{"8", "el8", "dnf 4.2-1.el8 noarch", false, "silently downgrade libfoo"},
	} {
		w := newWorld(t)
		w.node("n", centOS(c.release+".8"), c.manager, "libfoo 1-2."+c.tag+" x86_64")
		image, wanted := "Repos/centos-"+c.release+".7-amd64.iso", "Repos/centos-"+c.release+".8-amd64.iso"
		version := "1-1." + c.tag
		w.image(image, osdetect.RPM, append(each(kubeSphereRPMs+" libfoo", version+" x86_64"), "docker-ce "+version+" x86_64 libfoo = "+version)...)
		o := w.fix(1).chose(wanted, image).has(report.Packages, report.Fail, c.says)
		if _, err := os.Lstat(w.path(wanted)); (err == nil) != c.linked || len(o.Nodes[0].Packages.Downgrade) != 1 {
			t.Errorf("%s: link: %v, packages %+v", c.tag, err, o.Nodes[0].Packages)
		}
		w.fix(1, "--iso", w.path(image)).has(report.ImageName, report.Pass, "")
	}
}

func TestUnreadInstalledSetIsLinkedButNeverReady(t *testing.T) {
	w := newWorld(t)
	w.node("n", centOS("7.8"))
	w.el7Image(iso77)
	w.fix(3).has(report.ImageName, report.Pass, "").has(report.Packages, report.Unknown, "installed packages")
	if o := w.check(0, "--ignore", "packages"); !slices.ContainsFunc(o.Findings, func(f report.Finding) bool { return f.Ignored }) {
		t.Error("the ignored finding is not marked")
	}
	w.check(3, "--ignore", "packages:another.iso")
}

func TestUnsupportedSystemIsNeverGuessed(t *testing.T) {
	w := newWorld(t)
	w.node("n", osRelease(`NAME="openSUSE Leap"`, "ID=opensuse-leap", "VERSION_ID=15.5"))
	w.el7Image("repo.iso")
	w.leavesAlone(3).has(report.OSRelease, report.Unknown, "openSUSE Leap 15.5 amd64 is unsupported").chose("", "")
	w.check(3, "--ignore", "os.release")
}

func TestDamagedForcedImageIsNotLinked(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso77)
	w.truncate(iso77)
	w.leavesAlone(1, "--iso", w.path(iso77)).has(report.ImageIntegrity, report.Fail, "truncated")
	w.leavesAlone(2, "--iso", w.path("gone.iso")).says("no such file")
}

func TestReposFolderServesAsTheBundle(t *testing.T) {
	w := centOS78World(t)
	w.el7Image("Repos/centos-7.7-amd64.ISO")
	w.bundle = w.path("Repos")
	w.cures(map[string]string{"centos-7.8-amd64.iso": "centos-7.7-amd64.ISO"}).chose("centos-7.8-amd64.iso", "centos-7.7-amd64.ISO")
}

func TestLinkIsRelativeToTheRealFolder(t *testing.T) {
	w := centOS78World(t)
	w.el7Image("isos/centos-7.7-amd64.iso")
	rig.Write(t, w.dir, map[string]string{"disk/deep/store/": "", "bundle/Repos": "-> ../disk/deep/store"})
	w.companions()
	w.cures(map[string]string{iso78: "../../../bundle/isos/centos-7.7-amd64.iso"})
}

func TestCompanions(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso78)
	rig.Must(t, os.Remove(w.path("Repos/k8s.iso")))
	w.check(1).has(report.BundleLayout, report.Fail, "Repos/k8s.iso is missing")
	w.el7Image("Repos/k8s.iso")
	rig.Must(t, os.Remove(w.path("Repos/pip27.iso")))
	w.write(map[string]string{"Repos/pip27.iso": "-> gone.iso"})
	w.check(1).has(report.BundleLayout, report.Fail, "Repos/pip27.iso")
	rig.Must(t, os.Remove(w.path("Repos/pip27.iso")))
	w.el7Image("Repos/pip27.iso")
	w.check(0).has(report.BundleLayout, report.Pass, "3 ISOs, 0 links")
	w.check(2, "--iso", w.path("Repos/k8s.iso")).says("not a package repository")
	w.truncate("Repos/pip27.iso")
	w.check(1).has(report.BundleLayout, report.Fail, "Repos/pip27.iso, which cannot be used: the ISO is truncated")
	w.check(0, "--ignore", "bundle.layout:pip27.iso")
}

func TestEveryEntryHasItsState(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso78)
	w.el7Image("Repos/centos-8.1-amd64.iso")
	w.write(map[string]string{
		"Repos/a.iso": "-> gone.iso", "Repos/b.iso": "-> b.iso", "Repos/centos-6.9-amd64.iso": "-> centos-7.8-amd64.iso",
		"Repos/c.iso": "-> " + w.path(iso78), "Repos/d.iso": "Not Found\n", "Repos/._d.iso": "from macOS",
	})
	var states []string
	for _, entry := range w.check(0).Bundle.Entries {
		states = append(states, filepath.Base(entry.Path)+" "+entry.State)
	}
	want := []string{
		"a.iso dangling", "b.iso looping", "c.iso absolute", "centos-6.9-amd64.iso wrong-series", "centos-7.8-amd64.iso ok",
		"centos-8.1-amd64.iso misnamed", "d.iso not-iso", "k8s.iso ok", "pip27.iso ok",
	}
	if !slices.Equal(states, want) {
		t.Errorf("got  %q\nwant %q", states, want)
	}
}
