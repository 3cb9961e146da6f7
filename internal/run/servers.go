package run

import (
	"context"
	"encoding/json"
	"io"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/fleet"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/node/state"
	"github.com/gapready/gapready/internal/servers"
)

// AskServersCommand is the command that the controller runs on a node, to have it ask the site's servers.
const AskServersCommand = "ask-servers"

// AskServers is that command. It reads the questions and writes the answers, both as JSON.
func AskServers(ctx context.Context, in io.Reader, out io.Writer) error {
	var questions servers.Questions
	if json.NewDecoder(in).Decode(&questions) != nil {
		return words.Errorf("%s is run by gapready itself, which gives it JSON to read", AskServersCommand)
	}
	words.Speak(words.English) // the answers are facts
	return json.NewEncoder(out).Encode(questions.Ask(ctx, state.Runtimes))
}

// serverAnswers are kept from one look to the next, since no repair changes them.
type serverAnswers struct {
	pushes facts.ServerAnswers
	byNode map[string]facts.ServerAnswers
}

// askServers adds to a survey what the plan's registries and file servers answer the controller and each node.
// First it closes the gaps of the files that the nodes have already, since no server is needed for those.
func (s *session) askServers(ctx context.Context, survey *facts.Survey, plan *installer.Plan, gaps []need.Gap) error {
	if !s.options.probes() {
		plan.CountCopies(gaps, survey.Nodes) // a site file has the nodes' answers
		return nil
	}
	if err := s.addAnswers(ctx, survey.Nodes, servers.CopyQuestionsFor(plan, gaps, s.answers.byNode)); err != nil {
		return err
	}
	plan.CountCopies(gaps, survey.Nodes)
	for _, registry := range plan.Registries {
		_, isAnswered := s.answers.pushes.To(registry.PushQuestion())
		if !isAnswered && len(registry.Pushed) > 0 && registry.CanBeAsked() && !s.options.aboutNodesOnly() {
			s.answers.pushes = append(s.answers.pushes, servers.TestPush(ctx, registry))
		}
	}
	survey.Controller.Pushes = slices.Concat(s.answers.pushes, survey.Controller.Pushes)
	return s.addAnswers(ctx, survey.Nodes, servers.QuestionsFor(plan, gaps, survey.Nodes, s.answers.byNode))
}

// addAnswers puts the questions to the nodes, and gives each node all its answers so far.
func (s *session) addAnswers(ctx context.Context, nodes []*facts.Node, questions map[string]servers.Questions) error {
	if s.answers.byNode == nil {
		s.answers.byNode = map[string]facts.ServerAnswers{}
	}
	answers, err := s.askNodes(ctx, nodes, questions)
	addresses := map[string]string{}
	for _, node := range nodes {
		questions[node.Name].AddKnownAddresses(ctx, answers[node.Name], addresses)
		s.answers.byNode[node.Name] = append(s.answers.byNode[node.Name], answers[node.Name]...)
		if own := s.answers.byNode[node.Name]; len(own) > 0 {
			node.Servers = own
		}
	}
	return err
}

// askNodes returns the answers of the nodes that this run can reach: this machine, or those of the inventory.
func (s *session) askNodes(ctx context.Context, nodes []*facts.Node, questions map[string]servers.Questions) (map[string]facts.ServerAnswers, error) {
	answers, remote := map[string]facts.ServerAnswers{}, map[string]servers.Questions{}
	for _, node := range nodes {
		own, hasAny := questions[node.Name]
		switch {
		case !hasAny || node.Unreachable != "":
		case node.IsThisMachine():
			answers[node.Name] = own.Ask(ctx, state.Runtimes)
		case node.FromInventory:
			remote[node.Name] = own
		}
	}
	if len(remote) == 0 {
		return answers, nil
	}
	replies, err := fleet.Ask[servers.Questions, facts.ServerAnswers](ctx, s.fleet, []string{AskServersCommand}, remote)
	for name, reply := range replies {
		if answers[name] = reply.Value; reply.Err != nil {
			answers[name] = remote[name].Unanswered(reply.Err)
		}
	}
	return answers, err
}
