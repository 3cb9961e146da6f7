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

func (r *registries) repository(ctx context.Context, name ref.Ref) (repository, error) {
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
		access, err := images.WithDockerLogin(ctx, name.Host, access)
		if err == nil {
			r.clients[original], err = images.NewClient(name.Host, access, images.Options{Internet: true, IdleTimeout: 30 * time.Second})
		}
		if err != nil {
			delete(r.clients, original)
			return repository{}, err
		}
	}
	return repository{name, access.PlainHTTP, r.clients[original]}, nil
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
