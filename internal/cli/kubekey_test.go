package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

const (
	install3 = "./kk init registry -f config.yaml -a artifact.tar.gz && ./kk create cluster -f config.yaml -a artifact.tar.gz"
	install4 = "./kk create cluster -i inventory.yaml -c config.yaml"
	offline  = " --set download.fetch=false"
	pause3   = "docker.io/kubesphere/pause:3.9"
	pause4   = "hub.kubesphere.com.cn/kubernetes/pause:3.10"
)

func TestASoundInstallIsReadyWithNothingUnchecked(t *testing.T) {
	version3(t).packed().check(0, "--strict", "--deep").installsWith(install3 + " --with-packages")
	version3(t).unpacked().check(0, "--strict", "--deep").installsWith(install3 + " --with-packages")
	version4(t).packed().check(0, "--strict", "--deep").installsWith(install4 + " -a artifact.tar.gz" + offline)
	version4(t).unpacked().check(0, "--strict", "--deep").installsWith(install4 + offline)
}

// damage is one fault, and its diagnosis.
type damage struct {
	name   string
	do     func(*install)
	id     report.ID
	status report.Status
	says   string
}

func setting(old, text string) func(*install) { return func(in *install) { in.set(old, text) } }

func lacking(name string) func(*install) {
	return func(in *install) {
		delete(in.files, name)
		delete(in.images, name)
		delete(in.system, name)
	}
}

func spoiling(spoil func(*install, map[string]string)) func(*install) {
	return func(in *install) { in.spoil = func(files map[string]string) { spoil(in, files) } }
}

func onNode(files map[string]string) func(*install) {
	return func(in *install) {
		for name, text := range files {
			in.system[name] = text
		}
	}
}

func diagnoses(t *testing.T, sound func(testing.TB) *install, damages []damage) {
	exits := map[report.Status]int{report.Fail: 1, report.Unknown: 3}
	for i, damage := range damages {
		t.Run(damage.name, func(t *testing.T) {
			in := sound(t)
			damage.do(in)
			if i%2 == 0 {
				in.packed()
			} else {
				in.unpacked()
			}
			o := in.check(exits[damage.status], "--deep").has(damage.id, damage.status, damage.says)
			if strings.Contains(o.Stdout+o.Text, "s3cr3t") {
				t.Error("the report has a password")
			}
		})
	}
}

