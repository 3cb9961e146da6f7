package cli

import (
	"context"
	"time"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/stall"
)

// graceFor is how long a run may take to clear up. One that visits nodes has files of its own on them to remove.
func graceFor(flags *pflag.FlagSet) time.Duration {
	if flags.Changed("inventory") {
		return 2 * stall.Limit
	}
	return stall.Limit
}

// untilInterrupted runs an action that changes nothing. After a signal the action has a while to clear up,
// and is then left behind: it may be stuck in a system call, on a dead mount or a silent pipe.
func untilInterrupted(ctx context.Context, grace time.Duration, act func() (int, error)) (int, error) {
	type ending struct {
		code int
		err  error
	}
	ended := make(chan ending, 1)
	go func() {
		code, err := act()
		ended <- ending{code, err}
	}()
	select {
	case end := <-ended:
		return end.code, end.err
	case <-ctx.Done():
	}
	select {
	case end := <-ended:
		return end.code, end.err
	case <-time.After(grace):
		return exitUnknown, context.Canceled
	}
}
