//go:build real

package pick_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/fetch/pick"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/internal/repo"
)

var lists = flag.Int("lists", 0, "failing lists for each real case, instead of the usual number")

var fetchcase = rig.Source("testdata", "rigs", "fetchcase.py")

func TestRealDnfInstallsWhatIsPicked(t *testing.T) {
	t.Parallel()
	rig.Corpus(t)
	agreeOn(t, "el9-drift", 15)
}

func TestRealAptInstallsWhatIsPicked(t *testing.T) {
	t.Parallel()
	agreeOn(t, "debian-drift", 4)
}

// agreeOn picks for lists that fail with the case's ISO. The real manager must install from the ISO with what was picked;
// where nothing was, it must fail with the whole source too.
func agreeOn(t *testing.T, kind string, count int) {
	dir := t.TempDir()
	rig.Run(t, rig.Source("testdata", "rigs", "realcase.py"), "build", kind, dir)
	rig.Run(t, fetchcase, "source", dir)
	read := func(folder string) *deps.Index {
		repository, err := repo.Read(t.Context(), os.DirFS(filepath.Join(dir, folder)), "amd64")
		rig.Must(t, err)
		return repository.Index
	}
	iso, source := read("repo"), read("source")
	installed := gather.Node(t.Context(), rootfs.Root(filepath.Join(dir, "root")), "", nil).Installed

	type question struct {
		Wanted []string `json:"wanted"`
		Added  []string `json:"added"`
	}
	var questions []question
	var input strings.Builder
	var picked, files int
	for _, wanted := range failingLists(installed, iso, source, cmp.Or(*lists, count)) {
		node := pick.Node{Installed: installed, Request: deps.Request{Wanted: wanted, Weak: true}}
		added, failures := pick.Packages(t.Context(), []pick.Node{node}, iso, []*deps.Index{source})
		q := question{Wanted: wanted}
		if len(failures) == 0 {
			q.Added = []string{}
			picked++
		}
		for _, p := range added {
			q.Added = append(q.Added, p.Path)
			files++
		}
		questions = append(questions, q)
		rig.Must(t, json.NewEncoder(&input).Encode(q))
	}
	judge := exec.Command(fetchcase, "judge", dir)
	judge.Stdin = strings.NewReader(input.String())
	answers := strings.Fields(rig.Output(t, judge))
	for i, q := range questions {
		if installs := answers[i] == "true"; installs != (q.Added != nil) {
			t.Errorf("%v: we picked %q, and that the real manager installs is %t", q.Wanted, q.Added, installs)
		}
	}
	t.Logf("%d of %d failing lists are cured, with %d files in all", picked, len(questions), files)
	if picked < len(questions)/4 {
		t.Error("too few for the test to mean much")
	}
}

// failingLists starts two lists in three with a sibling of a package that the node has updated, and the third with any package.
func failingLists(installed *deps.Installed, iso, source *deps.Index, count int) [][]string {
	updated := map[string]bool{}
	for _, p := range installed.Packages() {
		if !slices.ContainsFunc(iso.Named(p.Name), func(q *deps.Package) bool { return q.Version == p.Version }) {
			updated[p.Version] = true
		}
	}
	var names, siblings []string
	for _, p := range source.Packages() {
		if deps.GoArch(p.Arch) == "386" {
			continue
		}
		names = append(names, p.Name)
		if updated[p.Version] {
			siblings = append(siblings, p.Name)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	oneOf := func(names []string) string { return names[random.IntN(len(names))] }
	var found [][]string
	for len(found) < count {
		wanted := []string{oneOf(siblings)}
		if len(found)%3 == 2 {
			wanted[0] = oneOf(names)
		}
		for range random.IntN(3) {
			wanted = append(wanted, oneOf(names))
		}
		if deps.Resolve(installed, iso, deps.Request{Wanted: wanted}).Verdict != deps.Installable {
			found = append(found, wanted)
		}
	}
	return found
}
