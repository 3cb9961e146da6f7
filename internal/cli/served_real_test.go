//go:build real

package cli_test

import (
	"bufio"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

// startServe runs the real binary until the test ends or stop is called, when Ctrl-C must end it well. Each server has a key of its own.
func startServe(t *testing.T, image, address string) (url string, stop func()) {
	cmd := exec.Command(rig.Binary(t), "serve", image, "--listen", address, "--state-dir", t.TempDir())
	cmd.Stderr = os.Stderr
	output, err := cmd.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, cmd.Start())
	stop = sync.OnceFunc(func() {
		if err := errors.Join(cmd.Process.Signal(syscall.SIGINT), cmd.Wait()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	line, err := bufio.NewReader(output).ReadString('\n')
	rig.Must(t, err)
	return regexp.MustCompile(`http://[\d.:]+`).FindString(line), stop
}

// withOtherServers calls use while the image is served at url with another key, and then while it is served unsigned.
func withOtherServers(t *testing.T, image, url string, use func(server string)) {
	address := strings.TrimPrefix(url, "http://")
	_, stop := startServe(t, image, address)
	use("another key")
	stop()

	files, err := iso.Open(image)
	rig.Must(t, err)
	defer files.Close()
	listener, err := net.Listen("tcp", address)
	rig.Must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.FileServerFS(files)}}
	server.Start()
	defer server.Close()
	use("no signature")
}

func TestRealDnfInstallsThroughServe(t *testing.T) {
	n := newNodeTree(t, rocky("9.3"), map[string]string{"etc/dnf/dnf.conf": "[main]\n", "etc/yum.repos.d/": ""})
	n.image("rocky.iso", osdetect.RPM, "socat 1-1.el9 x86_64 libstdc++", "libstdc++ 1-1.el9 x86_64")
	url, stop := startServe(t, n.path("rocky.iso"), "127.0.0.1:0")
	name, base, err := pack.SampleFile(osdetect.RPM, samplePackages("base 1-1.el9 x86_64")[0])
	rig.Must(t, err)
	n.write(map[string]string{name: string(base)})
	rig.Run(t, "rpm", "--root", n.root, "--dbpath", "/var/lib/rpm", "-i", "--justdb", n.path(name))

	n.fix(0, "--repo", url, "--add-source", "--package", "socat").has(report.Packages, report.Pass, "2 to install")
	// dnf reads a key from outside its installroot.
	list := n.root + sources.OurRepoFile
	text, err := os.ReadFile(list)
	rig.Must(t, err)
	root := t.TempDir() + "/root"
	rig.Must(t, os.Symlink(n.root, root))
	repos := t.TempDir()
	rig.Write(t, repos, map[string]string{"gapready.repo": strings.Replace(string(text), "file://", "file://"+root, 1)})
	install := func(name string) *exec.Cmd {
		return exec.Command("dnf", "-y", "--noplugins", "--releasever=9", "--forcearch=x86_64", "--installroot", root,
			"-c", root+"/etc/dnf/dnf.conf", "--setopt=reposdir="+repos, "install", name)
	}
	installed := rig.Output(t, install("socat"))
	if _, list, _ := strings.Cut(installed, "\nInstalled:"); !strings.Contains(list, "socat") || !strings.Contains(list, "libstdc++") {
		t.Errorf("dnf said:\n%s", installed)
	}

	stop()
	n.image("other.iso", osdetect.RPM, "socat 2-1.el9 x86_64", "other 1-1.el9 x86_64")
	withOtherServers(t, n.path("other.iso"), url, func(server string) {
		if got := rig.Try(t, install("other")); got.Exit == 0 || !strings.Contains(got.Stderr, "GPG") {
			t.Errorf("%s: dnf said %+v", server, got)
		}
		n.check(1, "--repo", url, "--package", "other").has(report.RepoSources, report.Fail, "will not install")
		n.changesNothing(4, "--repo", url, "--add-source", "--package", "other")
	})
}

func TestRealAptInstallsThroughServe(t *testing.T) {
	t.Run("an ISO", func(t *testing.T) { aptInstallsThroughServe(t, true) })
	t.Run("a folder with no Release", func(t *testing.T) { aptInstallsThroughServe(t, false) })
}

func aptInstallsThroughServe(t *testing.T, hasRelease bool) {
	n := ubuntuTree(t, map[string]string{
		"var/lib/apt/lists/partial/": "", "var/cache/apt/archives/partial/": "", "var/lib/dpkg/info/base.list": "", "var/lib/dpkg/updates/": "",
		"var/log/apt/": "", "etc/apt/preferences.d/": "", "etc/apt/apt.conf.d/": "",
	})
	n.image("ubuntu.iso", osdetect.Debian, "socat 1:1~a+b amd64 libstdc++6", "libstdc++6 1 amd64")
	served := n.path("ubuntu.iso")
	if !hasRelease {
		served = n.dir + "/debs"
		n.unpack("ubuntu.iso", "../debs")
		rig.Must(t, errors.Join(os.Remove(served+"/Release"), os.Remove(served+"/Packages")))
	}
	url, stop := startServe(t, served, "127.0.0.1:0")
	n.fix(0, "--repo", url, "--add-source", "--package", "socat").has(report.Packages, report.Pass, "2 to install")

	root := t.TempDir() + "/root" // apt's settings cannot hold the space in the node's path
	rig.Must(t, os.Symlink(n.root, root))
	rig.Write(t, n.dir, map[string]string{"apt.conf": `Dir "` + root + `"; Dir::State::status "` + root + `/var/lib/dpkg/status"; APT::Sandbox::User "root";
		APT::Architecture "amd64"; Acquire::http::Proxy "DIRECT"; DPkg::Options { "--root=` + root + `"; "--log=/dev/null"; "--force-architecture"; };`})
	// apt reads a key from outside its Dir.
	text, err := os.ReadFile(n.root + sources.OurListFile)
	rig.Must(t, err)
	lists := t.TempDir()
	rig.Write(t, lists, map[string]string{"gapready.list": strings.Replace(string(text), "signed-by=", "signed-by="+root, 1)})
	apt := func(args ...string) *exec.Cmd {
		cmd := exec.Command("apt-get", append(args, "-o", "Dir::Etc::SourceParts="+lists)...)
		cmd.Env = append(os.Environ(), "APT_CONFIG="+n.dir+"/apt.conf")
		return cmd
	}
	if got := rig.Try(t, apt("update", "--error-on=any")); got.Exit != 0 || got.Stderr != "" {
		t.Fatalf("apt said %+v", got)
	}
	rig.Output(t, apt("install", "-y", "socat"))
	n.check(0, "--repo", url, "--package", "socat").has(report.Packages, report.Pass, "0 to install")

	stop()
	n.image("other.iso", osdetect.Debian, "other 1 amd64")
	withOtherServers(t, n.path("other.iso"), url, func(server string) {
		update, install := rig.Try(t, apt("update", "--error-on=any")), rig.Try(t, apt("install", "-y", "other"))
		if update.Exit == 0 || install.Exit == 0 || !strings.Contains(update.Stderr, "sign") {
			t.Errorf("%s: apt said %+v, then %+v", server, update, install)
		}
		n.check(1, "--repo", url, "--package", "other").has(report.RepoSources, report.Fail, "will not install")
		n.changesNothing(4, "--repo", url, "--add-source", "--package", "other")
	})
	startServe(t, n.path("other.iso"), strings.TrimPrefix(url, "http://"))
	n.fix(0, "--repo", url, "--add-source", "--package", "other", "--allow-unauthenticated")
}
