package shell

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
)

const (
	// rootLine is what the command prints that sudo is asked to run.
	rootLine = "gapready-root"
	// promptPause is how long sudo must stay silent in the middle of a line for that line to be a prompt.
	promptPause = time.Second
)

// trial is one try of an installer's own SSH client on a node.
type trial struct {
	*Shell
	as    *installer.Client
	login facts.Login
}

// TryAs does what an installer's own SSH client does after it has connected, with a command that changes nothing.
// The Printed of a problem may have a password in it. An error means that gapready cannot work on the node either.
func (s *Shell) TryAs(client *installer.Client) (*facts.Login, error) {
	t := trial{Shell: s, as: client, login: facts.Login{User: s.user}}
	if s.client == nil {
		return &t.login, t.tryLocalSudo()
	}
	if err := t.trySFTP(); err != nil {
		return nil, err
	}
	if len(t.login.Problems) > 0 {
		if err := t.tryCommand(); err != nil {
			return nil, err
		}
	}
	shell, err := t.findShell()
	if err != nil {
		return nil, err
	}
	if path.Base(shell) == "bash" {
		s.rootShell = shell
	} else if err := t.tryBash(shell); err != nil {
		return nil, err
	}
	return &t.login, t.tryTerminal(shell)
}

// note adds a problem, unless there is one of its kind.
func (t *trial) note(kind facts.LoginProblemKind, printed string) {
	if !slices.ContainsFunc(t.login.Problems, func(problem facts.LoginProblem) bool { return problem.Kind == kind }) {
		t.login.Problems = append(t.login.Problems, facts.LoginProblem{Kind: kind, Printed: strings.TrimSpace(printed)})
	}
}

// tryLocalSudo tests sudo as a client does that treats the host as this machine. It gives sudo the password whatever the prompt.
func (t *trial) tryLocalSudo() error {
	running, err := t.begin(t.sudo(announced(":"), "-kE"), false)
	if err == nil {
		_, _, err = running.wait()
	}
	if refusal, refused := errors.AsType[*ExitError](err); refused {
		t.note(facts.SudoRefuses, refusal.Printed)
		return nil
	}
	return err
}

// trySFTP sends the first packet of the protocol, SSH_FXP_INIT, to which a server replies with SSH_FXP_VERSION.
func (t *trial) trySFTP() error {
	const fxpInit, fxpVersion, version, maxPacket = 1, 2, 3, 256 << 10
	session, err := t.client.NewSession()
	if err != nil {
		return sessionError(err)
	}
	defer session.Close()
	// The pipes fail only once a command has started.
	stdin, _ := session.StdinPipe()
	stdout, _ := session.StdoutPipe()
	var reply []byte
	if session.RequestSubsystem("sftp") == nil {
		_, _ = stdin.Write([]byte{0, 0, 0, 5, fxpInit, 0, 0, 0, version}) // the reply tells if it arrived
		reply, _ = io.ReadAll(io.LimitReader(stdout, 5))
	}
	switch {
	case len(reply) == 0:
		t.note(facts.NoSFTP, "")
	case len(reply) < 5 || reply[4] != fxpVersion || binary.BigEndian.Uint32(reply) > maxPacket:
		_ = stdin.Close()
		rest, _ := io.ReadAll(io.LimitReader(stdout, maxPreamble))
		text, _, _ := bytes.Cut(append(reply, rest...), []byte{0})
		t.note(facts.ShellOutput, string(text))
	}
	return nil
}

// tryCommand tells an account that runs no command at all, as when its password has expired. On a terminal that one would wait for input.
func (t *trial) tryCommand() error {
	running, err := t.begin(sh(announced(":")), false)
	if err == nil {
		_, _, err = running.wait()
	}
	return err
}

