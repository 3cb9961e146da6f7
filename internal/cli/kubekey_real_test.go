//go:build real

package cli_test

import (
	"archive/tar"
	"crypto/tls"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

// registry is Debian's docker-registry on loopback.
type registry struct {
	testing.TB
	host, url, dir string
	stop           func()
}

func startRegistry(t *testing.T, withTLS, withPassword bool) *registry {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	r := &registry{TB: t, host: listener.Addr().String(), dir: t.TempDir()}
	r.url = "http://" + r.host
	settings := fmt.Sprintf("version: 0.1\nstorage: {inmemory: {}}\nhttp:\n  addr: %s\n", r.host)
	if withTLS {
		r.url = "https://" + r.host
		rig.Run(t, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test",
			"-addext", "subjectAltName=IP:127.0.0.1", "-keyout", r.dir+"/key.pem", "-out", r.dir+"/ca.crt")
		settings += fmt.Sprintf("  tls: {certificate: %s/ca.crt, key: %[1]s/key.pem}\n", r.dir)
	}
	if withPassword {
		rig.Run(t, "htpasswd", "-Bbc", r.dir+"/users", "admin", "s3cr3t")
		settings += fmt.Sprintf("auth: {htpasswd: {realm: test, path: %s/users}}\n", r.dir)
	}
	rig.Write(t, r.dir, map[string]string{"settings.yml": settings})
	server := exec.CommandContext(t.Context(), "docker-registry", "serve", r.dir+"/settings.yml")
	listener.Close()
	rig.Must(t, server.Start())
	r.stop = func() {
		_ = server.Process.Kill() // it may have been stopped before
		_ = server.Wait()
	}
	t.Cleanup(r.stop)
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if connection, err := net.Dial("tcp", r.host); err == nil {
			connection.Close()
			break
		}
	}
	return r
}

// send returns the Location of the answer.
func (r *registry) send(method, address, body string) string {
	request, err := http.NewRequest(method, address, strings.NewReader(body))
	rig.Must(r, err)
	request.SetBasicAuth("admin", "s3cr3t")
	request.Header.Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
	response, err := client.Do(request)
	rig.Must(r, err)
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		r.Fatalf("%s %s: %s", method, address, response.Status)
	}
	return response.Header.Get("Location")
}

func (r *registry) pushPause(arch string) {
	const repository = "/v2/kubesphere/pause"
	manifest, config := containerImage(arch, "layer")
	for _, blob := range []string{config, "layer"} {
		upload := r.send(http.MethodPost, r.url+repository+"/blobs/uploads/", "")
		r.send(http.MethodPut, upload+"&digest=sha256:"+sumOf(blob), blob)
	}
	r.send(http.MethodPut, r.url+repository+"/manifests/3.9", manifest)
}

// using is a bundle that lacks one image, for this registry with these settings.
func (r *registry) using(auth string) *install {
	in := version3(r)
	delete(in.images, pause3)
	in.set(", registry: [node1]", "")
	in.set(`{hub.test: {username: admin, password: "s3cr3t", skipTLSVerify: true}}`, fmt.Sprintf("{%q: {%s}}\n    insecureRegistries: [%[1]q]", r.host, auth))
	in.set("hub.test", r.host)
	return in.packed()
}

func TestRealRegistryIsProbed(t *testing.T) {
	const login = `username: admin, password: "s3cr3t", `
	for _, c := range []struct {
		withTLS, withPassword bool
		auth                  string
	}{
		{false, false, "plainHTTP: true"},
		{false, true, login + "plainHTTP: true"},
		{true, false, "skipTLSVerify: true"},
		{true, true, login + "certsPath: CERTS"},
	} {
		r := startRegistry(t, c.withTLS, c.withPassword)
		auth := strings.Replace(c.auth, "CERTS", r.dir, 1)
		in := r.using(auth)
		in.check(3).has(report.ContainerImages, report.Unknown, "--probe")
		in.check(1, "--probe").has(report.ContainerImages, report.Fail, "neither the artifact nor the registry")
		r.pushPause("arm64")
		in.check(1, "--probe")
		r.pushPause("amd64")
		in.check(0, "--probe", "--strict")

		if c.withTLS {
			r.using("").check(1, "--probe").has(report.Registry, report.Fail, "skipTLSVerify: true")
		} else {
			r.using("").check(1, "--probe").has(report.Registry, report.Fail, "plainHTTP: true")
		}
		if c.withPassword {
			o := r.using(strings.Replace(auth, "s3cr3t", "wr0ng", 1)).check(1, "--probe").has(report.Registry, report.Fail, "401")
			if strings.Contains(o.Stdout, "wr0ng") {
				t.Error("the report has the password")
			}
		}
		r.stop()
		in.check(1, "--probe").has(report.Registry, report.Fail, "does not answer")
	}
}

