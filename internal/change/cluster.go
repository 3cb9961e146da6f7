package change

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"reflect"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
)

// Cluster is what changes need of a Kubernetes API server. A path is that of one object, such as
// /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/NAME.
// Get and Delete report a missing object with an error that wraps fs.ErrNotExist.
type Cluster interface {
	// Identity tells this cluster from every other, as in DeleteObject.
	Identity(ctx context.Context) (string, error)
	// Get returns the object as JSON.
	Get(ctx context.Context, path string) ([]byte, error)
	// Delete deletes the object only if it still has that UID and resource version.
	Delete(ctx context.Context, path, uid, resourceVersion string) error
	// Create makes the object at the path. The fields that a server assigns have been removed from it.
	Create(ctx context.Context, path string, object []byte) error
}

// Connect reaches the cluster. It is called at most once a run, and only if the run holds a deletion.
type Connect func(ctx context.Context) (Cluster, error)

// connectFor returns the cluster that the changes are about, if any is, and refuses any other.
func connectFor(ctx context.Context, changes []plan.Change, connect Connect) (cluster Cluster, err error) {
	var identity string
	for _, c := range changes {
		if c.Kind != plan.KindDelete {
			continue
		}
		if connect == nil {
			return nil, words.Errorf("cannot undo %s: no cluster was given", c.Path)
		}
		if cluster == nil {
			cluster, err = connect(ctx)
			if err != nil {
				return nil, err
			}
			identity, err = cluster.Identity(ctx)
			if err != nil {
				return nil, err
			}
		}
		if identity != c.Before.Target {
			return nil, words.Errorf("%s belongs to cluster %s, but the current cluster is %s; choose the right one with --kubeconfig or --context",
				c.Path, c.Before.Target, identity)
		}
	}
	return cluster, nil
}

// object is a cluster's object, split into what its author wrote and what the server assigned.
type object struct {
	authored     map[string]any
	uid, version string
}

func parseObject(data []byte) (object, error) {
	var o object
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&o.authored); err != nil {
		return o, err
	}
	metadata, ok := o.authored["metadata"].(map[string]any)
	if !ok {
		return o, words.Errorf("the object has no metadata")
	}
	o.uid, _ = metadata["uid"].(string)
	o.version, _ = metadata["resourceVersion"].(string)
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"} {
		delete(metadata, field)
	}
	delete(o.authored, "status")
	return o, nil
}

func deleteObject(ctx context.Context, cluster Cluster, c plan.Change) error {
	saved, err := parseObject(c.Before.Content)
	if err != nil {
		return err
	}
	if err := cluster.Delete(ctx, c.Path, saved.uid, saved.version); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func createObject(ctx context.Context, cluster Cluster, c plan.Change) error {
	saved, err := parseObject(c.Before.Content)
	if err != nil {
		return err
	}
	data, err := json.Marshal(saved.authored)
	if err != nil {
		return err
	}
	return cluster.Create(ctx, c.Path, data)
}

func judgeDelete(ctx context.Context, cluster Cluster, c plan.Change) (verdict, error) {
	data, err := cluster.Get(ctx, c.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return verdict{restore: true}, nil
	}
	if err != nil {
		return verdict{}, err
	}
	saved, err := parseObject(c.Before.Content)
	if err != nil {
		return verdict{}, err
	}
	found, err := parseObject(data)
	if err != nil || reflect.DeepEqual(saved.authored, found.authored) {
		return asBefore(), err
	}
	other := words.Sprintf("an object with that name, but not the saved content")
	return verdict{conflict: &Conflict{c.Path, describe(c.After), other}}, nil
}
