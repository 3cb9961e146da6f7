// Package shell runs scripts on one node: over SSH or on this machine, and as root through sudo.
package shell

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/gapready/gapready/internal/base/words"
)

const (
	// readyLine tells that the login scripts and sudo are done, and that what we send now reaches our script.
	readyLine = "gapready-ready"
	// passwordPrompt is ours, since sudo's own depends on the node's language.
	passwordPrompt = "gapready-password:"
	// maxPreamble bounds what login scripts and sudo may print.
	maxPreamble = 1 << 20
	// burst is how much is sent before sshd may catch up. sshd copies its whole backlog for each packet, which slows a busy node.
	burst = 256 << 10
	// maxOutput has room for the largest facts.
	maxOutput = 128 << 20
)

// The reasons why a script did not run to its end.
const (
	ErrLost          = words.Error("the connection was lost")
	ErrNoPassword    = words.Error("sudo asks for a password, and the config has none for this host")
	ErrWrongPassword = words.Error("sudo does not accept this host's password")
)

// RefusedError is a login that the node turned down, or for which the config has no usable key.
type RefusedError struct{ error }

// Refused marks an error as a RefusedError.
func Refused(err error) error { return RefusedError{err} }

func (e RefusedError) Unwrap() error { return e.error }

// ExitError is a command that failed, or that ended before our script began. Printed may have a password in it.
type ExitError struct {
	Status  int
	Printed string
}

func (e *ExitError) Error() string {
	return words.Sprintf("a command on the host ended with status %d", e.Status)
}

// Shell is a login to one node. It ends with the context that it was opened with.
type Shell struct {
	// client is nil for this machine.
	client   *ssh.Client
	start    func(command string, terminal bool) (*Process, error)
	user     string
	isRoot   bool
	password string
	// rootShell is the shell that sudo is asked to run. sudoers may allow no other than the installer's.
	rootShell string
}

// Process is a command that has been started.
type Process struct {
	stdin  io.WriteCloser
	stdout *bufio.Reader
	// pace returns once the other side has taken what was sent.
	pace func()
	// wait returns the exit status, and what the login printed to standard error.
	wait func() (status int, stderr string, err error)
}

// Start starts a script of one line, as the login user or as root.
func (s *Shell) Start(script string, asRoot bool) (*Process, error) {
	if s.isRoot || !asRoot {
		return s.begin(sh(announced(script)), false)
	}
	running, err := s.begin(s.sudo(announced(script), "-H"), false)
	if _, refused := errors.AsType[*ExitError](err); refused {
		return s.startOnTerminal(script) // perhaps for requiretty, which sudo says in the node's language
	}
	return running, err
}

// relayScript makes a named pipe and prints its folder. After one line of input it removes both, and copies the rest into the pipe.
const relayScript = `dir=$(mktemp -d) || exit; trap 'rm -rf "$dir"' EXIT; trap 'exit 1' HUP INT TERM PIPE; ` +
	`mkfifo "$dir/input" || exit; exec 3<>"$dir/input"; echo "$dir"; read -r _ || exit; exec >"$dir/input" 3>&-; rm -rf "$dir"; exec cat`

// startOnTerminal starts a script on a terminal. Its input passes through a second command, since a terminal would alter it.
func (s *Shell) startOnTerminal(script string) (*Process, error) {
	relay, err := s.begin(sh(announced(relayScript)), false)
	if err != nil {
		return nil, err
	}
	dir, _ := relay.stdout.ReadString('\n')
	if !strings.HasPrefix(dir, "/") {
		return nil, relay.failure(dir)
	}
	pipe := words.Quote(strings.TrimSuffix(dir, "\n") + "/input")
	running, err := s.begin(s.sudo("exec <"+pipe+"; "+announced(script), "-H"), true)
	if err != nil {
		_ = relay.failure("") // waits until the pipe is removed
		return nil, err
	}
	running.stdin, running.pace = relay.stdin, relay.pace
	running.Send(strings.NewReader("\n"))
	return running, nil
}

func announced(script string) string { return "echo; echo " + readyLine + "; " + script }

// sh is the command for a script, whatever the user's login shell is.
func sh(script string) string { return words.Command("/bin/sh", "-c", "exec 2>&1; "+script) }

func (s *Shell) sudo(script, flags string) string {
	return sh(words.Command("exec", "sudo", flags, "-S", "-p", passwordPrompt, cmp.Or(s.rootShell, "/bin/sh"), "-c", script))
}

// begin starts a command and returns once its script has announced itself. It gives sudo the password if asked, and once only.
func (s *Shell) begin(command string, terminal bool) (*Process, error) {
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
			return nil, running.failure(printed)
		}
	}
}

// readToMark reads up to the ready line or the password prompt. With neither, the mark is empty.
func (p *Process) readToMark() (printed, mark string) {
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

// Send writes to the script's input. If that fails, ReadUntil tells why.
func (p *Process) Send(input io.Reader) {
	for {
		if _, err := io.CopyN(p.stdin, input, burst); err != nil {
			return
		}
		p.pace()
	}
}

// ReadUntil returns the script's output up to and with a mark that ends a line.
func (p *Process) ReadUntil(mark string) (string, error) {
	var output []byte
	for !bytes.HasSuffix(output, []byte(mark)) {
		line, err := p.stdout.ReadSlice('\n')
		output = append(output, line...)
		if bytes.HasSuffix(output, []byte("\r\n")) { // a terminal adds the \r
			output = append(output[:len(output)-2], '\n')
		}
		switch {
		case len(output) > maxOutput:
			return "", words.Errorf("its answer is larger than %s", words.Size(maxOutput))
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return "", p.failure(string(output))
		}
	}
	return string(output), nil
}

// failure waits for a command that has not done its work.
func (p *Process) failure(printed string) error {
	_ = p.stdin.Close()
	status, stderr, err := p.wait()
	if err != nil {
		return err
	}
	return &ExitError{Status: status, Printed: stderr + printed}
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
