package cli_test

import (
	"errors"
	"os/exec"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/gapready/gapready/internal/dev/rig"
)

// scriptCommands are:
//
//	exits CODE PROGRAM ARG...   run a program that must end with that exit code
//	snapshot DIR                remember a tree
//	[!] unchanged DIR           compare a tree with its snapshot: types, modes, owners, links and contents
func scriptCommands() map[string]func(*testscript.TestScript, bool, []string) {
	return map[string]func(*testscript.TestScript, bool, []string){
		"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			code := 0
			err := ts.Exec(args[1], args[2:]...)
			if exit, exited := errors.AsType[*exec.ExitError](err); exited {
				code = exit.ExitCode()
			} else {
				ts.Check(err)
			}
			if strconv.Itoa(code) != args[0] {
				ts.Fatalf("exit code %d, want %s", code, args[0])
			}
		},
		"snapshot": func(ts *testscript.TestScript, _ bool, args []string) {
			snapshots(ts)[args[0]] = rig.Tree(testOf(ts), ts.MkAbs(args[0]))
		},
		"unchanged": func(ts *testscript.TestScript, negated bool, args []string) {
			before, taken := snapshots(ts)[args[0]]
			diff := cmp.Diff(before, rig.Tree(testOf(ts), ts.MkAbs(args[0])))
			if !taken || negated != (diff != "") {
				ts.Fatalf("snapshot taken: %t; difference (-then +now):\n%s", taken, diff)
			}
		},
	}
}

type trees map[string]map[string]string

func snapshots(ts *testscript.TestScript) trees { return ts.Value("snapshots").(trees) }

func testOf(ts *testscript.TestScript) testing.TB { return ts.Value("test").(testing.TB) }

func setUpScript(env *testscript.Env) error {
	env.Values["snapshots"], env.Values["test"] = trees{}, env.T()
	return nil
}
