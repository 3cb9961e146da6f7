// Package images looks for container images in registries. It has the one registry client.
package images

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
)

// IdleTimeout is how long a server may be silent during a check.
const IdleTimeout = 10 * time.Second

// Options are a client's settings. The zero value suits a check on site.
type Options struct {
	// Internet allows public hosts. Without it none is contacted, not even after a redirect or for a token.
	Internet bool
	// IdleTimeout is how long the server may be silent. The default is the constant of that name.
	IdleTimeout time.Duration
	// Certificates are used besides those in the files that the Access names.
	Certificates Certificates
}

// Client talks to one registry. After Ping, several goroutines may use it at once.
type Client struct {
	host      string
	access    installer.Access
	plainHTTP bool
	transport *http.Transport
	auth      *auth.Client
}

// NewClient reads the certificates that access names. It contacts nothing.
func NewClient(host string, access installer.Access, options Options) (*Client, error) {
	if (registry.Reference{Registry: host}).ValidateRegistry() != nil {
		return nil, words.Errorf("%q is not a host name with an optional port", host[strings.LastIndex(host, "@")+1:])
	}
	trust, err := tlsConfig(access, options.Certificates)
	if err != nil {
		return nil, err
	}
	transport := newTransport(host, access, trust, cmp.Or(options.IdleTimeout, IdleTimeout))
	var login auth.Credential
	if access.User != "" && access.Password != "" {
		login = auth.Credential{Username: access.User, Password: string(access.Password)}
	}
	return &Client{
		host: host, access: access, plainHTTP: access.PlainHTTP && !access.EitherScheme, transport: transport,
		auth: &auth.Client{
			Client:     newHTTPClient(transport, options.Internet),
			Header:     http.Header{"User-Agent": {"gapready"}},
			Cache:      auth.NewCache(),
			Credential: auth.StaticCredential(host, login),
		},
	}, nil
}

// Close ends the connections that were kept for later requests.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Repository returns a repository of this registry, such as "calico/node", to pull from or push to with oras.
// Pass its errors through Cause before showing them.
func (c *Client) Repository(name string) *remote.Repository {
	return &remote.Repository{
		Client: c.auth, PlainHTTP: c.plainHTTP,
		Reference: registry.Reference{Registry: c.host, Repository: name},
	}
}

// Ping returns nil if the server is a registry and accepts the login. For an Access with EitherScheme it also finds out
// which scheme the registry speaks, so it must come before any other call.
func (c *Client) Ping(ctx context.Context) error {
	overHTTPS := Cause(c.ping(ctx))
	_, isUnknownName := errors.AsType[*net.DNSError](overHTTPS)
	if overHTTPS == nil || !c.access.EitherScheme || c.plainHTTP || IsDenied(overHTTPS) || isUnknownName {
		return overHTTPS
	}
	c.plainHTTP = true
	overHTTP := Cause(c.ping(ctx))
	if overHTTP == nil || IsDenied(overHTTP) || errors.Is(overHTTPS, http.ErrSchemeMismatch) || errors.Is(overHTTPS, syscall.ECONNREFUSED) {
		return overHTTP
	}
	c.plainHTTP = false
	return overHTTPS
}

func (c *Client) ping(ctx context.Context) error {
	answer, err := c.send(ctx, http.MethodGet, "/v2/")
	switch {
	case err != nil:
		return err
	case !c.plainHTTP && answer.Request.URL.Scheme == "http":
		return web.ErrDowngrade
	case c.plainHTTP && answer.StatusCode == http.StatusBadRequest:
		return ErrSpeaksHTTPS
	case answer.StatusCode == http.StatusNotFound:
		return ErrNotRegistry
	case answer.StatusCode != http.StatusOK:
		return web.StatusOf(answer.Response)
	case !strings.HasSuffix(answer.Request.URL.Path, "/v2/") || len(answer.body) > 0 && !json.Valid(answer.body):
		return ErrNotRegistry
	case answer.Header.Get("Docker-Distribution-Api-Version") != "":
		return nil
	}
	// That header is optional. A server that says yes to everything is no registry.
	answer, err = c.send(ctx, http.MethodGet, "/v2/library/gapready/manifests/no-such-tag")
	if err == nil && answer.StatusCode == http.StatusOK {
		return ErrNotRegistry
	}
	return nil
}

// answer is a response with the start of its body, which is closed.
type answer struct {
	*http.Response
	body []byte
}

// send makes a request without a body, and logs in when it is asked to. location is a path, or a URL that the registry gave.
func (c *Client) send(ctx context.Context, method, location string) (answer, error) {
	base := &url.URL{Scheme: "https", Host: registry.Reference{Registry: c.host}.Host()}
	if c.plainHTTP {
		base.Scheme = "http"
	}
	target, err := base.Parse(location)
	if err != nil {
		return answer{}, err
	}
	request, err := http.NewRequestWithContext(ctx, method, target.String(), nil)
	if err != nil {
		return answer{}, err
	}
	// Harbor's own API takes the password, and never asks for it.
	if strings.HasPrefix(location, harborAPI) && c.access.User != "" {
		request.SetBasicAuth(c.access.User, string(c.access.Password))
	}
	response, err := c.auth.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	return answer{response, []byte(strings.TrimSpace(string(body)))}, err
}
