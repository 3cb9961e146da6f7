package cli_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

// kubesprayOnUbuntu is what Kubespray 2.28 installs there by default, and ping, which it may.
const kubesprayOnUbuntu = "apparmor apt-transport-https bash-completion conntrack curl e2fsprogs ebtables iproute2 iptables ipvsadm " +
	"libseccomp2 openssl python3-apt rsync socat software-properties-common tar unzip xfsprogs iputils-ping"

// site is an Ubuntu node, a Kubespray checkout, and a server with the folder www.
type site struct {
	*nodeTree
	server *httptest.Server

	mutex    sync.Mutex
	requests []string
}

func newSite(t testing.TB, packages string) *site {
	s := &site{nodeTree: ubuntuTree(t, nil)}
	s.write(map[string]string{"cluster.yml": "", "roles/": "", "galaxy.yml": "version: 2.28.1\n"})
	s.scope = []string{s.bundle}
	s.publish("repo", each(packages, "1 amd64")...)
	files := http.FileServer(http.Dir(s.dir + "/www"))
	s.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		s.requests = append(s.requests, r.Method+" "+path.Base(r.URL.Path))
		s.mutex.Unlock()
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(s.server.Close)
	return s
}

func (s *site) publish(folder string, packages ...string) {
	name := "../" + path.Base(folder) + ".iso"
	s.image(name, osdetect.Debian, packages...)
	s.unpack(name, "../www/"+folder)
}

func (s *site) url(folder string) string { return s.server.URL + "/" + folder }

func (s *site) source(line string) {
	rig.Write(s, s.root, map[string]string{"etc/apt/sources.list": line + "\n"})
}

func (s *site) find(pattern string) string {
	var found string
	rig.Must(s, filepath.WalkDir(s.dir+"/www", func(name string, entry fs.DirEntry, err error) error {
		if matched, _ := path.Match(pattern, entry.Name()); matched {
			found = name
		}
		return err
	}))
	return found
}

// deadAddress is that of a server of ours which has stopped.
func deadAddress() string {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	return server.URL
}

func (o *outcome) leaves(id report.ID, text string) *outcome {
	o.Helper()
	if !slices.ContainsFunc(o.Unchecked, func(u report.Unchecked) bool { return u.ID == id && strings.Contains(u.Reason+"\n"+u.Next, text) }) {
		o.Fatalf("no unchecked %s with %q in:\n%s", id, text, o.Stdout)
	}
	return o
}

func TestAddSourceMakesANodeReady(t *testing.T) {
	s := newSite(t, kubesprayOnUbuntu+" unwanted")
	s.check(1, "--repo", s.url("repo"), "--deep=false").has(report.RepoSources, report.Fail, "--add-source").has(report.Packages, report.Pass, "20 to install")
	for _, request := range s.requests {
		if strings.Contains(request, "unwanted") || strings.HasPrefix(request, "GET") && strings.HasSuffix(request, ".deb") {
			t.Errorf("the server was asked: %s", request)
		}
	}
	s.changesNothing(4, "--repo", s.url("repo"), "--add-source").says("--allow-unauthenticated")
	fixed, files := s.repairs("--repo", s.url("repo/"), "--add-source", "--allow-unauthenticated")
	fixed.has(report.RepoSources, report.Warn, "Signature checking is off: the repository is not signed")
	if list := files["etc/apt/sources.list.d/gapready.list"]; !strings.HasSuffix(list, "] "+s.url("repo")+" ./\n") {
		t.Errorf("wrote %q", list)
	}

	// A node needs no bundle for it, and the repository may lie where kubespray-offline puts it.
	s.publish("outputs/debs/local", "socat 1 amd64")
	s.scope = nil
	t.Chdir(t.TempDir())
	_, files = s.repairs("--repo", s.url("outputs"), "--add-source", "--allow-unauthenticated", "--package", "socat")
	if list := files["etc/apt/sources.list.d/gapready.list"]; !strings.Contains(list, s.url("outputs/debs/local")+" ./") {
		t.Errorf("wrote %q", list)
	}
}

