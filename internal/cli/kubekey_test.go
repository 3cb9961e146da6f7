package cli_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

const (
	install3 = "./kk init registry -f config.yaml -a artifact.tar.gz && ./kk create cluster -f config.yaml -a artifact.tar.gz"
	pause3   = "docker.io/kubesphere/pause:3.9"
)

func TestASoundInstallIsReadyWithNothingUnchecked(t *testing.T) {
	version3(t).packed().check(0, "--strict", "--deep").installsWith(install3 + " --with-packages")
	version3(t).unpacked().check(0, "--strict", "--deep").installsWith(install3 + " --with-packages")
}

func TestAnArtifactThatIsCutShort(t *testing.T) {
	in := version3(t).packed()
	info, err := os.Stat(in.path("artifact.tar.gz"))
	rig.Must(t, err)
	for _, size := range []int64{info.Size() - 1, info.Size() / 2, 5} {
		rig.Must(t, os.Truncate(in.path("artifact.tar.gz"), size))
		in.check(1).has(report.Artifact, report.Fail, "cut short").has(report.Binaries, report.Skip, "could not be read to its end")
	}
}

func TestWhatWasDeletedComesBackFromTheArtifact(t *testing.T) {
	in := version3(t).unpacked()
	in.remove("kubekey/"+etcdTarball, "kubekey/"+in.blob(pause3))
	o := in.check(1)
	o.follow(report.Binaries)
	o.follow(report.ContainerImages)
	in.check(0)
}

func TestUnpackingMustSpoilNothing(t *testing.T) {
	in := version3(t).unpacked()
	in.write(map[string]string{"mine.iso": in.files[in.iso]})
	in.remove("kubekey/artifact.md5", "kubekey/"+in.iso)
	in.write(map[string]string{"kubekey/" + in.iso: "-> ../../../../../mine.iso"})
	in.leavesAlone(1).has(report.Artifact, report.Fail, "overwrite ../../../../../mine.iso")

	in = version3(t).unpacked()
	delete(in.images, "docker.io/calico/cni:v3.27.4")
	in.packed().check(1).has(report.Artifact, report.Fail, "would damage kubekey/images/index.json")
}

func TestNoLinkThatKubeKeyWouldWriteThrough(t *testing.T) {
	in := version3(t).unpacked()
	in.write(map[string]string{"mine.iso": in.files[in.iso]})
	in.remove("kubekey/artifact.md5")
	in.leavesAlone(3, "--iso", in.path("mine.iso"))
	in.remove("artifact.tar.gz")
	in.leavesAlone(1, "--iso", in.path("mine.iso")).has(report.ImageName, report.Fail, "follow the link")
	in.remove("config.yaml")
	in.leavesAlone(1, "--iso", in.path("mine.iso"), "--profile", "kubekey-3")
}

func TestANodeWithEveryPackageNeedsNoISO(t *testing.T) {
	in := version3(t)
	delete(in.files, in.iso)
	delete(in.system, "etc/apt/sources.list")
	in.installed = each(kubeKeyPackages, "1-1 amd64")
	in.packed().check(0).installsWith(install3)
}

func TestCleanMakesThePathsThatKubeKeyMoves(t *testing.T) {
	in := version3(t).unpacked()
	root := filepath.Join(in.dir, "root")
	rig.Write(t, root, ubuntu("22.04.3"))
	rig.Write(t, root, map[string]string{
		"usr/bin/sudo": "", "usr/bin/tar": "", "tmp/": "", "etc/apt/": "",
		"usr/bin/cp": "", "usr/bin/ip": "", "usr/bin/iptables": "", "usr/bin/losetup": "", "usr/bin/mount": "", "usr/bin/nsenter": "",
		"var/lib/dpkg/status": "Package: bash\nStatus: install ok installed\nArchitecture: amd64\nVersion: 5\n",
	})
	before := rig.Tree(t, root)
	runReport(t, 1, "check", in.bundle, "--root", root, "--state-dir", in.state).has(report.Prerequisites, report.Fail, "--clean")
	runReport(t, 0, "fix", in.bundle, "--root", root, "--state-dir", in.state, "--clean")
	runText(t, 0, "undo", "--state-dir", in.state)
	if after := rig.Tree(t, root); len(after) != len(before) {
		t.Errorf("undo left %v", after)
	}
}

func TestWhichConfigAndWhichRelease(t *testing.T) {
	in := version3(t).unpacked()
	in.write(map[string]string{"other.yaml": version3Config})
	in.check(2).says("several files of kind Cluster: config.yaml and other.yaml")
	in.check(0, "--strict", "--config", in.path("other.yaml")).says("create cluster -f other.yaml")
	in.check(2, "--config", in.path("absent.yaml")).says("cannot open the config")
	in.check(2, "--installer-version", "v3.1.7").says("the bundle's kk is v3.1.12")
	in.remove("other.yaml", "kk")
	in.check(0, "--installer-version", "3.1.12").has(report.Binaries, report.Skip, "table of checksums")
	in.write(map[string]string{"config.yaml": "apiVersion: kubekey.kubesphere.io/v1\nkind: Config\n"})
	in.check(1).has(report.Config, report.Fail, "another major version")
}

func TestOtherHostsOfTheConfigAreUnchecked(t *testing.T) {
	in := version3(t)
	in.set("  roleGroups:", "  - {name: node2}\n  roleGroups:")
	in.set("worker: [node1]", "worker: [node2]")
	in.packed().check(3, "--strict").says("config.yaml also lists node2")
}

