package fleet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/fleet/shell"
	"github.com/gapready/gapready/internal/installer"
)

// defaultForks is how many nodes the built-in SSH works on at a time.
const defaultForks = 10

// sshRunner runs jobs over the built-in SSH.
type sshRunner struct {
	request  Request
	payloads payloads
	hostKeys *shell.HostKeys
	nodes    []*sshNode
}

// sshNode is a host, and the connection to it while there is one.
type sshNode struct {
	installer.Host
	// script is the running node.sh. hangUp ends it and the connection.
	script *shell.Process
	hangUp func()
	loaded bool
	// login is how the installer's own client would fare, once that was tried.
	login *facts.Login
}

func newSSHRunner(request Request, payloads payloads) (*sshRunner, error) {
	hosts, err := request.limitHosts()
	if err != nil {
		return nil, err
	}
	hostKeys, err := shell.LoadHostKeys(request.hostKeysFile(), request.AcceptNewHosts)
	if err != nil {
		return nil, err
	}
	runner := &sshRunner{request: request, payloads: payloads, hostKeys: hostKeys}
	for _, host := range hosts {
		runner.nodes = append(runner.nodes, &sshNode{Host: host})
	}
	return runner, nil
}

func (s *sshRunner) close() {
	for _, node := range s.nodes {
		node.disconnect()
	}
}

func (n *sshNode) disconnect() {
	if n.hangUp != nil {
		n.hangUp()
	}
	n.script, n.hangUp, n.loaded = nil, nil, false
}

func (s *sshRunner) visit(ctx context.Context, job job) ([]facts.Note, error) {
	nodes := slices.DeleteFunc(slices.Clone(s.nodes), func(node *sshNode) bool { return !job.isFor(node.Name) })
	var oneAtATime sync.Mutex
	done := 0
	job.progress.show(done, len(nodes))
	parallel.Each(cmp.Or(s.request.Forks, defaultForks), nodes, func(node *sshNode) {
		answer, err := s.runOn(ctx, node, job)
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		job.take(node.Name, answer, err)
		done++
		job.progress.show(done, len(nodes))
	})
	return s.request.Logins.Notes, ctx.Err()
}

// runOn runs a job on one node. After a failure, the next job connects anew.
func (s *sshRunner) runOn(ctx context.Context, node *sshNode, job job) (answer, error) {
	visiting, cancel := context.WithTimeout(ctx, s.request.timeout())
	defer cancel()
	explain := func(err error) error {
		node.disconnect()
		switch {
		case ctx.Err() != nil:
			return errNoAnswer
		case visiting.Err() != nil:
			return timedOut(s.request.timeout())
		}
		return node.commandError(err)
	}
	greeting, err := s.reach(visiting, node)
	if err != nil && node.Client != nil && visiting.Err() == nil && node.isRefusal(err) {
		return answer{}, notSentError{installerRefusedError{explain(err)}}
	}
	if err != nil {
		return answer{}, notSentError{explain(err)}
	}
	defer context.AfterFunc(visiting, node.hangUp)()
	if err := node.load(s.payloads, greeting.uname); err != nil {
		return answer{}, notSentError{explain(err)}
	}
	node.script.Send(strings.NewReader(job.runLine(job.own[node.Name])))
	output, err := node.script.ReadUntil(endMark)
	var reply answer
	if err == nil {
		reply, err = readAnswer(output)
	}
	if err != nil {
		return answer{}, explain(err)
	}
	reply.clock, reply.login = greeting.clock, node.login
	return reply, nil
}

// installerRefusedError is a login that failed as the installer's own will, since that has the same user, keys and passwords.
type installerRefusedError struct{ error }

func (e installerRefusedError) Unwrap() error { return e.error }

// isRefusal tells a node that turned a login or sudo down from one that is down, or whose host key is not known.
func (n *sshNode) isRefusal(err error) bool {
	_, refused := errors.AsType[shell.RefusedError](err)
	_, exited := errors.AsType[*shell.ExitError](err)
	ranNoCommand := exited && n.login == nil
	return refused || ranNoCommand || errors.Is(err, shell.ErrNoPassword) || errors.Is(err, shell.ErrWrongPassword)
}

