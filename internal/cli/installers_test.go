package cli_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

const (
	kubeKeyPackages   = "socat conntrack ipset ebtables chrony ipvsadm openssl"
	kubesprayPackages = "bash-completion conntrack container-selinux curl device-mapper-libs e2fsprogs ebtables iproute iptables ipvsadm libseccomp nss openssl rsync socat tar unzip xfsprogs"
)

// kk builds a program under a module path. It leaves a mark if anyone runs it.
func (w *world) kk(module string) {
	source := w.TempDir()
	rig.Write(w, source, map[string]string{
		"go.mod":  "module " + module + "\n",
		"main.go": "package main\nimport \"os\"\nfunc main() { os.Create(os.Args[0] + \".ran\") }\n",
	})
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", w.path("kk"))
	build.Dir = source
	rig.Output(w, build)
}

func (w *world) tarball(name, entry string) []byte {
	var data bytes.Buffer
	packed := gzip.NewWriter(&data)
	archive := tar.NewWriter(packed)
	rig.Must(w, archive.WriteHeader(&tar.Header{Name: entry, Mode: 0o644}))
	rig.Must(w, archive.Close())
	rig.Must(w, packed.Close())
	w.write(map[string]string{name: data.String()})
	return data.Bytes()
}

// unpack turns an image into a repository folder.
func (w *world) unpack(image, folder string) {
	files, err := iso.Open(w.path(image))
	rig.Must(w, err)
	defer files.Close()
	rig.Must(w, os.CopyFS(w.path(folder), files))
	rig.Must(w, os.Remove(w.path(image)))
}

func rocky93World(t *testing.T) *world {
	w := newWorld(t)
	w.node("n", rocky("9.3"), "bash 5.1-1.el9 x86_64")
	return w
}

func TestKubeKey3ArtifactNamedAfterTheMajor(t *testing.T) {
	w := rocky93World(t)
	w.image("kubekey/repository/amd64/rocky/9/rocky-9-amd64.iso", osdetect.RPM, each(kubeKeyPackages, "1-1.el9 x86_64")...)
	o := w.cures(map[string]string{"kubekey/repository/amd64/rocky/9.3/rocky-9.3-amd64.iso": "../9/rocky-9-amd64.iso"})
	if o.Profile != "kubekey-3" {
		t.Errorf("profile %s", o.Profile)
	}
}

func TestKubeKey3PublishedImageBesideKK(t *testing.T) {
	w := newWorld(t)
	w.node("n", ubuntu("22.04.3"), "bash 5.1-6 amd64")
	w.kk("github.com/kubesphere/kubekey/v3")
	w.tarball("kubekey-v3.1.1-linux-amd64.tar.gz", "kk")
	w.image("ubuntu-22.04-debs-amd64.iso", osdetect.Debian, each(kubeKeyPackages, "1-1 amd64")...)
	w.image("ubuntu-20.04-debs-amd64.iso", osdetect.Debian, each(kubeKeyPackages, "1-1 amd64")...)
	w.cures(map[string]string{"kubekey/repository/amd64/ubuntu/22.04/ubuntu-22.04-amd64.iso": "../../../../../ubuntu-22.04-debs-amd64.iso"})
}

func TestKubeKey4CentOS8(t *testing.T) {
	w := newWorld(t)
	w.node("n", centOS("8.5"), "bash 4.4-1.el8 x86_64")
	w.kk4("v4.0.6")
	w.write(map[string]string{"kubekey/repository/": ""}) // left by version 3; kk decides
	w.image("centos-8-rpms-amd64.iso", osdetect.RPM, each(kubeKeyPackages, "1-1.el8 x86_64")...)
	w.cures(map[string]string{"kubekey/kubekey/repository/centos8-rpms-amd64.iso": "../../../centos-8-rpms-amd64.iso"})
}

func TestKubeKey4KylinServicePack(t *testing.T) {
	w := newWorld(t)
	w.node("n", osRelease(`NAME="Kylin Linux Advanced Server"`, `ID="kylin"`, `VERSION="V10 (Lance)"`, `VERSION_ID="V10"`), "bash 5.0-1.ky10 aarch64")
	const folder = "kubekey/kubekey/repository/"
	w.image(folder+"kylin-v10SP2-rpms-arm64.iso", osdetect.RPM, each(kubeKeyPackages, "1-1.ky10 aarch64")...)
	w.image(folder+"kylin-v10-sp3-rpms-amd64.iso", osdetect.RPM, each(kubeKeyPackages, "1-1.ky10 x86_64")...)
	w.leavesAlone(1).has(report.ImageName, report.Fail, "V10 SP3 arm64")
	w.image(folder+"kylin-v10-sp3-rpms-arm64.iso", osdetect.RPM, each(kubeKeyPackages, "1-1.ky10 aarch64")...)
	w.cures(map[string]string{folder + "kylin-v10SP3-rpms-arm64.iso": "kylin-v10-sp3-rpms-arm64.iso"})
}

