// Package serve offers the repositories of an ISO or folder over HTTP, read-only and signed.
package serve

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/repo/indexkey"
)

// How long a client may take to ask, stay idle between requests, and take nothing of an answer.
const (
	askTimeout   = 20 * time.Second
	idleTimeout  = time.Minute
	stallTimeout = time.Minute
)

const maxHeaderBytes = 32 << 10

// ErrChanged ends a server whose ISO was written to, or whose folder was indexed again.
const ErrChanged = words.Error("it changed while it was served; start `gapready serve` again")

// Server has an ISO or folder open, and holds its port.
type Server struct {
	source   source
	listener net.Listener
}

// Listen opens the ISO or folder at path, signs its indexes with the key, and takes the port. Requests wait until Serve is called.
func Listen(ctx context.Context, path, address string, key *indexkey.Key) (*Server, error) {
	network, err := networkOf(address)
	if err != nil {
		return nil, err
	}
	source, err := open(ctx, path, key)
	if err != nil {
		return nil, words.Errorf("cannot serve %s: %w", path, words.Cause(err))
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		if operation, found := errors.AsType[*net.OpError](err); found {
			err = operation.Err
		}
		return nil, errors.Join(words.Errorf("cannot listen on %s: %w", address, err), source.close())
	}
	return &Server{source, listener}, nil
}

// networkOf keeps 0.0.0.0 to IPv4 and :: to IPv6. With "tcp", Go would listen on both.
func networkOf(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil || host == "" || port == "" {
		return "", words.Errorf("cannot listen on %q: expected HOST:PORT, such as 10.0.0.5:8080, or 0.0.0.0:8080 for every address of this machine", address)
	}
	ip, _ := netip.ParseAddr(host) // a name is neither
	switch {
	case ip.Is4():
		return "tcp4", nil
	case ip.Is6():
		return "tcp6", nil
	}
	return "tcp", nil
}

// Address is where the server listens, with the port that the kernel chose if 0 was asked for.
func (s *Server) Address() netip.AddrPort {
	return s.listener.Addr().(*net.TCPAddr).AddrPort()
}

// Serve answers until ctx ends, which is no error, or until ErrChanged. It then closes every connection, the port and the files.
func (s *Server) Serve(ctx context.Context) error {
	defer s.source.close() //nolint:errcheck // nothing was written
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	changed := func() bool {
		if s.source.changed() {
			// The client that asked gets its answer before the server stops.
			time.AfterFunc(time.Second, func() { end(ErrChanged) })
			return true
		}
		return false
	}
	server := &http.Server{
		Handler:        handler{offer: s.source.offer, changed: changed, stall: stallTimeout},
		ReadTimeout:    askTimeout,
		WriteTimeout:   stallTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:       log.New(io.Discard, "", 0),

		DisableGeneralOptionsHandler: true,
	}
	stop := context.AfterFunc(ctx, func() { server.Close() })
	defer stop()
	err := server.Serve(s.listener)
	switch {
	case errors.Is(context.Cause(ctx), ErrChanged):
		return ErrChanged
	case errors.Is(err, http.ErrServerClosed):
		return nil
	}
	return err
}
