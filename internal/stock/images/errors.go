package images

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
)

// Causes for which a server cannot be used as a registry.
const (
	ErrNotRegistry = words.Error("the server answers, but is not a container registry")
	ErrSpeaksHTTPS = words.Error("the server speaks HTTPS, not plain HTTP")
	ErrTimeout     = words.Error("the server did not answer in time")
)

// PublicError is a request that was not sent, because it leads to the internet.
type PublicError struct{ Host string }

func (e *PublicError) Error() string {
	return words.Sprintf("the request leads to %s, which is on the internet", e.Host)
}

// Cause drops the URL from an error of oras: it may hold a signature or a token. An HTTP status becomes a *web.StatusError.
func Cause(err error) error {
	if response, found := errors.AsType[*errcode.ErrorResponse](err); found {
		return &web.StatusError{Code: response.StatusCode}
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return &web.StatusError{Code: http.StatusUnauthorized}
	}
	if lookup, found := errors.AsType[*net.DNSError](err); found {
		return lookup
	}
	if network, found := errors.AsType[net.Error](err); found && network.Timeout() || errors.Is(err, context.DeadlineExceeded) {
		return ErrTimeout
	}
	if withURL, found := errors.AsType[*url.Error](err); found {
		return withURL.Err
	}
	return err
}

// IsDenied reports whether the registry refused the login, or wants one.
func IsDenied(err error) bool {
	status, found := errors.AsType[*web.StatusError](Cause(err))
	return found && (status.Code == http.StatusUnauthorized || status.Code == http.StatusForbidden)
}
