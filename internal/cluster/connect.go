package cluster

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// Target says which cluster is meant, as kubectl's flags of the same names do. Both may be empty.
type Target struct {
	Kubeconfig, Context string
}

// Flags make kubectl or gapready reach the same cluster.
func (t Target) Flags() (args []string) {
	if t.Kubeconfig != "" {
		args = append(args, "--kubeconfig", t.Kubeconfig)
	}
	if t.Context != "" {
		args = append(args, "--context", t.Context)
	}
	return args
}

func (t Target) kubectl(args ...string) report.Remedy {
	return report.Shell(report.Here, words.Command(slices.Concat([]string{"kubectl"}, args, t.Flags())...))
}

// helm spells the context's flag in its own way.
func (t Target) helm(args ...string) report.Remedy {
	flags := Target{Kubeconfig: t.Kubeconfig}.Flags()
	if t.Context != "" {
		flags = append(flags, "--kube-context", t.Context)
	}
	return report.Shell(report.Here, words.Command(slices.Concat([]string{"helm"}, args, flags)...))
}

// again is gapready cluster with other flags.
func (t Target) again(flags ...string) report.Remedy {
	args := slices.Concat([]string{"cluster"}, flags, t.Flags())
	return report.Remedy{RunOn: report.Here, Commands: []report.Command{{Args: args}}}
}

// Client reaches one API server.
type Client struct {
	// Context is the name of the kubeconfig context in use, and Namespace its default namespace.
	Context, Namespace string

	server  *url.URL
	http    *http.Client
	timeout time.Duration
	// received counts the bytes of one look, which limit bounds.
	received atomic.Int64
	limit    int64
}

// Connect reads the kubeconfig. It sends nothing yet.
// Unlike kubectl it never prompts, and never falls back to localhost:8080 or to a pod's service account.
func Connect(target Target) (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = target.Kubeconfig
	rules.MigrationRules = nil // they would copy a file in the user's home
	rules.WarnIfAllMissing = false
	files := strings.Join(rules.GetLoadingPrecedence(), ", ")
	loaded, err := rules.Load()
	if err != nil {
		return nil, words.Errorf("cannot read the kubeconfig %s: %w", files, words.Cause(err))
	}
	if clientcmdapi.IsConfigEmpty(loaded) {
		return nil, words.Errorf("no kubeconfig in %s: name one with --kubeconfig or KUBECONFIG (a control-plane node has /etc/kubernetes/admin.conf)", files)
	}
	if target.Context != "" {
		loaded.CurrentContext = target.Context
	}
	client, err := clientFor(loaded)
	if err != nil {
		return nil, words.Errorf("cannot use the kubeconfig %s: %w", files, err)
	}
	return client, nil
}

func clientFor(loaded *clientcmdapi.Config) (*Client, error) {
	name := loaded.CurrentContext
	chosen := loaded.Contexts[name]
	switch {
	case name == "":
		return nil, words.Errorf("it has no current context; name one with --context")
	case chosen == nil:
		return nil, words.Errorf("it has no context %q", name)
	case loaded.Clusters[chosen.Cluster] == nil:
		return nil, words.Errorf("it has no cluster %q, which context %q names", chosen.Cluster, name)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.UserAgent = "gapready"
	if config.ExecProvider != nil {
		config.ExecProvider.StdinUnavailable = true
		config.ExecProvider.StdinUnavailableMessage = words.Sprintf("gapready never prompts; log in with kubectl first")
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	// The transport would hand the credentials to wherever a redirect leads.
	refuseRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		Context:   name,
		Namespace: chosen.Namespace,
		server:    server,
		timeout:   requestTimeout,
		limit:     maxTotalSize,
		http:      &http.Client{Transport: transport, CheckRedirect: refuseRedirect},
	}, nil
}

// Server is the address of the API server, without credentials.
func (c *Client) Server() string {
	return c.server.Scheme + "://" + c.server.Host + strings.TrimSuffix(c.server.Path, "/")
}
