package cli_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
)

var updateGolden = flag.Bool("update", false, "rewrite testdata/golden with what the scenarios print now")

// transcript is every run of one test, whole, so that a finding which no assertion names cannot come or go unseen.
type transcript struct {
	sync.Mutex
	runs []string
	// dropped is set for a test whose reports cannot be the same twice.
	dropped bool
}

// transcripts has a *transcript for the name of each test that is running.
var transcripts sync.Map

// withoutGolden is for a test whose reports spell out something of this machine, such as each folder of a temporary path.
func withoutGolden(t testing.TB) {
	transcripts.Store(t.Name(), &transcript{dropped: true})
}

// record adds a run to the test's transcript, which is compared with its golden file when the test ends.
func record(t testing.TB, args []string, result rig.Result, reportJSON []byte) {
	if !strings.HasPrefix(t.Name(), "Test") || strings.HasPrefix(t.Name(), "TestReal") {
		return // what real tools say differs from one version to the next
	}
	if len(args) > 0 && args[0] == "facts" {
		return // that is no report, and testdata/schema1 pins its form
	}
	stored, known := transcripts.LoadOrStore(t.Name(), &transcript{})
	all := stored.(*transcript)
	if all.dropped {
		return
	}
	if !known {
		t.Cleanup(func() {
			transcripts.Delete(t.Name())
			all.compare(t)
		})
	}
	run := fmt.Sprintf("$ gapready %s\nexit %d\n%s%s%s", strings.Join(args, " "), result.Exit, result.Stdout, result.Stderr, oneItemALine(t, reportJSON))
	all.Lock()
	defer all.Unlock()
	all.runs = append(all.runs, withoutAccidents(run))
}

func (all *transcript) compare(t testing.TB) {
	if t.Failed() || t.Skipped() {
		return
	}
	// Tables are often maps, whose order changes.
	got := strings.Join(slices.Compact(slices.Sorted(slices.Values(all.runs))), "\n")
	name := regexp.MustCompile(`[^\w./-]+`).ReplaceAllString(t.Name(), "_")
	file := filepath.Join(rig.Source("internal", "cli", "testdata", "golden"), name+".txt")
	if *updateGolden {
		rig.Must(t, os.MkdirAll(filepath.Dir(file), 0o755))
		rig.Must(t, os.WriteFile(file, []byte(got), 0o644))
		return
	}
	want, err := os.ReadFile(file)
	if err != nil {
		t.Errorf("%v; `make golden` writes it", err)
	} else if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("the reports differ from %s (-golden +now); if that is meant, run `make golden`:\n%s", filepath.Base(file), diff)
	}
}

// oneItemALine keeps all of a JSON report, with a line for each node, finding and change.
func oneItemALine(t testing.TB, report []byte) string {
	if len(report) == 0 {
		return ""
	}
	var lines strings.Builder
	fields := json.NewDecoder(bytes.NewReader(report))
	_, err := fields.Token()
	rig.Must(t, err)
	for fields.More() {
		name, err := fields.Token()
		rig.Must(t, err)
		var value json.RawMessage
		rig.Must(t, fields.Decode(&value))
		var items []json.RawMessage
		if json.Unmarshal(value, &items) != nil || len(items) == 0 {
			items = []json.RawMessage{value}
		}
		for _, item := range items {
			var compact bytes.Buffer
			rig.Must(t, json.Compact(&compact, item))
			fmt.Fprintf(&lines, "%s: %s\n", name, &compact)
		}
	}
	return lines.String()
}

// accidents are what differs from one run or machine to the next, each with what stands for it.
var accidents = []struct {
	pattern *regexp.Regexp
	instead string
}{
	{regexp.MustCompile(regexp.QuoteMeta(os.TempDir()) + `/Test[^/\s]*\d/\d{3}`), "/TMP"},
	{regexp.MustCompile(`gapready-demo-\d+`), "gapready-demo"},
	{regexp.MustCompile(regexp.QuoteMeta(rig.Source())), "/SOURCE"},
	{regexp.MustCompile(`(Run \d+), \d{4}-\d\d-\d\d \d\d:\d\d`), "$1, DATE"},
	{regexp.MustCompile(`(次操作，)\d{4}-\d\d-\d\d \d\d:\d\d`), "${1}DATE"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d UTC as`), "DATE as"},
	{regexp.MustCompile(`owner \d+:\d+`), "owner USER"},
	{regexp.MustCompile(`(process|pid) ` + strconv.Itoa(os.Getpid())), "$1 PID"},
	{regexp.MustCompile(`(SHA-256 is) [0-9a-f]{64}`), "$1 SUM"}, // an ISO holds the time of its making
}

func withoutAccidents(text string) string {
	for _, accident := range accidents {
		text = accident.pattern.ReplaceAllString(text, accident.instead)
	}
	return text
}
