package check_test

import (
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/check"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
)

func TestJournal(t *testing.T) {
	with := func(run facts.UnfinishedRun) *facts.Journal {
		return &facts.Journal{Unfinished: []facts.UnfinishedRun{run}}
	}
	for name, c := range map[string]struct {
		journal *facts.Journal
		status  report.Status
		says    string
		undo    bool
	}{
		"a fix":           {with(facts.UnfinishedRun{Number: 3, Reached: 1, Changes: 4}), report.Fail, "run 3 was interrupted at change 1 of 4", true},
		"an undo":         {with(facts.UnfinishedRun{Number: 3, Undoing: true}), report.Fail, "The undo of run 3 was interrupted", true},
		"still running":   {with(facts.UnfinishedRun{Running: true}), report.Fail, "Wait for it to end", false},
		"damaged":         {&facts.Journal{Unread: "it is damaged"}, report.Unknown, "it is damaged", false},
		"only for root":   {&facts.Journal{Unread: "permission denied", Denied: true}, report.Skip, "as root", false},
		"an older format": {nil, report.Skip, "older gapready", false},
	} {
		node := &facts.Node{Remote: true, Journal: c.journal}
		findings := check.NodeJournal(node, nil)
		if len(findings) != 1 {
			t.Fatalf("%s: %+v", name, findings)
		}
		got := findings[0]
		offersUndo := got.Remedy.Any() && got.Remedy.Commands[0].Rerun == nil
		if got.ID != report.Journal || got.Status != c.status || !strings.Contains(got.Summary, c.says) {
			t.Errorf("%s: %+v", name, got)
		}
		if offersUndo != c.undo || got.NotMade != (c.status == report.Skip) {
			t.Errorf("%s: %+v", name, got)
		}
	}
	if findings := check.OwnJournal(&facts.Journal{}); findings != nil {
		t.Errorf("a sound journal: %+v", findings)
	}
}
