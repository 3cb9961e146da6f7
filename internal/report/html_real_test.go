//go:build real

package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

// TestRealPage keeps its screenshots and PDFs when go test is given -artifacts.
func TestRealPage(t *testing.T) {
	b := startBrowser(t)
	dir := t.TempDir()
	hostile := pageHostile(pageFleet(8))
	for i := range hostile.Bundle.Entries { // these two are always single words, which the layout keeps whole
		hostile.Bundle.Entries[i].State, hostile.Bundle.Entries[i].Type = "ok", "file"
	}
	for _, c := range []struct {
		name    string
		report  *Report
		rows    int
		printed []string
	}{
		{"fleet", pageFleet(200), 4, []string{"worker[098-196]", "manager", "netaddr", "chain-39", "glibc-devel", "gapready undo"}},
		{"cluster", pageCluster(), 0, []string{"Not ready", "gapready cluster --remove guard"}},
		{"hostile", hostile, 4, []string{"<img"}},
	} {
		file := filepath.Join(dir, c.name+".html")
		rig.Write(t, dir, map[string]string{c.name + ".html": pageHTML(t, c.report)})
		b.open(file)
		want := func(what, script string, want any) {
			if got := b.eval(script); got != fmt.Sprint(want) {
				t.Errorf("%s: %s is %q, want %v", c.name, what, got, want)
			}
		}
		want("the number of rows", `document.querySelectorAll(".matrix tbody tr").length`, c.rows)
		want("the number of active elements", `document.querySelectorAll("script, img, iframe, [src], [onerror]").length`, 0)
		want("the number of dead links", `[...document.links].filter(a => !document.getElementById(a.hash.slice(1))).length`, 0)
		want("the number of marks without a word", `[...document.querySelectorAll(".mark")].filter(m => !/[a-z]{2}/.test(m.innerText)).length`, 0)

		for _, view := range []struct {
			name, media, scheme string
			width               int
			// fits must not scroll sideways.
			fits string
		}{
			{"desktop", "screen", "light", 1280, "html, .wide"},
			{"dark", "screen", "dark", 1280, "html"},
			{"phone", "screen", "light", 390, "html"},
			{"a4", "print", "light", 703, "html, .wide"}, // 186 mm between the margins
		} {
			b.call("Emulation.setDeviceMetricsOverride", params{"width": view.width, "height": 900, "deviceScaleFactor": 1, "mobile": false}, nil)
			b.call("Emulation.setEmulatedMedia", params{"media": view.media, "features": []params{{"name": "prefers-color-scheme", "value": view.scheme}}}, nil)
			want("overflow on "+view.name, fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => e.scrollWidth > e.clientWidth)`, view.fits), false)
			b.save(c.name+"-"+view.name+".png", "Page.captureScreenshot", params{"captureBeyondViewport": true})
		}

		text := rig.Run(t, "pdftotext", "-raw", b.save(c.name+".pdf", "Page.printToPDF", params{"paperWidth": 8.27, "paperHeight": 11.69}), "-")
		for _, phrase := range c.printed {
			if !strings.Contains(text, phrase) {
				t.Errorf("%s: %q is not printed:\n%s", c.name, phrase, text)
			}
		}
		if fetched := slices.DeleteFunc(b.requests, func(url string) bool { return url == "data:," }); !slices.Equal(fetched, []string{"file://" + file}) {
			t.Errorf("%s: the page asked for %q", c.name, fetched)
		}
	}
}
