package shell

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/gapready/gapready/internal/base/words"
)

// ConnectTimeout is how long a node has to accept the connection and show its host key. KubeKey allows as long.
const ConnectTimeout = 30 * time.Second

const errNoTerminal = words.Error("sudo refuses to run without a terminal, and the host gives none")

// Login is how to reach a node over SSH.
type Login struct {
	Address string
	Port    int
	User    string
	// Password is tried before the keys.
	Password, SudoPassword string
	Keys                   []ssh.Signer
	// Interactive also gives the password to a server that asks for it by keyboard-interactive, as sshpass does.
	Interactive bool
	Timeout     time.Duration
}

// Dial logs in. The node's host key is checked before anything else is sent. Ending the context closes the connection.
func Dial(ctx context.Context, login Login, hostKeys *HostKeys) (*Shell, error) {
	address := net.JoinHostPort(strings.ToLower(login.Address), strconv.Itoa(login.Port))
	dialer := net.Dialer{Deadline: time.Now().Add(login.Timeout)}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, words.Errorf("cannot connect to %s: %w", address, networkCause(err))
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	_ = conn.SetDeadline(dialer.Deadline) // fails only on a closed connection
	client, err := login.handshake(conn, address, hostKeys)
	if err != nil {
		return nil, err
	}
	start := func(command string, terminal bool) (*Process, error) {
		return startRemote(client, command, terminal, nil)
	}
	return &Shell{client: client, start: start, user: login.User, isRoot: login.User == "root", password: login.SudoPassword}, nil
}

// networkCause drops the address, which the message has already.
func networkCause(err error) error {
	if errno, found := errors.AsType[syscall.Errno](err); found {
		return errno
	}
	if opErr, found := errors.AsType[*net.OpError](err); found {
		return opErr.Err
	}
	return err
}

func (l Login) handshake(conn net.Conn, address string, hostKeys *HostKeys) (*ssh.Client, error) {
	var keyShown bool
	var keyRefused error
	config := &ssh.ClientConfig{
		User:              l.User,
		HostKeyAlgorithms: hostKeys.algorithms(address),
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if keyShown {
				return hostKeys.verify(address, key) // a later exchange of session keys
			}
			keyShown = true
			_ = conn.SetDeadline(time.Time{}) // an sshd that looks our address up in a dead DNS is slow from here on
			keyRefused = hostKeys.verify(address, key)
			return keyRefused
		},
	}
	if l.Password != "" {
		config.Auth = append(config.Auth, ssh.Password(l.Password))
	}
	if len(l.Keys) > 0 {
		config.Auth = append(config.Auth, ssh.PublicKeys(l.Keys...))
	}
	if l.Password != "" && l.Interactive {
		config.Auth = append(config.Auth, ssh.KeyboardInteractive(l.answerHiddenPrompt))
	}
	sshConn, channels, requests, err := ssh.NewClientConn(conn, address, config)
	_, networkFailed := errors.AsType[net.Error](err)
	switch {
	case err == nil:
		return ssh.NewClient(sshConn, channels, requests), nil
	case keyRefused != nil:
		return nil, keyRefused
	case !keyShown && errors.Is(err, os.ErrDeadlineExceeded):
		return nil, words.Errorf("%s accepted the connection, but did not answer as an SSH server within %g seconds", address, l.Timeout.Seconds())
	case !keyShown:
		return nil, words.Errorf("the SSH handshake with %s failed: %w", address, networkCause(err))
	case networkFailed || errors.Is(err, io.EOF):
		return nil, ErrLost
	case l.Password != "" && !l.Interactive && strings.Contains(err.Error(), "attempted methods [none]"):
		return nil, Refused(words.Errorf("%s takes no login by password. Set PasswordAuthentication yes in its sshd_config, or give the config a key", address))
	case l.Password != "":
		return nil, Refused(words.Errorf("permission denied: %s does not let %s in with the config's password", address, l.User))
	}
	return nil, Refused(words.Errorf("permission denied: %s does not let %s in with the key", address, l.User))
}

// answerHiddenPrompt gives the password to a single question whose answer is not shown.
func (l Login) answerHiddenPrompt(_, _ string, questions []string, shown []bool) ([]string, error) {
	if len(questions) == 1 && !shown[0] {
		return []string{l.Password}, nil
	}
	return make([]string, len(questions)), nil
}

// sessionError explains why a connection took no further command.
func sessionError(err error) error {
	if _, refused := errors.AsType[*ssh.OpenChannelError](err); refused {
		return Refused(words.Errorf("sshd refuses a further session on the connection. Raise MaxSessions in its sshd_config to the default, 10"))
	}
	return words.Errorf("cannot start a command: %w", err)
}

func startRemote(client *ssh.Client, command string, terminal bool, env map[string]string) (*Process, error) {
	session, err := client.NewSession()
	if err != nil {
		return nil, sessionError(err)
	}
	// The pipes fail only once a command has started.
	stdin, _ := session.StdinPipe()
	stdout, _ := session.StdoutPipe()
	stderrPipe, _ := session.StderrPipe()
	if terminal {
		const rows, columns = 50, 200
		if err := session.RequestPty("xterm", rows, columns, ssh.TerminalModes{ssh.ECHO: 0}); err != nil {
			_ = session.Close()
			if errors.Is(err, io.EOF) {
				return nil, ErrLost
			}
			return nil, errNoTerminal
		}
	}
	for name, value := range env {
		_ = session.Setenv(name, value) // sshd takes only what its AcceptEnv lists
	}
	if err := session.Start(command); err != nil {
		return nil, words.Errorf("cannot start a command: %w", ErrLost)
	}
	stderr := keepStart(stderrPipe)
	wait := func() (int, string, error) {
		err := session.Wait()
		if exit, exited := errors.AsType[*ssh.ExitError](err); exited {
			return exit.ExitStatus(), stderr(), nil
		}
		if err != nil {
			return 0, "", ErrLost
		}
		return 0, stderr(), nil
	}
	pace := func() { _, _ = session.SendRequest("keepalive@openssh.com", true, nil) } // any reply will do
	return &Process{stdin: stdin, stdout: bufio.NewReader(stdout), pace: pace, wait: wait}, nil
}
