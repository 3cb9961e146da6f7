package fleet

import (
	_ "embed" // for the node's script
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/words"
)

// profileOnNode is where gapready on a node finds the manifest that was sent along.
const profileOnNode = "/proc/self/fd/0"

// The exit codes of gapready on a node.
const (
	exitOK       = 0
	exitNotReady = 1
	exitUnknown  = 3
)

const errNeedsRoot = words.Error("this needs root on the node; repeat it with --become")

//go:embed node.sh
var nodeScript string

// job is one gapready command for the nodes.
type job struct {
	arguments []string
	// ownArguments follow them, by host.
	ownArguments map[string][]string
	// hosts, unless empty, are the only ones to visit of those that the request selects.
	hosts []string
	// needsRoot keeps a repair from going into the journal of a user who cannot make it.
	needsRoot bool
	// take hears once of each host, and of one at a time: its answer, or why there is none.
	take func(host string, answer answer, err error)
}

func (j job) isFor(host string) bool { return len(j.hosts) == 0 || slices.Contains(j.hosts, host) }

// preambles go before the script of the hosts that have arguments of their own.
func (j job) preambles() map[string]string {
	preambles := map[string]string{}
	for host, arguments := range j.ownArguments {
		preambles[host] = fmt.Sprintf("gapready_own='%s'; ", octal(words.Command(arguments...)))
	}
	return preambles
}

// parcel is what a node of one arch is sent: the script as its command, and the binary as that command's input.
type parcel struct {
	Arch   string `json:"-"`
	Binary string `json:"binary"`
	Size   int64  `json:"-"`
	// Script is empty when the binary is not there.
	Script string `json:"script"`
}

// parcels are keyed by what `uname -sm` prints.
type parcels map[string]parcel

// pack makes a job's parcel for each arch.
func (r Request) pack(job job) (parcels, error) {
	own := r.Binary
	if own == "" {
		var err error
		own, err = os.Executable()
		if err != nil {
			return nil, words.Errorf("cannot find gapready's own binary: %w", err)
		}
	}
	profile, err := r.profile()
	if err != nil {
		return nil, err
	}
	packed := parcels{"Linux x86_64": {Arch: "amd64"}, "Linux aarch64": {Arch: "arm64"}}
	for uname, parcel := range packed {
		parcel.Binary = filepath.Join(filepath.Dir(own), "gapready-linux-"+parcel.Arch)
		if parcel.Arch == runtime.GOARCH {
			parcel.Binary = own
		}
		info, err := os.Stat(parcel.Binary)
		if err == nil && info.Mode().IsRegular() {
			parcel.Size = info.Size()
			parcel.Script = job.script(parcel.Size, string(profile))
		}
		packed[uname] = parcel
	}
	return packed, nil
}

// profile is as much of the manifest as a node needs.
func (r Request) profile() ([]byte, error) {
	packages := map[string]any{"moves": r.Moves}
	return yaml.Marshal(map[string]any{"schema": 1, "name": "leftovers", "leftovers": r.Leftovers, "packages": packages})
}

// pick returns the parcel for a node, or why none suits it.
func (p parcels) pick(uname string) (parcel, error) {
	picked, supported := p[uname]
	if !supported {
		return parcel{}, words.Errorf("the host is %s, and gapready runs on Linux x86_64 and aarch64", reason(uname))
	}
	if picked.Script == "" {
		return parcel{}, words.Errorf("the host is %s, so gapready for that arch is needed at %s", picked.Arch, picked.Binary)
	}
	return picked, nil
}

// script is node.sh on one line, with its variables set.
func (j job) script(size int64, profile string) string {
	arguments := words.Command(j.arguments...)
	lines := []string{fmt.Sprintf("size=%d; needs_root=%t; arguments='%s'; profile='%s';", size, j.needsRoot, octal(arguments), octal(profile))}
	for line := range strings.Lines(nodeScript) {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, " ")
}

// octal spells text for printf, so that none of it means anything to a shell on the way.
func octal(text string) string {
	var spelled strings.Builder
	for _, char := range []byte(text) {
		fmt.Fprintf(&spelled, `\%03o`, char)
	}
	return spelled.String()
}

// answer is how gapready ended on a node.
type answer struct {
	status         int
	stdout, stderr string
}

// readAnswer takes apart what node.sh printed. Login scripts may have printed around it.
func readAnswer(output string) (answer, error) {
	output = strings.ReplaceAll(output, "\r\n", "\n") // it may have passed through a terminal
	output, _, ended := strings.Cut(output, "\ngapready-end\n")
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
		return words.Errorf("no folder is writable, has room and lets programs run; tried %s", reason(detail))
	case "copy":
		return words.Errorf("cannot copy gapready to %s", reason(detail))
	}
	return words.Errorf("gapready arrived incomplete")
}
