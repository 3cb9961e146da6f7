package web

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/gapready/gapready/internal/base/words"
)

// leastProgress is how much of an answer a server must send within the deadline.
const leastProgress = 256 << 10

// silentError and slowError say which limit a server passed.
type (
	silentError time.Duration
	slowError   time.Duration
)

func (e silentError) Error() string {
	return words.Sprintf("the server sent nothing for %s", time.Duration(e))
}

func (e slowError) Error() string {
	return words.Sprintf("the server is too slow: it sent less than %s in %s", words.Size(leastProgress), time.Duration(e))
}

// watchdog ends a request whose server is silent or too slow. It counts only the time in which the server is waited for.
type watchdog struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	client *Client
	host   string
	// waited and received are counted since the server last made leastProgress.
	waited   time.Duration
	received int
}

func (c *Client) newWatchdog(ctx context.Context, host string) *watchdog {
	ctx, cancel := context.WithCancelCause(ctx)
	return &watchdog{ctx: ctx, cancel: cancel, client: c, host: host}
}

// wait starts the clock for one wait. stop takes the number of bytes that came.
func (w *watchdog) wait() (stop func(received int)) {
	limit := w.client.idleTimeout
	var cause error = silentError(limit)
	if left := w.client.deadline - w.waited; left < limit {
		limit, cause = left, slowError(w.client.deadline)
	}
	start := time.Now()
	timer := time.AfterFunc(limit, func() { w.cancel(cause) })
	return func(received int) {
		timer.Stop()
		w.waited += time.Since(start)
		if w.received += received; w.received >= leastProgress {
			w.waited, w.received = 0, 0
		}
	}
}

func (w *watchdog) explain(err error) error {
	cause := context.Cause(w.ctx)
	_, isSilent := errors.AsType[silentError](cause)
	_, isSlow := errors.AsType[slowError](cause)
	switch {
	case isSlow:
		w.client.tooSlow.Store(w.host, true)
		err = cause
	case isSilent:
		err = cause
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = words.Errorf("the server closed the connection too early")
	}
	return &NetworkError{err}
}

type watchedBody struct {
	body  io.ReadCloser
	watch *watchdog
}

func (b *watchedBody) Read(buffer []byte) (int, error) {
	stop := b.watch.wait()
	n, err := b.body.Read(buffer)
	stop(n)
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.watch.explain(err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.watch.cancel(nil)
	return b.body.Close()
}
