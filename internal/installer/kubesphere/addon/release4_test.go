package addon

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer"
)

// madeUpValues have the keys that gapready reads, with invented names.
const madeUpValues = `
global: {imageRegistry: docker.io, tag: v9}
apiserver: {image: {repository: acme/api}}
console: {image: {repository: acme/ui, tag: ""}}
controller: {image: {repository: acme/ctl}}
kubectl: {image: {repository: acme/cli, tag: v1}}
nodeShell: {image: {repository: acme/cli, tag: v1}}
ksExtensionRepository: {enabled: true, image: {repository: acme/shelf, tag: v2}}
redis: {image: {repository: acme/cache, tag: v3}}
`

func chartOf(t *testing.T, files ...string) []byte {
	var packed bytes.Buffer
	zipper, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	rig.Must(t, err)
	archive := tar.NewWriter(zipper)
	for file := range slices.Chunk(files, 2) {
		rig.Must(t, archive.WriteHeader(&tar.Header{Name: "ks-core/" + file[0], Size: int64(len(file[1]))}))
		_, err := archive.Write([]byte(file[1]))
		rig.Must(t, err)
	}
	rig.Must(t, archive.Close())
	rig.Must(t, zipper.Close())
	return packed.Bytes()
}

func planOfChart(t *testing.T, chart []byte, pushed string) *installer.Plan {
	top := t.TempDir()
	rig.Must(t, os.WriteFile(filepath.Join(top, "ks-core-1.0.0.tgz"), chart, 0o644))
	plan := &installer.Plan{Registries: []installer.Registry{{Host: "hub.lan", Pushed: strings.Fields(pushed)}}}
	AddRelease4(plan, top, site())
	return plan
}

func TestImagesAndValuesOfAChart(t *testing.T) {
	const plain = "global.imageRegistry=hub.lan extension.imageRegistry=hub.lan ksExtensionRepository.image.tag=v2"
	tests := []struct{ name, more, pushed, images, settings string }{
		{name: "nothing is pushed", images: "acme/api:v9 acme/ui:v9 acme/ctl:v9 acme/cli:v1 acme/shelf:v2", settings: plain},
		{name: "highly available", more: "ha: {enabled: true}", images: "acme/api:v9 acme/ui:v9 acme/ctl:v9 acme/cli:v1 acme/shelf:v2 acme/cache:v3", settings: plain},
		{name: "pushed below a project, with a newer list of extensions", pushed: "hub.lan/ks/acme/api:v9 hub.lan/ks/acme/shelf:v5",
			images:   "ks/acme/api:v9 ks/acme/ui:v9 ks/acme/ctl:v9 ks/acme/cli:v1 ks/acme/shelf:v5",
			settings: "global.imageRegistry=hub.lan/ks extension.imageRegistry=hub.lan/ks ksExtensionRepository.image.tag=v5"},
		{name: "another tag of the console does not count", pushed: "hub.lan/acme/ui:v8",
			images: "acme/api:v9 acme/ui:v9 acme/ctl:v9 acme/cli:v1 acme/shelf:v2", settings: plain},
		{name: "pushed to another namespace", pushed: "hub.lan/all/api:v9", images: "all/api:v9 acme/ui:v9 acme/ctl:v9 acme/cli:v1 acme/shelf:v2",
			settings: plain + " apiserver.image.registry=hub.lan apiserver.image.repository=all/api"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			plan := planOfChart(t, chartOf(t, "values.yaml", madeUpValues+test.more, "charts/inner/values.yaml", "a: b"), test.pushed)
			if diff := cmp.Diff(strings.Fields(test.images), pulled(plan), anyOrder); diff != "" {
				t.Fatal(diff, findings(plan))
			}
			settings := slices.DeleteFunc(plan.Steps[0].Args, func(arg string) bool { return !strings.Contains(arg, "=") })
			if diff := cmp.Diff(strings.Fields(test.settings), settings, anyOrder); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAChartThatCannotBeRead(t *testing.T) {
	valid := chartOf(t, "values.yaml", madeUpValues)
	flipped := slices.Clone(valid)
	flipped[len(flipped)-6] ^= 1
	tests := []struct {
		name  string
		chart []byte
		cause string
	}{
		{"web page", []byte("<html>login</html>"), "not a gzip file"},
		{"cut in half", valid[:len(valid)/2], "cut short"},
		{"last bytes missing", valid[:len(valid)-3], "cut short"},
		{"wrong checksum", flipped, "damaged"},
		{"no values", chartOf(t, "Chart.yaml", "name: x"), "no values.yaml"},
		{"bad values", chartOf(t, "values.yaml", "a: [b"), "not valid YAML"},
		{"huge values", chartOf(t, "values.yaml", strings.Repeat("#", maxValues+1)), "larger than 1 MiB"},
		{"huge chart", chartOf(t, "filler", strings.Repeat("#", maxChart)), "more than 100 MiB"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			plan := planOfChart(t, test.chart, "")
			if !slices.Equal(findings(plan), []string{"fail container-images:kubesphere"}) || !strings.Contains(plan.Findings[0].Summary, test.cause) {
				t.Error(plan.Findings)
			}
		})
	}
}

func TestAChartOfAnotherLayoutIsUnchecked(t *testing.T) {
	plan := planOfChart(t, chartOf(t, "values.yaml", "images: {api: acme/api}"), "")
	if len(plan.Findings) != 1 || !plan.Findings[0].NotMade || len(plan.Steps) > 0 {
		t.Error(plan.Findings, plan.Steps)
	}
}