func TestAddSourceDoesNotRepeatTheNodesOwn(t *testing.T) {
	s := newSite(t, kubesprayOnUbuntu)
	s.source("deb [trusted=yes] " + s.url("repo") + " ./")
	s.changesNothing(0, "--repo", s.url("repo"), "--add-source")
	rig.Write(t, s.root, map[string]string{"etc/apt/sources.list.d/gapready.list": "deb [trusted=yes] " + deadAddress() + " ./\n"})
	s.fix(0, "--repo", s.url("repo"), "--add-source")
	s.source("deb " + s.url("repo") + " ./")
	s.changesNothing(1, "--repo", s.url("repo"), "--add-source").has(report.RepoSources, report.Fail, "apt will not install")
}

func TestWhatIsWrongWithAServedRepository(t *testing.T) {
	s := newSite(t, kubesprayOnUbuntu)
	s.publish("short", each(strings.Replace(kubesprayOnUbuntu, "apparmor", "", 1), "1 amd64")...)
	s.source("deb [trusted=yes] " + s.url("short") + " ./")
	s.check(1, "--repo", s.url("short")).has(report.Packages, report.Fail, "apparmor")
	s.changesNothing(1, "--repo", s.url("elsewhere"), "--add-source").has(report.ImageName, report.Fail, "the server answers, but has no")
	s.changesNothing(1, "--repo", deadAddress(), "--add-source").has(report.ImageName, report.Fail, "connection refused")

	rig.Must(t, os.RemoveAll(s.dir+"/www/short"))
	s.source("deb [trusted=yes] " + s.url("repo") + " ./")
	socat := s.find("socat*")
	data, err := os.ReadFile(socat)
	rig.Must(t, err)
	rig.Must(t, os.WriteFile(socat, make([]byte, len(data)), 0o644))
	s.check(0, "--repo", s.url("repo"), "--deep=false")
	s.check(1, "--repo", s.url("repo")).has(report.Packages, report.Fail, "does not match its checksum")
	rig.Must(t, os.Remove(socat))
	s.check(1, "--repo", s.url("repo")).has(report.Packages, report.Fail, "which is missing")
}

func TestProbeTellsTheFaultsOfASourceApart(t *testing.T) {
	s := newSite(t, kubesprayOnUbuntu)
	s.publish("old", "socat 0 amd64")
	for address, want := range map[string]string{
		deadAddress():     "which the node cannot reach",
		s.url("misspelt"): "has a wrong path",
		s.url("old"):      "is an outdated mirror",
	} {
		s.source("deb [trusted=yes] " + address + " ./")
		s.check(1, "--repo", s.url("repo")).has(report.RepoSources, report.Fail, want)
	}
}

func TestAnInternalMirrorIsUncheckedUntilItIsTried(t *testing.T) {
	s := newSite(t, kubesprayOnUbuntu)
	s.source("deb [trusted=yes] " + strings.Replace(s.url("repo"), "//", "//user:secret@", 1) + " ./")
	s.check(0, "--probe=false").leaves(report.Packages, "--repo "+s.url("PATH")).leaves(report.RepoSources, "")
	if len(s.requests) > 0 {
		t.Errorf("with --probe=false, the server was asked: %q", s.requests)
	}

	gathered := invoke(t, 0, "facts", "--root", s.root, "--probe").Stdout
	if strings.Contains(gathered, "secret") || !strings.Contains(gathered, `"mirrors"`) {
		t.Errorf("got %s", gathered)
	}
	rig.Write(t, s.facts, map[string]string{"node.json": gathered})
	s.world.check(0, "--repo", s.url("repo")).has(report.RepoSources, report.Pass, "The node reaches")

	// The repository in the bundle does not help a node whose sources lack the packages.
	rig.Must(t, os.CopyFS(s.path("debs"), os.DirFS(s.dir+"/www/repo")))
	s.publish("old", "socat 0 amd64")
	s.source("deb [trusted=yes] " + s.url("old") + " ./")
	s.check(1, "--probe").has(report.RepoSources, report.Fail, "outdated mirror")
	s.source("")
	s.check(1).has(report.Mount, report.Fail, "no usable package source")
}

