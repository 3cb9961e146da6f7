package cli_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/dev/upstream"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

// printedTrip returns the arguments of the three commands that a report prints.
func (o *outcome) printedTrip() (facts, fetch, fix []string) {
	o.Helper()
	var found [][]string
	for line := range strings.Lines(strings.ReplaceAll(o.Text, "\\\n", "")) {
		if strings.HasPrefix(strings.TrimSpace(line), "gapready ") && (strings.Contains(line, "site.json") || strings.Contains(line, "extra.iso")) {
			found = append(found, shellWords(o, line)[1:])
		}
	}
	if len(found) != 3 {
		o.Fatalf("the trip has %d commands:\n%s", len(found), o.Text)
	}
	return found[0], found[1], found[2]
}

// lackingInstall lacks socat, etcd and two images. The working folder is a new one, and the flags lead fetch to all of that.
func lackingInstall(t *testing.T) (in *install, flags []string) {
	in = version3(t)
	internet := httptest.NewServer(&upstream.Server{Files: map[string]string{path.Base(etcdTarball): in.files[etcdTarball]}})
	t.Cleanup(internet.Close)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Chdir(t.TempDir())
	rig.Must(t, pack.Sample("mirror.iso", osdetect.Debian, samplePackages("socat 1-1 amd64")))
	in.files[in.iso] = in.isoOf(strings.Replace(kubeKeyPackages, "socat", "", 1))
	delete(in.files, etcdTarball)
	maps.DeleteFunc(in.images, func(name, _ string) bool {
		return strings.Contains(name, "pause") || strings.Contains(name, "calico/cni")
	})
	return in, []string{"--from", "mirror.iso", "--mirror", "github.com=" + internet.URL, "--mirror", "docker.io=" + internet.URL, "--allow-unauthenticated"}
}

func TestThePrintedTripBringsEverythingAndCanBeUndone(t *testing.T) {
	for _, c := range []struct {
		name string
		lay  func(*install)
	}{
		{"packed", func(in *install) { in.packed() }},
		{"unpacked", func(in *install) { in.unpacked() }},
		{"a damaged binary in its place", func(in *install) { in.files[etcdTarball] = strings.Repeat("x", 2<<20); in.unpacked() }},
		{"the images behind a link", func(in *install) {
			in.unpacked()
			rig.Must(in, os.Rename(in.path("kubekey/images"), in.path("big-disk")))
			in.write(map[string]string{"kubekey/images": "-> ../big-disk"})
		}},
		{"one namespace for all", func(in *install) {
			in.set("privateRegistry: hub.test", "privateRegistry: hub.test\n    namespaceOverride: kubesphereio")
			in.packed()
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			in, flags := lackingInstall(t)
			c.lay(in)
			before := rig.Tree(t, in.bundle)
			facts, fetch, fix := in.check(1).printedTrip()
			fix = append(fix, "--state-dir", in.state)
			invoke(t, 0, facts...)
			if text, err := os.ReadFile("site.json"); err != nil || strings.Contains(string(text), "s3cr3t") {
				t.Errorf("%v, or the site file has the password", err)
			}
			invoke(t, 0, append(fetch, flags...)...)
			invoke(t, 1, append(fix, "--dry-run")...)
			in.isStill(before)
			invoke(t, nothingFailed, fix...)
			in.check(0).has(report.ContainerImages, report.Pass, "").has(report.Binaries, report.Pass, "").has(report.Artifact, report.Pass, "is unpacked")
			invoke(t, nothingFailed, fix...) // it changes nothing, so the undo is still that of the first
			invoke(t, 0, "undo", "--state-dir", in.state)
			in.isStill(before)
		})
	}
}

func TestATripForDockerAndASecondArch(t *testing.T) {
	in := version3(t)
	in.set("containerManager: containerd", "containerManager: docker")
	in.set("  roleGroups:", "  - {name: node2, address: 192.0.2.2, arch: arm64}\n  roleGroups:")
	in.set("worker: [node1]", "worker: [node1, node2]")
	internet := &upstream.Server{Files: map[string]string{}}
	for _, name := range strings.Fields(`kubeadm kubelet kubectl helm calicoctl-linux-arm64 cni-plugins-linux-arm64-v1.2.0.tgz crictl-v1.29.0-linux-arm64.tar.gz
		etcd-v3.5.24-linux-arm64.tar.gz docker-24.0.9.tgz cri-dockerd-0.3.10.amd64.tgz cri-dockerd-0.3.10.arm64.tgz`) {
		internet.Files[name] = gzipped("new")
	}
	in.sums["docker"], in.sums["cri-dockerd"] = map[string]map[string]string{"amd64": {"24.0.9": ""}}, map[string]map[string]string{"amd64": {"0.3.10": ""}}
	for _, arches := range in.sums {
		for version, sum := range arches["amd64"] {
			arches["amd64"][version], arches["arm64"] = cmp.Or(sum, sumOf(gzipped("new"))), map[string]string{version: sumOf(gzipped("new"))}
		}
	}
	in.packed()
	server := httptest.NewServer(internet)
	defer server.Close()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	fetch := []string{"fetch", in.bundle, "--allow-unauthenticated", "-o", in.path("extra.iso"), "--mirror", "cn"}
	for _, host := range strings.Fields("kubernetes-release.pek3b.qingstor.com containernetworking.pek3b.qingstor.com kubernetes-helm.pek3b.qingstor.com mirrors.aliyun.com registry.cn-beijing.aliyuncs.com") {
		fetch = append(fetch, "--mirror", host+"="+server.URL)
	}
	runText(t, 0, fetch...).says("docker 24.0.9 arm64").says("calico/node v3.27.4 arm64")
	invoke(t, nothingFailed, "fix", in.bundle, "--facts", in.facts, "--state-dir", in.state, "--iso", in.path("extra.iso"))
	in.check(0).has(report.ContainerImages, report.Pass, "").has(report.Binaries, report.Pass, "")
}

