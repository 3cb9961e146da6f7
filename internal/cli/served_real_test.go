//go:build real

package cli_test

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

// startServe runs the real binary until the test ends, when Ctrl-C must end it well.
func startServe(t *testing.T, image string) (url string) {
	cmd := exec.Command(rig.Binary(t), "serve", image, "--listen", "127.0.0.1:0", "--state-dir", t.TempDir())
	output, err := cmd.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, cmd.Start())
	t.Cleanup(func() {
		rig.Must(t, cmd.Process.Signal(syscall.SIGINT))
		rig.Must(t, cmd.Wait())
	})
	line, err := bufio.NewReader(output).ReadString('\n')
	rig.Must(t, err)
	return regexp.MustCompile(`http://[\d.:]+`).FindString(line)
}

func TestRealDnfInstallsThroughServe(t *testing.T) {
	n := newNodeTree(t, rocky("9.3"), map[string]string{"etc/dnf/dnf.conf": "[main]\n", "etc/yum.repos.d/": ""})
	n.image("rocky.iso", osdetect.RPM, "socat 1-1.el9 x86_64 libstdc++", "libstdc++ 1-1.el9 x86_64")
	url := startServe(t, n.path("rocky.iso"))
	name, base, err := pack.SampleFile(osdetect.RPM, samplePackages("base 1-1.el9 x86_64")[0])
	rig.Must(t, err)
	n.write(map[string]string{name: string(base)})
	rig.Run(t, "rpm", "--root", n.root, "--dbpath", "/var/lib/rpm", "-i", "--justdb", n.path(name))

	n.fix(0, "--repo", url, "--add-source", "--package", "socat").has(report.Packages, report.Pass, "2 to install")
	installed := rig.Run(t, "dnf", "-y", "--noplugins", "--releasever=9", "--forcearch=x86_64", "--installroot", n.root, "-c", n.root+"/etc/dnf/dnf.conf", "install", "socat")
	if _, list, _ := strings.Cut(installed, "\nInstalled:"); !strings.Contains(list, "socat") || !strings.Contains(list, "libstdc++") {
		t.Errorf("dnf said:\n%s", installed)
	}
}

func TestRealAptInstallsThroughServe(t *testing.T) {
	n := ubuntuTree(t, map[string]string{
		"var/lib/apt/lists/partial/": "", "var/cache/apt/archives/partial/": "", "var/lib/dpkg/info/base.list": "", "var/lib/dpkg/updates/": "",
		"var/log/apt/": "", "etc/apt/preferences.d/": "", "etc/apt/apt.conf.d/": "",
	})
	n.image("ubuntu.iso", osdetect.Debian, "socat 1:1~a+b amd64 libstdc++6", "libstdc++6 1 amd64")
	url := startServe(t, n.path("ubuntu.iso"))
	n.fix(0, "--repo", url, "--add-source", "--package", "socat").has(report.Packages, report.Pass, "2 to install")

	root := t.TempDir() + "/root" // apt's settings cannot hold the space in the node's path
	rig.Must(t, os.Symlink(n.root, root))
	rig.Write(t, n.dir, map[string]string{"apt.conf": `Dir "` + root + `"; Dir::State::status "` + root + `/var/lib/dpkg/status"; APT::Sandbox::User "root";
		APT::Architecture "amd64"; Acquire::http::Proxy "DIRECT"; DPkg::Options { "--root=` + root + `"; "--log=/dev/null"; "--force-architecture"; };`})
	for _, args := range [][]string{{"update", "--error-on=any"}, {"install", "-y", "socat"}} {
		cmd := exec.Command("apt-get", args...)
		cmd.Env = append(os.Environ(), "APT_CONFIG="+n.dir+"/apt.conf")
		rig.Output(t, cmd)
	}
	n.check(0, "--repo", url, "--package", "socat").has(report.Packages, report.Pass, "0 to install")
}
