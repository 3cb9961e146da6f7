package web

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/gapready/gapready/internal/base/words"
)

// Causes that no retry cures.
const (
	ErrAddress      = words.Error("it is not a valid http or https address; in a password, write / as %2F, # as %23, ? as %3F and % as %25")
	ErrDowngrade    = words.Error("the server redirects from HTTPS to plain HTTP")
	ErrRedirectLoop = words.Error("the server redirects without end")
)

// longestWait is the longest Retry-After that is sat out. A server that asks for more is not tried again.
const longestWait = 2 * time.Minute

// StatusError is an answer that is not the file. It matches fs.ErrNotExist for 404 and 410.
type StatusError struct {
	Code int
	// RetryAfter is how long the server asked to be left alone, or 0.
	RetryAfter time.Duration
	// RedirectsTo is the host of a redirect that was not followed.
	RedirectsTo string
}

func (e *StatusError) Error() string {
	if e.RedirectsTo != "" {
		return words.Sprintf("the server redirects to %s, which an offline node cannot reach", e.RedirectsTo)
	}
	if e.RetryAfter > longestWait {
		return words.Sprintf("the server answered %d %s, and asks for a wait of %s", e.Code, http.StatusText(e.Code), e.RetryAfter.Round(time.Second))
	}
	return words.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code))
}

// Is makes a file that the server lacks look like one that a folder lacks.
func (e *StatusError) Is(target error) bool {
	return target == fs.ErrNotExist && (e.Code == http.StatusNotFound || e.Code == http.StatusGone)
}

// StatusOf describes an answer that was not the one wanted.
func StatusOf(response *http.Response) *StatusError {
	failure := &StatusError{Code: response.StatusCode}
	isRedirect := response.StatusCode/100 == 3
	if target, err := response.Location(); isRedirect && err == nil && target.Host != response.Request.URL.Host {
		failure.RedirectsTo = target.Host
	}
	value := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		failure.RetryAfter = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(value); err == nil {
		failure.RetryAfter = max(time.Until(date), 0)
	}
	return failure
}

// NetworkError is a failure to reach a server, or to hear it out.
type NetworkError struct{ Err error }

func (e *NetworkError) Error() string { return e.Err.Error() }

func (e *NetworkError) Unwrap() error { return e.Err }

// mayPass says whether another attempt could end otherwise.
func mayPass(err error) bool {
	if status, found := errors.AsType[*StatusError](err); found {
		switch status.Code {
		case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
			http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
			return status.RetryAfter <= longestWait
		}
		return false
	}
	if lookup, found := errors.AsType[*net.DNSError](err); found {
		return !lookup.IsNotFound
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return false
	}
	for _, lasting := range []error{ErrDowngrade, ErrRedirectLoop, http.ErrSchemeMismatch} {
		if errors.Is(err, lasting) {
			return false
		}
	}
	_, isNetwork := errors.AsType[*NetworkError](err)
	return isNetwork
}

// waitToRetry says whether to try again after an attempt that failed with err, and waits until it is time.
func (c *Client) waitToRetry(ctx context.Context, attempt int, err error) bool {
	if attempt >= c.attempts || !mayPass(err) {
		return false
	}
	wait := c.pause << (attempt - 1)
	if status, found := errors.AsType[*StatusError](err); found {
		wait = max(wait, status.RetryAfter)
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

const errSilent = words.Error("the server is silent")

// watchdog ends a request when its timer runs out. The timer runs only while the server is being waited for.
type watchdog struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timer    *time.Timer
	patience time.Duration
}

func newWatchdog(ctx context.Context, patience time.Duration) *watchdog {
	ctx, cancel := context.WithCancelCause(ctx)
	return &watchdog{ctx, cancel, time.AfterFunc(patience, func() { cancel(errSilent) }), patience}
}

func (w *watchdog) explain(err error) error {
	switch {
	case errors.Is(context.Cause(w.ctx), errSilent):
		err = words.Errorf("the server sent nothing for %s", w.patience)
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
	b.watch.timer.Reset(b.watch.patience)
	n, err := b.body.Read(buffer)
	b.watch.timer.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.watch.explain(err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.watch.cancel(nil)
	return b.body.Close()
}
