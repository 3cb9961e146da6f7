package fleet

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// roll is our side of the action plugin: it writes the plugin's task, and passes each host's reply on to the job.
type roll struct {
	job     job
	parcels parcels
	timeout time.Duration
	// dir is where the plugin saves what the hosts print.
	dir string

	started   bool
	hosts     []string
	heard     map[string]bool
	anyFailed bool
}

// reply is what the action plugin returns for a host: a File, or the code of a Problem.
type reply struct {
	File, Problem, Printed string
}

func (r *roll) writeTask(file string) error {
	data, err := json.Marshal(map[string]any{
		"parcels": r.parcels, "preambles": r.job.preambles(), "hosts": r.job.hosts, "seconds": r.timeout.Seconds(),
	})
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o600)
}

func (r *roll) take(event ansible.Event) {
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
	answer, err := r.read(reply)
	r.tell(event.Host, answer, err)
}

func (r *roll) tell(host string, answer answer, err error) {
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
func (r *roll) giveUp(cause error) {
	for _, host := range r.hosts {
		r.tell(host, answer{}, cause)
	}
}

func (r *roll) read(reply reply) (answer, error) {
	if reply.File == "" {
		return answer{}, r.problem(reply)
	}
	file := filepath.Join(r.dir, filepath.Base(reply.File))
	defer os.Remove(file)
	output, err := textfile.ReadRaw(rootfs.Live, file, facts.MaxFileSize)
	if err != nil {
		return answer{}, words.Errorf("cannot read its answer: %w", words.Cause(err))
	}
	return readAnswer(string(output))
}

// problem words one of the plugin's codes.
func (r *roll) problem(reply reply) error {
	switch reply.Problem {
	case "timeout":
		return timedOut(r.timeout)
	case "no-shell":
		return noShell(reply.Printed)
	case "status":
		status, _ := strconv.Atoi(reply.Printed)
		return silentFailure(status)
	case "arch":
		if _, err := r.parcels.pick(reply.Printed); err != nil {
			return err
		}
	}
	return errors.New(reason(reply.Printed))
}