func TestEachCauseThatStopsKubeKey3(t *testing.T) {
	const fail, config, binaries, images = report.Fail, report.Config, report.Binaries, report.ContainerImages
	diagnoses(t, version3, []damage{
		{"no sudo", lacking("usr/bin/sudo"), report.Prerequisites, fail, "sudo is not installed"},
		{"unsupported Kubernetes", setting("v1.28.8", "1.34.1"), config, fail, "does not support Kubernetes v1.34.1"},
		{"wrong arch", setting("address:", "ARCH: arm64, address:"), config, fail, "takes node1 for arm64, but it is amd64"},
		{"ISO of the config's arch", setting("address:", "arch: arm64, address:"), report.ImageName, fail, "ubuntu-22.04-arm64.iso"},
		{"extra package", setting("  registry:", "  system: {debs: [nfs-common]}\n  registry:"), report.Packages, fail, "nfs-common"},
		{"small tmp", func(in *install) {
			in.alter = func(node *facts.Node) { node.System.Prerequisites.FreeMiB["/tmp"] = 0 }
		}, report.Prerequisites, fail, "/tmp has 0 bytes free"},
		{"no sources.list", lacking("etc/apt/sources.list"), report.Prerequisites, fail, "--clean"},
		{"no sources.list.d", lacking("etc/apt/sources.list.d/"), report.Prerequisites, fail, "sources.list.d does not exist"},
		{"chrony.conf", onNode(map[string]string{"etc/chrony/chrony.conf": ""}), report.Prerequisites, fail, "dpkg will ask"},
		{"chrony.conf settled", onNode(map[string]string{"etc/chrony/chrony.conf": "", "etc/dpkg/dpkg.cfg.d/keep": "force-confold\n"}),
			report.Prerequisites, report.Pass, ""},
		{"needrestart", onNode(map[string]string{"etc/apt/apt.conf.d/99needrestart": "// hook\n"}), report.Prerequisites, report.Warn, "needrestart"},
		{"absent binary", lacking(etcdTarball), binaries, fail, "would download https://github.com/coreos/etcd/releases/download/v3.5.24/"},
		{"docker by default", setting(", containerManager: containerd", ""), binaries, fail, "docker 24.0.9 amd64 and cri-dockerd 0.3.10 amd64"},
		{"export of another kk", func(in *install) { in.release = "v3.1.11" }, binaries, fail, "There is instead: " + etcdTarball},
		{"second arch", setting("  roleGroups:", "  - {name: node2, arch: arm64}\n  roleGroups:"), binaries, fail, "kube/v1.28.8/arm64/kubeadm"},
		{"wrong checksum", func(in *install) { in.files[etcdTarball] += "x" }, binaries, fail, "would delete it"},
		{"harbor", setting("    privateRegistry", "    type: harbor\n    privateRegistry"), binaries, fail, "docker-compose-linux-x86_64"},
		{"no privateRegistry", setting("privateRegistry: hub.test", ""), report.Registry, fail, "privateRegistry: HOST:PORT"},
		{"plainHTTP alone", setting("skipTLSVerify", "plainHTTP"), report.Registry, fail, `insecureRegistries: ["hub.test"]`},
		{"needless override", setting("    auths", "    namespaceOverride: mine\n    auths"), report.Registry, fail, `namespaceOverride: ""`},
		{"override left out", func(in *install) {
			mirrored := map[string]string{}
			for name := range in.images {
				mirrored["mirror.test/kubesphereio/"+filepath.Base(name)] = "amd64"
			}
			in.images = mirrored
		}, report.Registry, fail, `namespaceOverride: "kubesphereio"`},
		{"rewrite of both names", setting("    auths", "    namespaceRewrite: {policy: changePrefix, src: [calico], dest: net}\n    auths"),
			report.Registry, report.Pass, ""},
		{"absent image", setting("  registry:", "  network: {plugin: flannel}\n  registry:"), images, report.Unknown, "- docker.io/flannel/flannel:v0.21.3"},
		{"no images", func(in *install) { in.images = nil }, images, report.Skip, "--probe"},
		{"absent blob", spoiling(func(in *install, files map[string]string) { delete(files, in.blob(pause3)) }), images, fail, "does not exist"},
		{"short blob", spoiling(func(in *install, files map[string]string) { files[in.blob(pause3)] = "x" }), images, fail, "has 1 bytes"},
		{"altered blob, packed", spoiling(alterBlob), images, fail, "do not match its digest"},
		{"altered blob, unpacked", spoiling(alterBlob), images, fail, "do not match its digest"},
		{"image of another arch", func(in *install) { in.images[pause3] = "arm64" }, images, fail, "built for arm64"},
		{"arch with a variant", spoiling(withVariant), images, report.Pass, "All 11"},
		{"index with a tail", spoiling(func(_ *install, files map[string]string) { files["images/index.json"] += `"}]}` }), images, fail, "old end"},
		{"index of a later kk", func(in *install) { in.release = "v3.1.1" }, images, fail, "cannot read the name"},
		{"stranger in a role", setting("worker: [node1]", `worker: ["node[1:2]"]`), config, fail, "node2 is in the role worker"},
		{"no etcd", setting("etcd: [node1], ", ""), config, fail, "roles.etcd = 0"},
		{"number for a password", setting(`192.0.2.1, password: "s3cr3t"`, "192.0.2.1, password: 123456"), config, fail, "line 6"},
		{"damaged config", setting(`"s3cr3t"}`, "@s3cr3t}"), config, fail, "cannot use config.yaml: line 6"},
		{"GBK comment", setting("spec:", "spec: # \xb1\xbe"), config, fail, "not UTF-8"},
		{"unknown release", func(in *install) { in.release = "v3.2.0" }, binaries, report.Skip, "--installer-version"},
		{"k3s", setting("v1.28.8", "v1.21.4-k3s"), binaries, report.Skip, "k3s"},
		{"no tar", lacking("usr/bin/tar"), report.Prerequisites, fail, "tar is not installed"},
	})
}

func alterBlob(in *install, files map[string]string) {
	files[in.blob(pause3)] = strings.ToUpper(pause3)
}

func withVariant(_ *install, files map[string]string) {
	files["images/index.json"] = strings.ReplaceAll(files["images/index.json"], `-amd64"`, `-amd64-v2"`)
}

