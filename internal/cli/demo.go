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
			{words.Sprintf("Watch"), "gapready demo"},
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
	state, page := filepath.Join(dir, "state"), filepath.Join(dir, "fleet.html")
	check := []string{"check", scene.Bundle, "--facts", scene.Facts, "--strict=false"}
	fix := []string{"fix", scene.Bundle, "--facts", scene.Facts, "--state-dir", state, "--strict=false"}
	undo := []string{"undo", "--state-dir", state}
	vendorISO, fetched := filepath.Join(scene.Bundle, "Repos", "centos-7.7-amd64.iso"), filepath.Join(dir, "centos-7.8-fetched.iso")
	fetch := []string{"fetch", vendorISO, "--facts", scene.Fleet, "--profile", "kubesphere-2", "--from", scene.Mirror}
	fixFleet := []string{"fix", scene.Bundle, "--facts", scene.Fleet, "--iso", fetched, "--state-dir", state, "--strict=false"}
	for _, step := range []struct {
		story string
		args  []string
		exit  int
	}{
		{words.Sprintf("`yum update` has moved master3 from CentOS 7.7 to 7.8. Will the install get through?"), check, exitNotReady},
		{words.Sprintf("One command cures it."), fix, exitOK},
		{words.Sprintf("Look again."), check, exitOK},
		{words.Sprintf("Take it all back."), undo, exitOK},
		{words.Sprintf("A mixed fleet, where a link is not enough for two nodes."), []string{"check", scene.Bundle, "--facts", scene.Fleet, "-o", page}, exitNotReady},
		{words.Sprintf("One trip to a connected machine. Here a folder stands for the mirror."), slices.Concat(fetch, []string{"-o", fetched}), exitOK},
		{words.Sprintf("Back with the new ISO."), fixFleet, exitOK},
		{words.Sprintf("Take that back too."), undo, exitOK},
	} {
		fmt.Fprintf(env.stdout, "# %s\n$ %s\n", step.story, env.shellLine(step.args))
		inner := *env
		inner.args = step.args
		if exit := inner.exit(dispatch(ctx, &inner)); exit != step.exit {
			return exitRefused, words.Errorf("the demo's %s ended with exit code %d, not %d", step.args[0], exit, step.exit)
		}
		fmt.Fprintln(env.stdout)
	}
	if keepIn == "" {
		fmt.Fprintln(env.stdout, words.Sprintf("Nothing is left behind. To keep the files and the HTML report: %s", env.shellLine([]string{"demo", "--dir", "/tmp/demo"})))
		return exitOK, nil
	}
	fmt.Fprintln(env.stdout, words.Sprintf("The fleet's report is %s. Try:", words.Printable(page)))
	for _, args := range [][]string{check, fix, undo, append(fetch, "--dry-run"), fixFleet} {
		fmt.Fprintf(env.stdout, "  %s\n", env.shellLine(args))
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
