package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/internal/report"
)

const (
	stockRepo    = "[base]\nname=CentOS-$releasever - Base\nmirrorlist=http://mirrorlist.centos.org/?release=$releasever\n\n[own]\nbaseurl=http://mirror.corp/\n"
	stockSources = "Types: deb\nURIs: http://archive.ubuntu.com/ubuntu/\nSuites: noble\nComponents: main\n"
)

func TestOnlineSourcesWeighByInstaller(t *testing.T) {
	el7 := newNodeTree(t, centOS("7.9"), map[string]string{"etc/yum.repos.d/a.repo": stockRepo})
	el7.check(1, "--profile", "kubespray").has(report.RepoSources, report.Fail, "a.repo:1 [base] http://mirrorlist.centos.org (public)")
	el7.check(0, "--profile", "kubekey-4").has(report.RepoSources, report.Pass, "mirrorlist.centos.org")
	el7.check(0).has(report.RepoSources, report.Warn, "--disable-online")
	// KubeKey 4 installs no packages on Rocky, so it never swaps the list there.
	newNodeTree(t, rocky("9.3"), map[string]string{"etc/yum.repos.d/a.repo": stockRepo}).
		check(0, "--profile", "kubekey-4").has(report.RepoSources, report.Warn, "mirrorlist.centos.org")

	fixed, files := el7.repairs("--profile", "kubespray", "--disable-online", "--probe=false")
	fixed.leaves(report.RepoSources, "was not tested")
	if want := strings.Replace(stockRepo, "$releasever\n\n", "$releasever\nenabled=0\n\n", 1); files["etc/yum.repos.d/a.repo"] != want {
		t.Errorf("a.repo is %q", files["etc/yum.repos.d/a.repo"])
	}
}

func TestSourcesAsPeopleSaveThem(t *testing.T) {
	const name = "etc/apt/sources.list.d/ubuntu.sources"
	want := rig.Forms("Enabled: no\n" + stockSources)
	for form, data := range rig.Forms(stockSources) {
		n := ubuntuTree(t, map[string]string{name: data})
		checked := n.check(1, "--profile", "kubespray").has(report.RepoSources, report.Fail, "archive.ubuntu.com")
		switch form {
		case "utf-16", "cr":
			n.changesNothing(4, "--disable-online").says("does not edit")
			fallthrough
		case "bom":
			checked.has(report.RepoSources, report.Fail, "every apt command fails")
		case "trailing spaces":
			n.repairs("--disable-online")
		default:
			if _, files := n.repairs("--disable-online"); files[name] != want[form] {
				t.Errorf("%s: the file is %q", form, files[name])
			}
		}
	}
}

func TestTheSuggestedCommandsMendAFile(t *testing.T) {
	for _, form := range []string{"utf-16", "cr", "bom"} {
		if _, err := exec.LookPath("iconv"); err != nil && form == "utf-16" {
			continue
		}
		n := ubuntuTree(t, map[string]string{"etc/apt/sources.list": rig.Forms(ownList + ownList)[form]})
		for _, finding := range n.check(1).Findings {
			if finding.Status == report.Fail {
				rig.Run(t, "sh", "-c", finding.Next)
			}
		}
		n.check(0)
	}
}

func TestWhatTheManagerTripsOver(t *testing.T) {
	for text, files := range map[string]map[string]string{
		"dnf skips the whole file":    {"etc/yum.repos.d/a.repo": "<html>\n", "etc/yum.repos.d/b.repo": "[b]\n"},
		"Cannot find a valid baseurl": {"etc/yum.repos.d/a.repo": "[baseos]\n#mirrorlist=http://mirrorlist.centos.org/\n"},
		"not UTF-8 outside a comment": {"etc/yum.repos.d/a.repo": "[a]\nname=\xb1\xbe\xb5\xd8\nbaseurl=http://a/\n"},
	} {
		newNodeTree(t, rocky("9.3"), files).check(1).says(text)
	}
	disc := ubuntuTree(t, map[string]string{"etc/apt/sources.list": "deb cdrom:[Ubuntu 24.04]/ noble main\n"})
	disc.check(0).has(report.RepoSources, report.Warn, "cdrom")
	disc.check(3, "--profile", "kubespray").leaves(report.RepoSources, "cdrom")
}

