package fetch

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/fetch/download"
	"github.com/gapready/gapready/internal/fetch/pick"
	"github.com/gapready/gapready/internal/fetch/source"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

// world is a bare node that wants "app", and a repository of real packages on two loopback servers, one with TLS.
type world struct {
	*testing.T
	system  System
	options Options
	// repository is the folder that is served, and dir is where the output goes.
	repository, dir string
	plain, secure   string

	mutex sync.Mutex
	// asked has the path of every request. A handler in faults answers for the paths that hold its key.
	asked  []string
	faults map[string]http.HandlerFunc
}

const (
	rocky  = "rocky-9.4"
	debian = "debian-12"
)

func newWorld(t *testing.T, name string) *world {
	node, err := Assume(name, "")
	rig.Must(t, err)
	w := &world{T: t, dir: t.TempDir(), faults: map[string]http.HandlerFunc{}}
	request := deps.Request{Manager: node.Installed.Manager(), Arch: "amd64", Wanted: []string{"app"}}
	w.system = System{Release: node.OS, FileName: name + ".iso", Nodes: []pick.Node{{Names: []string{"n"}, Installed: node.Installed, Request: request}}}
	w.repository = repositoryOf(t, node.OS.Family, "app 1-1 lib", "lib 1-1", "unwanted 1-1")
	plain, secure := httptest.NewServer(w), httptest.NewTLSServer(w)
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	w.plain, w.secure = plain.URL, secure.URL
	client := web.New(web.Options{Pause: time.Millisecond, TLS: secure.Client().Transport.(*http.Transport).TLSClientConfig})
	t.Cleanup(client.Close)
	w.options = Options{Output: filepath.Join(w.dir, "new.iso"), Sources: source.Options{Machine: t.TempDir(), Client: client}}
	return w
}

// repositoryOf makes a folder with an index of packages, each given as "name version [requirement]".
func repositoryOf(t *testing.T, family osdetect.Family, lines ...string) string {
	var packages []pack.SamplePackage
	for _, line := range lines {
		fields := strings.SplitN(line, " ", 3)
		p := pack.SamplePackage{Name: fields[0], Version: fields[1], Arch: "x86_64", Requires: fields[2:]}
		if family == osdetect.Debian {
			p.Arch = "amd64"
		}
		packages = append(packages, p)
	}
	file, dir := filepath.Join(t.TempDir(), "sample.iso"), t.TempDir()
	rig.Must(t, pack.Sample(file, family, packages))
	image, err := iso.Open(file)
	rig.Must(t, err)
	defer image.Close()
	rig.Must(t, os.CopyFS(dir, image))
	return dir
}

func (w *world) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	w.mutex.Lock()
	w.asked = append(w.asked, request.URL.Path)
	handler := http.FileServer(http.Dir(w.repository))
	for part, fault := range w.faults {
		if strings.Contains(request.URL.Path, part) {
			handler = fault
		}
	}
	w.mutex.Unlock()
	handler.ServeHTTP(response, request)
}

// fail makes the servers answer so for the paths that hold part. A nil handler mends that.
func (w *world) fail(part string, handler http.HandlerFunc) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.faults[part] = handler
	if handler == nil {
		delete(w.faults, part)
	}
}

func (w *world) timesAsked(part string) int {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return strings.Count(strings.Join(w.asked, "\n"), part)
}

func (w *world) read(name string) string {
	data, err := os.ReadFile(filepath.Join(w.repository, name))
	rig.Must(w, err)
	return string(data)
}

// file writes a file of that name somewhere, and returns its path.
func (w *world) file(name, content string) string {
	dir := w.TempDir()
	rig.Write(w, dir, map[string]string{name: content})
	return filepath.Join(dir, name)
}

func (w *world) fetch(from ...string) ([]*Outcome, error) {
	w.options.Sources.From = from
	return Fetch(w.Context(), []System{w.system}, w.options)
}

// succeeds requires an ISO with app and lib and nothing else beside it, takes that away, and returns the notes.
func (w *world) succeeds(from ...string) string {
	w.Helper()
	outcomes, err := w.fetch(from...)
	if err != nil {
		w.Fatalf("from %q: %v", from, err)
	}
	if got := w.left(); got != "new.iso new.iso.sha256sum.txt" || outcomes[0].Written.Packages != 2 {
		w.Errorf("from %q: %d packages, and the files %s", from, outcomes[0].Written.Packages, got)
	}
	rig.Must(w, os.Remove(w.options.Output))
	rig.Must(w, os.Remove(outcomes[0].Written.ChecksumFile))
	return strings.Join(outcomes[0].Notes, "\n")
}

// fails requires an error with that text, and no ISO.
func (w *world) fails(want string, from ...string) {
	w.Helper()
	_ = w.failure(want, from...) // it is checked already
}

// failure is fails, for a test that looks further into the error.
func (w *world) failure(want string, from ...string) error {
	w.Helper()
	_, err := w.fetch(from...)
	if err == nil || !strings.Contains(said(err), want) {
		w.Fatalf("from %q: want %q, got %v", from, want, err)
	}
	if left := w.left(); left != "" && left != "new.iso.downloads" {
		w.Errorf("left behind: %s", left)
	}
	return err
}

// said is an error with each download that it counts.
func said(err error) string {
	if failed, isDownload := errors.AsType[*DownloadError](err); isDownload {
		return fmt.Sprint(err, failed.Failures)
	}
	return err.Error()
}

func (w *world) mirrors(values ...string) download.Mirrors {
	mirrors, err := download.ParseMirrors(values)
	rig.Must(w, err)
	return mirrors
}

// left names what is in the output's folder.
func (w *world) left() string {
	names, err := fs.Glob(os.DirFS(w.dir), "*")
	rig.Must(w, err)
	return strings.Join(names, " ")
}

func answer(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(text)) }
}

func contains(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("no %q in %q", part, text)
	}
}
