package cluster

import (
	"context"
	"encoding/json"
	"io/fs"
	"net/http"
	"path"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
)

// The methods here make Client a change.Cluster. They are the only ones that write.
var _ change.Cluster = (*Client)(nil)

// Identity is the UID of the namespace that every cluster has.
func (c *Client) Identity(ctx context.Context) (string, error) {
	home, err := get[namespace](ctx, c, namespaces, "", identityNamespace, "")
	if err != nil {
		return "", words.Errorf("cannot tell which cluster %s is: %w", c.Server(), err)
	}
	if home == nil {
		return "", errNoIdentity
	}
	return home.Metadata.UID, nil
}

// Get returns the webhook configuration at the path.
func (c *Client) Get(ctx context.Context, objectPath string) ([]byte, error) {
	return c.onConfiguration(ctx, "get", objectPath, request{path: objectPath})
}

// Delete has the server check that the object is still the one that was judged.
func (c *Client) Delete(ctx context.Context, objectPath, uid, resourceVersion string) error {
	options, err := json.Marshal(map[string]any{
		"apiVersion": "v1", "kind": "DeleteOptions",
		"preconditions": map[string]string{"uid": uid, "resourceVersion": resourceVersion},
	})
	if err != nil {
		return err
	}
	_, err = c.onConfiguration(ctx, "delete", objectPath, request{method: http.MethodDelete, path: objectPath, body: options})
	if hasCode(err, http.StatusConflict) {
		return words.Errorf("it changed after gapready read it; run the command again")
	}
	return err
}

// Create makes the webhook configuration at the path.
func (c *Client) Create(ctx context.Context, objectPath string, object []byte) error {
	_, err := c.onConfiguration(ctx, "create", objectPath, request{method: http.MethodPost, path: path.Dir(objectPath), body: object})
	return err
}

// onConfiguration refuses every other kind of object, whatever a journal says.
func (c *Client) onConfiguration(ctx context.Context, verb, objectPath string, call request) ([]byte, error) {
	kinds := []resource{validating, mutating, validating.beta(), mutating.beta()}
	i := slices.IndexFunc(kinds, func(r resource) bool { return objectPath == r.path("")+"/"+path.Base(path.Clean(objectPath)) })
	if i < 0 {
		return nil, words.Errorf("%s is not a webhook configuration", objectPath)
	}
	got, err := c.send(ctx, call)
	switch {
	case isAbsent(err):
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, &accessError{verb, kinds[i], "", err}
	}
	return got.body, nil
}
