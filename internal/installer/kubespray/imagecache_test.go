package kubespray

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/need"
)

// savedImage returns an archive as nerdctl saves it. edit may change its files.
func savedImage(t testing.TB, arch string, edit func(files map[string]string, layer string)) string {
	blob := func(content string) string { return fmt.Sprintf("blobs/sha256/%x", sha256.Sum256([]byte(content))) }
	config, layer := `{"architecture":"`+arch+`"}`, strings.Repeat("layer", 1000)
	files := map[string]string{
		blob(config): config, blob(layer): layer,
		"manifest.json": fmt.Sprintf(`[{"Config":%q,"Layers":[%q]}]`, blob(config), blob(layer)),
	}
	if edit != nil {
		edit(files, blob(layer))
	}
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	for name, content := range files {
		rig.Must(t, writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
		_, err := writer.Write([]byte(content))
		rig.Must(t, err)
	}
	rig.Must(t, writer.Close())
	return packed.String()
}

func TestImageCache(t *testing.T) {
	whole := savedImage(t, "amd64", nil)
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, err := writer.Write([]byte(whole))
	rig.Must(t, err)
	rig.Must(t, writer.Close())
	for _, test := range []struct {
		name, archive string
		state         need.State
		cause         need.Cause
	}{
		{"as nerdctl saves it", whole, need.Present, ""},
		{"as Docker saves it", zipped.String(), need.Present, ""},
		{"absent", "", need.Missing, need.Absent},
		{"another arch", savedImage(t, "arm64", nil), need.Missing, need.WrongArch},
		{"cut short", whole[:len(whole)/2+1], need.Missing, need.Damaged},
		{"no layer", savedImage(t, "amd64", func(files map[string]string, layer string) { delete(files, layer) }), need.Missing, need.Damaged},
		{"a damaged layer", savedImage(t, "amd64", func(files map[string]string, layer string) { files[layer] = "zeros" }), need.Missing, need.Damaged},
		{"no manifest", savedImage(t, "amd64", func(files map[string]string, _ string) { delete(files, "manifest.json") }), need.Unchecked, need.Unreadable},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			if test.archive != "" {
				rig.Write(t, dir, map[string]string{"pause.tar": test.archive})
			}
			cache := imageCache{paths: map[string]string{"pause": dir + "/pause.tar"}, deep: true}
			gap := cache.Compare(t.Context(), []need.Need{{Kind: need.Image, At: "pause", Arch: "amd64"}})[0]
			if gap.State != test.state || gap.Cause != test.cause {
				t.Errorf("got %s, %s (%s), want %s, %s", gap.State, gap.Cause, gap.Detail, test.state, test.cause)
			}
		})
	}
}
