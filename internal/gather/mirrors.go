package gather

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb/aptconf"
	"github.com/gapready/gapready/internal/deb/apttrust"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo/mirror"
)

// An internal server answers at once or not at all, so a probe waits less than a download does.
const (
	probeIdleTimeout = 10 * time.Second
	probeWorkers     = 8
)

func probeOptions() web.Options {
	return web.Options{IdleTimeout: probeIdleTimeout, Deadline: web.ProbeDeadline, Attempts: 2, Pause: 200 * time.Millisecond, Avoids: sources.PublicHost}
}

// Probe tries a node's internal sources from this machine.
func Probe(ctx context.Context, node *facts.Node) {
	system := &node.System
	root := rootfs.Root(system.Root)
	p := prober{root: root, manager: system.Manager}
	if p.manager == deps.Apt {
		p.conf, _ = aptconf.Read(root) // Sources.Unread has the error
		p.policy = apttrust.PolicyOf(p.conf, node.OS.Series)
	}
	var all []source
	for _, file := range system.Sources.Files {
		for _, entry := range file.Entries {
			all = append(all, source{file.Path, entry})
		}
	}
	found := parallel.Map(probeWorkers, all, func(s source) []facts.Mirror { return p.mirrorsOf(ctx, s) })
	system.Sources.Mirrors = slices.Concat(found...)
}

type prober struct {
	root    rootfs.Root
	manager deps.Manager
	// The rest is apt's.
	conf   aptconf.Conf
	policy apttrust.Policy
}

// source is an entry, and the path of its file.
type source struct {
	file string
	sources.Entry
}

// mirrorsOf returns one for each of apt's addresses and suites. Of yum's alternatives it returns the one that yum ends up with.
func (p prober) mirrorsOf(ctx context.Context, s source) []facts.Mirror {
	var mirrors []facts.Mirror
	for _, address := range s.Addresses {
		found := p.try(ctx, s, address)
		if p.manager != deps.Apt && found.Trouble == "" {
			return []facts.Mirror{found}
		}
		if s.SourceOnly {
			found.Fingerprint = "" // apt stops at it if it fails, but installs nothing from it
		}
		mirrors = append(mirrors, found)
	}
	if p.manager == deps.Apt || len(mirrors) == 0 {
		return mirrors
	}
	hasOtherWay := slices.ContainsFunc(s.Locations, func(other sources.Location) bool { return other.Local() || other.List && !other.Public() })
	mirrors[0].Optional = s.Optional || hasOtherWay
	return mirrors[:1]
}

func (p prober) try(ctx context.Context, s source, address sources.Address) facts.Mirror {
	found := facts.Mirror{Place: facts.Place{File: s.file, Line: s.Line}, Server: address.String(), Unverified: s.Unverified && !s.VerifyIndex}
	if !address.Expanded() {
		found.Answer = facts.Answer{Trouble: facts.Untried, Cause: words.Sprintf("its address has a variable whose value is not known")}
		return found
	}
	options := probeOptions()
	if proxy := cmp.Or(address.Proxy, aptProxy(p.conf, address.Location)); proxy != "" {
		options.Proxy = func(*http.Request) (*url.URL, error) { return proxyURL(proxy) }
	}
	client := web.New(options)
	defer client.Close()
	files := mirror.New(ctx, client, address.URL)
	sum, err := servedFingerprint(files, address.Suite)
	if err != nil {
		found.Answer = answerOf(err)
		return found
	}
	found.Fingerprint, found.Address = sum, facts.SourceAddress{URL: address.URL, Suite: address.Suite}
	switch {
	case p.manager == deps.Apt:
		found.Components = s.Components
		found.Untrusted = p.whyAptRefuses(ctx, files, s.Entry, address.Suite)
	case s.file != sources.OurFile(p.manager):
		found.Restricted = !s.Unverified || s.VerifyIndex || len(s.Excludes)+len(s.Includes) > 0
	case s.VerifyIndex:
		found.Untrusted = p.whyPinnedKeyFails(files)
	}
	return found
}

func (p prober) whyAptRefuses(ctx context.Context, files fs.FS, entry sources.Entry, suite string) string {
	keyring := newAptKeyring(ctx, nodeFiles{p.root, new([]string)}) // a key that cannot be read is left to apt
	observed := keyring.observeServed(files, entry, suite)
	switch {
	case p.policy.Expired(observed, time.Now()):
		return words.Sprintf("its Release file expired on %s", observed.ValidUntil.Format(time.DateOnly))
	case entry.OtherArch && !sources.Flat(suite):
		return words.Sprintf("its arch option does not include the node's arch")
	}
	untrusted, _ := p.policy.Judge(observed)
	return untrusted
}

func aptProxy(conf aptconf.Conf, location sources.Location) string {
	host, _, _ := strings.Cut(location.Host, ":")
	setting := func(scheme string) string {
		key := "acquire::" + scheme + "::proxy"
		return cmp.Or(conf.Settings[key+"::"+host].Value, conf.Settings[key].Value)
	}
	return cmp.Or(setting(location.Scheme), setting("http"))
}

// proxyURL parses a proxy setting. It returns nil for the words by which apt and yum mean "no proxy".
func proxyURL(setting string) (*url.URL, error) {
	if strings.EqualFold(setting, "direct") || setting == "_none_" {
		return nil, nil
	}
	return web.Parse(setting)
}

// answerOf classifies the error of a failed request.
func answerOf(err error) facts.Answer {
	answer := facts.Answer{Trouble: facts.ServerFault, Cause: words.Cause(err).Error()}
	status, _ := errors.AsType[*web.StatusError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, isNetwork := errors.AsType[*web.NetworkError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		answer.Trouble = facts.NotFound
	case untrusted, errors.Is(err, web.ErrAddress), errors.Is(err, fs.ErrInvalid):
		answer.Trouble = facts.Untried
	case status != nil && wantsCredentials(status.Code):
		answer.Trouble = facts.Untried
	case lookup != nil:
		answer.Trouble = facts.NoSuchHost
	case isNetwork:
		answer.Trouble = facts.NoAnswer
	}
	return answer
}

func wantsCredentials(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusProxyAuthRequired
}
