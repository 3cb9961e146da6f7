package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/cli"
	"github.com/gapready/gapready/internal/dev/rig"
)

func TestChangesAreToldWhenTheReportIsLost(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso77)
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	rig.Must(t, err)
	defer full.Close()
	fix := []string{"fix", w.bundle, "--facts", w.facts, "--state-dir", w.state}
	for _, c := range []struct {
		args []string
		exit int
		says string
	}{
		{fix, 4, "link " + w.path(iso78) + " to centos-7.7-amd64.iso"},
		{fix, 2, "no space left"}, // nothing is changed this time
		{[]string{"undo", "--state-dir", w.state}, 0, "remove " + w.path(iso78)},
	} {
		var stderr strings.Builder
		code := cli.Run(t.Context(), append([]string{"gapready"}, c.args...), nil, full, &stderr)
		if code != c.exit || !strings.Contains(stderr.String(), c.says) {
			t.Errorf("%s: exit code %d, want %d and %q in:\n%s", c.args[0], code, c.exit, c.says, &stderr)
		}
	}
}
