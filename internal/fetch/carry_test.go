package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/gapready/gapready/internal/carry"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/dev/upstream"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/site"
)

// trip is a world whose servers are also the internet of files and images, under the hosts files.test and docker.io.
type trip struct {
	*world
	internet *upstream.Server
	site     site.Site
}

func newTrip(t *testing.T, needs ...need.Need) *trip {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	tr := &trip{world: newWorld(t, debian), internet: &upstream.Server{Faults: map[string]http.HandlerFunc{}}}
	tr.internet.Files = map[string]string{"kubeadm": "a program", "helm.tgz": tarball(t, "linux/helm", "a program"), "page": "<html>", "cut.tgz": tarball(t, "a", "b")[:30]}
	for _, part := range []string{"/v2/", "/files/", "/cn/"} {
		tr.fail(part, tr.internet.ServeHTTP)
	}
	tr.options.Sources.Mirrors = tr.mirrors("files.test="+tr.secure+"/files", "plain.test="+tr.plain+"/files", "cn.test="+tr.secure+"/cn", "docker.io="+tr.plain)
	for _, wanted := range needs {
		tr.site.Gaps = append(tr.site.Gaps, wanted.Missing(need.Absent, ""))
	}
	return tr
}

func tarball(t *testing.T, name, content string) string {
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	archive := tar.NewWriter(zipped)
	rig.Must(t, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
	_, err := archive.Write([]byte(content))
	rig.Must(t, errors.Join(err, archive.Close(), zipped.Close()))
	return data.String()
}

func file(address, checksum string) need.Need {
	return need.Need{Kind: need.File, Name: address, At: address, Checksum: checksum, Source: need.Source{Address: address}}
}

func image(name, arch string) need.Need {
	return need.Need{Kind: need.Image, Name: name, Arch: arch, At: "hub.test/" + name, Source: need.Source{Address: "docker.io/" + name}}
}

func (tr *trip) carry() (*Trip, error) { return Carry(tr.Context(), &tr.site, tr.options) }

// carried opens the ISO, which must be valid.
func (tr *trip) carried() *carry.ISO {
	written, err := carry.Open(tr.options.Output)
	rig.Must(tr, err)
	tr.Cleanup(written.Close)
	rig.Must(tr, written.Verify(tr.Context(), (&carrier{}).meter))
	return written
}

func TestOneNeed(t *testing.T) {
	sum := digest.FromString("a program").String()
	with := func(wanted need.Need, source need.Source) need.Need {
		source.Address = wanted.Source.Address
		wanted.Source = source
		return wanted
	}
	allow := func(tr *trip) { tr.options.Sources.AllowUnauthenticated = true }
	china := func(tr *trip) { tr.options.Sources.Mirrors.China = true }
	fault := func(part string, handler http.HandlerFunc) func(*trip) {
		return func(tr *trip) { allow(tr); tr.internet.Faults[part] = handler }
	}
	for _, c := range []struct {
		name    string
		need    need.Need
		edit    func(*trip)
		wantErr string
	}{
		{name: "a checksum makes plain HTTP safe", need: file("https://plain.test/kubeadm", sum)},
		{name: "a SHA-512 checksum", need: file("https://plain.test/kubeadm", digest.SHA512.FromString("a program").String())},
		{name: "no checksum, over HTTPS", need: file("https://files.test/kubeadm", "")},
		{name: "no checksum, over HTTP", need: file("https://plain.test/kubeadm", ""), wantErr: "--allow-unauthenticated"},
		{name: "no checksum, over HTTP, allowed", need: file("https://plain.test/kubeadm", ""), edit: allow},
		{name: "another checksum", need: file("https://files.test/page", sum), wantErr: "checksum"},
		{name: "a proxy's page", need: file("https://files.test/page", ""), wantErr: "web page"},
		{name: "an archive that is cut short", need: file("https://files.test/cut.tgz", ""), wantErr: "cut short"},
		{name: "a program in an archive", need: with(file("https://plain.test/helm.tgz", sum), need.Source{Member: "linux/helm"})},
		{name: "an archive without it", need: with(file("https://plain.test/helm.tgz", sum), need.Source{Member: "helm"}), wantErr: "does not hold"},
		{name: "the bare program in China", need: with(file("https://files.test/gone", sum), need.Source{Member: "helm", China: "https://cn.test/kubeadm"}), edit: china},
		{name: "withdrawn", need: file("https://files.test/gone", sum), wantErr: "404"},
		{name: "a file of this machine", need: file("file:///etc/hostname", ""), wantErr: "not a valid http"},
		{name: "no source", need: need.Need{Kind: need.File, Name: "x"}, wantErr: "no source is known"},
		{name: "an image", need: image("calico/node:v3", "arm64"), edit: allow},
		{name: "a tag over HTTP", need: image("calico/node:v3", "arm64"), wantErr: "--allow-unauthenticated"},
		{name: "an image for other arches", need: image("calico/node:v3", "riscv64"), edit: allow, wantErr: "only for amd64, arm64"},
		{name: "a blob with other content", need: image("calico/node:v3", "amd64"), edit: fault("/blobs/", answer("{}")), wantErr: "checksum"},
		{name: "a page for a manifest", need: image("calico/node:v3", "amd64"), edit: fault("/manifests/", answer("<html>")), wantErr: "is not an image manifest"},
		{name: "a digest that is a path", need: image("calico/node:v3", "amd64"), edit: fault("/manifests/", answer(`{"config":{"digest":"sha256:../../x"}}`)), wantErr: "damaged"},
		{name: "no name of an image", need: image("../../v1/users", "amd64"), edit: allow, wantErr: "not the name"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tr := newTrip(t, c.need)
			if c.edit != nil {
				c.edit(tr)
			}
			done, err := tr.carry()
			if c.wantErr != "" {
				if !errors.Is(err, ErrGapsLeft) || strings.Contains(tr.left(), "new.iso ") {
					t.Fatalf("got %v, and it left %q", err, tr.left())
				}
				contains(t, done.Items[0].Err.Error(), c.wantErr)
				return
			}
			rig.Must(t, errors.Join(err, done.Items[0].Err))
			item, found := tr.carried().Find(c.need)
			if !found || c.need.Kind == need.File && item.Content.Digest.String() != sum || tr.left() != "new.iso new.iso.sha256sum.txt" {
				t.Errorf("it has %v, and left %q", item, tr.left())
			}
		})
	}
}

