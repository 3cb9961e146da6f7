// Package cli turns a command line into calls, and their outcome into an exit code. Each command has one file.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/run"
)

// The Makefile sets these.
var (
	version = "0.3.0"
	commit  = "unknown"
)

// The exit codes. 4 wins over 1, and 1 over 3.
const (
	exitOK       = 0
	exitNotReady = 1
	exitUsage    = 2
	exitUnknown  = 3
	exitRefused  = 4
)

// command is one row of the table from which dispatch, help, the man page and completion all come.
type command struct {
	name string
	// args spells the positional arguments, and maxArgs bounds them: -1 for any number.
	args    string
	maxArgs int
	summary string
	// about is a paragraph or two for --help.
	about    string
	examples []example
	// changes tells whether a run with these flags may alter something, so that Ctrl-C ends it with exitRefused. Nil is never.
	changes func(*pflag.FlagSet) bool
	// define adds the command's flags and returns what runs once they are parsed.
	define func(*pflag.FlagSet) action
}

type example struct{ what, line string }

// action returns the exit code. An error is printed; with exitOK it means exitUsage.
type action func(ctx context.Context, env *environment, args []string) (int, error)

func commands() []command {
	return []command{checkCommand(), fixCommand(), undoCommand(), factsCommand(), fetchCommand(), packCommand(), serveCommand(), clusterCommand(), demoCommand()}
}

// environment is the process as a command sees it.
type environment struct {
	// program is how suggested commands name gapready.
	program string
	// lang is the value of --lang, if it was given.
	lang string
	// args are the command's name and all that followed it.
	args           []string
	stdin          io.Reader
	stdout, stderr io.Writer
}

// Run runs a command line, the program's name first, and returns the exit code.
func Run(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	env := &environment{program: programName(argv[0]), args: argv[1:], stdin: stdin, stdout: stdout, stderr: stderr}
	if err := env.chooseLanguage(); err != nil {
		return env.exit(exitUsage, err)
	}
	return env.exit(dispatch(ctx, env))
}

// exit prints the error, if there is one, and returns the exit code. It masks the secrets of any address on the command line.
func (env *environment) exit(code int, err error) int {
	if err == nil {
		return code
	}
	prefix := "gapready: "
	for line := range strings.SplitSeq(web.Redactor(env.args...).Replace(err.Error()), "\n") {
		fmt.Fprintln(env.stderr, prefix+words.Printable(line))
		prefix = "  "
	}
	if code == exitOK {
		return exitUsage
	}
	return code
}

// programName is the name as it was typed, unless the PATH finds that very file as gapready.
// It is often run from where it was copied to, or as gapready-linux-amd64.
func programName(typed string) string {
	if onPath, err := exec.LookPath("gapready"); err == nil && onPath == typed {
		return "gapready"
	}
	return typed
}

func dispatch(ctx context.Context, env *environment) (int, error) {
	if len(env.args) == 0 {
		writeOverview(env.stderr)
		return exitUsage, nil
	}
	name, args := env.args[0], env.args[1:]
	switch {
	case name == "--version" || name == "version":
		_, err := fmt.Fprintf(env.stdout, "gapready %s (commit %s)\n", version, commit)
		return exitOK, err
	case name == run.AskServersCommand:
		return exitOK, run.AskServers(ctx, env.stdin, env.stdout)
	case name == "help" && len(args) > 0:
		name, args = args[0], []string{"--help"}
	case name == "help" || name == "--help" || name == "-h":
		writeOverview(env.stdout)
		return exitOK, nil
	case name == facts.VisitCommand:
		return newFactsCommand(true).run(ctx, env, args)
	}
	all := commands()
	i := slices.IndexFunc(all, func(c command) bool { return c.name == name })
	if i < 0 {
		return exitUsage, unknownCommand(name)
	}
	return all[i].run(ctx, env, args)
}

// flags returns a new set of the command's flags, and the action that reads them.
func (c command) flags() (*pflag.FlagSet, action) {
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Usage = func() {}
	flags.SetOutput(io.Discard)
	act := c.define(flags)
	defineLanguage(flags)
	return flags, act
}

func (c command) run(ctx context.Context, env *environment, args []string) (int, error) {
	flags, act := c.flags()
	switch err := flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		c.writeHelp(env.stdout)
		return exitOK, nil
	case err != nil:
		return exitUsage, c.flagError(err)
	case c.maxArgs >= 0 && flags.NArg() > c.maxArgs:
		return exitUsage, words.Errorf("unexpected argument %q; usage: %s", flags.Arg(c.maxArgs), c.usage())
	}
	if err := refuseEmptyValues(flags); err != nil {
		return exitUsage, err
	}
	guard := c.guard(flags)
	if guard.changes {
		defer surviveClosedPipe()()
	}
	code, err := guard.run(ctx, func(ctx context.Context) (int, error) { return act(ctx, env, flags.Args()) })
	if code == exitUsage && stall.Is(err) {
		code = exitUnknown // the command line may be right
	}
	if err != nil && ctx.Err() != nil {
		code = exitUnknown
		if guard.changes {
			code = exitRefused
		}
		if errors.Is(err, context.Canceled) {
			err = words.Errorf("interrupted")
		}
	}
	return code, err
}

// refuseEmptyValues returns an error for an empty argument, so that an unset shell variable, as in --root "$DIR", does not mean
// this machine.
func refuseEmptyValues(flags *pflag.FlagSet) (err error) {
	if slices.Contains(flags.Args(), "") {
		return words.Errorf("an argument is empty")
	}
	flags.Visit(func(flag *pflag.Flag) {
		if slices.Contains(valuesOf(flag), "") {
			err = words.Errorf("--%s is empty", flag.Name)
		}
	})
	return err
}

func valuesOf(flag *pflag.Flag) []string {
	if list, isList := flag.Value.(pflag.SliceValue); isList {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}
