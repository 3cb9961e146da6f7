package servers

import (
	"context"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock/files"
)

// CopyQuestionsFor returns, by node, the search for files that the site lacks. It leaves out those that a node has answered.
func CopyQuestionsFor(plan *installer.Plan, gaps []need.Gap, answered map[string]facts.ServerAnswers) map[string]Questions {
	all := map[string]Questions{}
	for _, nodeCopy := range plan.CopiesToFind(gaps) {
		if _, isAnswered := answered[nodeCopy.Node].To(nodeCopy.Question()); !isAnswered {
			all[nodeCopy.Node] = Questions{Copies: append(all[nodeCopy.Node].Copies, nodeCopy)}
		}
	}
	return all
}

// findCopies looks for the files on this machine's own disk.
func findCopies(ctx context.Context, copies []installer.NodeCopy) (answers facts.ServerAnswers) {
	for _, nodeCopy := range copies {
		disk := files.Cache{Paths: map[string]string{nodeCopy.At: nodeCopy.Path}, Deep: true}
		gaps := disk.Compare(ctx, []need.Need{{Kind: need.File, At: nodeCopy.At, Checksum: nodeCopy.Checksum}})
		answer := facts.ServerAnswer{Question: nodeCopy.Question(), Outcome: facts.NoCopy}
		if gaps[0].State == need.Present {
			answer.Outcome = facts.Accepted
		}
		answers = append(answers, answer)
	}
	return answers
}
