package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/internal/base/words"
)

// revisions returns those of every release, by release and then the newest first.
func (c *Client) revisions(ctx context.Context) ([]revision, error) {
	records, err := listMetadata(ctx, c, secrets, "", "owner=helm,name,status")
	revisions := make([]revision, len(records))
	for i, record := range records {
		labels := record.Metadata.Labels
		number, _ := strconv.Atoi(labels["version"])
		revisions[i] = revision{
			release:   labels["name"],
			namespace: record.Metadata.Namespace,
			secret:    record.Metadata.Name,
			number:    number,
			status:    labels["status"],
			written:   record.Metadata.lastWritten(),
		}
	}
	slices.SortFunc(revisions, func(a, b revision) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.release, b.release), cmp.Compare(b.number, a.number))
	})
	return revisions, err
}

// lastWritten is by the server's clock, which Helm's own label modifiedAt is not.
func (m *metadata) lastWritten() time.Time {
	last := m.Created
	for _, writer := range m.ManagedFields {
		if writer.Time.After(last) {
			last = writer.Time
		}
	}
	return last
}

// upgradeBase returns the revision that an upgrade starts from, as Helm's prepareUpgrade picks it.
func upgradeBase(history []revision) (base revision, found bool) {
	if len(history) == 0 || history[0].status == uninstalled {
		return revision{}, false
	}
	if i := slices.IndexFunc(history, func(r revision) bool { return r.status == deployed }); i >= 0 {
		return history[i], true
	}
	return history[0], !history[0].isUnfinished()
}

// storedKinds tells whether the cluster still serves the kinds that an upgrade must read back.
// It is the only place that reads a Secret's data.
func (c *Client) storedKinds(ctx context.Context, history []revision) ([]sighting, error) {
	base, found := upgradeBase(history)
	if !found {
		return nil, nil
	}
	secret, err := get[struct {
		Data map[string][]byte `json:"data"`
	}](ctx, c, secrets, base.namespace, base.secret, "")
	if secret == nil {
		return nil, err
	}
	objects, err := storedObjects(secret.Data["release"])
	if err != nil {
		// A decoder's error may quote the release's values.
		return nil, words.Errorf("the Secret %s holds no Helm release that can be read", base.secret)
	}
	places := c.places(ctx, objects)
	kinds := make([]sighting, len(objects))
	for i, object := range objects {
		kinds[i] = sightKind(object, places[object.groupVersionKind()])
		if kinds[i].err != nil {
			return nil, kinds[i].err
		}
	}
	return kinds, nil
}

// storedObjects decodes Helm's record, which is JSON in gzip in base64.
func storedObjects(record []byte) ([]Object, error) {
	stream, err := decompress.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(record)), maxChartSize)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	var release struct {
		Manifest string `json:"manifest"`
	}
	if err := json.NewDecoder(stream).Decode(&release); err != nil {
		return nil, err
	}
	chart, err := parseChart(release.Manifest)
	if err != nil {
		return nil, err
	}
	return chart.objects, nil
}
