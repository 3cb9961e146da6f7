package installer

import (
	"testing"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/need"
)

func TestAFileIsPresentOnlyIfEveryNodeHasItsCopy(t *testing.T) {
	wanted := need.Need{Kind: need.File, At: "http://10.0.0.5/kubelet", Checksum: "sha256:01", Nodes: []string{"a", "b"}}
	copyOn := func(node string) NodeCopy {
		return NodeCopy{At: wanted.At, Node: node, Path: "/tmp/releases/kubelet", Checksum: wanted.Checksum}
	}
	otherVersion := copyOn("b")
	otherVersion.Checksum = "sha256:02"
	for _, c := range []struct {
		name      string
		looksAtB  bool
		answerOfB facts.ServerAnswer
		want      need.State
	}{
		{"both have it", true, facts.ServerAnswer{Question: copyOn("b").Question(), Outcome: facts.Accepted}, need.Present},
		{"one lacks it", true, facts.ServerAnswer{Question: copyOn("b").Question(), Outcome: facts.NoCopy}, need.Missing},
		{"one was not asked", true, facts.ServerAnswer{}, need.Missing},
		{"one has another version", true, facts.ServerAnswer{Question: otherVersion.Question(), Outcome: facts.Accepted}, need.Missing},
		{"the installer does not look on one", false, facts.ServerAnswer{Question: copyOn("b").Question(), Outcome: facts.Accepted}, need.Missing},
	} {
		plan := Plan{Downloads: Downloads{Copies: []NodeCopy{copyOn("a")}}}
		if c.looksAtB {
			plan.Downloads.Copies = append(plan.Downloads.Copies, copyOn("b"))
		}
		gaps := []need.Gap{wanted.Missing(need.Absent, "")}
		plan.CountCopies(gaps, []*facts.Node{
			{Name: "a", Servers: facts.ServerAnswers{{Question: copyOn("a").Question(), Outcome: facts.Accepted}}},
			{Name: "b", Servers: facts.ServerAnswers{c.answerOfB}},
		})
		if asksServer := len(plan.FileServers(gaps)) > 0; gaps[0].State != c.want || asksServer == (c.want == need.Present) {
			t.Errorf("%s: the file is %s, and asking the server is %v", c.name, gaps[0].State, asksServer)
		}
	}
}