func TestKubeKey4InstallsNothingOnRocky(t *testing.T) {
	w := rocky93World(t)
	w.image("kubekey/kubekey/repository/rocky-9-rpms-amd64.iso", osdetect.RPM, each(kubeKeyPackages, "1-1.el9 x86_64")...)
	w.leavesAlone(1).has(report.Packages, report.Fail, "KubeKey 4 installs no packages on Rocky").says("--extract").says("socat")
	w.node("n", rocky("9.3"), each(kubeKeyPackages, "1-1.el9 x86_64")...)
	w.leavesAlone(0)
	rig.Must(t, os.Remove(w.path("kubekey/kubekey/repository/rocky-9-rpms-amd64.iso")))
	w.leavesAlone(0).has(report.ImageName, report.Skip, "none is needed")
}

func TestArtifactMustBeUnpackedFirst(t *testing.T) {
	w := rocky93World(t)
	w.kk("github.com/kubesphere/kubekey")
	w.image("rocky-9-rpms-amd64.iso", osdetect.RPM, each(kubeKeyPackages, "1-1.el9 x86_64")...)
	artifact := w.tarball("my artifact.tar.gz", "cni/v1.2.0/amd64/cni.tgz")
	w.leavesAlone(3).has(report.ImageName, report.Unknown, "./kk artifact import -a 'my artifact.tar.gz'")

	// kk compares the mark with the sum byte for byte, whatever the times of the files.
	for _, other := range []string{fmt.Sprintf("%x", md5.Sum([]byte("another"))), fmt.Sprintf("%x\n", md5.Sum(artifact))} {
		w.write(map[string]string{"kubekey/artifact.md5": other})
		w.leavesAlone(3)
	}
	w.write(map[string]string{"kubekey/artifact.md5": fmt.Sprintf("%x", md5.Sum(artifact))})
	w.cures(map[string]string{"kubekey/repository/amd64/rocky/9.3/rocky-9.3-amd64.iso": "../../../../../rocky-9-rpms-amd64.iso"})
}

func TestAnUnpackedArtifactHidesNoOther(t *testing.T) {
	const wanted = "repository/amd64/rocky/9.3/rocky-9.3-amd64.iso"
	w := rocky93World(t)
	w.image("kubekey/"+wanted, osdetect.RPM, each(kubeKeyPackages, "1-1.el9 x86_64")...)
	imported := w.tarball("v2.tgz", "cni/v2")
	w.write(map[string]string{"kubekey/artifact.md5": fmt.Sprintf("%x", md5.Sum(imported)), "z.tgz": "-> v2.tgz"})
	w.check(0).has(report.Artifact, report.Pass, "v2.tgz is unpacked")

	w.tarball("v1.tgz", "cni/v1")
	w.check(0).has(report.Artifact, report.Warn, "artifact v2.tgz was checked, and v1.tgz was not")

	w.tarball("v3.tgz", wanted)
	w.leavesAlone(3).has(report.ImageName, report.Unknown, "import -a v3.tgz").says("If the install will not use v3.tgz, move that artifact out")
}

func TestWhereNoSumIsRecordedTheFilesTell(t *testing.T) {
	const folder = "kubekey/kubekey/repository/"
	w := newWorld(t)
	w.node("n", centOS("8.5"), "bash 4.4-1.el8 x86_64")
	w.image(folder+"centos8-rpms-amd64.iso", osdetect.RPM, each(kubeKeyPackages, "1-1.el8 x86_64")...)
	w.tarball("v1.tgz", "repository/notes.txt")
	w.write(map[string]string{folder + "notes.txt": "of another artifact"})
	w.check(3).has(report.ImageName, report.Unknown, "./v1.tgz")
	w.write(map[string]string{folder + "notes.txt": ""})
	w.check(0)
}

func TestFolderOfOnesOwnIsNotAnUnpackedArtifact(t *testing.T) {
	const folder = "kubekey/kubekey/repository/"
	w := newWorld(t)
	w.node("n", centOS("8.5"), "bash 4.4-1.el8 x86_64")
	w.image(folder+"centos-8-rpms-amd64.iso", osdetect.RPM, each(kubeKeyPackages, "1-1.el8 x86_64")...)
	w.tarball("artifact.tgz", "./repository/notes.txt")
	w.leavesAlone(3).has(report.ImageName, report.Unknown, "not unpacked yet")

	w.write(map[string]string{folder + "old.iso": "-> centos-8-rpms-amd64.iso"})
	w.check(3).has(report.ImageName, report.Unknown, "rm '"+w.path(folder+"old.iso")+"' && mkdir")

	w.write(map[string]string{folder + "notes.txt": ""})
	w.cures(map[string]string{folder + "centos8-rpms-amd64.iso": "centos-8-rpms-amd64.iso"})
}

