package stall

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"testing"
	"testing/synctest"
	"time"
)

// deadFS answers when the test ends.
type deadFS struct{ ended <-chan struct{} }

func (d deadFS) Open(string) (fs.File, error) {
	<-d.ended
	return nil, fs.ErrNotExist
}

func wantStallAfter(t *testing.T, want time.Duration, call func() error) {
	t.Helper()
	start := time.Now()
	if err := call(); !Is(err) || time.Since(start) != want {
		t.Errorf("got %v after %s, want to give up after %s", err, time.Since(start), want)
	}
}

func TestADeadFileSystemIsWaitedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys := FS(t.Context(), deadFS{t.Context().Done()})
		stat := func() error {
			_, err := fs.Stat(fsys, "a")
			return err
		}
		wantStallAfter(t, Limit, stat)
		wantStallAfter(t, 0, stat)
	})
}

func TestLongWorkGoesOnOnlyWhileItsFileSystemAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const diesAfter = time.Hour
		start := time.Now()
		hang := func() (int, error) {
			<-t.Context().Done()
			return 0, t.Context().Err()
		}
		ask := func() error {
			if time.Since(start) >= diesAfter {
				<-t.Context().Done()
			}
			return fs.ErrPermission // an error is an answer
		}
		wantStallAfter(t, diesAfter+Limit, func() error {
			_, err := whileAnswering(t.Context(), ask, hang)
			return err
		})
	})
}

func TestASilentPipeIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent, writer := io.Pipe()
		defer writer.Close()
		wantStallAfter(t, PipeLimit, func() error {
			_, err := io.ReadAll(pipe{t.Context(), silent})
			return err
		})
	})
}

func TestAnInterruptEndsTheWait(t *testing.T) {
	ctx, interrupt := context.WithCancelCause(t.Context())
	interrupt(errors.New("a signal"))
	_, err := Do(ctx, func() (fs.File, error) { return deadFS{t.Context().Done()}.Open("a") })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
