package shell

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/gapready/gapready/internal/base/words"
)

// connectTimeout is KubeKey's own.
const connectTimeout = 30 * time.Second

// Login is how to reach a node over SSH.
type Login struct {
	Address string
	Port    int
	User    string
	// Password is tried before the keys.
	Password, SudoPassword string
	Keys                   []ssh.Signer
}

// Dial logs in. The node's host key is checked before anything else is sent. Ending the context closes the connection.
func Dial(ctx context.Context, login Login, hostKeys *HostKeys) (*Shell, error) {
	address := net.JoinHostPort(strings.ToLower(login.Address), strconv.Itoa(login.Port))
	dialer := net.Dialer{Timeout: connectTimeout}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, words.Errorf("cannot connect to %s: %w", address, networkCause(err))
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	client, err := login.handshake(conn, address, hostKeys)
	if err != nil {
		return nil, err
	}
	start := func(command string, terminal bool) (*process, error) { return startRemote(client, command, terminal) }
	return &Shell{start: start, isRoot: login.User == "root", password: login.SudoPassword}, nil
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
	sshConn, channels, requests, err := ssh.NewClientConn(conn, address, config)
	_, networkFailed := errors.AsType[net.Error](err)
	switch {
	case err == nil:
		return ssh.NewClient(sshConn, channels, requests), nil
	case keyRefused != nil:
		return nil, keyRefused
	case !keyShown:
		return nil, words.Errorf("cannot speak SSH with %s: %w", address, networkCause(err))
	case networkFailed || errors.Is(err, io.EOF):
		return nil, ErrLost
	case l.Password != "":
		return nil, words.Errorf("permission denied: %s does not let %s in with the config's password", address, l.User)
	}
	return nil, words.Errorf("permission denied: %s does not let %s in with the key", address, l.User)
}

func startRemote(client *ssh.Client, command string, terminal bool) (*process, error) {
	session, err := client.NewSession()
	if err != nil {
		return nil, words.Errorf("cannot start a command: %w", err)
	}
	// The pipes fail only once a command has started.
	stdin, _ := session.StdinPipe()
	stdout, _ := session.StdoutPipe()
	stderrPipe, _ := session.StderrPipe()
	if terminal {
		const rows, columns = 50, 200
		if err := session.RequestPty("dumb", rows, columns, ssh.TerminalModes{ssh.ECHO: 0}); err != nil {
			return nil, words.Errorf("sudo refuses to run without a terminal, and the host gives none: %w", err)
		}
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
	return &process{stdin: stdin, stdout: bufio.NewReader(stdout), wait: wait}, nil
}
