package download

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/dev/rig"
)

var content = strings.Repeat("0123456789", 1000)

func checksumOf(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }

// server sends text, and breaks each connection after breakAfter bytes if that is set.
type server struct {
	text, etag     string
	breakAfter     int
	ignoresRange   bool
	status         int
	requests, sent atomic.Int64
}

type breakingWriter struct {
	http.ResponseWriter
	*server
	left int
}

func (w *breakingWriter) Write(data []byte) (int, error) {
	allowed := min(len(data), w.left)
	w.left -= allowed
	w.sent.Add(int64(allowed))
	n, err := w.ResponseWriter.Write(data[:allowed])
	if allowed < len(data) {
		w.ResponseWriter.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func (s *server) start(t *testing.T) string {
	running := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		s.requests.Add(1)
		if s.status != 0 {
			w.WriteHeader(s.status)
			return
		}
		if s.ignoresRange {
			request.Header.Del("Range")
		}
		w.Header().Set("ETag", s.etag)
		http.ServeContent(&breakingWriter{w, s, cmp.Or(s.breakAfter, len(s.text))}, request, "", time.Time{}, strings.NewReader(s.text))
	}))
	t.Cleanup(running.Close)
	return running.URL
}

func newFolder(t *testing.T) *Folder {
	folder, err := Open(filepath.Join(t.TempDir(), "downloads"), web.New(web.Options{Pause: time.Microsecond}))
	rig.Must(t, err)
	t.Cleanup(folder.Close)
	return folder
}

func TestGet(t *testing.T) {
	sum, size := checksumOf(content), int64(len(content))
	for _, c := range []struct {
		name, checksum string
		server         *server
		// left has what an earlier run left, by suffix.
		left     map[string]string
		wantSent int64
		wantErr  string
	}{
		{name: "a link that always breaks", checksum: sum, server: &server{breakAfter: 700}, wantSent: size},
		{name: "a link that breaks, and no checksum", server: &server{breakAfter: 700, etag: `"1"`}, wantSent: size},
		{name: "a link that breaks, and no Range", checksum: sum, server: &server{breakAfter: 700, ignoresRange: true}, wantErr: "too early"},
		{name: "killed midway", checksum: sum, server: &server{}, left: map[string]string{".part": content[:4000]}, wantSent: size - 4000},
		{name: "killed after the last byte", checksum: sum, server: &server{}, left: map[string]string{".part": content}},
		{name: "finished", checksum: sum, server: &server{}, left: map[string]string{"": content}},
		{name: "finished, then damaged", checksum: sum, server: &server{}, left: map[string]string{"": "x"}, wantSent: size},
		{name: "a damaged start", checksum: sum, server: &server{}, left: map[string]string{".part": "xx"}, wantSent: 2*size - 2},
		{name: "changed on the server since", server: &server{etag: `"2"`}, left: map[string]string{".part": "old", ".part.version": `"1"`}, wantSent: size},
		{name: "nothing tells whether it changed", server: &server{}, left: map[string]string{".part": "old"}, wantSent: size},
		{name: "another file", checksum: checksumOf("other"), server: &server{}, wantErr: "checksum"},
		{name: "an MD5", checksum: "md5:00", server: &server{}, wantErr: "checksum"},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.server.text = content
			folder, address := newFolder(t), c.server.start(t)
			item := Item{Checksum: c.checksum, Address: address, Origins: []Origin{At(folder.client, address)}}
			for suffix, text := range c.left {
				rig.Must(t, os.WriteFile(folder.path(item)+suffix, []byte(text), 0o644))
			}
			var counted int64
			file, err := folder.Get(t.Context(), item, func(bytes int64) { counted += bytes })
			if c.wantErr != "" {
				if _, finished := folder.Held(item); finished || err == nil || !strings.Contains(err.Error(), c.wantErr) {
					t.Fatalf("got %v", err)
				}
				return
			}
			rig.Must(t, err)
			got, err := os.ReadFile(file.Path)
			if err != nil || string(got) != content || "sha256:"+file.SHA256 != sum || counted != size || c.server.sent.Load() != c.wantSent {
				t.Errorf("%v: it has %d bytes, counted %d, and was sent %d", err, len(got), counted, c.server.sent.Load())
			}
		})
	}
}

func TestAFailingMirrorIsLeftAlone(t *testing.T) {
	dead, good := &server{status: http.StatusServiceUnavailable}, &server{text: content}
	folder := newFolder(t)
	origins := []Origin{At(folder.client, dead.start(t)), At(folder.client, good.start(t))}
	for i := range 50 {
		_, err := folder.Get(t.Context(), Item{Address: fmt.Sprint(i), Origins: origins}, func(int64) {})
		rig.Must(t, err)
	}
	if dead.requests.Load() != 1 {
		t.Errorf("beside a good mirror it was asked %d times", dead.requests.Load())
	}
	for i := range 50 {
		_, err := folder.Get(t.Context(), Item{Address: fmt.Sprint("alone", i), Origins: origins[:1]}, func(int64) {})
		if _, isStatus := errors.AsType[*web.StatusError](err); !isStatus {
			t.Fatalf("got %v", err)
		}
	}
	if dead.requests.Load() > 1+4*dropAfter {
		t.Errorf("as the only mirror it was asked %d times", dead.requests.Load())
	}
}

func TestOneRunAtATime(t *testing.T) {
	if _, err := Open(newFolder(t).Path, nil); err == nil {
		t.Error("a second run got the folder")
	}
}

func TestMirrors(t *testing.T) {
	mirrors, err := ParseMirrors([]string{"GitHub.com=https://m.example/gh/", "cn"})
	rig.Must(t, err)
	for address, want := range map[string]string{
		"https://me:pw@github.com/a/b%2Bc?d=1": "https://m.example/gh/a/b%2Bc?d=1",
		"https://api.github.com/a":             "https://api.github.com/a",
	} {
		if got := mirrors.Redirect(address); got != want || !mirrors.China {
			t.Errorf("%s: got %s", address, got)
		}
	}
	for _, bad := range []string{"", "us", "https://me:s3cret@m.example/?a=b", "github.com=me:s3cret@m.example", "=https://m.example"} {
		if _, err := ParseMirrors([]string{bad}); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}