func TestEachCauseThatStopsKubeKey4(t *testing.T) {
	const fail, config, binaries, images = report.Fail, report.Config, report.Binaries, report.ContainerImages
	const armProgram = "\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00"
	diagnoses(t, version4, []damage{
		{"no sudo", lacking("usr/bin/sudo"), report.Prerequisites, fail, "sudo is not installed"},
		{"system", setting("  cni:", "  cluster_require: {supported_os_distributions: [debian]}\n  cni:"),
			report.Prerequisites, fail, "allow_unsupported_distribution_setup: true"},
		{"kernel", onNode(map[string]string{"proc/sys/kernel/osrelease": "3.10.0-1160.el7.x86_64\n"}), report.Prerequisites, fail, "demands 4.9.17"},
		{"unsupported Kubernetes", setting("v1.33.3", "v1.35.0"), config, fail, "kube_version = v1.35.0"},
		{"absent binary", lacking(etcdTarball), binaries, fail, "etcd_version: [v3.5.24]"},
		{"version from the config", setting("  cni:", "  cri: {crictl_version: v1.32.0}\n  cni:"), binaries, fail, "instead: crictl/v1.33.0"},
		{"binary cut short", func(in *install) { in.files[etcdTarball] = in.files[etcdTarball][:30] }, binaries, fail, "cut short"},
		{"web page", func(in *install) { in.files["runc/v1.1.12/amd64/runc.amd64"] = "<html>" }, binaries, fail, "web page"},
		{"program of another arch", func(in *install) { in.files["runc/v1.1.12/amd64/runc.amd64"] = armProgram }, binaries, fail, "for arm64"},
		{"iso_name", setting("  cni:", "  iso_name: mine.iso\n  cni:"), report.ImageName, fail, "repository/mine.iso"},
		{"absent blob", spoiling(func(in *install, files map[string]string) { delete(files, in.blob(pause4)) }), images, fail, "does not exist"},
		{"NFS server", setting("    etcd:", "    nfs: {hosts: [node1]}\n    etcd:"), report.Packages, fail, "nfs-kernel-server"},
		{"absent image", lacking(pause4), images, report.Unknown, "hub.test/kubernetes/pause:3.10"},
		{"image that cannot be pushed", func(in *install) { in.images["registry.k8s.io/pause:3.10"] = "amd64" }, images, fail, "zone: cn"},
		{"image that is not listed", spoiling(func(_ *install, files map[string]string) {
			files["manifests.yaml"] = strings.Replace(files["manifests.yaml"], pause4+", ", "", 1)
		}), report.Registry, fail, "is not pushed"},
		{"arch that was not exported", setting("  cni:", "  download: {arch: [amd64, arm64]}\n  cni:"), images, fail, "other arches only"},
		{"plain_http alone", setting("registry: hub.test", "registry: hub.test, plain_http: true"), report.Registry, fail, "insecure_registries"},
		{"download.fetch", setting("  cni:", "  download: {fetch: true}\n  cni:"), config, report.Warn, "goes to the internet"},
		{"artifact_md5", setting("  cni:", "  download: {artifact_md5: abc}\n  cni:"), report.Artifact, fail, "demands abc"},
		{"template", setting("v1.33.3", `"{{ .mine }}"`), binaries, report.Skip, "template"},
		{"stranger in a group", setting("kube_worker: {hosts: [node1]}", "kube_worker: {hosts: [node9]}"), config, fail, "node9"},
		{"release that never uses the ISO", func(in *install) { in.release = "v4.0.4" }, report.Prerequisites, fail, "--mount"},
		{"no tar", lacking("usr/bin/tar"), report.Prerequisites, fail, "tar is not installed"},
	})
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
	in.packed().check(1).has(report.Artifact, report.Fail, "end of the old kubekey/images/index.json")
}

func TestNoLinkThatKubeKeyWouldWriteThrough(t *testing.T) {
	in := version3(t).unpacked()
	in.write(map[string]string{"mine.iso": in.files[in.iso]})
	in.remove("kubekey/artifact.md5")
	in.leavesAlone(3, "--iso", in.path("mine.iso"))
	in.remove("artifact.tar.gz")
	in.leavesAlone(1, "--iso", in.path("mine.iso")).has(report.ImageName, report.Fail, "write through the link")
	in.remove("config.yaml")
	in.leavesAlone(1, "--iso", in.path("mine.iso"), "--profile", "kubekey-3")
}

