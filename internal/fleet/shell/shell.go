// Package shell runs scripts on one node as KubeKey does: over SSH or on this machine, and as root through sudo.
package shell

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

const (
	// readyLine tells that the login scripts and sudo are done, and that what we send now reaches our script.
	readyLine = "gapready-ready"
	// passwordPrompt is ours, since sudo's own depends on the node's language.
	passwordPrompt = "gapready-password:"
	// maxPreamble bounds what login scripts and sudo may print.
	maxPreamble = 1 << 20
	// maxOutput has room for the largest facts.
	maxOutput = 128 << 20
)

// The reasons why a script did not run to its end.
const (
	ErrLost          = words.Error("the connection was lost")
	ErrNoPassword    = words.Error("sudo asks for a password, and the config has none for this host")
	ErrWrongPassword = words.Error("sudo does not accept this host's password")
)

// ExitError is a command that failed, or that ended before our script began. Printed may have a password in it.
type ExitError struct {
	Status  int
	Printed string
	// Began is false when a login script or sudo ended the command.
	Began bool
}

func (e *ExitError) Error() string {
	return words.Sprintf("a command on the host ended with status %d", e.Status)
}

// Shell is a login to one node. It ends with the context that it was opened with.
type Shell struct {
	start    func(command string, terminal bool) (*process, error)
	isRoot   bool
	password string
}

// process is a command that has been started.
type process struct {
	stdin  io.WriteCloser
	stdout *bufio.Reader
	// wait returns the exit status, and what the login printed to standard error.
	wait func() (status int, stderr string, err error)
}

// Run runs a script of one line as the login user, and returns what it printed.
func (s *Shell) Run(script string, input io.Reader) (string, error) {
	running, err := s.begin(sh(announced(script)), false)
	if err != nil {
		return "", err
	}
	return running.finish(input)
}

// RunAsRoot is Run through sudo, unless the login is root's.
func (s *Shell) RunAsRoot(script string, input *io.SectionReader) (string, error) {
	if s.isRoot {
		return s.Run(script, input)
	}
	running, err := s.begin(sudo(announced(script)), false)
	if _, refused := errors.AsType[*ExitError](err); refused {
		return s.runOnTerminal(script, input) // perhaps for requiretty, which sudo says in the node's language
	}
	if err != nil {
		return "", err
	}
	return running.finish(input)
}

// stagingScript keeps its input in a file for as long as its connection lasts, and prints the file's name.
const stagingScript = `file=$(mktemp) || exit; trap 'rm -f "$file"' EXIT; trap 'exit 1' HUP INT TERM PIPE; ` +
	`head -c %d >"$file" || exit; echo "$file"; cat`

// runOnTerminal passes the input through a file, since a terminal would alter it.
func (s *Shell) runOnTerminal(script string, input *io.SectionReader) (string, error) {
	staging, err := s.begin(sh(announced(fmt.Sprintf(stagingScript, input.Size()))), false)
	if err != nil {
		return "", err
	}
	_, _ = io.Copy(staging.stdin, input) // why it failed is in what the script prints
	line, _ := staging.stdout.ReadString('\n')
	if !strings.HasPrefix(line, "/") {
		_ = staging.stdin.Close()
		return "", staging.failure(line, true)
	}
	defer staging.finish(nil) //nolint:errcheck // it only removes the file now

	file := words.Quote(strings.TrimSuffix(line, "\n"))
	running, err := s.begin(sudo(announced("exec <"+file+"; "+script)), true)
	if err != nil {
		return "", err
	}
	return running.finish(nil)
}

func announced(script string) string { return "echo; echo " + readyLine + "; " + script }

// sh is the command for a script, whatever the user's login shell is.
func sh(script string) string { return words.Command("/bin/sh", "-c", "exec 2>&1; "+script) }

func sudo(script string) string {
	return sh(words.Command("exec", "sudo", "-H", "-S", "-p", passwordPrompt, "/bin/sh", "-c", script))
}

// begin starts a command and returns once its script has announced itself. It gives sudo the password if asked, and once only.
func (s *Shell) begin(command string, terminal bool) (*process, error) {
	running, err := s.start(command, terminal)
	if err != nil {
		return nil, err
	}
	for answered := false; ; answered = true {
		printed, mark := running.readToMark()
		switch {
		case mark == readyLine:
			return running, nil
		case mark == passwordPrompt && s.password == "":
			return nil, ErrNoPassword
		case mark == passwordPrompt && answered:
			return nil, ErrWrongPassword
		case mark == passwordPrompt:
			_, _ = io.WriteString(running.stdin, s.password+"\n") // the next read tells if the command is gone
		default:
			_ = running.stdin.Close()
			return nil, running.failure(printed, false)
		}
	}
}

// readToMark reads up to the ready line or the password prompt. With neither, the mark is empty.
func (p *process) readToMark() (printed, mark string) {
	var read []byte
	for len(read) < maxPreamble {
		char, err := p.stdout.ReadByte()
		if err != nil {
			break
		}
		if char == '\r' {
			continue
		}
		read = append(read, char)
		if bytes.HasSuffix(read, []byte("\n"+readyLine+"\n")) {
			return "", readyLine
		}
		if bytes.HasSuffix(read, []byte(passwordPrompt)) {
			return "", passwordPrompt
		}
	}
	return string(read), ""
}

// finish sends the input, if any, and reads the output to its end.
func (p *process) finish(input io.Reader) (string, error) {
	go func() {
		if input != nil {
			_, _ = io.Copy(p.stdin, input) // the script counts what arrives
		}
		_ = p.stdin.Close()
	}()
	output, err := textfile.ReadAll(p.stdout, maxOutput)
	if errors.Is(err, textfile.ErrTooLarge) {
		return "", words.Errorf("cannot read its answer: %w", err)
	}
	status, stderr, err := p.wait()
	if err != nil {
		return "", err
	}
	if status != 0 {
		return "", &ExitError{Status: status, Printed: stderr + string(output), Began: true}
	}
	return string(output), nil
}

// failure waits for a command that has not done its work.
func (p *process) failure(printed string, began bool) error {
	status, stderr, err := p.wait()
	if err != nil {
		return err
	}
	return &ExitError{Status: status, Printed: stderr + printed, Began: began}
}

// keepStart collects the start of a stream and drops the rest. The function that it returns waits for the stream's end.
func keepStart(stream io.Reader) func() string {
	kept := make(chan string, 1)
	go func() {
		start, _ := io.ReadAll(io.LimitReader(stream, maxPreamble))
		_, _ = io.Copy(io.Discard, stream)
		kept <- string(start)
	}()
	return func() string { return <-kept }
}
