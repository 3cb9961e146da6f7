package deps_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

// recordedCase is a node and an ISO, with what CentOS's yum 3.4.3-150 did on rpm 4.11.3 for some lists of packages.
type recordedCase[P any] struct {
	ID               string
	Installed, Image []P
	Questions        []recordedQuestion
}

type recordedQuestion struct {
	Wanted []string
	Yum    recordedAnswer
	// Upstream is the answer of yum's last upstream commit, where that differs.
	Upstream *recordedAnswer
}

type recordedAnswer struct {
	Verdict, Result string
	Add, Errors     []string
}

type recordedPackage struct {
	Name, EVR, Arch, Source                         string
	Provides, Requires, Conflicts, Obsoletes, Files []string
}

func readRecords[T any](t testing.TB, path string) []T {
	t.Helper()
	file, err := os.Open(path)
	rig.Must(t, err)
	defer file.Close()
	data, err := decompress.ReadAll(file, 1<<30)
	rig.Must(t, err)
	var records []T
	for line := range bytes.Lines(data) {
		var record T
		rig.Must(t, json.Unmarshal(line, &record))
		records = append(records, record)
	}
	return records
}

// toPackage puts the relations in the order that they had in the recorded RPM files.
func (r recordedPackage) toPackage() *deps.Package {
	list := func(entries []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(entries))), deps.ListSeparator)
	}
	source := r.Source
	if source == "" {
		source = r.Name + "-" + r.EVR[strings.Index(r.EVR, ":")+1:] + ".src.rpm"
	}
	return &deps.Package{
		Name: r.Name, Version: r.EVR, Arch: r.Arch, Source: source, Path: r.Name + "-" + r.EVR + "." + r.Arch,
		Provides: list(r.Provides), Requires: list(r.Requires), Conflicts: list(r.Conflicts), Replaces: list(r.Obsoletes),
		Files: strings.Join(r.Files, "\n"),
	}
}

func toPackages(records []recordedPackage) []*deps.Package {
	var packages []*deps.Package
	for _, r := range records {
		packages = append(packages, r.toPackage())
	}
	return packages
}

func rpmNode(t testing.TB, packages []*deps.Package) *deps.Installed {
	t.Helper()
	installed, err := deps.NewInstalled(osdetect.RPM, packages, deps.Settings{})
	rig.Must(t, err)
	return installed
}

// rpmIndex leaves to the file lists the paths that a real index does.
func rpmIndex(packages []*deps.Package) *deps.Index {
	var listed []*deps.Package
	for _, p := range packages {
		short := *p
		short.Files = strings.Join(slices.DeleteFunc(strings.Fields(p.Files), func(path string) bool { return !deps.InPrimary(path) }), "\n")
		listed = append(listed, &short)
	}
	return deps.NewIndex(osdetect.RPM, listed, deps.Modules{}, func(paths []string, found func(string, deps.Package)) error {
		for _, p := range packages {
			for path := range strings.FieldsSeq(p.Files) {
				if slices.Contains(paths, path) {
					found(path, *p)
				}
			}
		}
		return nil
	})
}

// replay counts how often we agree with the recorded answers.
type replay struct {
	asked, sameVerdict, falselyInstallable int
	// installs are the questions on which all say installable, and the two yums take the same packages.
	installs, samePackages int
}

func (r *replay) ask(t *testing.T, id string, installed *deps.Installed, index *deps.Index, questions []recordedQuestion) {
	t.Helper()
	for _, q := range questions {
		if q.Upstream != nil && q.Upstream.Verdict != q.Yum.Verdict {
			continue
		}
		ours := deps.Resolve(installed, index, deps.Request{Manager: deps.Yum, Arch: "amd64", Wanted: q.Wanted})
		r.asked++
		installable := ours.Verdict == deps.Installable
		if !installable && len(ours.Problems) == 0 || installable != (q.Yum.Verdict == "installable") {
			t.Logf("%s %v: yum says %+v, and we say %+v", id, q.Wanted, q.Yum, ours)
			if installable {
				r.falselyInstallable++
			}
			continue
		}
		r.sameVerdict++
		if !installable || q.Upstream != nil {
			continue
		}
		r.installs++
		if slices.Equal(ours.Files, q.Yum.Add) {
			r.samePackages++
		} else {
			t.Logf("%s %v: yum takes %v, and we expect %v", id, q.Wanted, q.Yum.Add, ours.Files)
		}
	}
}

// require takes the least shares, in percent.
func (r *replay) require(t *testing.T, verdicts, packages float64) {
	t.Helper()
	t.Logf("%+v", *r)
	if r.installs == 0 || r.installs == r.asked || r.falselyInstallable > 0 {
		t.Error("want both verdicts, and none falsely installable")
	}
	if 100*float64(r.sameVerdict) < verdicts*float64(r.asked) || 100*float64(r.samePackages) < packages*float64(r.installs) {
		t.Errorf("want the same verdict on %.1f%%, and the same packages on %.1f%%", verdicts, packages)
	}
}

func replaySmallCases(t *testing.T, path string) *replay {
	var r replay
	for _, c := range readRecords[recordedCase[recordedPackage]](t, path) {
		r.ask(t, c.ID, rpmNode(t, toPackages(c.Installed)), rpmIndex(toPackages(c.Image)), c.Questions)
	}
	return &r
}

func TestYumAgreesOnEachRule(t *testing.T) {
	replaySmallCases(t, "testdata/yum3.jsonl").require(t, 100, 100)
}
