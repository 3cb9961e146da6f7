package fleet

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// replies is our side of the action plugin in one play: it writes the plugin's task, and passes each host's reply on to the job.
type replies struct {
	runner *ansibleRunner
	job    job

	started   bool
	hosts     []string
	heard     map[string]bool
	anyFailed bool
}

// reply is what the action plugin returns for a host: a File in the workspace, or the code of a Problem.
type reply struct {
	File, Problem, Printed string
	// Hello is the line that the host printed between the two times, which are in microseconds.
	Hello         string
	Before, After int64
}

func (r *replies) writeTask(file string) error {
	// A host with no line of its own gets the common one, if there is one.
	own, common := map[string]string{}, ""
	for host, share := range r.job.own {
		own[host] = r.job.runLine(share)
	}
	if r.job.own == nil {
		common = r.job.runLine(share{})
	}
	data, err := json.Marshal(map[string]any{
		"script": script(), "payloads": r.runner.payloads, "own": own, "common": common, "kept": r.runner.kept,
		"seconds": r.runner.request.timeout().Seconds(),
	})
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o600)
}

func (r *replies) take(event ansible.Event) {
	if event.Host == "" {
		r.started = true
		r.hosts = event.Hosts
		return
	}
	var reply reply
	if event.Failed || json.Unmarshal(event.Answer, &reply) != nil {
		r.tell(event.Host, answer{}, errors.New(taskFailure(event.Message)))
		return
	}
	answer, err := r.read(event.Host, reply)
	r.tell(event.Host, answer, err)
}

func (r *replies) tell(host string, answer answer, err error) {
	if r.heard[host] {
		return
	}
	r.heard[host] = true
	if r.job.isFor(host) {
		r.anyFailed = r.anyFailed || err != nil
		r.job.take(host, answer, err)
	}
}

// giveUp is the end of every host that has not answered.
func (r *replies) giveUp(cause error) {
	for _, host := range r.hosts {
		r.tell(host, answer{}, cause)
	}
}

func (r *replies) read(host string, reply reply) (answer, error) {
	if reply.File == "" {
		return answer{}, r.problem(reply)
	}
	file := filepath.Join(r.runner.workspace.Dir, filepath.Base(reply.File))
	defer os.Remove(file)
	output, err := textfile.ReadRaw(rootfs.Live, file, facts.MaxFileSize)
	if err != nil {
		return answer{}, words.Errorf("cannot read its answer: %w", words.Cause(err))
	}
	if _, kept, found := strings.Cut(string(output), "\ngapready-kept "); found {
		kept, _, _ = strings.Cut(kept, "\n")
		pid, file, _ := strings.Cut(strings.TrimSpace(kept), " ")
		r.runner.kept[host] = "reuse " + escape(pid) + " " + escape(file) + "\n"
	}
	answer, err := readAnswer(string(output))
	answer.clock = readGreeting(reply.Hello, time.UnixMicro(reply.Before), time.UnixMicro(reply.After)).clock
	return answer, err
}

// problem words one of the plugin's codes.
func (r *replies) problem(reply reply) error {
	switch reply.Problem {
	case "timeout":
		return timedOut(r.runner.request.timeout())
	case "no-shell":
		return noShell(reply.Printed)
	case "status":
		status, _ := strconv.Atoi(reply.Printed)
		return silentFailure(status)
	case "proxy":
		return r.runner.proxyFailure(reply.Printed)
	case "arch":
		if _, err := r.runner.payloads.pick(reply.Printed); err != nil {
			return err
		}
	}
	return sshFailure(reply.Printed)
}
