package fetch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/fetch/download"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

// asSuite rearranges the world's flat repository as the suite "bookworm" with the component "main".
func (w *world) asSuite(moreRelease string) {
	index := w.read("Packages")
	rig.Write(w, w.repository, map[string]string{
		"dists/bookworm/main/binary-amd64/Packages": index,
		"dists/bookworm/Release":                    fmt.Sprintf("%sSHA256:\n %x %d main/binary-amd64/Packages\n", moreRelease, sha256.Sum256([]byte(index)), len(index)),
	})
}

func TestEveryKindOfYumSource(t *testing.T) {
	w := newWorld(t, rocky)
	image := filepath.Join(t.TempDir(), "source.iso")
	rig.Must(t, iso.Write(image, w.repository, ""))
	rig.Write(t, w.repository, map[string]string{"9/x86_64": "-> ..", "list": "# mirrors\n" + w.secure + "/gone/\n" + w.secure + "/\n"})
	for _, from := range []string{
		w.secure, w.secure + "/$releasever/$basearch/", w.repository, "file://" + w.repository, image,
		w.file("a.repo", "[off]\nbaseurl="+w.secure+"/gone\nenabled=0\n[on]\nbaseurl="+w.secure+"/gone\n "+w.secure+"/${releasever}/$basearch\n"),
		w.file("WINDOWS.REPO", "\ufeff# \xd7\xa2\xca\xcd\r\n[a]\r\nbaseurl=file://"+w.repository+"\r\n"),
		w.file("list.repo", "[a]\nmirrorlist="+w.secure+"/list\n"),
		w.file("optional.repo", "[a]\nbaseurl="+w.secure+"\n[b]\nbaseurl="+w.secure+"/gone\nskip_if_unavailable=1\n"),
	} {
		w.succeeds(from)
	}
	if w.timesAsked("unwanted")+w.timesAsked("filelists") > 0 {
		t.Errorf("it downloaded more than it needs: %q", w.asked)
	}
	w.fails("$contentdir is not set", w.secure+"/$contentdir")
	w.fails("line 1 is malformed", w.file("bad.repo", "baseurl=x\n"))
	w.fails("404 Not Found", w.secure+"/gone")
	w.fails("no such file", "/absent")
	w.fails("`gapready pack` makes", t.TempDir())
	w.fails("no source is for", "deb "+w.secure+" ./")
}

func TestEveryKindOfAptSource(t *testing.T) {
	w := newWorld(t, debian)
	w.succeeds(w.secure)
	w.succeeds(w.repository)
	w.succeeds("deb " + w.secure + " ./")
	w.asSuite("")
	for _, name := range []string{"Packages", "Packages.gz", "Release"} {
		rig.Must(t, os.Remove(filepath.Join(w.repository, name)))
	}
	for _, from := range []string{
		w.repository, "deb [arch=amd64] " + w.secure + " bookworm main", "deb file:" + w.repository + " bookworm main",
		w.file("a.list", "deb cdrom:[Debian 12]/ bookworm main\ndeb-src "+w.secure+"/gone bookworm main\r\ndeb "+w.secure+" bookworm main # on\n"),
		w.file("A.SOURCES", "Types: deb\nURIs: "+w.secure+"\nSuites: bookworm\nComponents: main\n\nTypes: deb\nEnabled: no\nURIs: "+w.secure+"\nSuites: gone\nComponents: main\n"),
		"deb mirror+file:" + w.file("mirrors", w.secure+"\tpriority:1\n") + " bookworm main",
	} {
		w.succeeds(from)
	}
	w.fails("write --from 'deb URL SUITE COMPONENT'", w.secure)
	w.fails("does not list contrib/binary-amd64/Packages", "deb "+w.secure+" bookworm main contrib")
}

func TestBackportsOnlyFillGaps(t *testing.T) {
	w := newWorld(t, debian)
	stable := repositoryOf(t, osdetect.Debian, "app 0-1 lib")
	w.asSuite("NotAutomatic: yes\n")
	outcomes, err := w.fetch("deb "+w.secure+" bookworm main", stable)
	rig.Must(t, err)
	contains(t, fmt.Sprint(outcomes[0].Added), "[app 0-1 lib 1-1]")
}

