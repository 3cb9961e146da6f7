package fetch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/fetch/download"
	"github.com/gapready/gapready/osdetect"
)

func TestBuiltInSources(t *testing.T) {
	for _, c := range []struct{ system, arch, host, mirror, want string }{
		{"centos-7.9", "amd64", "vault.centos.org", "", "/7.9.2009/os/x86_64/repodata/repomd.xml"},
		{"centos-7.9", "arm64", "mirrors.aliyun.com", "cn", "/centos-vault/altarch/7.9.2009/updates/aarch64/repodata/repomd.xml"},
		{"centos-8", "amd64", "vault.centos.org", "", "/8-stream/BaseOS/x86_64/os/repodata/repomd.xml"},
		{"centos-9", "amd64", "mirror.stream.centos.org", "", "/9-stream/AppStream/x86_64/os/repodata/repomd.xml"},
		{"rocky-9.4", "amd64", "mirrors.aliyun.com", "cn", "/rockylinux/9/BaseOS/x86_64/os/repodata/repomd.xml"},
		{"amzn-2023", "arm64", "cdn.amazonlinux.com", "", "/al2023/core/mirrors/latest/aarch64/mirror.list"},
		{"openeuler-22.03-sp4", "amd64", "repo.openeuler.org", "cn", "/openEuler-22.03-LTS-SP4/everything/x86_64/repodata/repomd.xml"},
		{"openeuler-24.09", "amd64", "repo.openeuler.org", "", "/openEuler-24.09/everything/x86_64/repodata/repomd.xml"},
		{"kylin-v10-sp3-2403", "arm64", "update.cs2c.com.cn", "", "/NS/V10/V10SP3-2403/os/adv/lic/base/aarch64/repodata/repomd.xml"},
		{"ubuntu-22.04", "arm64", "ports.ubuntu.com", "", "/ubuntu-ports/dists/jammy-updates/InRelease"},
		{"debian-12", "amd64", "mirrors.aliyun.com", "cn", "/debian-security/dists/bookworm-security/InRelease"},
	} {
		t.Run(c.system+" "+c.arch+" "+c.mirror, func(t *testing.T) {
			w := newWorld(t, c.system)
			w.system.Release.Arch = c.arch
			w.options.Sources.Mirrors = w.mirrors(slices.DeleteFunc([]string{c.host + "=" + w.secure, c.mirror}, func(s string) bool { return s == "" })...)
			var announced []string
			w.options.Sources.Contacts = &download.Contacts{Announce: func(hosts []string) { announced = append(announced, hosts...) }}
			w.fails("404")
			if !slices.Contains(w.asked, c.want) || !slices.Equal(announced, []string{strings.TrimPrefix(w.secure, "https://")}) {
				t.Errorf("it announced %q, and asked for %q", announced, w.asked)
			}
		})
	}
	newWorld(t, "rhel-9.4").fails("knows no public source for rhel 9")
}

func TestBuiltInSourcesGiveAnISO(t *testing.T) {
	w := newWorld(t, rocky)
	rig.Write(t, w.repository, map[string]string{"pub/rocky/9/BaseOS/x86_64/os": "-> " + w.repository, "pub/rocky/9/AppStream/x86_64/os": "-> " + w.repository})
	w.options.Sources.Mirrors = w.mirrors("dl.rockylinux.org=" + w.secure)
	w.succeeds()
}

func TestVariablesAreTheNodes(t *testing.T) {
	for system, releasever := range map[string]string{rocky: "9", "openeuler-22.03-sp4": "22.03LTS_SP4", "kylin-v10-sp3": "10"} {
		w := newWorld(t, system)
		rig.Write(t, w.options.Sources.Machine, map[string]string{"etc/dnf/vars/releasever": "40\n"})
		rig.Write(t, w.repository, map[string]string{releasever + "/x86_64": "-> ..", "list": w.secure + "/$releasever/$basearch/\n"})
		w.succeeds(w.file("a.repo", "[a]\nmirrorlist="+w.secure+"/list\n"))
	}
}

func TestAStaleIndexIsFetchedByItsHash(t *testing.T) {
	w := newWorld(t, debian)
	w.asSuite("Acquire-By-Hash: yes\n")
	const folder = "dists/bookworm/main/binary-amd64/"
	index := w.read("Packages")
	w.succeeds("deb " + w.secure + " bookworm main")
	rig.Write(t, w.repository, map[string]string{folder + "Packages": "stale", fmt.Sprintf("%sby-hash/SHA256/%x", folder, sha256.Sum256([]byte(index))): index})
	w.succeeds("deb " + w.secure + " bookworm main")
}

func TestAPackageElsewhereOnItsServer(t *testing.T) {
	for _, place := range []string{"../../blobstore/", "SERVER/blobstore/"} {
		w := newWorld(t, debian)
		w.rewriteIndex("Filename: ./lib", "Filename: "+strings.Replace(place, "SERVER", w.secure, 1)+"lib")
		rig.Write(t, w.repository, map[string]string{"core/guid": "-> ..", "blobstore": "-> ."})
		w.succeeds(w.secure + "/core/guid")
		if w.timesAsked("/blobstore/lib_") != 1 {
			t.Errorf("%s: it asked for %q", place, w.asked)
		}
	}
}

func TestAPackageMayBeRedirectedToPlainHTTPWithoutThePassword(t *testing.T) {
	w := newWorld(t, rocky)
	cdn := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "" {
			t.Error("the password was sent in the clear")
		}
		http.FileServer(http.Dir(w.repository)).ServeHTTP(response, request)
	}))
	defer cdn.Close()
	w.fail(".rpm", func(response http.ResponseWriter, request *http.Request) {
		http.Redirect(response, request, cdn.URL+request.URL.Path, http.StatusFound)
	})
	w.succeeds(strings.Replace(w.secure, "://", "://me:s3cret@", 1))
}

func TestADeadFirstMirrorIsAskedOnce(t *testing.T) {
	w := newWorld(t, rocky)
	var asked atomic.Int32
	dead := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		response.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer dead.Close()
	w.succeeds(w.file("a.repo", "[a]\nbaseurl="+dead.URL+" "+w.secure+"\n"))
	if asked.Load() != 1 {
		t.Errorf("it was asked %d times", asked.Load())
	}
}

func TestEveryPackageThatFailsIsReported(t *testing.T) {
	w := newWorld(t, rocky)
	w.repository = repositoryOf(t, osdetect.RPM, "app 1-1 lib", "lib 1-1 low", "low 1-1")
	rig.Must(t, os.Remove(filepath.Join(w.repository, "app-1-1.x86_64.rpm")))
	w.fail("low-1", answer("another build"))
	failed, _ := errors.AsType[*DownloadError](w.failure("2 packages", w.secure))
	if !errors.Is(failed.Failures[0], os.ErrNotExist) || !errors.Is(failed.Failures[1], download.ErrChecksum) || len(w.downloaded("*")) != 1 {
		t.Errorf("%v, and the downloads are %q", failed.Failures, w.downloaded("*"))
	}
}
