package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/demo"
)

func demoCommand() command {
	return command{
		name:    "demo",
		summary: words.Sprintf("Run check, fix, undo and fetch on a sample node and bundle"),
		about: words.Sprintf("Builds a CentOS 7.8 node, a KubeSphere 2.1.1 bundle and a small mixed fleet in a temporary folder,\n" +
			"and runs the real check, fix, undo and fetch on them. It needs no root, no network and no other program."),
		examples: []example{
			{words.Sprintf("Run the demo"), "gapready demo"},
			{words.Sprintf("Keep the files and the fleet's HTML report, to play with"), "gapready demo --dir /tmp/demo"},
		},
		define: func(flags *pflag.FlagSet) action {
			dir := flags.String("dir", "", words.Sprintf("build in `DIR`, which must be new or empty, and leave everything there"))
			return func(ctx context.Context, env *environment, _ []string) (int, error) { return runDemo(ctx, env, *dir) }
		},
	}
}

func runDemo(ctx context.Context, env *environment, keepIn string) (int, error) {
	dir, err := demoFolder(keepIn)
	if err != nil {
		return exitUsage, err
	}
	if keepIn == "" {
		defer os.RemoveAll(dir)
	}
	scene, err := demo.Build(ctx, dir)
	if err != nil {
		return exitRefused, words.Errorf("cannot build the demo: %w", err)
	}
	if keepIn == "" {
		fmt.Fprintf(env.stdout, "# %s\n\n", words.Sprintf("Nothing is left behind. To keep the files and the HTML report: %s", env.shellLine([]string{"demo", "--dir", "/tmp/demo"})))
	}
	// The nodes are stored facts, so nothing is contacted.
	in := func(name string) string { return filepath.Join(dir, name) }
	on := func(verb, facts string, flags ...string) []string {
		return slices.Concat([]string{verb, scene.Bundle, "--facts", facts}, flags)
	}
	check, fix := on("check", scene.Facts), on("fix", scene.Facts, "--state-dir", in("state"))
	undo := []string{"undo", "--state-dir", in("state")}
	for _, step := range []struct {
		story string
		args  []string
		exit  int
	}{
		{words.Sprintf("`yum update` has moved master3 from CentOS 7.7 to 7.8. Will the install get through?"), check, exitNotReady},
		{words.Sprintf("One command fixes it."), fix, exitOK},
		{words.Sprintf("Undo the change."), undo, exitOK},
		{words.Sprintf("A mixed fleet, where a link is not enough for two nodes."), on("check", scene.Fleet, "-o", in("fleet.html")), exitNotReady},
		{words.Sprintf("Write down what is missing."), on("facts", scene.Fleet, "-o", in("site.json")), exitOK},
		{words.Sprintf("One trip to a connected machine. Here a folder stands for the mirror."),
			[]string{"fetch", "--facts", in("site.json"), "--from", scene.Mirror, "-o", in("extra.iso")}, exitOK},
		{words.Sprintf("Back with the new ISO."), on("fix", scene.Fleet, "--iso", in("extra.iso"), "--state-dir", in("state")), exitOK},
	} {
		fmt.Fprintf(env.stdout, "# %s\n$ %s\n", step.story, env.shellLine(step.args))
		inner := *env
		inner.args = step.args
		if exit := inner.exit(dispatch(ctx, &inner)); exit != step.exit {
			return exitRefused, words.Errorf("the demo's %s ended with exit code %d, not %d", step.args[0], exit, step.exit)
		}
		fmt.Fprintln(env.stdout)
	}
	if keepIn != "" {
		fmt.Fprintln(env.stdout, words.Sprintf("The fleet's report is %s. Try:", words.Printable(in("fleet.html"))))
		for _, args := range [][]string{undo, check, fix} {
			fmt.Fprintf(env.stdout, "  %s\n", env.shellLine(args))
		}
	}
	return exitOK, nil
}

func (env *environment) shellLine(args []string) string {
	return words.Command(append([]string{env.program}, args...)...)
}

func demoFolder(keepIn string) (string, error) {
	if keepIn == "" {
		return os.MkdirTemp("", "gapready-demo-")
	}
	entries, err := os.ReadDir(keepIn)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(keepIn, 0o755)
	} else if len(entries) > 0 {
		err = words.Errorf("the folder is not empty")
	}
	if err != nil {
		return "", words.Errorf("cannot build the demo in %s: %w", keepIn, words.Cause(err))
	}
	return filepath.Abs(keepIn)
}
