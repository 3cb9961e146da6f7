package cli_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/cli"
)

func TestCtrlCIsARefusalOnlyWhereSomethingMayChange(t *testing.T) {
	w := newWorld(t)
	w.write(map[string]string{"Repos/k8s.iso": ""})
	w.node("n", centOS("7.8"))
	stalled, feed := io.Pipe()
	defer feed.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	for line, want := range map[string]int{
		"fix": 4, "fix --dry-run": 3, "cluster": 3, "cluster --remove old": 4, "cluster --remove old --dry-run": 3,
	} {
		args := append(strings.Fields("gapready "+line), "--state-dir", w.state)
		if args[1] == "fix" {
			args = append(args, w.bundle, "--facts", w.facts)
		} else {
			args = append(args, "--helm-release", "web", "--manifest", "-")
		}
		var stderr strings.Builder
		if code := cli.Run(ctx, args, stalled, io.Discard, &stderr); code != want || stderr.String() != "gapready: interrupted\n" {
			t.Errorf("%s: exit code %d, want %d: %s", line, code, want, &stderr)
		}
	}
}
