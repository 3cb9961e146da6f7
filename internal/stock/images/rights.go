package images

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
)

// ErrNoProject is the cause when Harbor does not have the project of a repository.
const ErrNoProject = words.Error("Harbor has no such project")

const harborAPI = "/api/v2.0/"

// Project returns the first part of a repository's name, by which Harbor grants rights.
func Project(repository string) string {
	project, _, _ := strings.Cut(repository, "/")
	return project
}

// TestPush returns nil if the login may push to a repository. It starts an upload and cancels it, which adds no repository and no tag.
func (c *Client) TestPush(ctx context.Context, repository string) error {
	ctx = auth.AppendRepositoryScope(ctx, c.Repository(repository).Reference, auth.ActionPull, auth.ActionPush)
	started, err := c.send(ctx, http.MethodPost, "/v2/"+repository+"/blobs/uploads/")
	if err != nil {
		return Cause(err)
	}
	if started.StatusCode != http.StatusAccepted {
		if project := Project(repository); strings.Contains(string(started.body), "project "+project+" not found") || c.lacksProject(ctx, project) {
			return ErrNoProject
		}
		return web.StatusOf(started.Response)
	}
	upload, err := started.Location()
	if err != nil {
		return ErrNotRegistry
	}
	// The data of a push goes to that address, so it must answer. Any answer will do: a registry drops an abandoned upload by itself.
	if _, err := c.send(ctx, http.MethodDelete, upload.String()); err != nil && !IsDenied(err) {
		return words.Errorf("the registry sends uploads to %s: %w", upload.Scheme+"://"+upload.Host, Cause(err))
	}
	return nil
}

// lacksProject asks Harbor's API, since Harbor answers a push to an absent project as it does a wrong password.
func (c *Client) lacksProject(ctx context.Context, project string) bool {
	pong, err := c.send(ctx, http.MethodGet, harborAPI+"ping")
	if err != nil || pong.StatusCode != http.StatusOK {
		return false
	}
	found, err := c.send(ctx, http.MethodHead, harborAPI+"projects?project_name="+url.QueryEscape(project))
	return err == nil && found.StatusCode == http.StatusNotFound
}

// TestPull returns nil if the login may pull from a repository, whether or not the image is there yet.
// If it is there, its config is downloaded, since blobs may come from another host.
func (c *Client) TestPull(ctx context.Context, repository, reference string) error {
	repo := c.Repository(repository)
	found, err := fetchDocument(ctx, repo, reference)
	if err == nil && len(found.Manifests) > 0 {
		found, err = fetchDocument(ctx, repo, found.Manifests[0].Digest.String())
	}
	if err == nil && found.Config.Digest.Validate() == nil {
		err = startFetch(ctx, repo, found.Config)
	}
	if errors.Is(err, errdef.ErrNotFound) {
		return nil
	}
	return Cause(err)
}