func TestAHostWithoutARoleIsNotJudged(t *testing.T) {
	in := version3(t)
	in.set("  roleGroups:", "  - {name: spare}\n  roleGroups:")
	in.node("spare", rocky("9.3"), "bash 5-1.el9 x86_64") // it has no ISO and no sudo
	in.packed().check(0, "--strict").has(report.Packages, report.Skip, "none of the groups").says("--with-packages")

	in.installed = each(kubeKeyPackages, "1-1 amd64")
	in.packed().check(0, "--strict").installsWith(install3)

	in.set("worker: [node1]", "worker: [spare]")
	in.packed().check(1).has(report.Prerequisites, report.Fail, "sudo is not installed")
}

// buildKK replaces the stand-in by a program that is built as versions 2.2, 2.3 and 4 are: from a file, stripped,
// with the linker setting its version and commit.
func (in *install) buildKK(module, release string) {
	source := in.TempDir()
	rig.Write(in, source, map[string]string{
		"go.mod":       "module " + module + "\n",
		"version/v.go": "package version\nvar Version, Commit string\n",
		"main.go":      "package main\nimport v \"" + module + "/version\"\nfunc main() { println(v.Version, v.Commit) }\n",
	})
	set := " -X " + module + "/version."
	in.remove("kk")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w"+set+"Version="+release+set+"Commit="+commit3112, "-o", in.path("kk"), "main.go")
	build.Dir = source
	rig.Output(in, build)
}

func TestAKKAsItIsReleasedIsRecognised(t *testing.T) {
	in := version3(t).packed()
	in.buildKK("github.com/kubesphere/kubekey/v3", "v3.1.12")
	in.check(3).has(report.Config, report.Pass, "v3.1.12")
	in.remove("config.yaml")
	in.kk4("v4.0.6")
	if o := in.check(3); o.Profile != "kubekey-4" {
		t.Errorf("profile %s", o.Profile)
	}
}

func TestKubeKey2IsRecognisedAndItsReleaseIsNotGuessed(t *testing.T) {
	in := version3(t).packed()
	in.buildKK("github.com/kubesphere/kubekey", "v2.3.1")
	in.check(3, "--strict").has(report.Binaries, report.Skip, "--installer-version")
	in.remove("config.yaml")
	if o := in.check(3); o.Profile != "kubekey-3" {
		t.Errorf("profile %s", o.Profile)
	}
}

func TestTheSiteFileHasThePackagesThatTheConfigAdds(t *testing.T) {
	in := version3(t)
	in.set("  registry:\n", "  system: {debs: [nfs-common]}\n  registry:\n")
	in.unpacked()
	runText(t, 0, "facts", in.bundle, "--facts", in.facts).says(`"nfs-common"`)
}

func TestACompleteRepositoryNeedsTheArtifactToBeUnpacked(t *testing.T) {
	in := version3(t).packed()
	result := invoke(t, 2, "fetch", in.bundle, "--facts", in.facts, "--os", "ubuntu-22.04", "--from", in.dir, "--dry-run")
	if !strings.Contains(result.Stderr, "still in artifact.tar.gz; unpack that first") {
		t.Errorf("fetch said: %s", result.Stderr)
	}
}

// onRocky makes the node one of the RPM family, with an ISO for it in which conntrack is only provided.
func onRocky(t testing.TB) *install {
	in := version3(t)
	delete(in.files, in.iso)
	delete(in.system, "etc/apt/sources.list")
	delete(in.system, "etc/apt/sources.list.d/")
	maps.Copy(in.system, rocky("9.3"))
	in.system["etc/yum.repos.d/"] = ""
	in.installed = []string{"bash 5-1.el9 x86_64"}
	packages := samplePackages(each("conntrack-tools socat ipset ebtables chrony ipvsadm openssl", "1-1.el9 x86_64")...)
	packages[0].Provides = []string{"conntrack"}
	in.iso = "repository/amd64/rocky/9.3/rocky-9.3-amd64.iso"
	in.files[in.iso] = in.isoWith(osdetect.RPM, packages)
	return in
}

func TestKubeKey3OnRPM(t *testing.T) {
	in := onRocky(t)
	in.config += "  system: {debs: [nfs-common]}\n"
	in.packed().check(0).has(report.Packages, report.Pass, "7 to install")
	in.set("debs: [nfs-common]", "rpms: [nfs-utils]")
	in.packed().check(1).has(report.Packages, report.Fail, "nfs-utils")
}

func TestTarMayComeWithThePackages(t *testing.T) {
	in := onRocky(t)
	delete(in.system, "usr/bin/tar")
	in.config += "  system: {rpms: [tar]}\n"
	in.files[in.iso] = in.isoWith(osdetect.RPM, samplePackages(each("conntrack socat ipset ebtables chrony ipvsadm openssl tar", "1-1.el9 x86_64")...))
	in.packed().check(1).has(report.Prerequisites, report.Fail, "tar is not installed") // kk init registry comes before the packages
	in.set(", registry: [node1]", "")
	in.packed().check(0, "--strict=false").has(report.Prerequisites, report.Pass, "meets")
}

func TestKubeKey3DropsALinkInTheArtifact(t *testing.T) {
	in := version3(t)
	in.files[filepath.Dir(in.iso)+"/real.iso"] = in.files[in.iso]
	in.files[in.iso] = "-> real.iso"
	in.packed().check(1).has(report.ImageName, report.Fail, "does not hold kubekey/"+in.iso)
}
