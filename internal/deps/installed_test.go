package deps_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

func TestInstalledSurvivesJSON(t *testing.T) {
	packages := parsePackages(osdetect.RPM, "yum 3.4-1 noarch\nbash 4-1; files /bin/sh; needs (a or b); held\nglibc 2-1 i686\nnss 3-1 i686")
	for _, p := range packages {
		p.Path = ""
	}
	settings := deps.Settings{Platform: "el8", Streams: map[string]string{"perl": "5.30"}}
	installed, err := deps.NewInstalled(osdetect.RPM, packages, settings)
	rig.Must(t, err)
	data, err := json.Marshal(installed)
	rig.Must(t, err)
	var decoded deps.Installed
	rig.Must(t, json.Unmarshal(data, &decoded))
	if diff := cmp.Diff(installed.Packages(), decoded.Packages()); diff != "" {
		t.Error(diff)
	}
	if got := fmt.Sprint(decoded.Len(), decoded.Has("bash"), decoded.Has("sh"), " ", decoded.Arch(), " ", decoded.Manager()); got != "4 true false amd64 yum" {
		t.Errorf("got %s", got)
	}
	slices.Reverse(packages)
	reversed, _ := deps.NewInstalled(osdetect.RPM, packages, settings)
	unset, _ := deps.NewInstalled(osdetect.RPM, packages, deps.Settings{})
	same := func(other *deps.Installed) bool {
		again, err := json.Marshal(other)
		rig.Must(t, err)
		return string(again) == string(data)
	}
	if !same(&decoded) || !same(reversed) || same(unset) {
		t.Error("the stored form must depend on the packages and settings, and on nothing else")
	}
}

func stored(family, listing, details string) string {
	return fmt.Sprintf(`{"family":%q,"packages":[%s],"details":%q}`, family, listing, base64.StdEncoding.EncodeToString([]byte(details)))
}

const oneBash = `{"packages":[{"name":"bash","version":"1","arch":"all"}]}`

func TestBadStoredSetsAreRefused(t *testing.T) {
	for want, text := range map[string]string{
		"unknown package family":     stored("apk", `"bash 1 all"`, oneBash),
		"does not match its details": stored("deb", `"bash 2 all"`, oneBash),
		"no package is installed":    stored("deb", "", `{}`),
		"has no name":                stored("deb", "", `{"packages":[null]}`),
		`unknown field "veto"`:       stored("deb", "", `{"veto":1}`),
		"details: unexpected EOF":    stored("deb", "", "\x28\xb5\x2f\xfd\x00"),
		"more than 100000":           stored("deb", "", `{"packages":[`+strings.Repeat("{},", 500_000)),
	} {
		if err := json.Unmarshal([]byte(text), new(deps.Installed)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzInstalled(f *testing.F) {
	f.Add(`"bash 1 all"`, oneBash)
	f.Add(`"bash 1 all"`, strings.TrimSuffix(oneBash, "}")+`,"settings":{"streams":{"a":"1"},"excludes":["["],"failSafe":[{"name":"a","stream":"1","requires":[{"a":[]}]}]}}`)
	f.Fuzz(func(t *testing.T, listing, details string) {
		for _, family := range []osdetect.Family{osdetect.RPM, osdetect.Debian} {
			var installed deps.Installed
			if json.Unmarshal([]byte(stored(string(family), listing, details)), &installed) != nil {
				continue
			}
			index := deps.NewIndex(family, parsePackages(family, "bash 2-1; needs gone"), deps.Modules{}, nil)
			if deps.Resolve(&installed, index, deps.Request{Wanted: []string{"bash"}}).Verdict == "" {
				t.Error("no verdict")
			}
		}
	})
}
