package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

const (
	nobleISO  = "ubuntu-24.04-amd64.iso"
	nobleCopy = "/mnt/gapready/ubuntu-24.04-amd64.files"
	ourList   = "etc/apt/sources.list.d/gapready.list"
)

func TestExtractServesTheImage(t *testing.T) {
	n := ubuntuTree(t, nil).withImage(nobleISO, "socat 1 amd64")
	n.check(0).has(report.Mount, report.Warn, "`fix --mount`")
	n.changesNothing(4, "--mount").says("nothing is mounted under --root").has(report.Mount, report.Warn, "--extract")
	fixed, files := n.repairs("--extract", "--package", "socat")
	fixed.has(report.Mount, report.Pass, "Signature checking is off: the repository is not signed").says("--no-install-recommends socat")
	if !strings.Contains(files[ourList], " file://"+nobleCopy+" ./\n") || files[nobleCopy[1:]+"/Packages.gz"] == "" {
		t.Errorf("the source list is %q", files[ourList])
	}

	el7 := newNodeTree(t, centOS("7.9"), nil).withImage("centos-7.9-amd64.iso", "socat 1-1.el7 x86_64")
	fixed, files = el7.repairs("--extract")
	fixed.has(report.Mount, report.Pass, "`yum '--disablerepo=*' '--enablerepo=gapready*' install NAME`")
	if repo := files["etc/yum.repos.d/gapready.repo"]; !strings.Contains(repo, "\nbaseurl=file:///mnt/gapready/centos-7.9-amd64.files\n") {
		t.Errorf("the source list is %q", repo)
	}
}

func TestACopyThatNoLongerServes(t *testing.T) {
	n := ubuntuTree(t, nil).withImage(nobleISO, "socat 1 amd64")
	n.fix(0, "--extract")

	n.withImage(nobleISO, "socat 2 amd64")
	n.check(1).has(report.Mount, report.Fail, "no longer matches").has(report.Mount, report.Fail, "--extract")
	n.repairs("--extract")

	n.fix(0, "--extract")
	rig.Must(t, os.Remove(filepath.Join(n.root, ourList)))
	if fixed, _ := n.repairs("--extract"); len(fixed.Changes) != 1 {
		t.Errorf("a good copy was made again: %v", fixed.Changes)
	}

	n.fix(0, "--extract")
	rig.Must(t, os.RemoveAll(n.root+nobleCopy))
	n.check(1).has(report.Mount, report.Fail, "is empty: ")
	n.repairs("--extract")
}

func TestSignaturesStayOnWithAKey(t *testing.T) {
	for key, want := range map[string]string{
		"bundle/ubuntu-24.04/keys.asc":        "[signed-by=" + strings.Replace(nobleCopy, "-amd64", "", 1) + "/keys.asc ",
		"root/usr/share/keyrings/keys.gpg":    "[signed-by=/usr/share/keyrings/keys.gpg ",
		"root/etc/apt/trusted.gpg.d/keys.asc": "[check-valid-until=no]",
		"root/opt/keys.asc":                   "[trusted=yes ",
	} {
		n := ubuntuTree(t, nil)
		n.withImage(nobleISO, "socat 1 amd64").unpack(nobleISO, "ubuntu-24.04")
		rig.Write(t, n.dir, map[string]string{key: pgpFixture(t, filepath.Base(key)), "bundle/ubuntu-24.04/Release.gpg": pgpFixture(t, "Release.gpg")})
		fixed, files := n.repairs("--extract")
		if off := strings.Contains(fixed.Stdout, "Signature checking is off"); !strings.Contains(files[ourList], want) || off != strings.Contains(want, "trusted") {
			t.Errorf("with %s, the report says off: %t, and the source list is %q", key, off, files[ourList])
		}
	}
}

func TestAFactsFileCannotPutAnOptionInACommand(t *testing.T) {
	n := ubuntuTree(t, map[string]string{"etc/apt/sources.list": "junk\n"}).withImage(nobleISO, "socat 1 amd64")
	gathered := runText(t, 0, "facts", "--root", n.root).Stdout
	rig.Write(t, n.facts, map[string]string{"n.json": strings.ReplaceAll(gathered, "/etc/apt/sources.list\"", "+!true\"")})
	n.world.check(1).has(report.RepoSources, report.Fail, "vi +1 '/+!true'")
	rig.Write(t, n.facts, map[string]string{"n.json": strings.ReplaceAll(gathered, `"apt"`, `"true"`)})
	n.world.check(3).has(report.Mount, report.Unknown, "Gather them again")
}

func TestNoImageNameAddsALine(t *testing.T) {
	n := ubuntuTree(t, nil).withImage("ubuntu-24.04-amd64 本地\ndeb evil $x.ISO", "socat 1 amd64")
	if _, files := n.repairs("--extract"); strings.Count(files[ourList], "\n") != 2 {
		t.Errorf("the source list is %q", files[ourList])
	}
}

