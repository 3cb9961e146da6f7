package serve

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/gapready/gapready/internal/dev/rig"
)

// start serves until the test ends, and returns the address.
func start(t testing.TB, path string) string {
	server, err := Listen(path, "127.0.0.1:0")
	rig.Must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- server.Serve(ctx) }()
	t.Cleanup(func() {
		stop()
		rig.Must(t, <-ended)
	})
	return server.Address().String()
}

// ask sends the request line as it is written, which a client library would tidy.
func ask(t *testing.T, address, request string, headers ...string) (status int, body string) {
	t.Helper()
	connection, err := net.Dial("tcp", address)
	rig.Must(t, err)
	defer connection.Close()
	fmt.Fprintf(connection, "%s HTTP/1.1\r\n%s\r\n\r\n", request, strings.Join(append(headers, "Host: test"), "\r\n"))
	response, err := http.ReadResponse(bufio.NewReader(connection), &http.Request{Method: strings.Fields(request)[0]})
	rig.Must(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	rig.Must(t, err)
	return response.StatusCode, string(data)
}

func TestRequests(t *testing.T) {
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{
		"secret": "secret", "repo/repodata/repomd.xml": "0123456789", "repo/g++ 1.rpm": "plus",
		"repo/inside": "-> repodata/repomd.xml", "repo/up": "-> ../secret", "repo/top": "-> ..", "repo/absolute": "-> " + dir + "/secret",
	})
	folder := filepath.Join(dir, "repo")
	rig.Must(t, syscall.Mkfifo(filepath.Join(folder, "pipe"), 0o644))
	address := start(t, folder)
	for _, c := range []struct {
		request, header string
		status          int
		body            string
	}{
		{"GET /repodata/repomd.xml", "Accept: */*", 200, "0123456789"},
		{"GET /.//repodata/./repomd.xml", "Accept: */*", 200, "0123456789"},
		{"HEAD /repodata/repomd.xml", "Accept: */*", 200, ""},
		{"GET /inside", "Range: bytes=2-4", 206, "234"},
		{"GET /inside", "If-Modified-Since: Fri, 01 Jan 2100 00:00:00 GMT", 200, "0123456789"},
		{"GET /g%2b+%201.rpm", "Accept: */*", 200, "plus"},
		{"GET /repodata/", "Accept: */*", 200, "repomd.xml\n"},
		{"PUT /inside", "Content-Length: 0", 405, "Method Not Allowed\n"},
		{"OPTIONS *", "Accept: */*", 405, "Method Not Allowed\n"},
	} {
		if status, body := ask(t, address, c.request, c.header); status != c.status || body != c.body {
			t.Errorf("%s with %s: got %d %q", c.request, c.header, status, body)
		}
	}
	for _, name := range []string{"/../secret", "/%2e%2e/secret", "/up", "/top/secret", "/top/", "/absolute", "/pipe", "/absent"} {
		if status, body := ask(t, address, "GET "+name); status != http.StatusNotFound {
			t.Errorf("%s: got %d %q", name, status, body)
		}
	}
}

func TestListenRefuses(t *testing.T) {
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{"repo/repodata/repomd.xml": "", "home/notes": "text"})
	taken := start(t, dir+"/repo")
	for _, c := range []struct{ path, address, want string }{
		{"repo", ":0", "expected HOST:PORT"},
		{"repo", "8080", "expected HOST:PORT"},
		{"repo", taken, "address already in use"},
		{"home", "127.0.0.1:0", "holds no repodata"},
		{"home/notes", "127.0.0.1:0", "not an ISO"},
		{"absent", "127.0.0.1:0", "no such file"},
	} {
		if _, err := Listen(filepath.Join(dir, c.path), c.address); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	files := fstest.MapFS{"large": {Data: make([]byte, 64<<20)}}
	ended := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler{files: files, stall: 50 * time.Millisecond}.ServeHTTP(w, r)
		close(ended)
	}))
	defer server.Close()
	connection, err := net.Dial("tcp", server.Listener.Addr().String())
	rig.Must(t, err)
	defer connection.Close()
	fmt.Fprint(connection, "GET /large HTTP/1.1\r\nHost: test\r\n\r\n")
	select {
	case <-ended:
	case <-time.After(time.Minute):
		t.Fatal(os.ErrDeadlineExceeded)
	}
}
