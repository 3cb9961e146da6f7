package manifests_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

func builtin(name string) *manifests.Manifest {
	all := manifests.Builtin()
	return all[slices.IndexFunc(all, func(m *manifests.Manifest) bool { return m.Name == name })]
}

// node reads "ID|VERSION_ID|release|ID_LIKE|VERSION|arch".
func node(fields string) osdetect.Release {
	f := append(strings.Split(fields, "|"), "", "", "")
	if f[5] == "" {
		f[5] = "amd64"
	}
	return osdetect.Release{ID: f[0], VersionID: f[1], Release: f[2], IDLike: f[3], Version: f[4], Arch: f[5]}
}

func TestPathThatEachInstallerOpens(t *testing.T) {
	for _, c := range []struct {
		manifest, node, path string
		installs             bool
	}{
		{"kubesphere-2", "centos|7|7.8", "centos-7.8-amd64.iso", true},
		{"kubesphere-2", "rhel|7.9|7.9", "centos-7.9-amd64.iso", true},
		{"kubesphere-2", "ubuntu|18.04|18.04.3", "ubuntu-18.04.3-server-amd64.iso", true},
		{"kubesphere-2", "centos|7|7.8|||arm64", "", true},
		{"kubesphere-2", "debian|10|10.13", "", true},
		{"kubekey-3", "centos|7|7.9", "amd64/centos/7/centos-7-amd64.iso", true},
		{"kubekey-3", "rocky|9.3|9.3", "amd64/rocky/9.3/rocky-9.3-amd64.iso", true},
		{"kubekey-3", "ubuntu|22.04|22.04.3", "amd64/ubuntu/22.04/ubuntu-22.04-amd64.iso", true},
		{"kubekey-3", "openEuler|22.03|22.03 SP1|||arm64", "arm64/openEuler/22.03/openEuler-22.03-arm64.iso", true},
		{"kubekey-3", "kylin|V10|V10 SP3", "amd64/kylin/V10/kylin-V10-amd64.iso", true},
		{"kubekey-4", "centos|8|8.5|rhel fedora", "centos8-rpms-amd64.iso", true},
		{"kubekey-4", "ubuntu|24.04|24.04.1|debian", "ubuntu-24.04-debs-amd64.iso", true},
		{"kubekey-4", "debian|12|12.5", "debian-12-rpms-amd64.iso", false},
		{"kubekey-4", "rocky|9.3|9.3|rhel centos fedora", "rocky-9.3-rpms-amd64.iso", false},
		{"kubekey-4", "rhel|9.4|9.4|fedora", "rhel-9.4-rpms-amd64.iso", false},
		{"kubekey-4", "openEuler|22.03|22.03 SP1", "openeuler-22.03-rpms-amd64.iso", false},
		{"kubekey-4", "kylin|V10|V10 SP1||V10 (Tercel)", "kylin-v10SP1-rpms-amd64.iso", true},
		{"kubekey-4", "kylin|V10|V10 SP2||V10 (Sword)", "kylin-v10SP2-rpms-amd64.iso", true},
		{"kubekey-4", "kylin|V10|V10 SP3||V10 (Lance)|arm64", "kylin-v10SP3-rpms-arm64.iso", true},
		{"kubekey-4", "kylin|V10|V10 SP3-2403||V10 (Halberd)", "kylin-v10SP3-2403-rpms-amd64.iso", true},
		{"kubekey-4", "kylin|V11|V11||V11 (Swan25)", "kylin-v11-rpms-amd64.iso", true},
		{"kubekey-4", "almalinux|9.4|9.4|rhel centos fedora", "almalinux-9.4-rpms-amd64.iso", false},
		{"kubespray", "rocky|9.3|9.3", "", true},
		{"generic", "debian|12|12.5", "", true},
	} {
		manifest := builtin(c.manifest)
		path, err := manifest.ImagePath(node(c.node))
		if installs := manifest.InstallsOn(node(c.node)); path != c.path || installs != c.installs || errors.Is(err, manifests.ErrNoRule) != (c.path == "") {
			t.Errorf("%s on %s: %q, installs %t, %v; want %q, %t", c.manifest, c.node, path, installs, err, c.path, c.installs)
		}
	}
}

func TestPlaceholders(t *testing.T) {
	const path = "{id},{id_lower},{version_id},{release},{series},{major},{minor},{arch},{machine}"
	manifest := manifests.Manifest{Images: manifests.Images{Rules: []manifests.Rule{{Path: path}}}}
	openEuler := node("openEuler|22.03|22.03 SP1|||arm64")
	openEuler.Series = "22.03 SP1"
	if got, err := manifest.ImagePath(openEuler); got != "openEuler,openeuler,22.03,22.03 SP1,22.03 SP1,22,03,arm64,aarch64" {
		t.Errorf("%s, %v", got, err)
	}
}

