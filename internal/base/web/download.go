package web

import (
	"context"
	"errors"
	"net/http"
)

// Once returns a client that tries each request once, for a caller that has other mirrors to try. It shares c's connections.
func (c *Client) Once() *Client {
	once := *c
	once.attempts = 1
	return &once
}

// ForChecksummed returns a client for files whose checksum is known. It also follows a redirect from HTTPS
// to plain HTTP, and sends no password there.
func (c *Client) ForChecksummed() *Client {
	lenient, inner := *c, *c.http
	inner.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		err := c.http.CheckRedirect(next, earlier)
		if next.URL.Scheme != earlier[0].URL.Scheme && next.URL.Scheme == "http" {
			next.Header.Del("Authorization")
			next.Header.Del("Referer")
		}
		if errors.Is(err, ErrDowngrade) {
			return nil
		}
		return err
	}
	lenient.http = &inner
	return &lenient
}

// Temporary says whether another attempt could end without this error.
func Temporary(err error) bool { return mayPass(err) }

// WaitToRetry says whether to try again after an attempt that failed with err, and waits until it is time.
func (c *Client) WaitToRetry(ctx context.Context, attempt int, err error) bool {
	return c.waitToRetry(ctx, attempt, err)
}
