//go:build real

package cli_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

// signedRepositories makes, in the folder $1: the keys vendor.asc and other.asc, a node, and three repositories
// of socat and ipset. In "mixed" only ipset is signed, and in "signed" the index is too.
const signedRepositories = `
export GNUPGHOME=$(mktemp -d)
trap 'gpgconf --kill gpg-agent; rm -rf "$GNUPGHOME"' EXIT
for key in vendor other; do
  gpg -q --batch --passphrase '' --quick-gen-key $key rsa2048 sign never
  gpg -a --export $key >"$1/$key.asc"
done
for repo in unsigned mixed signed; do mkdir "$1/$repo"; cp socat-*.rpm ipset-*.rpm "$1/$repo"; done
cd "$1"
rpmsign --define '_gpg_name vendor' --define '__gpg /usr/bin/gpg' --define "_dbpath $GNUPGHOME/db" --addsign signed/*.rpm mixed/ipset-*.rpm
for repo in unsigned mixed signed; do createrepo_c -q $repo; done
gpg -u vendor -a --detach-sign signed/repodata/repomd.xml
printf 'Name: own-release\nVersion: 1\nRelease: 1\nSummary: -\nLicense: MIT\nProvides: system-release(releasever) = signed\n%%description\n-\n%%files\n' >own.spec
rpmbuild -bb --target x86_64 -D "_topdir $1/build" own.spec
rpm --root "$1/node" --dbpath /var/lib/rpm -i --justdb --nodeps --ignorearch build/RPMS/*/*.rpm
`

// dnfCase is a node's settings. In them, @ stands for the folder of the repositories and keys.
type dnfCase struct {
	name, main, source string
	files              map[string]string
	// repository is that of the ISO; the default is "signed".
	repository string
	imported   bool
	// replaced has the source written as KubeKey does, in place of the node's own.
	replaced bool
	installs bool
}

const publicHost = "http://mirrors.aliyun.com"

var dnfCases = []dnfCase{
	{name: "plain", installs: true},
	{name: "indented exclude", main: "pluginpath=/none\n exclude=socat", installs: true},
	{name: "exclude in the source", source: "exclude=soc*"},
	{name: "includepkgs in the source", source: "includepkgs=ipset"},
	{name: "excludes disabled", main: "disable_excludes=own", source: "exclude=socat", installs: true},
	{name: "enabled inherited", main: "enabled=0"},
	{name: "repeated ID", files: map[string]string{"etc/yum.repos.d/a.repo": "[own]\nbaseurl=file:///none\nenabled=0\n"}},
	{name: "installer's source", main: "gpgcheck=1", replaced: true, installs: true},
	{name: "installer's source inherits repo_gpgcheck", main: "repo_gpgcheck=1", replaced: true},
	{name: "key absent", source: "gpgcheck=1\ngpgkey=file://@/none.asc"},
	{name: "another key, gpgcheck inherited", main: "gpgcheck=1", source: "gpgkey=file://@/other.asc"},
	{name: "key named", source: "gpgcheck=1\ngpgkey=file://@/other.asc file://@/vendor.asc", installs: true},
	{name: "key imported", source: "gpgcheck=1", imported: true, installs: true},
	{name: "needed package unsigned", source: "gpgcheck=1", imported: true, repository: "mixed"},
	{name: "index signed", source: "repo_gpgcheck=1\ngpgkey=file://@/vendor.asc", installs: true},
	{name: "index's key only imported", source: "repo_gpgcheck=1", imported: true},
	{name: "index unsigned", source: "repo_gpgcheck=1\ngpgkey=file://@/vendor.asc", repository: "unsigned"},
	{name: "empty variable", source: "baseurl=file://@/sig${region}ned", files: map[string]string{"etc/dnf/vars/region": ""}, installs: true},
	{name: "releasever from a provide", source: "baseurl=file://@/$releasever", installs: true},
	{name: "public source", source: "[public]\nbaseurl=" + publicHost},
	{name: "public source skipped", source: "[public]\nbaseurl=" + publicHost + "\nskip_if_unavailable=1", installs: true},
	{name: "lock file of NUL bytes", files: map[string]string{"var/cache/dnf/metadata_lock.pid": "\x00\x00\x00\x00"}},
	{name: "empty lock file", files: map[string]string{"var/lib/dnf/rpmdb_lock.pid": ""}, installs: true},
}

func TestRealDnfInstallsWhereWeSayReady(t *testing.T) {
	shared := t.TempDir()
	shellIn(t, buildEmptyRPMs(t, "socat ipset", "el9", "x86_64"), signedRepositories, shared)
	dead := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(dead.Close)
	for _, c := range dnfCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			repository := filepath.Join(shared, c.repository)
			if c.repository == "" {
				repository = filepath.Join(shared, "signed")
			}
			root := c.node(t, shared, repository)
			ready, text := isReady(t, root, repository, "rocky-9.3-amd64.iso", c.replaced)

			// dnf is sent to our own server, in place of the public host.
			source := strings.ReplaceAll(c.sourceText(shared, repository), publicHost, dead.URL)
			if c.replaced {
				source = "[base-local]\nbaseurl=file://" + repository + "\nenabled=1\ngpgcheck=0\n"
			}
			rig.Write(t, root, map[string]string{"etc/yum.repos.d/own.repo": source, "home/.rpmmacros": "%_dbpath /var/lib/rpm\n"})
			dnf := exec.Command("dnf", "-y", "--noplugins", "--installroot", root, "--forcearch", "x86_64", "--setopt=tsflags=justdb", "install", "socat")
			dnf.Env = []string{"HOME=" + root + "/home", "PATH=" + os.Getenv("PATH")}
			if result := rig.Try(t, dnf); (result.Exit == 0) != c.installs || ready != c.installs {
				t.Errorf("want %t; we say ready: %t\n%s\ndnf: %+v", c.installs, ready, text, result)
			}
		})
	}
}