func TestRepairsStayInsideTheRoot(t *testing.T) {
	outside := t.TempDir()
	before := rig.Tree(t, outside)
	n := ubuntuTree(t, map[string]string{"mnt": "-> " + outside + "/mnt", "etc/apt": "-> ../../../../../../../.." + outside}).withImage(nobleISO, "socat 1 amd64")
	if _, files := n.repairs("--extract"); files[outside[1:]+"/sources.list.d/gapready.list"] == "" || len(rig.Tree(t, outside)) != len(before) {
		t.Errorf("the links were not followed as the node would: %v", rig.Tree(t, outside))
	}
}

func TestAPlainFolder(t *testing.T) {
	n := ubuntuTree(t, map[string]string{"root/bundle/": ""})
	n.withImage(nobleISO, "socat 1 amd64").unpack(nobleISO, "ubuntu-24.04")
	n.changesNothing(4, "--mount").says("outside the node's tree")
	n.repairs("--extract")

	n.bundle = n.root + "/root/bundle"
	n.withImage(nobleISO, "socat 1 amd64").unpack(nobleISO, "ubuntu 24.04")
	if _, files := n.repairs("--mount"); !strings.Contains(files[ourList], " file:///root/bundle/ubuntu%2024.04 ./") {
		t.Errorf("the source list is %q", files[ourList])
	}
	rig.Write(t, n.root, map[string]string{"etc/apt/sources.list": "deb [trusted=yes] file:/root/bundle/ubuntu%2024.04 /\n"})
	n.changesNothing(0, "--mount").has(report.Mount, report.Pass, "own sources serve")

	rig.Must(t, os.Chmod(n.root+"/root", 0o700))
	n.changesNothing(4, "--mount").has(report.Mount, report.Fail, "_apt, who may not access /root")
	rig.Write(t, n.root, map[string]string{"etc/apt/apt.conf.d/10sandbox": "APT::Sandbox::User \"root\";\n"})
	n.check(0)
}

func TestLocalSources(t *testing.T) {
	const index = "srv/9/x86_64/repodata/repomd.xml"
	for _, c := range []struct {
		repo, fstab string
		exit        int
		status      report.Status
	}{
		{repo: "baseurl=file:///srv/$releasever/$basearch", status: report.Pass},
		{repo: "baseurl=file:///none file:///srv/9/x86_64", status: report.Pass},
		{repo: "baseurl=file:///none http://mirror.corp/", status: report.Pass},
		{repo: "baseurl=file:///none\nmirrorlist=http://mirrors.rockylinux.org/", exit: 1, status: report.Fail},
		{repo: "baseurl=file:///srv/9/x86_64\nmirrorlist=http://mirrors.rockylinux.org/", status: report.Pass},
		{repo: "baseurl=file:///none\nenabled=0", status: report.Pass},
		{repo: "baseurl=file:///none", exit: 1, status: report.Fail},
		{repo: "baseurl=file:///srv", exit: 1, status: report.Fail},
		{repo: "baseurl=file:///srv/$unset", exit: 3, status: report.Unknown},
		{repo: "baseurl=file:///media/dvd/BaseOS", fstab: "/" + index + " /media/dvd iso9660 loop", status: report.Pass},
		{repo: "baseurl=file:///media/dvd", fstab: "/gone.iso /media/dvd iso9660 loop,nofail", exit: 1, status: report.Fail},
		{repo: "enabled=0", fstab: "/gone.iso /media/dvd iso9660 loop", exit: 1, status: report.Fail},
		{repo: "enabled=0", fstab: "/gone.iso /media/dvd iso9660 loop,nofail", status: report.Warn},
		{repo: "enabled=0", fstab: "/dev/sdb /data xfs\n/data/a.iso /media/dvd iso9660 loop", status: report.Pass},
		{repo: "enabled=0", fstab: "/my image.iso /media/dvd iso9660 loop 0 0", status: report.Warn},
	} {
		t.Run(c.repo+c.fstab, func(t *testing.T) {
			n := newNodeTree(t, rocky("9.3"), map[string]string{"etc/yum.repos.d/a.repo": "[a]\n" + c.repo, "etc/fstab": c.fstab, index: "x"})
			n.check(c.exit).has(report.Mount, c.status, "")
		})
	}
}

func TestOnlyAnInstallerThatMountsNothingNeedsASource(t *testing.T) {
	n := ubuntuTree(t, nil).withImage("kubekey/repository/amd64/ubuntu/24.04/"+nobleISO, each(kubeKeyPackages, "1 amd64")...)
	n.check(0).has(report.Mount, report.Pass, "")
	n.check(1, "--profile", "kubespray").has(report.Mount, report.Fail, "is not a package source of this node")
}
