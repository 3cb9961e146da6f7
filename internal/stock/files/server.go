package files

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"net/http"
	"net/url"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/node/sources"
)

const downloadsAtOnce = 4

// Server is the place of the files whose At is an http or https address. A public host is never contacted.
type Server struct {
	// Addresses has the address of each file whose At is not all of it, as when the address has a password.
	Addresses map[string]secret.Text
	// Without Probe no server is contacted, and without Deep no file is downloaded to compare its checksum.
	Probe, Deep bool
	SkipVerify  bool
}

// Compare asks the servers for the files.
func (s Server) Compare(ctx context.Context, needs []need.Need) []need.Gap {
	gaps := make([]need.Gap, len(needs))
	byHost := map[string][]int{}
	for i, wanted := range needs {
		address, err := web.Parse(s.addressOf(wanted))
		switch {
		case wanted.Kind != need.File || err != nil:
		case sources.PublicHost(address.Hostname()):
			gaps[i] = wanted.Missing(need.OnInternet, "")
		case !s.Probe:
			gaps[i] = wanted.Unchecked(need.NotAsked, "")
		default:
			byHost[address.Host] = append(byHost[address.Host], i)
		}
	}
	client := web.New(web.Options{
		Attempts: 2,
		Deadline: web.ProbeDeadline,
		TLS:      &tls.Config{InsecureSkipVerify: s.SkipVerify}, //nolint:gosec // as the installer is told to
		Proxy:    func(*http.Request) (*url.URL, error) { return nil, nil },
		Avoids:   sources.PublicHost,
	})
	defer client.Close()
	for _, positions := range byHost {
		// A server that does not answer for its first file is not asked for the others.
		first, silence := s.ask(ctx, client, needs[positions[0]])
		gaps[positions[0]] = first
		parallel.Each(downloadsAtOnce, positions[1:], func(i int) {
			if gaps[i] = needs[i].Unchecked(need.Unreadable, first.Detail); silence == nil {
				gaps[i], _ = s.ask(ctx, client, needs[i])
			}
		})
	}
	return gaps
}

func (s Server) addressOf(wanted need.Need) string {
	return cmp.Or(string(s.Addresses[wanted.At]), wanted.At)
}

// ask returns an error besides the gap if the server gave no answer at all.
func (s Server) ask(ctx context.Context, client *web.Client, wanted need.Need) (need.Gap, error) {
	response, err := client.Do(ctx, http.MethodGet, s.addressOf(wanted), nil)
	if err != nil {
		return wanted.Unchecked(need.Unreadable, err.Error()), err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return refusal(wanted, web.StatusOf(response)), nil
	}
	gap, err := compareContent(wanted, response.Body, s.Deep)
	if err != nil {
		return wanted.Unchecked(need.Unreadable, err.Error()), nil
	}
	return gap, nil
}

// refusal is the gap of a file for which the server sent a status other than 200.
func refusal(wanted need.Need, status *web.StatusError) need.Gap {
	switch {
	case errors.Is(status, fs.ErrNotExist):
		return wanted.Missing(need.Absent, "")
	case status.RedirectsTo != "":
		return wanted.Missing(need.OnInternet, status.Error())
	case status.Code == http.StatusUnauthorized || status.Code == http.StatusForbidden:
		return wanted.Missing(need.Absent, status.Error())
	}
	return wanted.Unchecked(need.Unreadable, status.Error())
}
