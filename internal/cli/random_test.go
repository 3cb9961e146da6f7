package cli_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/gapready/gapready/internal/dev/randomsite"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/dev/upstream"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/osdetect"
)

// asked is what an installer opens and pulls on one site. It stands in for the installer, and owes nothing to gapready's own lists.
type asked struct {
	// files has, by its path in the work folder, the last name of each file's address.
	files map[string]string
	// images are named as they are pulled, without the registry.
	images []string
	// pushed returns the images that the installer pushes from its store, and fails the test where that push would stop.
	pushed func() []string
}

// The quick form of the lab's scenario random-site. Kubespray has none, since only Ansible can evaluate it.
// kk installs the registry on every site, because stored facts cannot show that a node pulls from another.
func TestOneTripCompletesARandomSite(t *testing.T) {
	for installer, lay := range map[string]func(*testing.T, randomsite.Site) (*install, asked){"kk3": randomVersion3, "kk4": randomVersion4(t)} {
		for seed := 1; seed <= 10; seed++ {
			t.Run(fmt.Sprintf("%s seed %d", installer, seed), func(t *testing.T) {
				site, err := randomsite.New(installer, seed)
				rig.Must(t, err)
				t.Log(site)
				in, wanted := lay(t, site)
				in.travel(t, wanted)
				in.check(0).isReady()
				in.satisfies(wanted)
			})
		}
	}
}

// travel pastes the commands that check prints. Each file on the internet holds its own name.
func (in *install) travel(t *testing.T, wanted asked) {
	internet := &upstream.Server{Files: map[string]string{}}
	for _, name := range wanted.files {
		internet.Files[name] = download(name)
	}
	server := httptest.NewServer(internet)
	defer server.Close()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Chdir(t.TempDir())
	rig.Must(t, pack.Sample("mirror.iso", osdetect.Debian, samplePackages(each(kubeKeyPackages, "1-1 amd64")...)))
	facts, fetch, fix := in.check(1).printedTrip()
	fetch = append(fetch, "--from", "mirror.iso", "--allow-unauthenticated")
	for host := range strings.FieldsSeq("dl.k8s.io get.helm.sh github.com download.docker.com docker.io registry.k8s.io mirror.test etcd.example files.example") {
		fetch = append(fetch, "--mirror", host+"="+server.URL)
	}
	invoke(t, 0, facts...)
	invoke(t, 0, fetch...)
	invoke(t, 0, append(fix, "--state-dir", in.state)...)
}

// satisfies reads the work folder as the installer would.
func (in *install) satisfies(wanted asked) {
	for name, source := range wanted.files {
		if in.read(name) != installed(source) {
			in.Errorf("%s is not from %s", name, source)
		}
	}
	pushed := wanted.pushed()
	for _, image := range wanted.images {
		if !slices.Contains(pushed, image) {
			in.Errorf("%s is not among the pushed images %v", image, pushed)
		}
	}
}

func (in *install) read(name string) string {
	in.Helper()
	data, err := os.ReadFile(in.path(path.Join(in.workFolder, name)))
	rig.Must(in, err)
	return string(data)
}

// readImage requires that a manifest's blobs are in the store. The name of each is its checksum after the prefix.
func (in *install) readImage(manifestFile, blobPrefix string) {
	var manifest oci.Manifest
	rig.Must(in, json.Unmarshal([]byte(in.read(manifestFile)), &manifest))
	for _, blob := range append(manifest.Layers, manifest.Config) {
		if sum := blob.Digest.Encoded(); sumOf(in.read(blobPrefix+sum)) != sum {
			in.Errorf("the blob %s is damaged", sum)
		}
	}
}

// lose removes the site's share of an artifact's files and packages. Whole images were left out before.
func (in *install) lose(site randomsite.Site, files map[string]string) {
	files[in.iso] = in.isoOf(strings.Join(append(slices.DeleteFunc(strings.Fields(kubeKeyPackages), site.Lost), "unused"), " "))
	maps.DeleteFunc(files, func(name, _ string) bool {
		isOfStore := strings.HasPrefix(name, "images/") || name == "manifests.yaml"
		return site.Lost(name) && (!isOfStore || site.Value("unit") == "file")
	})
}

// keptImages returns the images of an artifact that the site has not lost as a whole.
func keptImages(site randomsite.Site, images []string) []string {
	return slices.DeleteFunc(slices.Clone(images), func(name string) bool { return site.Value("unit") == "image" && site.Lost(name) })
}
