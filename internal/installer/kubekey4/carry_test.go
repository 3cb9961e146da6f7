package kubekey4

import (
	"fmt"
	"path"
	"testing"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock"
)

func TestCarriedImagesArePushedAsTheNodesPullThem(t *testing.T) {
	ownRegistry := func(s *site) { s.addNode("image_registry") }
	secondArch := func(s *site) { s.nodes[2].OS.Arch = "arm64" }
	for _, c := range []struct {
		name string
		edit edit
	}{
		{"an empty work folder", all()},
		{"Docker", set("cri: {container_manager: docker}")},
		{"a second arch, beside an image that has only the first", all(secondArch, withImages("docker.io/other/unused:1"))},
		{"a registry with a path", set("image_registry: {auth: {registry: hub.test/site}}")},
		{"a registry that kk installs", all(ownRegistry, set("image_registry: {type: docker-registry}"))},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(t, c.edit)
			plan := s.plan()
			files := map[string]string{}
			var carried []installer.CarriedImage
			for _, wanted := range need.ToCarry(stock.Compare(t.Context(), plan.Needs, plan.Places...)) {
				if wanted.Kind != need.Image {
					continue
				}
				config := fmt.Sprintf(`{"architecture":%q}`, wanted.Arch)
				files[plan.ImageStore.BlobPath(digest.FromString(config).String())] = config
				manifest := fmt.Sprintf(`{"config":{"digest":%q,"size":%d}}`, digest.FromString(config), len(config))
				carried = append(carried, installer.CarriedImage{Need: wanted, MediaType: oci.MediaTypeImageManifest, Manifest: []byte(manifest)})
			}
			added, err := plan.ImageStore.Add(carried)
			rig.Must(t, err)
			for name, data := range added {
				files[name] = string(data)
			}
			rig.Write(t, path.Join(s.top, s.workFolder), files)
			plan = s.plan()
			for _, gap := range stock.Compare(t.Context(), plan.Needs, plan.Places...) {
				if gap.Kind == need.Image && gap.State != need.Present {
					t.Errorf("%s at %s: %s %s %s", gap, gap.At, gap.State, gap.Cause, gap.Detail)
				}
			}
			if len(carried) == 0 {
				t.Error("nothing was missing")
			}
		})
	}
}
