package cli

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/mounts"
)

// stallGrace is how long an action may take to clear up once one of its filesystems is dead.
const stallGrace = 2 * time.Second

// guard is the one limit on the waits of a command: for a dead network mount, and after a signal.
type guard struct {
	// paths are those on the command line. bundle is one of them, or empty.
	paths  []string
	bundle string
	// changes says that the action is waited for after a signal, for as long as its filesystems answer.
	changes bool
	// grace is how long an action that changes nothing may take to clear up after a signal.
	grace time.Duration
}

func (c command) guard(flags *pflag.FlagSet) guard {
	g := guard{paths: slices.Clone(flags.Args()), changes: c.changes != nil && c.changes(flags), grace: stall.Limit}
	if strings.HasPrefix(c.args, "[BUNDLE]") {
		g.bundle = flags.Arg(0)
	} else {
		g.paths = append(g.paths, mountsBelow(flags.Args())...) // these folders are read whole
	}
	flags.Visit(func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		if slices.Contains([]string{"FILE", "DIR", "PATH", "SOURCE"}, placeholder) {
			g.paths = append(g.paths, valuesOf(flag)...)
		}
	})
	g.paths = slices.DeleteFunc(g.paths, func(path string) bool { return path == "-" || strings.Contains(path, "://") })
	if flags.Changed("inventory") {
		g.grace *= 2 // a run that visits nodes has files of its own on them to remove
	}
	return g
}

func mountsBelow(folders []string) (targets []string) {
	if len(folders) == 0 {
		return nil
	}
	table, _ := mounts.List() // without it, the folders themselves are still watched
	for _, folder := range folders {
		folder, err := filepath.Abs(folder)
		for _, mount := range table {
			if err == nil && facts.Within(mount.Target, folder) {
				targets = append(targets, mount.Target)
			}
		}
	}
	return targets
}

// run starts the action once every path has answered. It leaves the action behind, stuck in a system call,
// when a path stops answering, or when the grace after a signal is over.
func (g guard) run(ctx context.Context, act func(context.Context) (int, error)) (int, error) {
	if path, err := stall.Probe(ctx, g.paths); err != nil {
		return exitUnknown, g.explain(path, err)
	}
	type ending struct {
		code int
		err  error
	}
	ended := make(chan ending, 1)
	acting, stopActing := context.WithCancel(ctx)
	defer stopActing()
	go func() {
		code, err := act(acting)
		ended <- ending{code, err}
	}()

	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatching()
	stalled := make(chan error, 1)
	go func() { stalled <- g.explain(stall.Watch(watching, g.paths)) }()
	graceOver := make(chan struct{})
	if !g.changes {
		defer context.AfterFunc(ctx, func() { time.AfterFunc(g.grace, func() { close(graceOver) }) })()
	}

	var err error
	select {
	case end := <-ended:
		return end.code, end.err
	case <-graceOver:
		return exitUnknown, context.Canceled
	case err = <-stalled:
	}
	stopActing()
	select {
	case end := <-ended:
		if !errors.Is(end.err, context.Canceled) && !stall.Is(end.err) {
			err = errors.Join(err, end.err)
		}
	case <-time.After(stallGrace):
	}
	if g.changes {
		return exitRefused, err
	}
	return exitUnknown, err
}

func (g guard) explain(path string, err error) error {
	switch {
	case !stall.Is(err):
		return err
	case path == g.bundle:
		return words.Errorf("cannot open the bundle %s: %w", path, err)
	}
	return words.Errorf("cannot open %s: %w; it may be on a dead network mount", path, err)
}
