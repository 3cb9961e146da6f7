// Package servers asks the site's registries, file servers and nodes from the machines that will use them, with the settings
// that the installer and the container runtimes will have. It leaves every server as it was.
package servers

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock/images"
)

// atOnce is how many servers one machine asks at a time, and how many projects of one server.
const atOnce = 8

// Questions are what one node is to ask. They hold passwords, so they are sent to the node and never stored.
type Questions struct {
	Pulls       []PullQuestion
	Files       []installer.FileServer
	Connections []installer.Connection
	Copies      []installer.NodeCopy
}

// PullQuestion adds to a pull what its JSON would hide, and the certificates that the installer will copy to the node.
type PullQuestion struct {
	installer.Pull
	Password     string
	Certificates images.Certificates
}

// QuestionsFor returns the questions for each of the nodes that has any to ask. It leaves out those that a node has answered.
func QuestionsFor(plan *installer.Plan, gaps []need.Gap, nodes []*facts.Node, answered map[string]facts.ServerAnswers) map[string]Questions {
	all := map[string]Questions{}
	add := func(names []string, question string, add func(*Questions)) {
		for _, node := range names {
			if _, isAnswered := answered[node].To(question); !isAnswered {
				questions := all[node]
				add(&questions)
				all[node] = questions
			}
		}
	}
	for _, pull := range plan.Pulls() {
		question := pullQuestion(pull)
		add(pull.Nodes, pull.Question, func(q *Questions) { q.Pulls = append(q.Pulls, question) })
	}
	for _, server := range plan.FileServers(gaps) {
		question := server
		question.Nodes = nil
		add(server.Nodes, server.Question, func(q *Questions) { q.Files = append(q.Files, question) })
	}
	for _, node := range nodes {
		for _, connection := range plan.ConnectionsOf(node) {
			add([]string{node.Name}, connection.Question(), func(q *Questions) { q.Connections = append(q.Connections, connection) })
		}
	}
	return all
}

func pullQuestion(pull installer.Pull) PullQuestion {
	question := PullQuestion{Pull: pull, Password: string(pull.Pull.Password)}
	question.Nodes, question.Pushed, question.Push, question.Lines = nil, nil, installer.Access{}, installer.RegistryLines{}
	if access := &question.Registry.Pull; access.Copied {
		// What cannot be read is not copied, and the node then shows whether it does without.
		question.Certificates, _ = images.ReadCertificates(installer.Access{CAFiles: access.CAFiles, CertFile: access.CertFile, KeyFile: access.KeyFile})
		access.CAFiles, access.CertFile, access.KeyFile = nil, "", ""
	}
	return question
}

// Unanswered returns the answers of a node that could not be asked.
func (q Questions) Unanswered(cause error) (answers facts.ServerAnswers) {
	for _, pull := range q.Pulls {
		answers = append(answers, facts.ServerAnswer{Question: pull.Question, Outcome: facts.NotTested, Cause: cause.Error()})
	}
	for _, server := range q.Files {
		answers = append(answers, facts.ServerAnswer{Question: server.Question, Outcome: facts.NotTested, Cause: cause.Error()})
	}
	for _, connection := range q.Connections {
		answers = append(answers, facts.ServerAnswer{Question: connection.Question(), Outcome: facts.NotTested, Cause: cause.Error()})
	}
	return answers
}

// Ask puts the questions to the servers from this machine. runtimes returns its container runtimes.
func (q Questions) Ask(ctx context.Context, runtimes func(context.Context) []facts.Runtime) facts.ServerAnswers {
	var installed []facts.Runtime
	if slices.ContainsFunc(q.Pulls, func(pull PullQuestion) bool { return pull.KeepsRunningRuntime }) {
		installed = runtimes(ctx)
	}
	return slices.Concat(
		parallel.Map(atOnce, q.Pulls, func(pull PullQuestion) facts.ServerAnswer {
			return withDeadline(ctx, pull.Question, func(ctx context.Context) facts.ServerAnswer { return pull.ask(ctx, installed) })
		}),
		parallel.Map(atOnce, q.Files, func(server installer.FileServer) facts.ServerAnswer {
			return withDeadline(ctx, server.Question, func(ctx context.Context) facts.ServerAnswer { return askFileServer(ctx, server) })
		}),
		tryConnections(ctx, q.Connections),
		findCopies(ctx, q.Copies),
	)
}

