//go:build real

package pick_test

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/fetch/pick"
	"github.com/gapready/gapready/osdetect"
)

func readLines[T any](t *testing.T, name string) []T {
	file, err := os.Open(rig.Corpus(t, "el7", name))
	rig.Must(t, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	rig.Must(t, err)
	var values []T
	for decoder := json.NewDecoder(text); decoder.More(); {
		var value T
		rig.Must(t, decoder.Decode(&value))
		values = append(values, value)
	}
	return values
}

// TestRealCentOS7Pool takes the lists that real yum 3 could not install from an ISO, and offers all 12,129 packages as the source.
func TestRealCentOS7Pool(t *testing.T) {
	type build struct {
		Name, EVR, Arch, Source                         string
		Provides, Requires, Conflicts, Obsoletes, Files []string
	}
	pool := map[string]deps.Package{}
	var keys []string
	for _, b := range readLines[build](t, "pool.jsonl.gz") {
		list := func(entries []string) string { return strings.Join(entries, deps.ListSeparator) }
		key := b.Name + "-" + b.EVR + "." + b.Arch
		keys = append(keys, key)
		pool[key] = deps.Package{
			Name: b.Name, Version: b.EVR, Arch: b.Arch, Source: b.Source, Path: key, Files: strings.Join(b.Files, "\n"),
			Provides: list(b.Provides), Requires: list(b.Requires), Conflicts: list(b.Conflicts), Replaces: list(b.Obsoletes),
		}
	}
	packages := func(keys []string) (found []*deps.Package) {
		for _, key := range keys {
			found = append(found, new(pool[key]))
		}
		return found
	}
	index := func(packages []*deps.Package) *deps.Index {
		return deps.NewIndex(osdetect.RPM, packages, deps.Modules{}, nil)
	}
	source := index(packages(keys))

	type recorded struct {
		ID               string
		Installed, Image []string
		Questions        []struct {
			Wanted []string
			Yum    struct{ Verdict string }
		}
	}
	var failing, cured, possible int
	for _, c := range readLines[recorded](t, "real.jsonl.gz") {
		installed, err := deps.NewInstalled(osdetect.RPM, packages(c.Installed), deps.Settings{})
		rig.Must(t, err)
		iso := index(packages(c.Image))
		everything := deps.Merge(osdetect.RPM, iso, source)
		for _, q := range c.Questions {
			if q.Yum.Verdict == "installable" || failing == cmp.Or(*lists, 20) {
				continue
			}
			failing++
			request := deps.Request{Manager: deps.Yum, Wanted: q.Wanted}
			added, failures := pick.Packages(t.Context(), []pick.Node{{Installed: installed, Request: request}}, iso, []*deps.Index{source})
			if deps.Resolve(installed, everything, request).Verdict == deps.Installable {
				possible++
				if len(failures) > 0 {
					t.Errorf("%s %v installs with everything, and nothing was picked", c.ID, q.Wanted)
				}
			}
			if len(failures) == 0 {
				cured++
				if result := deps.Resolve(installed, deps.Merge(osdetect.RPM, iso, index(added)), request); result.Verdict != deps.Installable {
					t.Errorf("%s %v with %v: %+v", c.ID, q.Wanted, added, result)
				}
			}
		}
	}
	t.Logf("%d of %d failing lists are cured, and %d install with everything", cured, failing, possible)
	if possible == 0 {
		t.Error("nothing was tested")
	}
}
