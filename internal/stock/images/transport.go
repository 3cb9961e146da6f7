package images

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"syscall"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/node/sources"
)

func newTransport(host string, access installer.Access, trust *tls.Config, idleTimeout time.Duration) *http.Transport {
	hostname := (&url.URL{Host: host}).Hostname()
	transport := &http.Transport{
		TLSClientConfig: trust, MaxIdleConnsPerHost: 16, DisableCompression: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if name, port, _ := net.SplitHostPort(address); name == hostname && access.Address != "" {
				address = net.JoinHostPort(access.Address, port)
			}
			conn, err := (&net.Dialer{Timeout: idleTimeout}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return idleConn{conn, idleTimeout}, nil
		},
	}
	if !access.Direct {
		transport.Proxy = http.ProxyFromEnvironment
	}
	return transport
}

// idleConn fails when no byte has passed, in either direction, for the timeout.
type idleConn struct {
	net.Conn
	timeout time.Duration
}

func (c idleConn) Read(buffer []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(buffer)
}

func (c idleConn) Write(buffer []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(buffer)
}

// newHTTPClient adds retries, and the ban on public hosts. oras drops the login when a redirect leaves the registry.
func newHTTPClient(transport http.RoundTripper, internet bool) *http.Client {
	if !internet {
		transport = siteOnly{transport}
	}
	policy := &retry.GenericPolicy{
		Retryable: isBusy, Backoff: retry.DefaultBackoff, MinWait: 200 * time.Millisecond, MaxWait: 30 * time.Second, MaxRetry: 4,
	}
	return &http.Client{
		Transport: &retry.Transport{Base: transport, Policy: func() retry.Policy { return policy }},
		CheckRedirect: func(_ *http.Request, earlier []*http.Request) error {
			if len(earlier) > 10 {
				return web.ErrRedirectLoop
			}
			return nil
		},
	}
}

// isBusy reports whether another attempt may end better. A silent server is not asked again.
func isBusy(response *http.Response, err error) (bool, error) {
	if err != nil {
		return errors.Is(err, syscall.ECONNRESET) || errors.Is(err, io.ErrUnexpectedEOF), nil
	}
	return slices.Contains([]int{http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout}, response.StatusCode), nil
}

// siteOnly refuses every request to a public host.
type siteOnly struct{ next http.RoundTripper }

func (s siteOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if sources.PublicHost(request.URL.Hostname()) {
		return nil, &PublicError{request.URL.Hostname()}
	}
	return s.next.RoundTrip(request)
}