func TestALinkSurvivesTheCommandThatIsGiven(t *testing.T) {
	in := version4(t)
	whole := in.files[in.iso]
	in.files[in.iso] = in.isoOf("socat")
	in.packed().check(1).follow(report.Packages)
	in.write(map[string]string{"mine/ubuntu-22.04.iso": whole})
	in.fix(0, "--iso", in.path("mine/ubuntu-22.04.iso")).installsWith(install4 + offline)
	in.check(0).installsWith(install4 + offline)
	in.remove("config.yaml", "inventory.yaml")
	in.check(0).has(report.Artifact, report.Warn, "would replace the link")
}

func TestANodeWithEveryPackageNeedsNoISO(t *testing.T) {
	for command, in := range map[string]*install{install3: version3(t), install4 + " -a artifact.tar.gz" + offline: version4(t)} {
		delete(in.files, in.iso)
		delete(in.system, "etc/apt/sources.list")
		in.installed = each(kubeKeyPackages, "1-1 amd64")
		in.packed().check(0, "--strict").installsWith(command)
	}
}

func TestCleanMakesThePathsThatKubeKeyMoves(t *testing.T) {
	in := version3(t).unpacked()
	root := filepath.Join(in.dir, "root")
	rig.Write(t, root, ubuntu("22.04.3"))
	rig.Write(t, root, map[string]string{
		"usr/bin/sudo": "", "usr/bin/tar": "", "tmp/": "", "etc/apt/": "",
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
	in.check(3, "--strict").has(report.Config, report.Skip, "several configs: config.yaml and other.yaml")
	in.check(0, "--strict", "--config", in.path("other.yaml")).says("create cluster -f other.yaml")
	in.check(2, "--config", in.path("absent.yaml")).says("cannot open the config")
	in.check(2, "--installer-version", "v3.1.7").says("the bundle's kk is v3.1.12")
	in.remove("other.yaml", "kk")
	in.check(0, "--installer-version", "3.1.12").has(report.Binaries, report.Skip, "table of its own")
	in.write(map[string]string{"config.yaml": version4Config})
	in.check(1).has(report.Config, report.Fail, "another major version")
}

func TestOtherHostsOfTheConfigAreUnchecked(t *testing.T) {
	in := version3(t)
	in.set("  roleGroups:", "  - {name: node2}\n  roleGroups:")
	in.set("worker: [node1]", "worker: [node2]")
	in.packed().check(3, "--strict").says("config.yaml also names node2")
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

func TestAnotherWorkFolder(t *testing.T) {
	in := version4(t)
	in.workFolder = "work/kubekey"
	in.set("  cni:", "  work_dir: work\n  cni:")
	in.unpacked().check(0, "--strict").installsWith(install4 + " --workdir work" + offline)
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
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w"+set+"Version="+release+set+"Commit="+commitOf(release), "-o", in.path("kk"), "main.go")
	build.Dir = source
	rig.Output(in, build)
}

func TestAKKAsItIsReleasedIsRecognised(t *testing.T) {
	in := version4(t).packed()
	in.buildKK("github.com/kubesphere/kubekey/v4", "v4.0.6")
	in.check(0).has(report.Config, report.Pass, "kk v4.0.6")
	in.remove("config.yaml", "inventory.yaml")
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

func TestThePrintedFetchHasThePackagesThatTheConfigAdds(t *testing.T) {
	in := version3(t)
	in.set("  registry:\n", "  system: {debs: [nfs-common]}\n  registry:\n")
	in.unpacked().check(1).says("--package nfs-common")
	in = version4(t)
	in.set("    etcd:", "    nfs: {hosts: [node1]}\n    etcd:")
	in.unpacked().check(1).says("--package nfs-kernel-server")
}

func TestFetchAsksForTheArtifactToBeUnpacked(t *testing.T) {
	in := version3(t).packed()
	result := invoke(t, 2, "fetch", in.bundle, "--facts", in.facts, "--from", in.dir, "--dry-run")
	if !strings.Contains(result.Stderr, "still in artifact.tar.gz; unpack that first") {
		t.Errorf("fetch said: %s", result.Stderr)
	}
}
