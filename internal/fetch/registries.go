package fetch

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/fetch/download"
	"github.com/gapready/gapready/internal/fetch/source"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/stock/images"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

const acceptedManifests = oci.MediaTypeImageIndex + ", " + oci.MediaTypeImageManifest +
	", application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json"

// registries has one client for each registry that images are pulled from.
type registries struct {
	options source.Options
	mutex   sync.Mutex
	clients map[string]*images.Client
}

// repository is where an image is pulled from, after --mirror.
type repository struct {
	name      ref.Ref
	plainHTTP bool
	client    *images.Client
}

func (r *registries) repository(name ref.Ref) (repository, error) {
	var access installer.Access
	original := name.Host
	address, mirrored := r.options.Mirrors.Of(name.Host)
	if !mirrored {
		address, mirrored = r.options.Mirrors.Of(registry.Reference{Registry: name.Host}.Host())
	}
	if mirror, err := web.Parse(address); mirrored && err == nil {
		password, _ := mirror.User.Password()
		access = installer.Access{PlainHTTP: mirror.Scheme == "http", User: mirror.User.Username(), Password: secret.Text(password)}
		name.Host, name.Namespace = mirror.Host, strings.Trim(path.Join(mirror.Path, name.Namespace), "/")
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.clients == nil {
		r.clients = map[string]*images.Client{}
	}
	if r.clients[original] == nil {
		client, err := newRegistryClient(name.Host, access)
		if err != nil {
			return repository{}, err
		}
		r.clients[original] = client
	}
	return repository{name, access.PlainHTTP, r.clients[original]}, nil
}

// newRegistryClient logs in as `docker login` has, unless access has a user.
func newRegistryClient(host string, access installer.Access) (*images.Client, error) {
	if access.User == "" {
		logins, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
		var login auth.Credential
		if err == nil {
			login, err = logins.Get(context.Background(), credentials.ServerAddressFromRegistry(host))
		}
		if err != nil { // the cause may quote the password
			return nil, words.Errorf("cannot read the login for %s from Docker's config.json; mend that file, or set DOCKER_CONFIG to another folder", host)
		}
		access.User, access.Password = login.Username, secret.Text(login.Password)
	}
	return images.NewClient(host, access, images.Options{Internet: true, IdleTimeout: 30 * time.Second})
}

func (r *registries) close() {
	for _, client := range r.clients {
		client.Close()
	}
}

// part is the download of some content. kind is "manifests" or "blobs".
func (r repository) part(kind string, content oci.Descriptor) download.Item {
	return download.Item{Checksum: string(content.Digest), Size: content.Size, Origins: []download.Origin{r.origin(kind, string(content.Digest))}}
}

// origin sends its own requests through the client's login, since oras cannot resume a download with one request.
func (r repository) origin(kind, reference string) download.Origin {
	remote := r.client.Repository(r.name.Repository())
	scheme := "https://"
	if r.plainHTTP {
		scheme = "http://"
	}
	address := scheme + path.Join(remote.Reference.Host(), "v2", r.name.Repository(), kind, reference)
	isTag := !strings.Contains(reference, ":")
	return download.Origin{Address: address, Send: func(ctx context.Context, method string, header http.Header) (*http.Response, error) {
		request, err := http.NewRequestWithContext(auth.AppendRepositoryScope(ctx, remote.Reference, auth.ActionPull), method, address, nil)
		if err != nil {
			return nil, err
		}
		request.Header = header
		request.Header.Set("Accept", acceptedManifests+", */*")
		response, err := remote.Client.Do(request)
		if err != nil {
			return nil, asWebError(err)
		}
		if isTag && !r.plainHTTP && response.Request.URL.Scheme != "https" {
			response.Body.Close()
			return nil, web.ErrDowngrade
		}
		response.Body = networkBody{response.Body}
		return response, nil
	}}
}

// asWebError lets a download tell the failures that are worth a retry.
func asWebError(err error) error {
	err = images.Cause(err)
	if _, isStatus := errors.AsType[*web.StatusError](err); isStatus {
		return err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = words.Errorf("the server closed the connection too early")
	}
	return &web.NetworkError{Err: err}
}

type networkBody struct{ io.ReadCloser }

func (b networkBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		err = asWebError(err)
	}
	return n, err
}