func TestThisMachinesSourcesServeOnlyItsOwnSeries(t *testing.T) {
	w := newWorld(t, rocky)
	rig.Write(t, w.repository, map[string]string{"pub/9": "-> .."})
	rig.Write(t, w.options.Sources.Machine, map[string]string{
		"etc/os-release":             "NAME=\"Rocky Linux\"\nID=rocky\nVERSION_ID=8.10\n",
		"etc/dnf/vars/contentdir":    "pub\n",
		"etc/yum.repos.d/a.repo":     "[a]\nbaseurl=" + w.secure + "/$contentdir/$releasever\n",
		"etc/yum.repos.d/a.repo.bak": "[b]\nbaseurl=" + w.secure + "/gone\n",
	})
	w.options.Sources.Mirrors = w.mirrors("dl.rockylinux.org=" + w.secure + "/built-in")
	w.fails("cannot use the source " + w.secure + "/built-in/pub/rocky/9/BaseOS/x86_64/os")
	w.options.Sources.Mirrors = download.Mirrors{}
	rig.Write(t, w.options.Sources.Machine, map[string]string{"etc/os-release": "NAME=\"Rocky Linux\"\nID=rocky\nVERSION_ID=9.6\n"})
	w.succeeds()
}

func TestASourceOfAnotherSeriesIsLeftOut(t *testing.T) {
	w := newWorld(t, rocky)
	el8 := repositoryOf(t, osdetect.RPM, "app 2-1.el8")
	contains(t, w.succeeds(el8, w.secure), "since it is for EL 8")
}

func TestDownloadThatFails(t *testing.T) {
	for want, fault := range map[string]http.HandlerFunc{
		"404 Not Found":                   http.NotFound,
		"does not match its checksum":     answer("<html>Please log in</html>"),
		"closed the connection too early": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") },
	} {
		w := newWorld(t, rocky)
		w.fail("lib-1", func(response http.ResponseWriter, request *http.Request) {
			w.waitForDownload()
			fault(response, request)
		})
		err := w.failure(want, w.secure)
		contains(t, said(err), "cannot download lib 1-1")
		if _, isInput := errors.AsType[InputError](err); isInput || len(w.downloaded("*")) != 1 {
			t.Errorf("%v, and the downloads are %q", err, w.downloaded("*"))
		}
		w.fail("lib-1", nil)
		w.succeeds(w.secure)
		if times := w.timesAsked("app-1"); times != 1 {
			t.Errorf("what was verified was downloaded %d times", times)
		}
	}
}

func (w *world) downloaded(pattern string) []string {
	names, _ := filepath.Glob(filepath.Join(w.options.Output+".downloads", pattern)) // the pattern is valid
	return names
}

// waitForDownload returns once one package has come whole.
func (w *world) waitForDownload() {
	for len(w.downloaded("gapready-"+strings.Repeat("?", 32))) == 0 && w.Context().Err() == nil {
		time.Sleep(time.Millisecond)
	}
}

func TestAKeptDownloadIsCheckedAgain(t *testing.T) {
	w := newWorld(t, debian)
	w.fail("lib_1", func(response http.ResponseWriter, request *http.Request) {
		w.waitForDownload()
		http.NotFound(response, request)
	})
	w.fails("kept in", w.secure)
	rig.Must(t, os.Truncate(w.downloaded("*")[0], 100))
	w.fail("lib_1", nil)
	w.succeeds(w.secure)
}

func TestAnotherMirrorStandsIn(t *testing.T) {
	w := newWorld(t, rocky)
	rig.Write(t, w.repository, map[string]string{"stale": "-> ."})
	w.fail("stale/lib-1", answer("another build"))
	w.succeeds(w.file("a.repo", "[a]\nbaseurl="+w.secure+"/stale "+w.secure+"\n"))
}