func TestASuiteIsFoundByTheNodesCodename(t *testing.T) {
	s := newSite(t, kubesprayOnUbuntu)
	index, err := os.ReadFile(s.dir + "/www/repo/Packages")
	rig.Must(t, err)
	files := map[string]string{}
	for stanza := range strings.SplitSeq(strings.TrimSpace(string(index)), "\n\n") {
		component := "main"
		if strings.Contains(stanza, "Package: socat") {
			component = "universe"
		}
		files[component+"/binary-amd64/Packages"] += strings.Replace(stanza, "Filename: ", "Filename: pool/"+component+"/", 1) + "\n\n"
	}
	release := "Codename: noble\nSHA256:\n"
	for _, name := range slices.Sorted(maps.Keys(files)) {
		release += fmt.Sprintf(" %x %d %s\n", sha256.Sum256([]byte(files[name])), len(files[name]), name)
	}
	files["Release"] = release
	rig.Write(t, s.dir+"/www/ubuntu/dists/noble", files)
	rig.Write(t, s.dir+"/www/ubuntu/pool", map[string]string{"main": "-> ../../repo", "universe": "-> ../../repo"})

	_, written := s.repairs("--repo", s.url("ubuntu"), "--add-source", "--allow-unauthenticated")
	if list := written["etc/apt/sources.list.d/gapready.list"]; !strings.HasSuffix(list, "/ubuntu noble main universe\n") {
		t.Errorf("wrote %q", list)
	}
	s.source("deb [trusted=yes] " + s.url("ubuntu") + " noble main")
	s.check(1, "--repo", s.url("ubuntu")).has(report.RepoSources, report.Fail, "leaves out universe")
	s.check(1).has(report.Packages, report.Fail, "cannot install the packages")
	s.source("deb [trusted=yes] " + s.url("ubuntu") + " noble main universe")
	s.check(0).has(report.Packages, report.Pass, "to install")
}

// Ansible's apt module skips apt-get update while the lists are fresh, whatever source was added since.
func TestFreshAptListsMustHaveTheSource(t *testing.T) {
	s := newSite(t, kubesprayOnUbuntu)
	s.source("deb [trusted=yes] " + s.url("repo") + " ./")
	lists := s.root + "/var/lib/apt/lists"
	rig.Write(t, lists, map[string]string{"other_._Release": "Suite: other\n"})
	s.check(0, "--repo", s.url("repo")) // the module updates them anyway when it has to install python3-apt
	rig.Write(t, s.root, map[string]string{"var/lib/dpkg/status": dpkgStatus + strings.Replace(dpkgStatus, "base", "python3-apt", 1)})
	s.check(1, "--repo", s.url("repo")).has(report.RepoSources, report.Fail, "apt-get update")
	rig.Must(t, os.Chtimes(lists, time.Time{}, time.Now().Add(-25*time.Hour)))
	s.check(0, "--repo", s.url("repo"))
	release, err := os.ReadFile(s.dir + "/www/repo/Release")
	rig.Must(t, err)
	rig.Write(t, lists, map[string]string{"server_repo_._Release": string(release)})
	s.check(0, "--repo", s.url("repo"))
}

func TestKubesprayOfflineIsRecognisedFromEachFolder(t *testing.T) {
	n := ubuntuTree(t, nil)
	n.image("../repo.iso", osdetect.Debian, each(kubesprayOnUbuntu, "1 amd64")...)
	n.unpack("../repo.iso", "outputs/debs/local")
	n.write(map[string]string{
		"outputs/kubespray-2.28.1/cluster.yml": "", "outputs/kubespray-2.28.1/galaxy.yml": "version: 2.28.1\n",
		"outputs/kubespray-2.28.1/roles/": "",
	})
	for folder, repository := range map[string]string{".": "outputs/debs/local", "outputs": "debs/local", "outputs/kubespray-2.28.1": "../debs/local"} {
		n.scope = []string{n.path(folder)}
		checked := n.check(1).chose("", repository).has(report.Packages, report.Pass, "20 to install")
		if checked.Profile != "kubespray" {
			t.Errorf("%s is taken for %s", folder, checked.Profile)
		}
	}
}

func TestRepoRefusals(t *testing.T) {
	for args, want := range map[string]string{
		"fix --add-source":                                    "give it with --repo",
		"fix --repo http://127.0.0.1:1 --mount":               "--repo cannot be used with",
		"check --repo 127.0.0.1:1":                            "expected an address",
		"check --repo http://user:secret@127.0.0.1:1":         "no password",
		"check --repo http://127.0.0.1:1/$releasever":         "variable",
		"check --repo http://127.0.0.1:1 --profile kubekey-3": "so --repo cannot be used",
		"serve x.iso": "--listen",
	} {
		if got := invoke(t, 2, strings.Fields(args)...).Stderr; !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%s: got %s", args, got)
		}
	}
}