func (c dnfCase) sourceText(shared, repository string) string {
	return "[own]\nbaseurl=file://" + repository + "\n" + strings.ReplaceAll(c.source, "@", shared) + "\n"
}

// node has a copy of the shared folder at the same path, since dnf looks for a file: address outside its installroot.
func (c dnfCase) node(t *testing.T, shared, repository string) string {
	root := t.TempDir()
	rig.Must(t, os.CopyFS(root, os.DirFS(shared+"/node")))
	rig.Must(t, os.CopyFS(root+shared, os.DirFS(shared)))
	files := rocky("9.3")
	files["etc/dnf/dnf.conf"] = "[main]\n" + c.main + "\n"
	files["etc/yum.repos.d/own.repo"] = c.sourceText(shared, repository)
	maps.Copy(files, c.files)
	rig.Write(t, root, files)
	if c.imported {
		rig.Run(t, "rpm", "--root", root, "--dbpath", "/var/lib/rpm", "--import", shared+"/vendor.asc")
	}
	return root
}

// isReady says whether socat can be installed from an ISO of the repository, with no further repair.
func isReady(t *testing.T, root, repository, isoName string, replaced bool) (ready bool, text string) {
	dir := t.TempDir()
	sources := "used"
	if replaced {
		sources = "replaced"
	}
	rig.Write(t, dir, map[string]string{"bundle/": "", "mine.yaml": "schema: 1\nname: mine\ntitle: Mine\nsources: " + sources + "\npackages: {required: {all: [socat]}}\n"})
	rig.Run(t, "genisoimage", "-quiet", "-r", "-o", dir+"/bundle/"+isoName, repository)
	var output strings.Builder
	exit := runWith(t, []string{"check", dir + "/bundle", "--root", root, "--arch", "amd64", "--profile", dir + "/mine.yaml"}, &output, &output)
	if exit != 0 && exit != 1 {
		t.Errorf("exit code %d:\n%s", exit, &output)
	}
	return exit == 0 && !strings.Contains(output.String(), "is not a package source of this node"), output.String()
}

// aptRepository makes, in the folder $1/amd64, a repository whose Release file has expired, unless $2 is "fresh".
const aptRepository = `
mkdir -p "$1"/amd64/{pool,dists/noble/main/binary-amd64}
cp *.deb "$1/amd64/pool"
cd "$1/amd64"
dpkg-scanpackages pool >dists/noble/main/binary-amd64/Packages
list=main/binary-amd64/Packages
printf 'Date: Sat, 01 Jan 2022 00:00:00 UTC\nComponents: main\nArchitectures: amd64\nSHA256:\n %s %s %s\n' \
  $(sha256sum <dists/noble/$list | cut -d' ' -f1) $(stat -c %s dists/noble/$list) $list >dists/noble/Release
[ "$2" = fresh ] || sed -i '1a Valid-Until: Sat, 08 Jan 2022 00:00:00 UTC' dists/noble/Release
`

func TestRealAptInstallsWhereWeSayReady(t *testing.T) {
	debs := buildEmptyDebs(t, "socat")
	for _, c := range []struct {
		options, address, component, age, conf string
		installs                               bool
	}{
		{"", "$(ARCH)", "main", "fresh", "", true},
		{"arch=arm64", "amd64", "main", "fresh", "", false},
		{"arch=arm64 arch+=amd64", "amd64", "main", "fresh", "", true},
		{"", "amd64", "universe", "fresh", "", false},
		{"", "amd64", "main", "expired", "", false},
		{"check-valid-until=no", "amd64", "main", "expired", "", true},
		{"", "amd64", "main", "expired", `Acquire::Check-Valid-Until "false";`, true},
		{"", "amd64", "main", "fresh", `Dir::Etc::Preferences "pins";`, false},
	} {
		shared, root := t.TempDir(), t.TempDir()
		shellIn(t, debs, aptRepository, shared, c.age)
		rig.Must(t, os.CopyFS(root+shared, os.DirFS(shared)))
		files := ubuntu("24.04")
		maps.Copy(files, map[string]string{
			"etc/apt/sources.list": "deb [trusted=yes " + c.options + "] file:" + shared + "/" + c.address + " noble " + c.component + "\n",
			"etc/apt/apt.conf.d/9": c.conf + "\n", "etc/apt/pins": "Package: socat\nPin: version *\nPin-Priority: -1\n",
			"var/lib/dpkg/status": dpkgStatus, "var/lib/apt/lists/partial/": "", "var/cache/apt/archives/partial/": "",
			"conf": `Dir "` + root + `"; Dir::State::status "` + root + `/var/lib/dpkg/status"; APT::Sandbox::User "root"; APT::Architecture "amd64";`,
		})
		rig.Write(t, root, files)
		ready, text := isReady(t, root, shared+"/amd64", nobleISO, false)
		apt := exec.Command("sh", "-c", "apt-get update && apt-get install -y --download-only socat")
		apt.Env = append(os.Environ(), "APT_CONFIG="+root+"/conf")
		if result := rig.Try(t, apt); (result.Exit == 0) != c.installs || ready != c.installs {
			t.Errorf("%+v: we say ready: %t\n%s\napt: %+v", c, ready, text, result)
		}
	}
}
