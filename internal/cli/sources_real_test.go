//go:build real

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

func TestRealAptTrustsTheSameSources(t *testing.T) {
	for _, c := range unsignedSources {
		n := ubuntuTree(t, nil).withOwnCopy(nobleISO, "socat 1 amd64")
		dir := t.TempDir()
		rig.Write(t, dir, map[string]string{
			"repo": "-> " + n.root + "/srv/repo", "var/lib/apt/lists/partial/": "", "var/cache/apt/archives/partial/": "", "status": "",
			"etc/apt/sources.list": "deb " + c.options + " file:" + dir + "/repo ./\n", "etc/apt/apt.conf.d/9": c.conf,
			"conf": `Dir "` + dir + `"; Dir::State::status "` + dir + `/status"; APT::Sandbox::User "root";`,
		})
		apt := func(args ...string) rig.Result {
			cmd := exec.Command("apt-get", args...)
			cmd.Env = append(os.Environ(), "APT_CONFIG="+dir+"/conf")
			return rig.Try(t, cmd)
		}
		if update, install := apt("update"), apt("install", "-y", "--download-only", "socat"); (update.Exit == 0 && install.Exit == 0) != c.installs {
			t.Errorf("%+v: %+v %+v", c, update, install)
		}
	}
}

func TestRealDnfReadsItsMainFileAsWeDo(t *testing.T) {
	for _, conf := range []string{
		"[main]\n", "[main] # note\nbest=banana\n", "\ufeff[main]\n", "[main]\nfastestmirror\n", "best=1\n", "[main] junk\n", "[main]\n best=1\n",
		"[main]\nreposdir=\n", "[main]\nreposdir=/gapready-none\n", "[main]\nreposdir=/gapready-none /etc/yum.repos.d\n",
	} {
		n := newNodeTree(t, rocky("9.3"), map[string]string{"etc/dnf/dnf.conf": conf, "etc/yum.repos.d/a.repo": "[installers]\nbaseurl=http://mirror.corp/\n"})
		result := rig.Try(t, exec.Command("dnf", "-q", "--noplugins", "--releasever=9", "--installroot", n.root, "-c", n.root+"/etc/dnf/dnf.conf", "repolist"))
		exit := 1
		if strings.Contains(result.Stdout, "installers") {
			exit = 0
		}
		t.Run(conf, func(t *testing.T) {
			runReport(t, exit, "check", "--node-only", "--root", n.root, "--profile", "kubekey-3")
		})
	}
}

// That apt fails on such an image is shown by testdata/kernel/apt.sh.
func TestRealPrivateImageUnderAnInstallerThatMountsIt(t *testing.T) {
	const wanted = "kubekey/repository/amd64/ubuntu/24.04/" + nobleISO
	for _, private := range []string{".", "Packages.gz"} {
		n := ubuntuTree(t, nil).withImage(wanted, each(kubeKeyPackages, "1 amd64")...)
		n.unpack(wanted, "../files")
		rig.Must(t, os.Chmod(filepath.Join(n.dir, "files", private), 0o700))
		rig.Run(t, "genisoimage", "-quiet", "-R", "-o", n.path(wanted), n.dir+"/files")
		checked := n.check(1).has(report.Mount, report.Fail, "_apt may not read")
		n.checkFacts(1).has(report.Mount, report.Fail, "_apt may not read")

		rig.Write(t, n.root, map[string]string{"etc/apt/apt.conf": "APT::Sandbox::User \"root\";\n"})
		n.check(0)
		rig.Must(t, os.Remove(n.root+"/etc/apt/apt.conf"))
		for _, finding := range checked.Findings {
			if finding.Status == report.Fail {
				rig.Run(t, "sh", "-c", finding.Next+" --strict=false --state-dir \"$0\"", n.state)
			}
		}
		n.check(0)
	}
}