func TestEveryListThatTheManagerReads(t *testing.T) {
	public := "[a]\nbaseurl=https://$mirror/$releasever\n"
	for _, files := range []map[string]string{
		{"etc/dnf/dnf.conf": "[main]\n" + public},
		{"etc/dnf/dnf.conf": "[main]\nreposdir=/srv/repos\n", "srv/repos/a.repo": public},
		{"etc/distro.repos.d/a.repo": public},
		{"etc/yum.repos.d/a.repo": "-> /srv/a", "srv/a": public},
	} {
		files["etc/dnf/vars/mirror"] = "mirrors.aliyun.com\n"
		n := newNodeTree(t, rocky("9.3"), files)
		n.check(1, "--profile", "kubespray").has(report.RepoSources, report.Fail, "https://mirrors.aliyun.com")
		n.repairs("--profile", "kubespray", "--disable-online")
	}
	cloud := ubuntuTree(t, map[string]string{
		"etc/apt/sources.list.d/a.sources":   "Types: deb\nURIs: mirror+file:///etc/apt/mirrors/a.list\nSuites: x\nComponents: main\n",
		"etc/apt/mirrors/a.list":             "# comment\nhttps://ftp.debian.org/debian\tpriority:1\n",
		"etc/apt/sources.list.d/b.list.save": "junk", "etc/apt/sources.list.d/备份.list": "junk",
	})
	cloud.check(1, "--profile", "kubespray").has(report.RepoSources, report.Fail, "ftp.debian.org")
	cloud.repairs("--profile", "kubespray", "--disable-online")
}

func TestAnUnreadableFileIsUnknown(t *testing.T) {
	for name, id := range map[string]report.ID{
		"etc/apt/sources.list": report.RepoSources, "etc/fstab": report.Mount,
		"etc/apt/sources.list.d/kubekey.list": report.Leftovers, "var/lib/dpkg/lock": report.PackageManager,
	} {
		n := ubuntuTree(t, map[string]string{"etc/apt/sources.list.d/": ""})
		rig.Must(t, syscall.Mkfifo(n.root+"/"+name, 0o644)) // root may read any mode, but nobody should wait on a pipe
		n.check(3).has(id, report.Unknown, "cannot read /"+name)
	}
}

func TestFactsHoldNoCredentials(t *testing.T) {
	n := newNodeTree(t, rocky("9.3"), map[string]string{
		"etc/yum.repos.d/a.repo": "[a]\nbaseurl=https://u:SECRET@mirror.corp/$token?SECRET\npassword=SECRET\n[b]\nbaseurl=file:///mnt/nas\n",
		"etc/dnf/vars/token":     "SECRET\n",
		"etc/fstab":              "//u:SECRET@nas/a.iso /mnt/nas cifs password=SECRET 0 0\n//nas/b c.iso /mnt cifs password=SECRET 0 0\n",
	})
	for _, o := range []*outcome{runText(t, 0, "facts", "--root", n.root), n.check(0)} {
		if o.says("mirror.corp"); strings.Contains(strings.ToUpper(o.Stdout), "SECRET") {
			t.Errorf("a secret is in:\n%s", o.Stdout)
		}
	}
}

func TestPackageManagerState(t *testing.T) {
	half := func(state string) map[string]string {
		return map[string]string{"var/lib/dpkg/status": dpkgStatus + "Package: x\nStatus: install " + state + "\nVersion: 1\nArchitecture: all\n"}
	}
	ubuntuTree(t, half("ok half-configured")).check(1).has(report.PackageManager, report.Fail, "root' dpkg --configure -a")
	ubuntuTree(t, half("reinstreq half-installed")).check(1).has(report.PackageManager, report.Fail, "--reinstall -- x")
	ubuntuTree(t, half("ok triggers-pending")).check(0)
	ubuntuTree(t, map[string]string{"var/lib/dpkg/updates/0003": "x"}).check(1).has(report.PackageManager, report.Fail, "dpkg was interrupted")
	ubuntuTree(t, map[string]string{"var/lib/dpkg/updates/tmp.i": "x", "var/lib/dpkg/lock": ""}).check(0)

	el7 := func(files map[string]string) *nodeTree { return newNodeTree(t, centOS("7.9"), files) }
	el7(map[string]string{"var/lib/yum/transaction-all.2025-01-01.12:00.00": "x"}).changesNothing(1, "--clean").
		has(report.PackageManager, report.Fail, "yum-complete-transaction")
	el7(map[string]string{"var/lib/yum/transaction-all.2025-01-01.12:00.00.disabled": "x"}).check(0)
	el7(map[string]string{"var/run/yum.pid": "812"}).check(3).has(report.PackageManager, report.Unknown, "812")
	el7(map[string]string{"var/run/yum.pid": "812", "proc/1/stat": "1 (init) S"}).check(0).has(report.PackageManager, report.Pass, "")
	el7(map[string]string{"var/run/yum.pid": "812", "proc/812/stat": "812 (yum) S"}).check(1).has(report.PackageManager, report.Fail, "yum (pid 812) holds")
}

func TestAHeldLockIsSeenAndNotTaken(t *testing.T) {
	n := ubuntuTree(t, map[string]string{"var/lib/dpkg/lock-frontend": ""})
	file, err := os.OpenFile(n.root+"/var/lib/dpkg/lock-frontend", os.O_RDWR, 0)
	rig.Must(t, err)
	defer file.Close()
	rig.Must(t, syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}))
	// A process is never in the way of its own lock, so another must look.
	result := rig.Try(t, exec.Command("gapready", "check", "--node-only", "--root", n.root))
	if want := fmt.Sprintf("(pid %d) holds the lock /var/lib/dpkg/lock-frontend", os.Getpid()); result.Exit != 1 || !strings.Contains(result.Stdout, want) {
		t.Errorf("no %q in %+v", want, result)
	}
}

