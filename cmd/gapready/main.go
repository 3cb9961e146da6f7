// Command gapready says whether an offline Kubernetes or KubeSphere install will get through, and fixes what it can.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/gapready/gapready/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal stops the run cleanly. A second one kills it, which the journal survives.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
}
