package images

import (
	"context"
	"slices"
	"time"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/stock"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// ServerDeadline bounds all the questions to one server together, however slowly it answers.
const ServerDeadline = 2 * time.Minute

// requestsAtOnce is how many requests one server gets at a time.
const requestsAtOnce = 8

// Registries is the place from which the nodes pull: the mirrors of the host that an image's At names, and then that host.
// Without probe, no registry is contacted. A public host is never contacted.
func Registries(registries []installer.Registry, probe bool) stock.Place {
	return registryPlace{registries, probe, ServerDeadline}
}

type registryPlace struct {
	registries []installer.Registry
	probe      bool
	deadline   time.Duration
}

// Compare looks for the needs that are images.
func (p registryPlace) Compare(ctx context.Context, needs []need.Need) []need.Gap {
	var places []stock.Place
	for i, registry := range p.registries {
		isRepeated := slices.ContainsFunc(p.registries[:i], func(earlier installer.Registry) bool {
			return earlier.Host == registry.Host && earlier.Prefix == registry.Prefix && slices.Equal(earlier.MirrorOf, registry.MirrorOf)
		})
		if !isRepeated && !IsPublic(registry.Host) {
			places = append(places, oneRegistry{registry, p.probe, p.deadline})
		}
	}
	gaps := stock.Compare(ctx, needs, places...)
	for i, wanted := range needs {
		host := ref.Parse(wanted.At).Host
		isKnown := slices.ContainsFunc(p.registries, func(registry installer.Registry) bool {
			return registry.Serves(host) && !IsPublic(registry.Host)
		})
		switch {
		case wanted.Kind != need.Image:
			gaps[i] = need.Gap{}
		case !ref.Valid(wanted.At):
			gaps[i] = wanted.Missing(need.Absent, words.Sprintf("container runtimes refuse that name"))
		case isKnown:
		case IsPublic(host):
			gaps[i] = wanted.Missing(need.OnInternet, "")
		default:
			gaps[i] = wanted.Unchecked(need.Unreadable, words.Sprintf("the config does not say how to reach %s", host))
		}
	}
	return gaps
}

// IsPublic reports whether a host, with or without a port, is a well-known one on the internet.
func IsPublic(host string) bool { return sources.PublicHost(host) }

type oneRegistry struct {
	installer.Registry
	probe    bool
	deadline time.Duration
}

func (r oneRegistry) Compare(ctx context.Context, needs []need.Need) []need.Gap {
	var positions []int
	for i, wanted := range needs {
		if wanted.Kind == need.Image && ref.Valid(wanted.At) && r.Serves(ref.Parse(wanted.At).Host) {
			positions = append(positions, i)
		}
	}
	gaps := make([]need.Gap, len(needs))
	answerEach := func(answer func(need.Need) need.Gap) []need.Gap {
		parallel.Each(requestsAtOnce, positions, func(i int) { gaps[i] = answer(needs[i]) })
		return gaps
	}
	switch {
	case len(positions) == 0 || r.Installed:
		return answerEach(func(wanted need.Need) need.Gap { return wanted.Missing(need.Absent, "") })
	case !r.probe:
		return answerEach(func(wanted need.Need) need.Gap { return wanted.Unchecked(need.NotAsked, "") })
	}
	ctx, cancel := context.WithTimeout(ctx, r.deadline)
	defer cancel()
	client, err := r.connect(ctx)
	if err != nil {
		return answerEach(func(wanted need.Need) need.Gap { return unanswered(wanted, err) })
	}
	defer client.Close()
	return answerEach(func(wanted need.Need) need.Gap {
		name := ref.Parse(wanted.At)
		return client.Find(ctx, wanted, r.Repository(name), name.Reference())
	})
}

// connect returns a client that can read the registry from the controller. Whether the push and the pulls will get
// through is asked elsewhere, so any way in will do. A password is sent only in a way that the config allows.
func (r oneRegistry) connect(ctx context.Context) (*Client, error) {
	var ways []installer.Access
	for _, access := range []installer.Access{r.Push, r.Pull} {
		if access.User != "" || access.CertFile != "" || len(access.CertFolders) > 0 {
			ways = append(ways, access)
		}
	}
	ways = append(ways, installer.Access{EitherScheme: true, SkipVerify: true, Direct: r.Push.Direct || len(r.Pushed) == 0, Address: r.Pull.Address})
	var failures []error
	for i, access := range ways {
		client, err := NewClient(r.Host, access, Options{})
		if err == nil {
			// Public repositories can be pulled from a registry that wants a password for everything else.
			if err = client.Ping(ctx); err == nil || IsDenied(err) && i == len(ways)-1 {
				return client, nil
			}
			client.Close()
		}
		failures = append(failures, err)
	}
	return nil, failures[len(failures)-1]
}
