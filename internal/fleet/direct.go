package fleet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/fleet/shell"
	"github.com/gapready/gapready/internal/installer"
)

// defaultForks is how many nodes are visited at a time without Ansible.
const defaultForks = 10

// visitDirectly runs a job on the hosts of a KubeKey config, logging in as kk does.
func (r Request) visitDirectly(ctx context.Context, job job) error {
	hosts, err := r.limitHosts()
	if err != nil {
		return err
	}
	hosts = slices.DeleteFunc(hosts, func(host installer.Host) bool { return !job.isFor(host.Name) })
	parcels, err := r.pack(job)
	if err != nil {
		return err
	}
	hostKeys, err := shell.LoadHostKeys(r.NewHosts.known())
	if err != nil {
		return err
	}
	hostKeys.AcceptNew = r.NewHosts != nil
	courier := courier{parcels: parcels, preambles: job.preambles(), hostKeys: hostKeys, become: r.Become}

	var oneAtATime sync.Mutex
	done := 0
	r.progress(done, len(hosts))
	parallel.Each(cmp.Or(r.Forks, defaultForks), hosts, func(host installer.Host) {
		visiting, hangUp := context.WithTimeout(ctx, r.timeout())
		defer hangUp()
		answer, err := courier.deliver(visiting, host)
		if ctx.Err() != nil {
			return
		}
		if err != nil && visiting.Err() != nil {
			err = timedOut(r.timeout())
		}
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		job.take(host.Name, answer, err)
		done++
		r.progress(done, len(hosts))
	})
	r.NewHosts.add(hostKeys.Accepted())
	return ctx.Err()
}

// courier does over our own logins what the action plugin does over Ansible's.
type courier struct {
	parcels   parcels
	preambles map[string]string
	hostKeys  *shell.HostKeys
	become    bool
}

func (c courier) deliver(ctx context.Context, host installer.Host) (answer, error) {
	node, err := c.logIn(ctx, host)
	if err != nil {
		return answer{}, err
	}
	uname, err := node.Run("uname -sm", nil)
	if err != nil {
		return answer{}, commandError(err, host)
	}
	parcel, err := c.parcels.pick(strings.TrimSpace(uname))
	if err != nil {
		return answer{}, err
	}
	binary, err := os.Open(parcel.Binary)
	if err != nil {
		return answer{}, words.Errorf("cannot open %s: %w", parcel.Binary, words.Cause(err))
	}
	defer binary.Close()
	run := node.RunAsRoot
	if !*cmp.Or(host.Become, &c.become) {
		run = func(script string, input *io.SectionReader) (string, error) { return node.Run(script, input) }
	}
	output, err := run(c.preambles[host.Name]+parcel.Script, io.NewSectionReader(binary, 0, parcel.Size))
	if err != nil {
		return answer{}, commandError(err, host)
	}
	return readAnswer(output)
}

func (c courier) logIn(ctx context.Context, host installer.Host) (*shell.Shell, error) {
	if host.Local {
		return shell.Local(ctx, string(host.SudoPassword)), nil
	}
	dir, _ := os.Getwd()
	keys, err := privateKeys(host, dir)
	if err != nil {
		return nil, err
	}
	login := shell.Login{Address: host.Address, Port: host.Port, User: host.User, Password: string(host.Password), SudoPassword: string(host.SudoPassword), Keys: keys}
	return shell.Dial(ctx, login, c.hostKeys)
}

// commandError explains a command that failed, by what it printed.
func commandError(err error, host installer.Host) error {
	exit, exited := errors.AsType[*shell.ExitError](err)
	if !exited {
		return err
	}
	printed := hidePassword(hidePassword(exit.Printed, string(host.Password)), string(host.SudoPassword))
	switch {
	case exit.Status == 0:
		return noShell(printed)
	case strings.TrimSpace(printed) == "":
		return silentFailure(exit.Status)
	}
	return errors.New(reason(printed))
}

// hidePassword is for what a terminal or a login script may have echoed.
func hidePassword(printed, password string) string {
	if password == "" {
		return printed
	}
	return strings.ReplaceAll(printed, password, "***")
}
