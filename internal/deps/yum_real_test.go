//go:build real

package deps_test

import (
	"testing"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
)

// el7Cases returns cases made of real CentOS 7 packages, and the pool of all those packages.
func el7Cases(t testing.TB) (cases []recordedCase[*deps.Package], pool []*deps.Package) {
	pool = toPackages(readRecords[recordedPackage](t, rig.Corpus(t, "el7", "pool.jsonl.gz")))
	byKey := map[string]*deps.Package{}
	for _, p := range pool {
		byKey[p.Path] = p
	}
	lookUp := func(keys []string) (packages []*deps.Package) {
		for _, key := range keys {
			packages = append(packages, byKey[key])
		}
		return packages
	}
	for _, c := range readRecords[recordedCase[string]](t, rig.Corpus(t, "el7", "real.jsonl.gz")) {
		cases = append(cases, recordedCase[*deps.Package]{c.ID, lookUp(c.Installed), lookUp(c.Image), c.Questions})
	}
	return cases, pool
}

func TestRealYumAnswersOnCentOS7(t *testing.T) {
	var r replay
	cases, _ := el7Cases(t)
	for _, c := range cases {
		r.ask(t, c.ID, rpmNode(t, c.Installed), rpmIndex(c.Image), c.Questions)
	}
	r.require(t, 100, 99)
}

func TestRealYumAnswersOnGeneratedRepositories(t *testing.T) {
	replaySmallCases(t, rig.Corpus(t, "el7", "generated.jsonl.gz")).require(t, 99.5, 99)
}
