package kubekey

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
)

// probe asks the registry whether it lets kk in, and whether it has the images that kk will not push.
func (r *Reader) probe(ctx context.Context, install *facts.Install) {
	if !r.Probe || install.Registry.Address == "" {
		return
	}
	registry := r.format.registry(r.config, r.settings)
	base := &url.URL{Scheme: "https", Host: hostOf(registry.Address)}
	if registry.PlainHTTP {
		base.Scheme = "http"
	}
	if sources.PublicHost(base.Hostname()) {
		install.Registry.Probe.Outcome = facts.ProbePublic
		return
	}
	trust, err := r.trustOf(registry)
	if err != nil {
		install.Registry.Probe = facts.Probe{Outcome: facts.ProbeUnclear, Cause: err.Error()}
		return
	}
	client := newRegistryClient(base, registry, trust)
	defer client.web.Close()
	err = client.get(ctx, "/v2/", "", nil)
	pushesAnonymously := pushesAny(install) && registry.user == ""
	if err == nil && pushesAnonymously {
		err = client.requireOpen(ctx)
	}
	// Public repositories can be pulled from a registry that wants a password for everything else.
	mayPull := isDenied(err) && !pushesAny(install) && registry.user == ""
	if err == nil || mayPull {
		err = client.askForImages(ctx, install)
	}
	install.Registry.Probe = outcomeOf(err)
}

func pushesAny(install *facts.Install) bool {
	return slices.ContainsFunc(install.Stored, func(image facts.StoredImage) bool { return image.PushedAs != "" })
}

func (c *registryClient) askForImages(ctx context.Context, install *facts.Install) error {
	const atOnce = 4
	var lacking []*facts.WantedImage
	for i, wanted := range install.Wanted {
		if !install.Pushes(wanted) {
			lacking = append(lacking, &install.Wanted[i])
		}
	}
	failures := parallel.Map(atOnce, lacking, func(wanted *facts.WantedImage) (err error) {
		wanted.InRegistry, err = c.has(ctx, wanted.PulledAs, wanted.Arch)
		wanted.Asked = err == nil
		return err
	})
	return cmp.Or(failures...)
}

// has reports whether the registry has an image for an arch.
func (c *registryClient) has(ctx context.Context, name, arch string) (bool, error) {
	if strings.Contains(name, "//") {
		return false, nil // a registry would tidy the path, but a runtime refuses the name
	}
	_, inRegistry, _ := strings.Cut(name, "/")
	repository, tag, _ := strings.Cut(inRegistry, ":")
	scope := "repository:" + repository + ":pull"
	var found manifest
	err := c.get(ctx, "/v2/"+repository+"/manifests/"+tag, scope, &found)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if len(found.Manifests) > 0 {
		_, hasArch := entryFor(found, arch)
		return hasArch, nil
	}
	var platform oci.Platform
	err = c.get(ctx, "/v2/"+repository+"/blobs/"+found.Config.Digest.String(), scope, &platform)
	return platform.Architecture == arch, err
}

func isDenied(err error) bool {
	status, isStatus := errors.AsType[*web.StatusError](err)
	return isStatus && (status.Code == http.StatusUnauthorized || status.Code == http.StatusForbidden)
}

func outcomeOf(err error) facts.Probe {
	if err == nil {
		return facts.Probe{Outcome: facts.ProbeAnswered}
	}
	probe := facts.Probe{Outcome: facts.ProbeDown, Cause: err.Error()}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, http.ErrSchemeMismatch):
		probe.Outcome = facts.ProbePlainHTTP
	case untrusted:
		probe.Outcome = facts.ProbeUntrusted
	case isDenied(err):
		probe.Outcome = facts.ProbeDenied
	case errors.Is(err, errElsewhere) || errors.Is(err, errAnonymous):
		probe.Outcome = facts.ProbeUnclear
	}
	return probe
}

// trustOf returns the TLS settings with which kk would push.
func (r *Reader) trustOf(registry registry) (*tls.Config, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	trust := &tls.Config{RootCAs: roots, InsecureSkipVerify: registry.Unverified}
	var authorities []string
	if registry.caFile != "" {
		authorities = append(authorities, r.absolute(registry.caFile))
	}
	certFile := registry.certFile
	keyFile := registry.keyFile
	if registry.certificates != "" {
		entries, _ := os.ReadDir(r.absolute(registry.certificates)) // kk goes on without it
		for _, entry := range entries {
			name := filepath.Join(r.absolute(registry.certificates), entry.Name())
			switch filepath.Ext(name) {
			case ".crt":
				authorities = append(authorities, name)
			case ".cert":
				certFile = name
			case ".key":
				keyFile = name
			}
		}
	}
	for _, name := range authorities {
		pem, err := textfile.ReadRaw(rootfs.Live, name, textfile.MaxConfigSize)
		if err != nil {
			return nil, words.Errorf("cannot open %s: %w", name, words.Cause(err))
		}
		roots.AppendCertsFromPEM(pem)
	}
	if certFile == "" {
		return trust, nil
	}
	own, err := tls.LoadX509KeyPair(r.absolute(certFile), r.absolute(keyFile))
	if err != nil {
		return nil, words.Errorf("cannot use the client certificate %s: %w", certFile, err)
	}
	trust.Certificates = []tls.Certificate{own}
	return trust, nil
}
