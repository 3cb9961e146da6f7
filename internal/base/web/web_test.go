package web

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// serve answers the first requests with the handlers in turn, and all later ones with the last.
func serve(t *testing.T, handlers ...http.HandlerFunc) (string, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(requests.Add(1)), len(handlers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, &requests
}

func whole(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "whole") }

func cut(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "5")
	_, _ = io.WriteString(w, "wh")
}

func stalled(w http.ResponseWriter, r *http.Request) {
	cut(w, r)
	w.(http.Flusher).Flush()
	<-r.Context().Done()
}

func status(code int, retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(code)
	}
}

func redirect(to string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, to, http.StatusFound) }
}

func TestRetries(t *testing.T) {
	for name, c := range map[string]struct {
		handlers []http.HandlerFunc
		want     string
		requests int32
	}{
		"busy, then cut":   {[]http.HandlerFunc{status(503, ""), cut, whole}, "whole", 3},
		"always cut":       {[]http.HandlerFunc{cut}, "the server closed the connection too early", 4},
		"always busy":      {[]http.HandlerFunc{status(502, "")}, "the server answered 502 Bad Gateway", 4},
		"absent":           {[]http.HandlerFunc{status(404, "")}, "the server answered 404 Not Found", 1},
		"away for an hour": {[]http.HandlerFunc{status(429, "3600")}, "the server answered 429 Too Many Requests, and asks for a wait of 1h0m0s", 1},
		"a loop":           {[]http.HandlerFunc{redirect("/again")}, ErrRedirectLoop.Error(), maxRedirects + 1},
	} {
		address, requests := serve(t, c.handlers...)
		data, err := New(Options{Pause: time.Millisecond}).ReadAll(t.Context(), address, 100)
		got := string(data)
		if err != nil {
			got = err.Error()
		}
		if got != c.want || requests.Load() != c.requests || errors.Is(err, fs.ErrNotExist) != (name == "absent") {
			t.Errorf("%s: %q after %d requests", name, got, requests.Load())
		}
	}
}

func TestRetryAfterIsSatOut(t *testing.T) {
	address, _ := serve(t, status(429, "1"), status(401, ""))
	start := time.Now()
	response, err := New(Options{Pause: time.Millisecond}).Do(t.Context(), http.MethodHead, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != 401 || time.Since(start) < time.Second {
		t.Errorf("%d after %s", response.StatusCode, time.Since(start))
	}
}

func TestSilenceAndInterruption(t *testing.T) {
	for _, handler := range []http.HandlerFunc{stalled, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }} {
		address, _ := serve(t, handler)
		_, err := New(Options{IdleTimeout: 100 * time.Millisecond, Attempts: 1}).ReadAll(t.Context(), address, 100)
		if err == nil || err.Error() != "the server sent nothing for 100ms" {
			t.Errorf("silence: %v", err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(50*time.Millisecond, cancel)
		if _, err := New(Options{}).ReadAll(ctx, address, 100); !errors.Is(err, context.Canceled) {
			t.Errorf("interruption: %v", err)
		}
	}
}

func TestAServerThatTricklesIsDropped(t *testing.T) {
	address, requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			_, _ = io.WriteString(w, "x")
			w.(http.Flusher).Flush()
			time.Sleep(10 * time.Millisecond)
		}
	})
	client := New(Options{Deadline: time.Second})
	for _, name := range []string{"/first", "/second"} {
		_, err := client.ReadAll(t.Context(), address+name, 1<<20)
		if _, tooSlow := errors.AsType[slowError](err); !tooSlow || requests.Load() != 1 {
			t.Errorf("%s: %v after %d requests", name, err, requests.Load())
		}
	}
}

func TestProgressRenewsTheDeadline(t *testing.T) {
	watch := New(Options{}).newWatchdog(t.Context(), "host")
	watch.waited = time.Minute
	if watch.wait()(leastProgress - 1); watch.waited < time.Minute {
		t.Error("renewed too early")
	}
	if watch.wait()(1); watch.waited != 0 {
		t.Error("not renewed")
	}
}

