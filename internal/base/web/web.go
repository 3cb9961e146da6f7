// Package web is the one HTTP client: proxies from the environment, limits on silence and slowness, bounded retries, and care with passwords.
//
// Its errors are causes that name no address. A caller that names one passes it through Redact.
package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/gapready/gapready/internal/base/textfile"
)

const (
	defaultIdleTimeout = 30 * time.Second
	defaultDeadline    = 2 * time.Minute
	defaultAttempts    = 4
	defaultPause       = time.Second
	maxRedirects       = 10
	idlePerHost        = 16
)

// ProbeDeadline is the Deadline for a server on the site, whose answer a check waits for.
const ProbeDeadline = 30 * time.Second

// Options are a client's settings. The zero value suits downloads.
type Options struct {
	// IdleTimeout is how long a server may be silent, before its answer or within it. The default is 30 s.
	IdleTimeout time.Duration
	// Deadline is how long a server may take over each 256 KiB of an answer, and how long it may go on being busy.
	// One that is too slow is asked no more. The default is 2 minutes.
	Deadline time.Duration
	// Attempts bounds the tries of one request. The default is 4.
	Attempts int
	// Pause is the wait before the second try, and doubles after each. The default is 1 s.
	Pause time.Duration
	// TLS replaces the system's trust.
	TLS *tls.Config
	// Proxy replaces the choice of a proxy by http_proxy, https_proxy and no_proxy. A nil result means none.
	Proxy func(*http.Request) (*url.URL, error)
	// Avoids names the hosts to which no redirect is followed. The redirect is then the answer.
	Avoids func(host string) bool
}

// Client may be used by several goroutines at once.
type Client struct {
	http        *http.Client
	idleTimeout time.Duration
	deadline    time.Duration
	attempts    int
	pause       time.Duration
	// tooSlow has the hosts that missed the deadline. busySince has, by host, the time of the first of a run of "try again" answers.
	tooSlow, busySince *sync.Map
}

// New returns a client. It contacts nothing.
func New(options Options) *Client {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     options.TLS,
		MaxIdleConnsPerHost: idlePerHost,
		// Some servers call a .gz file gzip-encoded. Its checksum is of the bytes as they are stored.
		DisableCompression: true,
	}
	if options.Proxy != nil {
		transport.Proxy = options.Proxy
	}
	return &Client{
		http:        &http.Client{Transport: transport, CheckRedirect: options.checkRedirect},
		idleTimeout: cmp.Or(options.IdleTimeout, defaultIdleTimeout),
		deadline:    cmp.Or(options.Deadline, defaultDeadline),
		tooSlow:     new(sync.Map),
		busySince:   new(sync.Map),
		attempts:    cmp.Or(options.Attempts, defaultAttempts),
		pause:       cmp.Or(options.Pause, defaultPause),
	}
}

// Close ends the connections that were kept for later requests.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Do sends a request that has no body, and returns the last answer, whatever its status. The caller closes its body.
// A user and password in the address are sent as basic authentication. header may be nil.
func (c *Client) Do(ctx context.Context, method, address string, header http.Header) (*http.Response, error) {
	for attempt := 1; ; attempt++ {
		response, err := c.send(ctx, method, address, header)
		if err != nil {
			if c.waitToRetry(ctx, attempt, err) {
				continue
			}
			return nil, cmp.Or(ctx.Err(), err)
		}
		if !c.waitToRetry(ctx, attempt, StatusOf(response)) {
			return response, nil
		}
		response.Body.Close()
	}
}

// Read passes the file at address to use. Any status but 200 is a *StatusError.
// If the connection breaks part-way, use is called again with the file from its start.
func (c *Client) Read(ctx context.Context, address string, use func(io.Reader) error) error {
	for attempt := 1; ; attempt++ {
		err := c.readOnce(ctx, address, use)
		if err == nil {
			return nil
		}
		if !c.waitToRetry(ctx, attempt, err) {
			return cmp.Or(ctx.Err(), err)
		}
	}
}

// ReadAll returns the file at address, or textfile.ErrTooLarge if it has more than limit bytes.
func (c *Client) ReadAll(ctx context.Context, address string, limit int64) ([]byte, error) {
	var data []byte
	err := c.Read(ctx, address, func(body io.Reader) (err error) {
		data, err = textfile.ReadAll(body, limit)
		return err
	})
	return data, err
}

func (c *Client) readOnce(ctx context.Context, address string, use func(io.Reader) error) error {
	response, err := c.send(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return StatusOf(response)
	}
	return use(response.Body)
}

// send makes one attempt.
func (c *Client) send(ctx context.Context, method, address string, header http.Header) (*http.Response, error) {
	target, err := Parse(address)
	if err != nil {
		return nil, err
	}
	user := target.User
	target.User = nil
	if _, dropped := c.tooSlow.Load(target.Host); dropped {
		return nil, &NetworkError{slowError(c.deadline)}
	}
	watch := c.newWatchdog(ctx, target.Host)
	request := (&http.Request{Method: method, URL: target, Header: http.Header{"User-Agent": {"gapready"}}}).WithContext(watch.ctx)
	for name, values := range header {
		request.Header[http.CanonicalHeaderKey(name)] = values
	}
	if user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	stop := watch.wait()
	response, err := c.http.Do(request)
	stop(0)
	if err != nil {
		defer watch.cancel(nil)
		if withAddress, found := errors.AsType[*url.Error](err); found {
			err = withAddress.Err
		}
		return nil, watch.explain(err)
	}
	if !mayPass(&StatusError{Code: response.StatusCode}) {
		c.busySince.Delete(response.Request.URL.Host)
	}
	response.Body = &watchedBody{response.Body, watch}
	return response, nil
}

// checkRedirect is stricter than net/http, which hands a password on to another port and to a subdomain.
func (o Options) checkRedirect(next *http.Request, earlier []*http.Request) error {
	first := earlier[0].URL
	previous := earlier[len(earlier)-1].URL
	if len(earlier) > maxRedirects {
		return ErrRedirectLoop
	}
	if previous.Scheme == "https" && next.URL.Scheme != "https" {
		return ErrDowngrade
	}
	if o.Avoids != nil && o.Avoids(next.URL.Host) {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Referer")
	if next.URL.Host != first.Host {
		next.Header.Del("Authorization")
	}
	return nil
}
