package web

import (
	"context"
	"crypto/tls"
	"errors"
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
	ErrRedirectLoop = words.Error("the server redirects too many times")
)

// StatusError is an answer that is not the file. It matches fs.ErrNotExist for 404 and 410.
type StatusError struct {
	Code int
	// RetryAfter is how long the server asked to be left alone, or 0.
	RetryAfter time.Duration
	// RedirectsTo is the host of a redirect that was not followed.
	RedirectsTo string
	host        string
}

func (e *StatusError) Error() string {
	if e.RedirectsTo != "" {
		return words.Sprintf("the server redirects to %s, which an offline node cannot reach", e.RedirectsTo)
	}
	if e.RetryAfter > 0 {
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
	failure := &StatusError{Code: response.StatusCode, host: response.Request.URL.Host}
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
			return true
		}
		return false
	}
	if lookup, found := errors.AsType[*net.DNSError](err); found {
		return !lookup.IsNotFound
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return false
	}
	if _, tooSlow := errors.AsType[slowError](err); tooSlow {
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
		since, _ := c.busySince.LoadOrStore(status.host, time.Now())
		if time.Since(since.(time.Time))+wait >= c.deadline {
			return false
		}
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}
