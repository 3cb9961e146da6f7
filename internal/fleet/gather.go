package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/fleet/shell"
)

// Result is what the nodes answered.
type Result struct {
	// Nodes has every host that was selected, by inventory name. One that gave no facts has Unreachable set.
	Nodes []*facts.Node
	Notes []facts.Note
}

// Gather runs `gapready facts` on each node.
func (f *Fleet) Gather(ctx context.Context, progress Progress) (Result, error) {
	profile, err := f.request.profile(nil)
	if err != nil {
		return Result{}, err
	}
	var nodes []*facts.Node
	var decoder facts.Decoder
	notes, err := f.runner.visit(ctx, job{
		arguments: []string{facts.VisitCommand, "--profile", profileOnNode, "--probe=" + strconv.FormatBool(f.request.Probe)},
		input:     profile,
		progress:  progress,
		take: func(host string, answer answer, err error) {
			var node *facts.Node
			if err == nil {
				node, err = answer.facts(&decoder)
			}
			if err != nil {
				node = &facts.Node{Unreachable: err.Error()}
				_, node.LoginRefused = errors.AsType[installerRefusedError](err)
				_, node.UnknownHostKey = errors.AsType[shell.UnknownKeyError](err)
			}
			node.Name = redact(host)
			node.FromInventory = true
			node.UnpackAddresses()
			nodes = append(nodes, node)
		},
	})
	if err != nil {
		return Result{}, err
	}
	slices.SortFunc(nodes, func(a, b *facts.Node) int { return facts.CompareNames(a.Name, b.Name) })
	return Result{Nodes: nodes, Notes: notes}, nil
}

// facts reads the answer to `gapready facts`.
func (a answer) facts(decoder *facts.Decoder) (*facts.Node, error) {
	if a.status != exitOK && a.status != exitUnknown { // the latter comes with facts that say what could not be read
		return nil, words.Errorf("gapready facts ended with status %d: %s", a.status, reason(a.stderr))
	}
	node, err := decoder.Decode([]byte(a.stdout))
	if err != nil {
		return nil, words.Errorf("cannot read its facts: %w", err)
	}
	node.Clock = a.clock
	node.Login = a.login
	return node, nil
}

// Answer is what one node replied to a question, or why it did not.
type Answer[A any] struct {
	Value A
	Err   error
}

// Ask runs gapready with these arguments on each node that has a question, and returns an Answer for each.
// The command reads its question from standard input and prints its answer, both as JSON.
// A question may hold passwords: it is on no command line, and in no file that another user can read.
func Ask[Q, A any](ctx context.Context, f *Fleet, arguments []string, questions map[string]Q) (map[string]Answer[A], error) {
	own, answers := map[string]share{}, map[string]Answer[A]{}
	for host, question := range questions {
		input, err := json.Marshal(question)
		if err != nil {
			return nil, err
		}
		own[host] = share{input: input}
		answers[host] = Answer[A]{Err: errNoAnswer}
	}
	if len(own) == 0 {
		return answers, nil
	}
	_, err := f.runner.visit(ctx, job{
		arguments: arguments, own: own,
		take: func(host string, answer answer, err error) {
			reply := Answer[A]{Err: err}
			if err == nil {
				reply.Err = answer.decode(&reply.Value)
			}
			answers[host] = reply
		},
	})
	return answers, err
}

// decode reads the JSON that a command printed, unless it failed.
func (a answer) decode(into any) error {
	if a.status != exitOK {
		return a.complaint()
	}
	if err := json.Unmarshal([]byte(a.stdout), into); err != nil {
		return words.Errorf("cannot read its answer: %w", err)
	}
	return nil
}