// largeInstall has 2 GB of layers, which like real ones do not compress. It returns their paths in the work folder.
func largeInstall(b *testing.B) (in *install, layers []string) {
	const count, size = 32, 62_500_000
	in = version3(b)
	in.describe()
	files := in.contents()
	random := rand.NewChaCha8([32]byte{})
	layer := make([]byte, size)
	for i := range count {
		_, _ = random.Read(layer) // it never fails
		text := string(layer)
		manifest, _ := containerImage("amd64", text)
		entry := descriptor("manifest.v1+json", manifest, fmt.Sprintf(`,"annotations":{"org.opencontainers.image.ref.name":"docker.io/large/n%d:1-amd64"}`, i))
		files["images/index.json"] = strings.Replace(files["images/index.json"], "[", "["+entry+",", 1)
		files[in.blob(manifest)] = manifest
		layers = append(layers, in.blob(text))
		rig.Write(b, in.path("kubekey"), map[string]string{layers[i]: text})
	}
	rig.Write(b, in.path("kubekey"), files)
	return in, layers
}

func compareWith(b *testing.B, in *install, flags []string, peer func() *exec.Cmd) {
	binary := rig.Binary(b)
	var ours, theirs rig.Cost
	for b.Loop() {
		result := ours.Measure(b, exec.Command(binary, append([]string{"check", in.bundle, "--facts", in.facts}, flags...)...))
		if other := theirs.Measure(b, peer()); result.Exit != 0 || other.Exit != 0 {
			b.Fatalf("%+v\n%+v", result, other)
		}
	}
	rig.Compare(b, &ours, &theirs)
}

func BenchmarkRealArtifactUnpackedDeep(b *testing.B) {
	in, layers := largeInstall(b)
	compareWith(b, in, []string{"--deep"}, func() *exec.Cmd {
		peer := exec.Command("openssl", append([]string{"dgst", "-sha256"}, layers...)...)
		peer.Dir = in.path("kubekey")
		return peer
	})
}

func BenchmarkRealArtifactPacked(b *testing.B) {
	in, _ := largeInstall(b)
	file, err := os.Create(in.path("artifact.tar.gz"))
	rig.Must(b, err)
	zipped := gzip.NewWriter(file)
	archive := tar.NewWriter(zipped)
	rig.Must(b, archive.AddFS(os.DirFS(in.path("kubekey"))))
	for _, layer := range []io.Closer{archive, zipped, file} {
		rig.Must(b, layer.Close())
	}
	rig.Must(b, os.RemoveAll(filepath.Join(in.bundle, "kubekey")))
	compareWith(b, in, nil, func() *exec.Cmd { return exec.Command("tar", "-tzf", file.Name()) })
}

func TestRealCleanMakesTheFolderOfRPMSources(t *testing.T) {
	in := onRocky(t).unpacked()
	delete(in.system, "etc/yum.repos.d/")
	n := &nodeTree{in.world, realRoot(t, in.system, "el9", "x86_64"), []string{in.bundle}}
	n.check(1).has(report.Prerequisites, report.Fail, "/etc/yum.repos.d does not exist")
	n.repairs("--clean")
	n.fix(0, "--clean")
	if info, err := os.Stat(n.root + "/etc/yum.repos.d"); err != nil || !info.IsDir() {
		t.Errorf("no folder was made: %v", err)
	}
}