// findShell returns the shell that the client has sudo run.
func (t *trial) findShell() (string, error) {
	if t.as.Shell != "" {
		return t.as.Shell, nil
	}
	running, err := startRemote(t.client, "echo $SHELL", false, nil)
	if err != nil {
		return "", err
	}
	_ = running.stdin.Close()
	stdout, _ := io.ReadAll(io.LimitReader(running.stdout, maxPreamble))
	_, stderr, err := running.wait()
	output := strings.TrimSpace(stderr + string(stdout))
	if strings.HasPrefix(output, "/") && len(strings.Fields(output)) == 1 {
		return output, err
	}
	if output != "" {
		t.note(facts.ShellOutput, output[:max(0, strings.LastIndex(output, "\n"))])
	}
	return "/bin/bash", err
}

// tryBash asks whether a shell of another name is bash, as sh is on RPM systems. The client's scripts need it.
func (t *trial) tryBash(shell string) error {
	running, err := startRemote(t.client, words.Command(shell, "-c", `test -n "$BASH_VERSION"`), false, nil)
	if err != nil {
		return err
	}
	status, _, err := running.wait()
	if err == nil && status != 0 {
		t.note(facts.NoBash, shell)
	}
	return err
}

// tryTerminal runs sudo as the client does. -k keeps an earlier password, which the installer cannot count on, from hiding the prompt.
func (t *trial) tryTerminal(shell string) error {
	command := "echo " + readyLine + "; " + t.as.Preamble + words.Command("sudo", "-k", "-E", shell, "-c", "echo "+rootLine)
	running, err := startRemote(t.client, command, true, t.as.Env)
	if errors.Is(err, errNoTerminal) {
		t.note(facts.NoTerminal, "")
		return nil
	}
	if err != nil {
		return err
	}
	before, err := running.ReadUntil(readyLine + "\n")
	if err != nil {
		return err
	}
	if before = strings.TrimSuffix(before, readyLine+"\n"); strings.TrimSpace(before) != "" {
		t.note(facts.ShellOutput, before)
	}
	printed, err := t.answerSudo(running)
	if err != nil {
		return err
	}
	status, _, err := running.wait()
	if err == nil && (status != 0 || !strings.Contains(printed, rootLine)) {
		t.note(facts.SudoRefuses, printed)
	}
	return err
}

// answerSudo reads the output to its end, and returns what follows the prompt. It gives the password once, also at a prompt
// that the client would not answer: hanging up there would count as a failed login.
func (t *trial) answerSudo(running *Process) (string, error) {
	stop := make(chan struct{})
	defer close(stop)
	chunks := readChunks(running.stdout, stop)
	var printed, prompt string
	for {
		line := printed[strings.LastIndex(printed, "\n")+1:]
		var pause <-chan time.Time
		switch {
		case t.as.IsPrompt(line):
			pause = time.After(0)
		case strings.TrimSpace(line) != "":
			pause = time.After(promptPause)
		}
		select {
		case chunk, more := <-chunks:
			if !more {
				t.notePrompt(prompt, printed)
				return printed, nil
			}
			printed += chunk
		case <-pause:
			switch {
			case t.password == "":
				return "", ErrNoPassword
			case prompt != "":
				return "", ErrWrongPassword
			}
			prompt, printed = line, ""
			running.Send(strings.NewReader(t.password + "\n"))
		}
	}
}

// notePrompt records whether sudo asked for a password. prompt is the line that was answered, and after is what followed. sudo
// ends the line of a real prompt once it has the password.
func (t *trial) notePrompt(prompt, after string) {
	t.login.SudoAsks = prompt != "" && strings.HasPrefix(strings.TrimLeft(after, "*\b \r"), "\n")
	if t.login.SudoAsks && !t.as.IsPrompt(prompt) {
		t.note(facts.SudoPrompt, prompt)
	}
}

// readChunks passes on the start of a stream as it arrives, until stop is closed.
func readChunks(stream io.Reader, stop <-chan struct{}) <-chan string {
	chunks := make(chan string)
	go func() {
		defer close(chunks)
		limited, buffer := io.LimitReader(stream, maxPreamble), make([]byte, 4096)
		for {
			count, err := limited.Read(buffer)
			select {
			case chunks <- string(buffer[:count]):
			case <-stop:
				return
			}
			if err != nil {
				return
			}
		}
	}()
	return chunks
}
