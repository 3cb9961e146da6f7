package servers

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/stock/images"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// TestPush tests, from this machine, the right to push to each project that the install pushes to.
func TestPush(ctx context.Context, registry installer.Registry) facts.ServerAnswer {
	return withDeadline(ctx, registry.PushQuestion(), func(ctx context.Context) facts.ServerAnswer {
		at := endpoint{host: registry.Host, access: registry.Push}
		valid := slices.DeleteFunc(slices.Clone(registry.Pushed), func(name string) bool { return !ref.Valid(name) })
		return at.test(ctx, installer.OnePerProject(valid), func(client *images.Client, repository, _ string) error {
			return client.TestPush(ctx, repository)
		})
	})
}

func (q PullQuestion) ask(ctx context.Context, installed []facts.Runtime) facts.ServerAnswer {
	planned := endpoint{host: q.Host, access: q.Registry.Pull, certificates: q.Certificates}
	planned.access.Password = secret.Text(q.Password)
	nameHost := q.Host
	if len(q.Samples) > 0 && len(q.MirrorOf) > 0 {
		nameHost, planned.prefix = ref.Parse(q.Samples[0]).Host, q.Prefix
	}
	i := slices.IndexFunc(installed, func(runtime facts.Runtime) bool {
		return runtime.Name == q.Runtime && runtime.Running && (q.KeptVersion == "" || q.KeptVersion == runtime.Version)
	})
	if !q.KeepsRunningRuntime || i < 0 {
		return planned.testPull(ctx, q.Samples)
	}
	runtime := installed[i]
	endpoints, err := endpointsOf(runtime, nameHost, planned)
	if err != nil {
		return facts.ServerAnswer{Outcome: facts.NotTested, Cause: err.Error()}
	}
	// A runtime takes the first endpoint that works. If none does, the planned registry's answer says the most.
	answer := answerOf(&images.PublicError{Host: nameHost})
	for _, at := range endpoints {
		if images.IsPublic(at.host) {
			continue
		}
		own := at.testPull(ctx, q.Samples)
		if own.Outcome == facts.Accepted || answer.Outcome == facts.LeadsToInternet || at.host == q.Host && answer.Outcome != facts.ProjectsRefused {
			answer, answer.Proxied = own, isProxied(runtime.Proxy, at.host)
		}
		if own.Outcome == facts.Accepted {
			break
		}
	}
	answer.RuntimeConfig = runtime.ConfigFile
	return answer
}

// endpoint is one way to a registry.
type endpoint struct {
	host   string
	access installer.Access
	// prefix goes before the name of each repository.
	prefix       string
	certificates images.Certificates
}

func (e endpoint) testPull(ctx context.Context, samples []string) facts.ServerAnswer {
	// systemd starts a runtime without the proxy variables of a login.
	e.access.Direct = true
	if isInsecure(ctx, e.host, e.access.InsecureRanges) {
		e.access.EitherScheme, e.access.SkipVerify = true, true
	}
	if e.access.StoredLogin && e.access.User == "" {
		e.access.User, e.access.Password = storedLogin(ctx, e.host)
	}
	return e.test(ctx, samples, func(client *images.Client, repository, reference string) error {
		return client.TestPull(ctx, repository, reference)
	})
}

// storedLogin returns the login for a host in this user's ~/.docker/config.json, if there is one. No credential helper is run.
func storedLogin(ctx context.Context, host string) (user string, password secret.Text) {
	home, _ := os.UserHomeDir() // without one, there is no such file
	store, err := credentials.NewFileStore(filepath.Join(home, ".docker/config.json"))
	if err != nil {
		return "", ""
	}
	login, _ := store.Get(ctx, host) // an entry that cannot be read is no login
	return login.Username, secret.Text(login.Password)
}

// test asks whether the registry answers, and then tries each of the images.
func (e endpoint) test(ctx context.Context, names []string, try func(client *images.Client, repository, reference string) error) facts.ServerAnswer {
	client, err := images.NewClient(e.host, e.access, images.Options{Certificates: e.certificates})
	if err != nil {
		return answerOf(err)
	}
	defer client.Close()
	// Public repositories need no login, although the top of the registry does.
	if err := client.Ping(ctx); err != nil && (e.access.User != "" || !images.IsDenied(err)) {
		return answerOf(e.explain(ctx, err))
	}
	repositoryOf := func(name string) string { return strings.TrimPrefix(e.prefix+"/"+ref.Parse(name).Repository(), "/") }
	failures := parallel.Map(atOnce, names, func(name string) error { return try(client, repositoryOf(name), ref.Parse(name).Reference()) })
	answer := facts.ServerAnswer{Outcome: facts.Accepted}
	for i, err := range failures {
		switch project := images.Project(repositoryOf(names[i])); {
		case err == nil:
		case errors.Is(err, images.ErrNoProject):
			answer.Outcome, answer.Absent = facts.ProjectsRefused, lists.AppendNew(answer.Absent, project)
		case images.IsDenied(err):
			answer.Outcome, answer.Denied = facts.ProjectsRefused, lists.AppendNew(answer.Denied, project)
		default:
			return answerOf(err)
		}
	}
	return answer
}

// explain looks further when a name without a port refuses the connection: the registry may be on the other scheme's port.
func (e endpoint) explain(ctx context.Context, refusal error) error {
	if !errors.Is(refusal, syscall.ECONNREFUSED) || e.access.EitherScheme || (&url.URL{Host: e.host}).Port() != "" {
		return refusal
	}
	other := installer.Access{PlainHTTP: !e.access.PlainHTTP, SkipVerify: true, Direct: e.access.Direct, Address: e.access.Address}
	client, err := images.NewClient(e.host, other, images.Options{})
	if err != nil {
		return refusal
	}
	defer client.Close()
	switch err := client.Ping(ctx); {
	case err != nil && !images.IsDenied(err):
		return refusal
	case other.PlainHTTP:
		return http.ErrSchemeMismatch
	}
	return images.ErrSpeaksHTTPS
}

// isInsecure reports whether a runtime takes a host for an insecure registry by its address. They all do so for loopback.
func isInsecure(ctx context.Context, host string, ranges []string) bool {
	name := (&url.URL{Host: host}).Hostname()
	if address, err := netip.ParseAddr(name); name == "localhost" || err == nil && address.IsLoopback() {
		return true
	}
	for _, written := range ranges {
		if prefix, err := netip.ParsePrefix(written); err == nil && slices.ContainsFunc(resolve(ctx, name), prefix.Contains) {
			return true
		}
	}
	return false
}

// resolve returns no address for a name that this machine does not know.
func resolve(ctx context.Context, name string) []netip.Addr {
	ctx, cancel := context.WithTimeout(ctx, images.IdleTimeout)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	for i, address := range addresses {
		addresses[i] = address.Unmap()
	}
	return addresses
}
