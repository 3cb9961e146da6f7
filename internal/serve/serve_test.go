package serve

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/repo/indexkey"
)

var testKey = sync.OnceValues(func() (*indexkey.Key, error) {
	dir, err := os.MkdirTemp("", "key")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return indexkey.Load(dir + "/key.asc")
})

func listen(t testing.TB, path, address string) (*Server, error) {
	key, err := testKey()
	rig.Must(t, err)
	return Listen(t.Context(), path, address, key)
}

// start serves until the test ends, and returns the address.
func start(t testing.TB, path string) string { return startExpecting(t, path, nil) }

// startExpecting is start for a server that is to end by itself, with that error.
func startExpecting(t testing.TB, path string, want error) string {
	server, err := listen(t, path, "127.0.0.1:0")
	rig.Must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- server.Serve(ctx) }()
	t.Cleanup(func() {
		defer stop()
		if want == nil {
			stop()
		}
		if err := <-ended; !errors.Is(err, want) {
			t.Errorf("the server ended with %v, want %v", err, want)
		}
	})
	return server.Address().String()
}

// packages returns an apt index that lists these files.
func packages(files ...string) string {
	var index string
	for i, name := range files {
		index += fmt.Sprintf("Package: p%d\nVersion: 1\nArchitecture: amd64\nFilename: %s\nSize: 10\n\n", i, name)
	}
	return index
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
		"secret": "secret", "repo/pool/a.deb": "0123456789", "repo/g++ 1.deb": "plus", "repo/alias": "-> pool",
		"repo/Packages": packages("pool/a.deb", "./g++ 1.deb", "inside", "up", "top/secret", "../secret", "absolute", "pipe", "absent"),
		"repo/inside":   "-> pool/a.deb", "repo/up": "-> ../secret", "repo/top": "-> ..", "repo/absolute": "-> " + dir + "/secret",
	})
	folder := filepath.Join(dir, "repo")
	rig.Must(t, syscall.Mkfifo(filepath.Join(folder, "pipe"), 0o644))
	address := start(t, folder)
	for _, c := range []struct {
		request, header string
		status          int
		body            string
	}{
		{"GET /pool/a.deb", "Accept: */*", 200, "0123456789"},
		{"GET /alias/a.deb", "Accept: */*", 200, "0123456789"},
		{"GET /.//pool/./a.deb", "Accept: */*", 200, "0123456789"},
		{"HEAD /pool/a.deb", "Accept: */*", 200, ""},
		{"GET /inside", "Range: bytes=2-4", 206, "234"},
		{"GET /inside", "If-Modified-Since: Fri, 01 Jan 2100 00:00:00 GMT", 200, "0123456789"},
		{"GET /g%2b+%201.deb", "Accept: */*", 200, "plus"},
		{"GET /pool/", "Accept: */*", 200, "a.deb\n"},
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
	rig.Write(t, dir, map[string]string{"repo/Packages": packages("a.deb"), "broken/repodata/repomd.xml": "<html>", "home/notes": "text"})
	taken := start(t, dir+"/repo")
	for _, c := range []struct{ path, address, want string }{
		{"repo", ":0", "expected HOST:PORT"},
		{"repo", "8080", "expected HOST:PORT"},
		{"repo", taken, "address already in use"},
		{"broken", "127.0.0.1:0", "cannot read repodata/repomd.xml"},
		{"home", "127.0.0.1:0", "holds no repodata"},
		{"home/notes", "127.0.0.1:0", "not an ISO"},
		{"absent", "127.0.0.1:0", "no such file"},
	} {
		if _, err := listen(t, filepath.Join(dir, c.path), c.address); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	large := &offer{made: map[string][]byte{"large": make([]byte, 64<<20)}}
	ended := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler{offer: large, changed: func() bool { return false }, stall: 50 * time.Millisecond}.ServeHTTP(w, r)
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