func TestStallAndInterruptionLeaveNoISO(t *testing.T) {
	w := newWorld(t, rocky)
	ctx, interrupt := context.WithCancel(t.Context())
	w.fail(".rpm", func(response http.ResponseWriter, request *http.Request) {
		answer("the start")(response, request)
		response.(http.Flusher).Flush()
		interrupt()
		<-request.Context().Done()
	})
	w.options.Sources.From = []string{w.secure}
	if _, err := Fetch(ctx, []System{w.system}, w.options); !errors.Is(err, context.Canceled) || strings.TrimSuffix(w.left(), "new.iso.downloads") != "" {
		t.Errorf("%v, and it left %q", err, w.left())
	}
	w.options.Sources.Client = web.New(web.Options{IdleTimeout: 50 * time.Millisecond, Attempts: 1})
	w.fail("repomd", w.faults[".rpm"])
	w.fails("sent nothing for 50ms", w.file("a.repo", "[a]\nbaseurl="+w.plain+"\n"))
}

func TestAWriteThatFailsIsNotBlamedOnTheServer(t *testing.T) {
	w := newWorld(t, rocky)
	w.repository = repositoryOf(t, osdetect.RPM, "app 1-1 rpmlib("+strings.Repeat("x", 4<<20))
	var limit syscall.Rlimit
	rig.Must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	rig.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 3 << 20, Max: limit.Max}))
	_, err := w.fetch(w.secure)
	rig.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	if !errors.Is(err, syscall.EFBIG) || !strings.HasPrefix(err.Error(), "cannot write in") || w.left() != "new.iso.downloads" {
		t.Errorf("%v, and it left %q", err, w.left())
	}
}

// rewriteIndex changes the world's flat apt index, and takes away what would show that.
func (w *world) rewriteIndex(old, replacement string) {
	rig.Write(w, w.repository, map[string]string{"Packages": strings.Replace(w.read("Packages"), old, replacement, 1)})
	rig.Must(w, errors.Join(os.Remove(filepath.Join(w.repository, "Packages.gz")), os.Remove(filepath.Join(w.repository, "Release"))))
}

func TestTooLargeForTheDiskIsFoundBeforeTheDownload(t *testing.T) {
	w := newWorld(t, debian)
	w.rewriteIndex("\nSize: ", "\nSize: 999999999999")
	w.fails("not enough free space", w.secure)
	if w.timesAsked(".deb") > 0 {
		t.Error("it started to download")
	}
}

func TestThePackagesThemselvesAreProvenAndNotTheirIndex(t *testing.T) {
	w := newWorld(t, debian)
	w.rewriteIndex("Depends: lib\n", "")
	outcomes, err := w.fetch(w.secure)
	if !errors.Is(err, ErrNotProven) || w.left() != "" || outcomes[0].Failures[0].Result.Missing[0].Name != "lib" {
		t.Errorf("%v, and it left %q", err, w.left())
	}
}

func TestSeveralSystemsGetAllTheirISOsOrNone(t *testing.T) {
	yum, apt := newWorld(t, rocky), newWorld(t, debian)
	yum.options.Sources.From = []string{yum.secure, apt.repository}
	systems := []System{apt.system, yum.system}
	if _, err := Fetch(t.Context(), systems, yum.options); err == nil || !strings.Contains(err.Error(), "-o must name a folder") {
		t.Errorf("got %v", err)
	}
	yum.options.Output = filepath.Join(yum.dir, "isos")
	yum.fail(".rpm", http.NotFound)
	if _, err := Fetch(t.Context(), systems, yum.options); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	isos := func() []string {
		names, err := fs.Glob(os.DirFS(yum.options.Output), "*.iso")
		rig.Must(t, err)
		return names
	}
	contains(t, fmt.Sprint(isos()), "[]")
	yum.fail(".rpm", nil)
	_, err := Fetch(t.Context(), systems, yum.options)
	rig.Must(t, err)
	contains(t, fmt.Sprint(isos()), "[debian-12.iso rocky-9.4.iso]")
}

func TestNothingIsOverwrittenAndADryRunWritesNothing(t *testing.T) {
	w := newWorld(t, rocky)
	w.options.DryRun = true
	outcomes, err := w.fetch(w.secure)
	if err != nil || len(outcomes[0].Added) != 2 || w.left() != "" || w.timesAsked(".rpm") > 0 {
		t.Errorf("%v, and it left %q", err, w.left())
	}
	w.options.DryRun = false
	rig.Write(t, w.dir, map[string]string{"new.iso": "precious"})
	if _, err := w.fetch(w.secure + "/unasked"); !errors.Is(err, fs.ErrExist) || w.timesAsked("unasked") > 0 {
		t.Errorf("got %v", err)
	}
}
