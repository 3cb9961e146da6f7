package fleet

import (
	_ "embed" // for the node's script
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/manifests"
)

// profileOnNode is where gapready on a node finds the manifest that was sent along.
const profileOnNode = "/proc/self/fd/0"

// The exit codes of gapready on a node.
const (
	exitOK       = 0
	exitNotReady = 1
	exitUnknown  = 3
)

// endMark ends each of node.sh's replies.
const endMark = "\ngapready-end\n"

const errNeedsRoot = words.Error("this needs root on the node; repeat it with --become")

//go:embed node.sh
var nodeScript string

// job is one gapready command for the nodes.
type job struct {
	arguments []string
	// input is the command's standard input.
	input []byte
	// own, unless nil, has the only hosts to visit of those that the request selects.
	own map[string]share
	// needsRoot keeps a repair from going into the journal of a user who cannot make it.
	needsRoot bool
	progress  Progress
	// take hears once of each host, and of one at a time: its answer, or why there is none.
	take func(host string, answer answer, err error)
}

// share is what one host gets after the job's common arguments and input.
type share struct {
	arguments []string
	input     []byte
}

func (j job) isFor(host string) bool {
	_, listed := j.own[host]
	return listed || j.own == nil
}

// runLine is the command that has node.sh run the job.
func (j job) runLine(own share) string {
	arguments := words.Command(slices.Concat(j.arguments, own.arguments)...)
	return fmt.Sprintf("run %t %s %s\n", j.needsRoot, escape(arguments), escape(string(j.input)+string(own.input)))
}

// escape spells text as one word for printf's %b.
func escape(text string) string {
	var spelled strings.Builder
	for _, char := range []byte(text) {
		if char <= ' ' || char > '~' || char == '\\' {
			fmt.Fprintf(&spelled, `\0%03o`, char)
		} else {
			spelled.WriteByte(char)
		}
	}
	return spelled.String()
}

// script is node.sh on one line.
func script() string {
	var lines []string
	for line := range strings.Lines(nodeScript) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, " ")
}

// profile is as much of the manifest as a node needs.
func (r Request) profile(moves []manifests.Moved) ([]byte, error) {
	return yaml.Marshal(map[string]any{"schema": 1, "name": "leftovers", "leftovers": r.Leftovers, "packages": map[string]any{"moves": moves}})
}

// greeting is a node's reply to "hello".
type greeting struct {
	uname string
	clock *facts.Clock
}

// readGreeting parses the line that a node printed between two times of ours, and works out the node's clock offset.
func readGreeting(line string, before, after time.Time) greeting {
	stamp, uname, _ := strings.Cut(strings.TrimSpace(line), " ")
	seconds, err := strconv.ParseFloat(stamp, 64)
	if err != nil {
		return greeting{uname: strings.TrimSpace(line)}
	}
	half := after.Sub(before) / 2
	ahead := seconds - float64(before.Add(half).UnixMicro())/1e6
	return greeting{uname, &facts.Clock{AheadSeconds: math.Round(ahead*1000) / 1000, ErrorSeconds: math.Ceil(half.Seconds()*1000+1) / 1000}}
}

// answer is how gapready ended on a node, and what the visit itself showed.
type answer struct {
	status         int
	stdout, stderr string
	clock          *facts.Clock
	login          *facts.Login
}

// readAnswer parses what node.sh printed. Login scripts may have printed around it.
func readAnswer(output string) (answer, error) {
	output = strings.ReplaceAll(output, "\r\n", "\n") // it may have passed through a terminal
	output, _, ended := strings.Cut(output, endMark)
	_, failure, failed := strings.Cut(output, "\ngapready-failed ")
	if failed {
		code, detail, _ := strings.Cut(failure, "\n")
		return answer{}, scriptError(code, detail)
	}
	_, rest, _ := strings.Cut(output, "\ngapready-begin\n")
	stdout, rest, _ := strings.Cut(rest, "\ngapready-status ")
	digits, stderr, _ := strings.Cut(rest, "\n")
	status, err := strconv.Atoi(digits)
	if err != nil || !ended {
		return answer{}, words.Errorf("its answer was cut short")
	}
	return answer{status: status, stdout: stdout, stderr: stderr}, nil
}

// scriptError words one of node.sh's codes.
func scriptError(code, detail string) error {
	switch code {
	case "root":
		return errNeedsRoot
	case "folder":
		return words.Errorf("no folder is writable, has free space and allows running programs; tried %s", reason(detail))
	case "copy":
		return words.Errorf("cannot copy gapready to %s", reason(detail))
	}
	return words.Errorf("the copy of gapready on the node is incomplete")
}

// notSentError is a failure before a node was given the job, which thus changed nothing there.
type notSentError struct{ error }

func (e notSentError) Unwrap() error { return e.error }
