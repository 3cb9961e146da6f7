// Package serve offers an ISO or a repository folder over HTTP, read-only.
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
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/repo"
)

// How long a client may take to ask, stay idle between requests, and take nothing of an answer.
const (
	askTimeout   = 20 * time.Second
	idleTimeout  = time.Minute
	stallTimeout = time.Minute
)

const maxHeaderBytes = 32 << 10

// Server has an ISO or folder open, and holds its port.
type Server struct {
	// Repository is what was found in the ISO or folder.
	Repository facts.RepositoryInfo

	files    files
	listener net.Listener
}

// Listen opens the ISO or folder at path, and takes the port. Requests wait until Serve is called.
func Listen(path, address string) (*Server, error) {
	network, err := networkOf(address)
	if err != nil {
		return nil, err
	}
	files, err := open(path)
	if err != nil {
		return nil, words.Errorf("cannot serve %s: %w", path, words.Cause(err))
	}
	// A folder without a repository was named by mistake, and may hold anything.
	repository, err := repo.Probe(files)
	if err != nil {
		files.Close()
		return nil, words.Errorf("cannot serve %s: %w", path, err)
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		files.Close()
		if operation, found := errors.AsType[*net.OpError](err); found {
			err = operation.Err
		}
		return nil, words.Errorf("cannot listen on %s: %w", address, err)
	}
	return &Server{Repository: repository, files: files, listener: listener}, nil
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

// Serve answers until ctx ends, which is no error. It then closes every connection, the port and the files.
func (s *Server) Serve(ctx context.Context) error {
	defer s.files.Close()
	server := &http.Server{
		Handler:        handler{files: s.files, stall: stallTimeout},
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
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}