func TestABusyServerIsWaitedForUntilItsDeadline(t *testing.T) {
	for _, c := range []struct {
		name, retryAfter string
		deadline         time.Duration
		mostRequests     int32
	}{
		{"one long wait", "120", ProbeDeadline, 5},
		{"many short waits", "1", 1500 * time.Millisecond, 6},
	} {
		address, requests := serve(t, status(503, c.retryAfter))
		client := New(Options{Deadline: c.deadline})
		for range 5 {
			_, _ = client.ReadAll(t.Context(), address, 100)
		}
		if requests.Load() > c.mostRequests {
			t.Errorf("%s: %d requests", c.name, requests.Load())
		}
	}
}

func TestAPasswordStaysWithItsHost(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		_, _ = io.WriteString(w, password+r.Referer())
	}
	other, _ := serve(t, echo)
	for target, want := range map[string]string{"/moved": "s/cret", other: ""} {
		address, _ := serve(t, redirect(target), echo)
		got, err := New(Options{}).ReadAll(t.Context(), strings.Replace(address, "://", "://me:s%2Fcret@", 1), 100)
		if err != nil || string(got) != want {
			t.Errorf("redirected to %s: %q, %v", target, got, err)
		}
	}
}

func TestARefusalWithALocationIsNoRedirect(t *testing.T) {
	address, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://login.test/", http.StatusUnauthorized)
	})
	if _, err := New(Options{}).ReadAll(t.Context(), address, 100); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("got %v", err)
	}
}

func TestNoRedirectIsFollowedToAnAvoidedHost(t *testing.T) {
	avoided, requests := serve(t, whole)
	address, _ := serve(t, redirect(avoided))
	client := New(Options{Avoids: func(host string) bool { return "http://"+host == avoided }})
	_, err := client.ReadAll(t.Context(), address, 100)
	if answer, _ := errors.AsType[*StatusError](err); answer == nil || answer.Code != http.StatusFound || requests.Load() != 0 {
		t.Errorf("got %v, after %d requests to the avoided host", err, requests.Load())
	}
}

func TestHTTPS(t *testing.T) {
	plain, requests := serve(t, whole)
	server := httptest.NewTLSServer(redirect(plain))
	defer server.Close()
	trusting := New(Options{TLS: server.Client().Transport.(*http.Transport).TLSClientConfig})
	if _, err := trusting.ReadAll(t.Context(), server.URL, 100); !errors.Is(err, ErrDowngrade) || requests.Load() > 0 {
		t.Errorf("a redirect to plain HTTP: %v", err)
	}
	if _, err := New(Options{}).ReadAll(t.Context(), server.URL, 100); err == nil || mayPass(err) {
		t.Errorf("an unknown certificate: %v", err)
	}
}

func TestProxy(t *testing.T) {
	origin, direct := serve(t, status(500, ""))
	proxy, _ := serve(t, whole)
	client := New(Options{Proxy: func(*http.Request) (*url.URL, error) { return url.Parse(proxy) }})
	if got, err := client.ReadAll(t.Context(), origin, 100); err != nil || string(got) != "whole" || direct.Load() > 0 {
		t.Errorf("%q, %v", got, err)
	}
}

func TestAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:secret@host/a":                 "https://host/a",
		"https://token@host/a":                     "https://host/a",
		"https://me:se/c#r@et@host/a":              "https://host/a",
		"deb http://me:secret@host/d sid main":     "deb http://host/d sid main",
		"https://host/a@b":                         "https://host/a@b",
		"https://host/repo?token=secret":           "https://host/repo?***",
		"https://me:secret@host/?a=1&sig=secret":   "https://host/?***",
		"https://host/repo?0123456789abcdef":       "https://host/repo?***",
		"https://host:8443/repo?token=se@cret":     "https://***",
		"deb https://host/d?token=secret sid main": "deb https://host/d?*** sid main",
		"me:secret@host/repo":                      "host/repo",
		"host/repo?token=secret":                   "host/repo?***",
		"--from=me:se/cret@host":                   "--from=host",
		"deb me:secret@host/d sid":                 "deb host/d sid",
		"pause:3.9@sha256:0f":                      "pause:3.9@sha256:0f",
		"/media/me@work":                           "/media/me@work",
	} {
		if got := Redact(text); got != want {
			t.Errorf("Redact(%q) = %q", text, got)
		}
	}
	if _, err := Parse("https://me:se/cret@host"); !errors.Is(err, ErrAddress) {
		t.Error(err)
	}
	if got := Join("https://host/a/?key=1", "pool/g++_1%3a2 #.deb"); got != "https://host/a/pool/g%2B%2B_1%253a2%20%23.deb?key=1" {
		t.Error(got)
	}
}
