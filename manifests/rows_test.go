package manifests

import (
	"strings"
	"testing"

	"github.com/gapready/gapready/osdetect"
)

func TestSelect(t *testing.T) {
	rows := []Row{
		{Names: []string{"always"}},
		{Names: []string{"always", "set"}, If: []string{"mode = x"}},
		{Names: []string{"old"}, Groups: []string{"etcd"}, Since: "2.9", Before: "2.10.1"},
		{Names: []string{"new"}, Since: "2.11", Unless: []Match{{ID: []string{"ubuntu"}}}},
	}
	for _, test := range []struct{ name, system, release, want string }{
		{"a release in the range", "debian", "v2.10", "always old"},
		{"a release before the range", "debian", "2.8", "always"},
		{"no release counts as the newest", "debian", "", "always new"},
		{"a system that is left out", "ubuntu", "", "always"},
	} {
		t.Run(test.name, func(t *testing.T) {
			names, undecided := Select(rows, osdetect.Release{ID: test.system}, test.release)
			if strings.Join(names, " ") != test.want || strings.Join(undecided, " ") != "set" {
				t.Errorf("got %q and %q, want %q and set", names, undecided, test.want)
			}
		})
	}
}

func TestBadRowsAndRemovedBlocksAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"packages: {table: {names: a, since: new}}":   "expected a release",
		"packages: {table: {names: a, if: 'x == y'}}": "expected KEY is set",
		"packages: {table: {since: 2.20}}":            "names: this key is required",
		"playbooks: {format: kubespray}":              "Delete the block playbooks",
	} {
		_, err := Parse("m.yaml", []byte("schema: 1\nname: m\n"+text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
