package cli

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/run"
)

// terminalOf describes where w writes. It is the zero value for a pipe or a file.
func terminalOf(w io.Writer) (terminal report.Terminal, isTerminal bool) {
	file, isFile := w.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return report.Terminal{}, false
	}
	terminal.Width, _, _ = term.GetSize(int(file.Fd())) // 0, for no wrapping, if it cannot be told
	terminal.Colour = os.Getenv("NO_COLOR") == ""
	return terminal, true
}

// byteMeter shows a progress bar of bytes. Its add may be called from several goroutines.
func (env *environment) byteMeter(title string, total int64) (add func(int64), finish func()) {
	return env.meter(title, total, progressbar.OptionShowBytes(true), progressbar.OptionUseIECUnits(true))
}

// meter shows a progress bar on a terminal, and nothing elsewhere. A total of -1 is not known.
func (env *environment) meter(title string, total int64, options ...progressbar.Option) (add func(int64), finish func()) {
	if _, isTerminal := terminalOf(env.stderr); !isTerminal || total == 0 {
		return func(int64) {}, func() {}
	}
	bar := progressbar.NewOptions64(total, append(options,
		progressbar.OptionSetWriter(env.stderr), progressbar.OptionSetDescription(words.Printable(title)),
		progressbar.OptionShowCount(), progressbar.OptionSetWidth(16), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish(),
	)...)
	// A bar that cannot be drawn is no reason to stop.
	return func(n int64) { _ = bar.Add64(n) }, func() { _ = bar.Finish() }
}

func (env *environment) progress() run.Progress {
	return run.Progress{
		Bytes: env.byteMeter,
		Items: func(title string, total int64) (func(int64), func()) { return env.meter(title, total) },
	}
}