func TestATagComesWithEveryWantedArchAndNoOther(t *testing.T) {
	tr := newTrip(t, image("a/b:1", "arm64"))
	tr.internet.Arches = []string{"amd64", "arm64", "s390x"}
	tr.site.Gaps = append(tr.site.Gaps, image("a/b:1", "amd64").Found(), image("a/present:1", "amd64").Found())
	tr.options.Sources.AllowUnauthenticated = true
	_, err := tr.carry()
	rig.Must(t, err)
	written := tr.carried()
	blobs, err := fs.Glob(written.Files, "blobs/sha256/*")
	asked := tr.internet.Asked()
	// Each arch has a manifest, a config and a layer, and they share one more layer and the list.
	if len(written.Items) != 2 || len(blobs) != 7 || len(asked) != 8 || err != nil {
		t.Errorf("it has %v and %d blobs, and asked for %q", written.Items, len(blobs), asked)
	}
}

func TestARerunBringsOnlyWhatWasLeft(t *testing.T) {
	tr := newTrip(t, file("https://files.test/kubeadm", ""), file("https://files.test/late", ""), image("a/b:1", "amd64"))
	tr.options.Sources.AllowUnauthenticated = true
	node, err := Assume(debian, "")
	rig.Must(t, err)
	tr.site.Nodes = []*facts.Node{node}
	tr.site.Systems = []site.System{{Release: node.OS, Requests: []site.Request{{Nodes: []string{node.Name}, Manager: node.Installed.Manager(), Wanted: []string{"app"}}}}}
	tr.options.Sources.From = []string{tr.secure}
	tr.fail("lib_1", http.NotFound)
	done, err := tr.carry()
	if first := tr.carried(); !errors.Is(err, ErrGapsLeft) || len(done.Left()) != 2 || len(first.Items) != 2 || len(first.Repositories) != 0 {
		t.Fatalf("%v: %q are left, and it has %v", err, done.Left(), first.List)
	}
	tr.internet.Asked()
	tr.internet.Change(func() { tr.internet.Files["late"] = "late" })
	tr.fail("lib_1", nil)
	_, err = tr.carry()
	rig.Must(t, err)
	if second, asked := tr.carried(), tr.internet.Asked(); len(second.Items) != 3 || len(second.Repositories) != 1 || !slices.Equal(asked, []string{"/files/late"}) || tr.timesAsked("app_1") != 1 {
		t.Errorf("it has %v, and asked for %q", second.List, asked)
	}
	if done, err = tr.carry(); err != nil || !done.Finished || len(tr.internet.Asked()) > 0 {
		t.Errorf("a third run: %v, %+v", err, done)
	}
	tr.site.Gaps = tr.site.Gaps[:1]
	if _, err = tr.carry(); !errors.Is(err, fs.ErrExist) {
		t.Errorf("the complete ISO of another site file: %v", err)
	}
}

func TestADryRunHasSizesAndDownloadsNoLayer(t *testing.T) {
	tr := newTrip(t, file("https://files.test/kubeadm", ""), image("a/b:1", "amd64"))
	tr.internet.LayerSize = 50_000
	tr.options.DryRun, tr.options.Sources.AllowUnauthenticated = true, true
	done, err := tr.carry()
	rig.Must(t, err)
	if asked := tr.internet.Asked(); done.Items[0].Size != 9 || done.Items[1].Size < 50_000 || len(asked) != 3 || tr.left() != "" {
		t.Errorf("the sizes are %d and %d; it asked for %q, and left %q", done.Items[0].Size, done.Items[1].Size, asked, tr.left())
	}
}

func TestTheLoginComesFromDockersConfig(t *testing.T) {
	tr := newTrip(t, image("a/b:1", "amd64"))
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, password, _ := request.BasicAuth(); password != "s3cret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="x"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		tr.internet.ServeHTTP(w, request)
	}))
	defer registry.Close()
	tr.options.Sources.Mirrors, tr.options.Sources.AllowUnauthenticated = tr.mirrors("docker.io="+registry.URL), true
	for _, c := range []struct{ login, wantErr string }{{"", "401"}, {"s3cret", "config.json"}, {"me:s3cret", ""}} {
		config := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, strings.TrimPrefix(registry.URL, "http://"), base64.StdEncoding.EncodeToString([]byte(c.login)))
		rig.Write(t, os.Getenv("DOCKER_CONFIG"), map[string]string{"config.json": config})
		done, _ := tr.carry()
		if got := fmt.Sprint(done.Items[0].Err); (done.Items[0].Err == nil) != (c.wantErr == "") || !strings.Contains(got, c.wantErr) || strings.Contains(got, "s3cret") {
			t.Errorf("%q: got %s", c.login, got)
		}
	}
}
