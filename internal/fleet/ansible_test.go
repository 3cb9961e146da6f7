package fleet

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer"
)

func TestWithoutAnsibleTheErrorShowsTheFactsRoute(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := gather(t, Request{Inventory: "a,b", Logins: installer.Inventory{NeedsAnsible: errors.New("no file")}}); err == nil || !strings.Contains(err.Error(), "gapready check --facts") {
		t.Errorf("got %v", err)
	}
}

func TestReason(t *testing.T) {
	for problem, want := range map[string]string{
		"Failed to connect to the host via ssh: Banner\r\nmore\r\nWarning: Permanently added 'a'\r\nroot@a: Permission denied (publickey,password).\r\n": "more root@a: Permission denied (publickey,password).",
		"Could not resolve hostname a ansible_ssh_pass=s3cr3t x: Name not known":                                                                         "Could not resolve hostname a ansible_ssh_pass=***",
		strings.Repeat("节", 200): strings.Repeat("节", 133) + "...",
		"\n":                     "the connection failed with no message",
	} {
		if got := reason(problem); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// A variable under [group] instead of [group:vars] becomes a host.
func TestAPasswordThatBecameAHostIsHidden(t *testing.T) {
	fakeAnsible(t, `echo '@gapready {"hosts": ["ansible_ssh_pass=s3cr3t"]}'`)
	result, err := gather(t, Request{Inventory: "a,"})
	rig.Must(t, err)
	if node := result.Nodes[0]; node.Name != "ansible_ssh_pass=***" || node.Unreachable == "" {
		t.Errorf("got %+v", node)
	}
}

func gather(t *testing.T, request Request) (Result, error) {
	fleet, err := Open(t.Context(), request)
	if err != nil {
		return Result{}, err
	}
	defer fleet.Close()
	return fleet.Gather(t.Context(), nil)
}

func fakeAnsible(t *testing.T, script string) {
	dir := t.TempDir()
	rig.Must(t, os.WriteFile(dir+"/ansible-playbook", []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	t.Setenv("PATH", dir+":/usr/bin:/bin")
}

// Whether or not it has listed its hosts by then, none of them may pass.
func TestAnAnsibleThatHangsIsEnded(t *testing.T) {
	fakeAnsible(t, `trap '' TERM; echo '@gapready {"hosts": ["a"]}'; sleep 600`)
	result, err := gather(t, Request{Inventory: "a,", silence: 300 * time.Millisecond})
	if !errors.Is(err, errStalled) && (len(result.Nodes) != 1 || result.Nodes[0].Unreachable != errStalled.Error()) {
		t.Errorf("got %+v and %v", result, err)
	}
}