func TestPastALimitTheFindingIsUnknown(t *testing.T) {
	ubuntuTree(t, map[string]string{"etc/apt/sources.list": strings.Repeat(ownList, gather.MaxSources+1)}).
		check(3).has(report.RepoSources, report.Unknown, "the limit is 10000 enabled sources")
	ubuntuTree(t, map[string]string{"etc/fstab": strings.Repeat("/a.iso /a iso9660\n", gather.MaxFstabMounts+1)}).
		check(3).has(report.Mount, report.Unknown, "the limit is 5000 mounts")
	many := strings.Repeat(" file:/srv", 5000) + "\nSuites:" + strings.Repeat(" ./", 5000)
	ubuntuTree(t, map[string]string{"etc/apt/sources.list.d/a.sources": "Types: deb\nTrusted: yes\nURIs:" + many, "srv/Packages": ""}).
		check(3).has(report.RepoSources, report.Unknown, "the limit is 1000 local sources")
}

func TestAnEmptyFolderWithAPublicFallback(t *testing.T) {
	n := newNodeTree(t, rocky("9.3"), map[string]string{"etc/yum.repos.d/a.repo": "[a]\nmirrorlist=https://mirrors.rockylinux.org/\nbaseurl=file:///media/dvd\n"})
	n.changesNothing(1, "--profile", "kubespray", "--disable-online").has(report.Mount, report.Fail, "other addresses are on the internet")
	n.check(0, "--profile", "kubekey-3").has(report.Mount, report.Warn, "is empty: ")
	rig.Write(t, n.root, map[string]string{"media/dvd/repodata/repomd.xml": "x"})
	n.check(0, "--profile", "kubespray").has(report.RepoSources, report.Pass, "No enabled source needs the network")
}

func TestWhatAnInstallerDoesNotPutAside(t *testing.T) {
	const public = "[a]\nbaseurl=https://mirrors.aliyun.com/\n"
	for _, c := range []struct {
		file, text string
		exit       int
		status     report.Status
		says       string
	}{
		{"dnf/dnf.conf", "[main]\nfastestmirror\n", 1, report.Fail, "every dnf command fails"},
		{"dnf/dnf.conf", "[main] best=1\n", 1, report.Fail, "every dnf command fails"},
		{"dnf/dnf.conf", "[main]\n" + public, 1, report.Fail, "only the source lists in the usual places"},
		{"dnf/dnf.conf", "[main]\n[a]\nbaseurl=http://mirror.corp/\n", 1, report.Fail, "mirror.corp"},
		{"distro.repos.d/a.repo", public, 1, report.Fail, "mirrors.aliyun.com"},
		{"yum/repos.d/a.repo", "[a]\n", 1, report.Fail, "has no address"},
		{"yum.repos.d/b.repo", "[b]\n", 0, report.Warn, "has no address"},
		{"yum/repos.d", "-> ../yum.repos.d", 0, report.Pass, "disables during the install"},
		{"dnf/dnf.conf", "[main]\nreposdir=/etc/mine\n", 1, report.Fail, "dnf.conf:2 keeps dnf from reading /etc/yum.repos.d"},
		{"dnf/dnf.conf", "[main]\nreposdir=\n", 1, report.Fail, "keeps dnf from reading"},
		{"dnf/dnf.conf", "[main] # ours\nreposdir=/etc/mine,/etc/yum.repos.d/\n", 0, report.Pass, "disables during the install"},
	} {
		t.Run(c.file+c.text, func(t *testing.T) {
			n := newNodeTree(t, rocky("9.3"), map[string]string{"etc/yum.repos.d/stock.repo": stockRepo, "etc/" + c.file: c.text})
			n.check(c.exit, "--profile", "kubekey-3").has(report.RepoSources, c.status, c.says)
		})
	}
	newNodeTree(t, centOS("7.9"), map[string]string{"etc/yum.conf": "[main]\n" + public}).repairs("--profile", "kubekey-3", "--disable-online")
}

func TestNoSourceIsWrittenWhereItIsNotRead(t *testing.T) {
	n := newNodeTree(t, rocky("9.3"), map[string]string{"etc/dnf/dnf.conf": "[main]\nreposdir=/etc/mine\n"})
	n.check(0)
	n.withImage("rocky-9.3-amd64.iso", "socat 1-1.el9 x86_64").changesNothing(4, "--extract").says("keeps dnf from reading")

	n = ubuntuTree(t, map[string]string{"etc/apt/apt.conf.d/9": "\nDir { Etc::SourceParts \"mine\"; };\n", "etc/apt/mine/a.sources": stockSources})
	n.check(1, "--profile", "kubekey-3").has(report.RepoSources, report.Fail, "9:2 keeps apt from reading").has(report.RepoSources, report.Fail, "archive.ubuntu.com")
	n.withImage(nobleISO, "socat 1 amd64").changesNothing(4, "--extract").says("keeps apt from reading")
}
