package cli

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/report"
)

// This file is for a run that changed something, and whose report cannot be written.

// surviveClosedPipe makes a write to a closed stdout an error. The process would else die of it without a word.
func surviveClosedPipe() (restore func()) {
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, syscall.SIGPIPE)
	return func() { signal.Stop(ignored) }
}

// unreportedChanges lists what the lost report would have shown as applied, or is nil if nothing was.
func unreportedChanges(r *report.Report) error {
	lines := []string{words.Sprintf("The report could not be written completely, but these changes were made:")}
	for _, change := range r.Changes {
		if change.State == plan.Applied {
			lines = append(lines, "  "+words.Printable(change.Detail))
		}
	}
	if len(lines) == 1 {
		return nil
	}
	lines = append(lines, words.Sprintf("To undo them: %s", r.Undo))
	return errors.New(strings.Join(lines, "\n"))
}

// orElsewhere writes to the second writer once the first has failed.
type orElsewhere struct {
	first, second io.Writer
	failed        bool
}

func (w *orElsewhere) Write(text []byte) (int, error) {
	if !w.failed {
		n, err := w.first.Write(text)
		if err == nil {
			return n, nil
		}
		w.failed = true
	}
	return w.second.Write(text)
}