func TestNodeCannotSteerThePath(t *testing.T) {
	for _, fields := range []string{"..|..|1", "../../etc|7|7", "centos|7\n|7", "centos||7"} {
		if path, err := builtin("kubekey-3").ImagePath(node(fields)); err == nil {
			t.Errorf("%q gives %q", fields, path)
		}
	}
}

func TestErrorNamesFileLineAndKey(t *testing.T) {
	const head = "schema: 1\nname: mine\n"
	for text, want := range map[string]string{
		"":                                 "m.yaml: the file is empty",
		"name: mine\n":                     "m.yaml:1: schema: this key is required",
		"schema: 2\nnovelty: x\n":          "m.yaml:1: schema: schema 2 needs a newer gapready",
		head + "name: again\n":             "m.yaml:3: name: the key is given twice",
		head + "colour: red\n":             "m.yaml:3: colour: unknown key",
		head + "sources: own\n":            "m.yaml:3: sources: expected used or replaced",
		head + "title: \xb0\xb2\n":         "m.yaml:3: title: the value is not UTF-8",
		head + "---\nname: b\n":            "m.yaml:3: a second document",
		head + "images:\n\tfolder: x\n":    "m.yaml:4: found character that cannot start any token; there is a tab",
		head + "images: {folder: ../x}":    "m.yaml:3: images.folder: expected a relative path",
		head + "images: {folder: /x}":      "m.yaml:3: images.folder: expected a relative path",
		head + "images: {one_for_all: 2}":  "m.yaml:3: images.one_for_all: expected true or false",
		head + "leftovers: {mounts: [/]}":  "m.yaml:3: leftovers.mounts[0]: expected an absolute path below /",
		head + "packages: {required: [a]}": "m.yaml:3: packages.required: expected keys (all, rpm, deb)",
		head + "packages:\n  required:\n    all: [a, --nogpgcheck]": "m.yaml:5: packages.required.all[1]: expected one package name",
		head + "images:\n  rules:\n    - path: a-{distro}.iso\n":    "m.yaml:5: images.rules[0].path: unknown placeholder {distro}",
		head + "images:\n  rules:\n    - path: a-{id.iso\n":         "m.yaml:5: images.rules[0].path: expected a file name with every { closed",
		head + "images:\n  rules:\n    - path: a/../../{id}.iso\n":  "m.yaml:5: images.rules[0].path: expected a relative path",
		head + "images:\n  rules:\n    - when: {id: rocky}\n":       "m.yaml:5: images.rules[0].path: this key is required",
		head + "images:\n  rules:\n    - path: \"a\\nb.iso\"\n":     "m.yaml:5: images.rules[0].path: expected one line",
	} {
		if _, err := manifests.Parse("m.yaml", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestVersionStaysAsTyped(t *testing.T) {
	manifest, err := manifests.Parse("m.yaml", []byte("schema: 1\nname: m\nimages:\n  rules:\n    - {when: {version: 9.10}, path: a.iso}\n"))
	rig.Must(t, err)
	if _, err := manifest.ImagePath(node("rocky|9.10|9.10")); err != nil {
		t.Errorf("9.10: %v", err)
	}
	if _, err := manifest.ImagePath(node("rocky|9.1|9.1")); err == nil {
		t.Error("9.10 matches 9.1")
	}
}

func TestManifestAsPeopleSaveIt(t *testing.T) {
	data, err := os.ReadFile(rig.Source("docs", "example-manifest.yaml"))
	rig.Must(t, err)
	want, err := manifests.Parse("m.yaml", data)
	rig.Must(t, err)
	for form, saved := range rig.Forms(string(data)) {
		got, err := manifests.Parse("m.yaml", []byte(saved))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %v\n%s", form, err, diff)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"installers/kubekey-4.yaml", "installers/kubesphere-2.yaml", "../docs/example-manifest.yaml"} {
		data, err := os.ReadFile(name)
		rig.Must(f, err)
		f.Add(data)
	}
	f.Add([]byte("schema: 1\nname: a\nrecognise: {any_of: &a [*a, *a]}\n---\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		manifest, err := manifests.Parse("m.yaml", data)
		if err != nil {
			return
		}
		path, _ := manifest.ImagePath(node("centos|7|7.8|rhel fedora"))
		if whole := manifest.Images.Folder + "/" + path; strings.HasPrefix(path, "/") || slices.Contains(strings.Split(whole, "/"), "..") {
			t.Errorf("%q leaves the bundle", whole)
		}
	})
}