// reach starts node.sh on the node, and leaves it running. It logs in, unless the connection of an earlier job still answers.
func (s *sshRunner) reach(ctx context.Context, node *sshNode) (greeting, error) {
	if node.script != nil {
		waiting, cancel := context.WithTimeout(ctx, shell.ConnectTimeout)
		defer cancel()
		if greeting, err := node.greet(waiting); err == nil {
			return greeting, nil
		}
		node.disconnect()
	}
	if err := ctx.Err(); err != nil {
		return greeting{}, err
	}
	connection, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	node.hangUp = hangUp
	defer context.AfterFunc(ctx, hangUp)()
	session, err := s.logIn(connection, node.Host)
	if err == nil && node.Client != nil && node.login == nil {
		node.login, err = s.tryClient(session, node)
	}
	if err == nil {
		node.script, err = session.Start(script(), *cmp.Or(node.Become, &s.request.Become))
	}
	if err != nil {
		return greeting{}, cmp.Or(node.sudoRefusal(), err)
	}
	return node.greet(ctx)
}

// sudoRefusal returns what sudo said when it refused the installer's own command, or nil.
func (n *sshNode) sudoRefusal() error {
	if n.login == nil {
		return nil
	}
	for _, problem := range n.login.Problems {
		if problem.Kind == facts.SudoRefuses {
			return shell.Refused(words.Errorf("`sudo -E` fails for %s: %s", n.User, problem.Printed))
		}
	}
	return nil
}

func (s *sshRunner) logIn(ctx context.Context, host installer.Host) (*shell.Shell, error) {
	if host.Local {
		return shell.Local(ctx, string(host.SudoPassword)), nil
	}
	keys, err := privateKeys(host, s.request.Dir)
	if err != nil {
		return nil, shell.Refused(err)
	}
	return shell.Dial(ctx, shell.Login{
		Address: host.Address, Port: host.Port, User: host.User, Keys: keys, Timeout: shell.ConnectTimeout,
		Password: string(host.Password), SudoPassword: string(host.SudoPassword), Interactive: host.Client == nil,
	}, s.hostKeys)
}

// tryClient does on the node what the installer's own SSH client will do.
func (s *sshRunner) tryClient(session *shell.Shell, node *sshNode) (*facts.Login, error) {
	login, err := session.TryAs(node.Client)
	if err != nil {
		return nil, err
	}
	for i, problem := range login.Problems {
		if problem.Printed != "" {
			login.Problems[i].Printed = reason(node.hidePasswords(problem.Printed))
		}
	}
	if node.Client.LiteralKeyFile && !node.Local && node.Key == "" && strings.HasPrefix(node.KeyFile, "~/") {
		login.Problems = append(login.Problems, facts.LoginProblem{Kind: facts.KeyPath, Config: inventoryKey(s.request.Inventory), Home: expandHome("~/")})
	}
	return login, nil
}

func (n *sshNode) greet(ctx context.Context) (greeting, error) {
	defer context.AfterFunc(ctx, n.hangUp)()
	before := time.Now()
	n.script.Send(strings.NewReader("hello\n"))
	output, err := n.script.ReadUntil(endMark)
	output = strings.TrimSuffix(output, endMark)
	return readGreeting(output[strings.LastIndex(output, "\n")+1:], before, time.Now()), err
}

// load sends the binary, unless the node has it. The reply to the next command tells if it did not arrive.
func (n *sshNode) load(payloads payloads, uname string) error {
	if n.loaded {
		return nil
	}
	payload, err := payloads.pick(uname)
	if err != nil {
		return err
	}
	binary, err := os.Open(payload.Binary)
	if err != nil {
		return words.Errorf("cannot open %s: %w", payload.Binary, words.Cause(err))
	}
	defer binary.Close()
	info, err := binary.Stat()
	if err != nil {
		return words.Errorf("cannot open %s: %w", payload.Binary, words.Cause(err))
	}
	n.script.Send(io.MultiReader(strings.NewReader("load "+strconv.FormatInt(info.Size(), 10)+"\n"), io.LimitReader(binary, info.Size())))
	n.loaded = true
	return nil
}

// commandError explains a command that failed, by what it printed.
func (n *sshNode) commandError(err error) error {
	exit, exited := errors.AsType[*shell.ExitError](err)
	if !exited {
		return err
	}
	printed := n.hidePasswords(exit.Printed)
	switch {
	case exit.Status == 0:
		return noShell(printed)
	case strings.TrimSpace(printed) == "":
		return silentFailure(exit.Status)
	}
	return errors.New(reason(printed))
}

// hidePasswords masks the node's passwords in what a terminal or a login script may have echoed.
func (n *sshNode) hidePasswords(printed string) string {
	for _, password := range []string{string(n.Password), string(n.SudoPassword)} {
		if password != "" {
			printed = strings.ReplaceAll(printed, password, "***")
		}
	}
	return printed
}
