package gather

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
)

func TestAnIndexIsParsedBeforeItCounts(t *testing.T) {
	const page = "<!DOCTYPE html>\n<html><title>Login: portal</title></html>\n"
	for _, c := range []struct {
		name, suite, file, answer string
		want                      facts.Trouble
	}{
		{"a page for apt", "noble", "*", page, facts.ServerFault},
		{"a page for yum", "", "*", page, facts.ServerFault},
		{"a page in place of Release", "./", "Release", page, facts.ServerFault},
		{"a page in place of Packages", "./", "Packages.gz", page, facts.ServerFault},
		{"a gateway's JSON for apt", "noble", "Release", `{"error": "log in"}`, facts.ServerFault},
		{"a bucket's XML for yum", "", "*", "<Error><Code>NoSuchKey</Code></Error>", facts.ServerFault},
		{"an empty answer for apt", "noble", "*", "", facts.ServerFault},
		{"no index", "noble", "other", "", facts.NotFound},
		{"Release", "noble", "Release", "Codename: noble\n", ""},
		{"Packages", "./", "Packages", "Package: a\nVersion: 1\nArchitecture: all\nFilename: a.deb\nSize: 1\n", ""},
		{"repomd.xml", "", "*", `<repomd><data type="primary"/></repomd>`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if matches, _ := path.Match(c.file, path.Base(r.URL.Path)); !matches {
					w.WriteHeader(http.StatusNotFound)
				}
				_, _ = io.WriteString(w, c.answer)
			}))
			defer server.Close()
			p := prober{root: "/nonexistent", manager: deps.Apt}
			if c.suite == "" {
				p.manager = deps.Dnf
			}
			got := p.try(t.Context(), source{}, sources.Address{URL: server.URL, Suite: c.suite})
			if got.Trouble != c.want || (got.Fingerprint == "") != (c.want != "") {
				t.Errorf("got %+v, want %q", got, c.want)
			}
		})
	}
}