func TestFetchWithTheBundleNeedsNoSiteFile(t *testing.T) {
	in, flags := lackingInstall(t)
	in.packed()
	runText(t, 0, slices.Concat([]string{"fetch", in.bundle, "--dry-run"}, flags)...).says("the packages were not checked").says("calico/cni")
	invoke(t, 0, slices.Concat([]string{"fetch", in.bundle, "--facts", in.facts, "-o", in.path("extra.iso")}, flags)...)
	in.fix(0, "--iso", in.path("extra.iso"))
	if o := in.check(0); strings.Contains(o.Stdout, "extra.iso") {
		t.Errorf("the carried ISO was taken for one of the bundle's:\n%s", o.Text)
	}
}

func TestADamagedISOChangesNothing(t *testing.T) {
	in, flags := lackingInstall(t)
	in.packed()
	invoke(t, 0, slices.Concat([]string{"fetch", in.bundle, "--facts", in.facts, "-o", "extra.iso"}, flags)...)
	data, err := os.ReadFile("extra.iso")
	rig.Must(t, err)
	valid, before := string(data), rig.Tree(t, in.bundle)
	for name, damaged := range map[string]string{
		"cut short":      valid[:len(valid)/2],
		"a file":         strings.Replace(valid, gzipped("etcd"), gzipped("evil"), 1),
		"an image":       strings.Replace(valid, `"architecture":"amd64"`, `"architecture":"arm64"`, 1),
		"a package":      strings.Replace(valid, "debian-binary", "debian-binarY", 1),
		"a newer format": strings.Replace(valid, `"format": 1`, `"format": 2`, 1),
		"a digest":       strings.Replace(valid, `"digest": "sha256:`+sumOf(gzipped("etcd")), fmt.Sprintf(`"digest": "sha256:%064s`, "/../../../etc/passwd"), 1),
	} {
		rig.Write(t, ".", map[string]string{"damaged.iso": damaged})
		if result := invoke(t, 2, "fix", in.bundle, "--facts", in.facts, "--iso", "damaged.iso"); !strings.Contains(result.Stderr, "Nothing was changed") {
			t.Errorf("%s: %s", name, result.Stderr)
		}
		in.isStill(before)
	}
}

func TestTheISODoesNotSayWhereAFileGoes(t *testing.T) {
	in, flags := lackingInstall(t)
	in.unpacked()
	facts, fetch, fix := in.check(1).printedTrip()
	invoke(t, 0, facts...)
	text, err := os.ReadFile("site.json")
	rig.Must(t, err)
	rig.Write(t, ".", map[string]string{"site.json": strings.Replace(string(text), `"`+etcdTarball, `"../../outside`, 1)})
	invoke(t, 0, append(fetch, flags...)...)
	invoke(t, nothingFailed, append(fix, "--state-dir", in.state)...)
	if _, err := os.Stat(in.path("../outside")); err == nil {
		t.Error("a path from the ISO was followed")
	}
}

func TestTheSiteFile(t *testing.T) {
	in, flags := lackingInstall(t)
	in.packed()
	rig.Write(t, in.facts, map[string]string{"node2.json": `{"schema":1,"name":"node2","os_error":"no answer","unreachable":"connection refused"}`})
	runText(t, 0, "facts", in.bundle, "--facts", in.facts, "-o", "site.json").says("second trip").says("node2")
	runReport(t, 1, "check", in.bundle, "--facts", "site.json").has(report.Packages, report.Fail, "socat")
	text, err := os.ReadFile("site.json")
	rig.Must(t, err)
	fetch := slices.Concat([]string{"fetch", "--facts", "site.json", "--dry-run"}, flags)
	for _, saved := range []string{"\ufeff" + string(text), strings.ReplaceAll(string(text), "\n", "\r\n")} {
		rig.Write(t, ".", map[string]string{"site.json": saved})
		runText(t, 0, fetch...).says("node2").says("socat").says(path.Base(etcdTarball))
	}
	for want, damaged := range map[string]string{
		"use a newer one":       strings.Replace(string(text), `"site_format": 1`, `"site_format": 2`, 1),
		"damaged":               string(text[:len(text)/2]),
		"damaged: the nodes of": strings.Replace(string(text), `"name": "node1"`, `"name": "other"`, 1),
	} {
		rig.Write(t, ".", map[string]string{"site.json": damaged})
		runText(t, 2, fetch...).says(want)
	}
}
