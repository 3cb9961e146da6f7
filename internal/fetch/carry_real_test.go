//go:build real

package fetch

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/gapready/gapready/internal/carry"
	"github.com/gapready/gapready/internal/dev/hub"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/dev/upstream"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/site"
	"github.com/gapready/gapready/internal/stock/images"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// fetchCommand writes a site file that lacks so many images, and returns the fetch that takes them from a registry.
func fetchCommand(t testing.TB, dir, registry string, count int) *exec.Cmd {
	node, err := Assume(debian, "")
	rig.Must(t, err)
	lacking := site.Site{Format: site.Format, Nodes: []*facts.Node{node}}
	for i := range count {
		lacking.Gaps = append(lacking.Gaps, image(fmt.Sprintf("a/b%d:1", i), "amd64").Missing(need.Absent, ""))
	}
	data, err := json.Marshal(lacking)
	rig.Must(t, err)
	rig.Write(t, dir, map[string]string{"site.json": string(data)})
	cmd := exec.Command(rig.Binary(t), "fetch", "--facts", "site.json", "--mirror", "docker.io="+registry, "--allow-unauthenticated", "-o", "extra.iso")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "DOCKER_CONFIG="+dir)
	return cmd
}

// TestRealAKilledFetchGoesOn kills a run as soon as it has made one more file, until a run gets through.
func TestRealAKilledFetchGoesOn(t *testing.T) {
	internet, dir := &upstream.Server{LayerSize: 2 << 20}, t.TempDir()
	server := httptest.NewServer(internet)
	defer server.Close()
	seen := map[string]bool{"site.json": true}
	hasNewFile := func() bool {
		names, _ := filepath.Glob(filepath.Join(dir, "*", "*")) // the patterns are valid
		top, _ := filepath.Glob(filepath.Join(dir, "*"))
		before := len(seen)
		for _, name := range append(names, top...) {
			seen[filepath.Base(name)] = true
		}
		return len(seen) > before
	}
	var kills int
	for finished := false; !finished; kills++ {
		held := heldDigests(t, dir)
		internet.Asked()
		cmd := fetchCommand(t, dir, server.URL, 3)
		rig.Must(t, cmd.Start())
		ended := make(chan error)
		go func() { ended <- cmd.Wait() }()
		finished = endsBefore(t, ended, hasNewFile)
		if !finished {
			_ = cmd.Process.Kill() // it may just have ended
			t.Log("killed:", <-ended)
		}
		server.CloseClientConnections()
		for _, path := range internet.Asked() {
			if held[path[strings.LastIndex(path, ":")+1:]] {
				t.Errorf("after %d kills it asked again for %s", kills, path)
			}
		}
	}
	written, err := carry.Open(filepath.Join(dir, "extra.iso"))
	rig.Must(t, err)
	defer written.Close()
	rig.Must(t, written.Verify(t.Context(), (&carrier{}).meter))
	if left, _ := os.ReadDir(dir); len(written.Items) != 3 || len(left) != 3 || kills < 3 {
		t.Errorf("after %d kills it has %d images, and left %v", kills, len(written.Items), left)
	}
	t.Logf("%d kills", kills-1)
}

func endsBefore(t *testing.T, ended chan error, happened func() bool) bool {
	for !happened() {
		select {
		case err := <-ended:
			rig.Must(t, err)
			return true
		case <-time.After(200 * time.Microsecond):
		}
	}
	return false
}

// heldDigests returns the SHA-256 of each finished download.
func heldDigests(t *testing.T, dir string) map[string]bool {
	held := map[string]bool{}
	names, _ := filepath.Glob(filepath.Join(dir, "*.downloads", "gapready-"+strings.Repeat("?", 32))) // the pattern is valid
	for _, name := range names {
		sum, _, _ := strings.Cut(rig.Run(t, "sha256sum", name), " ")
		held[sum] = true
	}
	return held
}