func TestFolderAboveOrInsideThePackageIsNeverReady(t *testing.T) {
	w := rocky93World(t)
	top := w.bundle
	w.image("kubekey/repository/amd64/rocky/9/rocky-9-amd64.iso", osdetect.RPM, each(kubeKeyPackages, "1-1.el9 x86_64")...)
	for _, w.bundle = range []string{w.dir, top + "/kubekey", top + "/kubekey/repository/amd64/rocky"} {
		w.leavesAlone(3).has(report.BundleLayout, report.Unknown, "gapready check '"+top+"' --facts '"+w.facts+"'")
		w.check(0, "--profile", "generic")
	}

	w.bundle = top
	w.kk("github.com/kubesphere/kubekey/v3")
	rig.Write(t, w.dir, map[string]string{"link": "-> bundle/kubekey/repository"})
	for bundle, folder := range map[string]string{top + "/kubekey": "repository/", w.dir + "/link": ""} {
		w.bundle = bundle
		w.check(1).chose(folder+"amd64/rocky/9.3/rocky-9.3-amd64.iso", folder+"amd64/rocky/9/rocky-9-amd64.iso")
	}
}

func TestAmbiguousBundle(t *testing.T) {
	for candidates, files := range map[string]map[string]string{
		"kubesphere-2 and kubespray": {"Repos/": "", "cluster.yml": "", "roles/": ""},
		"kubekey-3 and kubekey-4":    {"kk": "#!/bin/sh\n"},
	} {
		w := rocky93World(t)
		w.write(files)
		w.check(2).says(candidates).says("--profile")
		w.check(1, "--profile", strings.Fields(candidates)[0])
	}
}

func TestKubesprayTakesARepositoryFolder(t *testing.T) {
	w := rocky93World(t)
	w.write(map[string]string{"cluster.yml": "", "roles/": ""})
	w.check(1).has(report.ImageName, report.Fail, "no ISO or repository for Rocky").says("gapready fetch --facts")
	w.image("debs.iso", osdetect.Debian, each(kubesprayPackages, "1-1 amd64")...)
	w.unpack("debs.iso", "outputs/debs/local")
	w.image("rpms.iso", osdetect.RPM, each(kubesprayPackages, "1-1.el9 x86_64")...)
	w.unpack("rpms.iso", "outputs/rpms/local")
	w.leavesAlone(1).chose("", "outputs/rpms/local").has(report.Packages, report.Warn, "18 to install").has(report.Mount, report.Fail, "no usable package source")
}

func TestGenericSaysThatNothingWasRecognised(t *testing.T) {
	w := rocky93World(t)
	w.image("dvd.iso", osdetect.RPM, "socat 1-1.el9 x86_64")
	w.check(0).chose("", "dvd.iso").has(report.Packages, report.Skip, "")
	runText(t, nothingFailed, "check", w.bundle, "--facts", w.facts).says("no installer was recognised")
	w.check(0, "--package", "socat").has(report.Packages, report.Pass, "1 to install")
	w.check(1, "--package", "nginx").has(report.Packages, report.Fail, "Missing packages: nginx")
}

func TestOwnManifest(t *testing.T) {
	w := newWorld(t)
	w.node("n", rocky("9.10"), "bash 5.1-1.el9 x86_64")
	w.image("os/rocky-9.4-x86_64.iso", osdetect.RPM, each("socat conntrack chrony", "1-1.el9 x86_64")...)
	profile := rig.Source("docs", "example-manifest.yaml")
	w.check(1, "--profile", profile).chose("os/el9-next-x86_64.iso", "os/rocky-9.4-x86_64.iso").
		has(report.Leftovers, report.Unknown, "gapready facts --profile")

	root := filepath.Join(w.dir, "n")
	rig.Write(t, root, ubuntu("22.04.3"))
	rig.Write(t, root, map[string]string{"var/lib/dpkg/status": "Package: bash\nStatus: install ok installed\nArchitecture: amd64\nVersion: 5\n"})
	w.image("ubuntu-22.04-debs.iso", osdetect.Debian, each("socat conntrack chrony apt-transport-https", "1 amd64")...)
	runText(t, 0, "facts", "--root", root, "--profile", profile, "-o", filepath.Join(w.facts, "n.json"))
	w.cures(map[string]string{"os/ubuntu-22.04-amd64.iso": "../ubuntu-22.04-debs.iso"}, "--profile", profile)

	rig.Write(t, w.dir, map[string]string{"bad.yaml": "schema: 1\nname: mine\npackages:\n  requird: []\n"})
	w.check(2, "--profile", w.dir+"/bad.yaml").says("bad.yaml:4: packages.requird: unknown key")
}