func withDeadline(ctx context.Context, question string, ask func(context.Context) facts.ServerAnswer) facts.ServerAnswer {
	ctx, cancel := context.WithTimeout(ctx, images.ServerDeadline)
	defer cancel()
	answer := ask(ctx)
	answer.Question = question
	return answer
}

// askFileServer starts to download the sample. Without one, any answer will do, since many servers hide their top.
func askFileServer(ctx context.Context, server installer.FileServer) facts.ServerAnswer {
	client := web.New(web.Options{
		Attempts: 2, IdleTimeout: images.IdleTimeout, Deadline: web.ProbeDeadline, TLS: &tls.Config{InsecureSkipVerify: server.SkipVerify},
		Proxy: func(*http.Request) (*url.URL, error) { return nil, nil }, Avoids: images.IsPublic,
	})
	defer client.Close()
	response, err := client.Do(ctx, http.MethodGet, cmp.Or(server.Sample, server.Origin+"/"), nil)
	if err != nil {
		return answerOf(images.Cause(err))
	}
	defer response.Body.Close()
	status := web.StatusOf(response)
	switch {
	case server.Sample == "", status.Code == http.StatusOK:
		return answerOf(nil)
	case status.RedirectsTo != "":
		return answerOf(&images.PublicError{Host: status.RedirectsTo})
	case status.Code == http.StatusForbidden: // most often for the node's address, and not for the login
		return facts.ServerAnswer{Outcome: facts.RequestFailed, Cause: status.Error()}
	}
	return answerOf(status)
}

// answerOf names the outcome of a request. err has been through images.Cause.
func answerOf(err error) facts.ServerAnswer {
	if err == nil {
		return facts.ServerAnswer{Outcome: facts.Accepted}
	}
	answer := facts.ServerAnswer{Outcome: facts.RequestFailed, Cause: err.Error()}
	status, hasStatus := errors.AsType[*web.StatusError](err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	switch {
	case is[*net.DNSError](err):
		answer.Outcome = facts.UnknownName
	case is[*images.FileError](err):
		answer.Outcome = facts.BadCertificateFile
	case is[*images.PublicError](err):
		answer.Outcome = facts.LeadsToInternet
	case is[x509.UnknownAuthorityError](err), is[x509.SystemRootsError](err):
		answer.Outcome = facts.UnknownCA
	case is[*tls.CertificateVerificationError](err):
		answer.Outcome = facts.BadCertificate
	case errors.Is(err, http.ErrSchemeMismatch):
		answer.Outcome = facts.SpeaksHTTP
	case errors.Is(err, images.ErrSpeaksHTTPS):
		answer.Outcome = facts.SpeaksHTTPS
	case errors.Is(err, images.ErrNotRegistry):
		answer.Outcome = facts.NotRegistry
	case images.IsDenied(err):
		answer.Outcome = facts.LoginRefused
	case hasStatus && status.Code == http.StatusTooManyRequests:
		answer.Outcome = facts.NotTested
	case errors.Is(err, images.ErrTimeout), isNetwork && network.Op == "dial":
		answer.Outcome = facts.ServerDown
		if call, found := errors.AsType[*os.SyscallError](err); found {
			answer.Cause = call.Err.Error() // "connection refused", without the address again
		}
	}
	return answer
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// AddKnownAddresses notes the controller's address for each name that a node could not resolve.
func (q Questions) AddKnownAddresses(ctx context.Context, answers facts.ServerAnswers, known map[string]string) {
	hosts := map[string]string{}
	for _, pull := range q.Pulls {
		hosts[pull.Question] = (&url.URL{Host: pull.Host}).Hostname()
	}
	for _, server := range q.Files {
		if origin, err := url.Parse(server.Origin); err == nil {
			hosts[server.Question] = origin.Hostname()
		}
	}
	for i, answer := range answers {
		if answer.Outcome != facts.UnknownName {
			continue
		}
		host, isServer := hosts[answer.Question]
		if !isServer {
			continue
		}
		if _, isKnown := known[host]; !isKnown {
			known[host] = ""
			for _, address := range slices.Backward(resolve(ctx, host)) {
				if !address.IsLoopback() {
					known[host] = address.String()
				}
			}
		}
		answers[i].KnownAddress = known[host]
	}
}