// push uploads one carried image under another name.
func push(t testing.TB, from *carry.ISO, item carry.Item, name string) error {
	blobs, err := from.Blobs(item)
	rig.Must(t, err)
	open := func(blob oci.Descriptor) (io.ReadCloser, error) { return from.OpenBlob(blob) }
	registry := installer.Registry{Host: ref.Parse(name).Host, Pull: installer.Access{PlainHTTP: true}}
	return images.Push(t.Context(), registry, ref.Parse(name), []images.Upload{{Arch: item.Arch, Blobs: blobs, Open: open}})
}

func TestRealAPushAddsAnArchAndReplacesNoImage(t *testing.T) {
	tr, host := newTrip(t, image("a/b:1", "amd64"), image("a/b:1", "arm64"), image("a/other:1", "amd64")), hub.Debian(t, hub.Options{}).Address
	tr.options.Sources.AllowUnauthenticated = true
	_, err := tr.carry()
	rig.Must(t, err)
	from, name := tr.carried(), host+"/site/b:1"
	digestFor := func(arch string) string {
		return rig.Run(t, "skopeo", "--override-arch", arch, "inspect", "--tls-verify=false", "--format", "{{.Architecture}} {{.Layers}}", "docker://"+name)
	}
	rig.Must(t, push(t, from, from.Items[0], name))
	first := digestFor("amd64")
	rig.Must(t, push(t, from, from.Items[1], name))
	rig.Must(t, push(t, from, from.Items[1], name))
	if err := push(t, from, from.Items[2], name); err == nil {
		t.Error("another image was pushed over the tag")
	}
	if digestFor("amd64") != first || !strings.HasPrefix(digestFor("arm64"), "arm64 ") {
		t.Errorf("the tag has %s and %s, after %s", digestFor("amd64"), digestFor("arm64"), first)
	}
}

// BenchmarkRealImages takes 20 images of 1 GB in all from docker-registry, with 50 ms added to each request.
// MiB-for-a-tenth is the memory for a tenth of that data.
func BenchmarkRealImages(b *testing.B) {
	const count = 20
	b.Setenv("DOCKER_CONFIG", b.TempDir())
	var delay atomic.Int64
	slowly := func(next http.Handler) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			time.Sleep(time.Duration(delay.Load()))
			next.ServeHTTP(w, request)
		}))
		b.Cleanup(server.Close)
		return server.URL
	}
	host, filled := hub.Debian(b, hub.Options{}).Address, b.TempDir()
	rig.Output(b, fetchCommand(b, filled, slowly(&upstream.Server{LayerSize: 50_000_000, Arches: []string{"amd64"}}), count))
	from, err := carry.Open(filepath.Join(filled, "extra.iso"))
	rig.Must(b, err)
	for _, item := range from.Items {
		rig.Must(b, push(b, from, item, host+"/"+item.Name))
	}
	from.Close()
	rig.Must(b, os.RemoveAll(filled))

	delay.Store(int64(50 * time.Millisecond))
	registry := slowly(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: host}))
	const eachInTurn = `for i in $(seq 0 $(($2 - 1))); do skopeo --insecure-policy copy -q --src-tls-verify=false "docker://$1/a/b$i:1" "oci:images:b$i" || exit; done`
	measure := func(cost *rig.Cost, cmd *exec.Cmd) {
		if result := cost.Measure(b, cmd); result.Exit != 0 {
			b.Fatalf("%s: %+v", cmd, result)
		}
		rig.Must(b, os.RemoveAll(cmd.Dir))
	}
	var ours, peer, tenth rig.Cost
	for b.Loop() {
		measure(&ours, fetchCommand(b, b.TempDir(), registry, count))
		skopeo := exec.Command("sh", "-c", eachInTurn, "sh", strings.TrimPrefix(registry, "http://"), fmt.Sprint(count))
		skopeo.Dir = b.TempDir()
		measure(&peer, skopeo)
	}
	measure(&tenth, fetchCommand(b, b.TempDir(), slowly(&upstream.Server{LayerSize: 5_000_000, Arches: []string{"amd64"}}), count))
	rig.Compare(b, &ours, &peer)
	b.ReportMetric(tenth.PeakMiB, "MiB-for-a-tenth")
}
