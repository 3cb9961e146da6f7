package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

const publicRepo = "[base]\nbaseurl=http://mirrors.aliyun.com/rocky/\n"

func TestOraclesEmptyVariableLeavesAPublicHost(t *testing.T) {
	n := newNodeTree(t, rocky("9.3"), map[string]string{
		"etc/yum.repos.d/ol.repo": "[ol]\nbaseurl=https://yum$ociregion.$ocidomain/repo/\n", "etc/dnf/vars/ociregion": "", "etc/dnf/vars/ocidomain": "oracle.com\n",
	})
	n.check(0).has(report.RepoSources, report.Warn, "on the internet, at yum.oracle.com")
	if _, files := n.repairs("--disable-online"); !strings.Contains(files["etc/yum.repos.d/ol.repo"], "enabled=0") {
		t.Errorf("it is still on: %s", files["etc/yum.repos.d/ol.repo"])
	}
}

func TestAPublicSourceThatDnfSkipsIsAWarning(t *testing.T) {
	files := map[string]string{"etc/dnf/dnf.conf": "[main]\n" + publicRepo + "skip_if_unavailable=1\n"}
	newNodeTree(t, rocky("9.3"), files).check(0, "--profile", "kubekey-3").has(report.RepoSources, report.Warn, "continues offline")
}

func TestSettingsThatReachTheInstallersSource(t *testing.T) {
	for setting, files := range map[string]map[string]string{
		"dnf.conf:2 has repo_gpgcheck=1": {"etc/dnf/dnf.conf": "[main]\nrepo_gpgcheck=True\n"},
		"9.conf:2 has repo_gpgcheck=1":   {"usr/bin/dnf5": "", "etc/dnf/libdnf5.conf.d/9.conf": "[main]\nrepo_gpgcheck=1\n"},
		"9.repo:2 has enabled=0":         {"usr/bin/dnf5": "", "etc/dnf/repos.override.d/9.repo": "[*]\nenabled=0\n"},
		"has disable_system_repos=1":     {"etc/dnf/plugins/subscription-manager.conf": "[main]\nenabled=1\ndisable_system_repos=1\n"},
	} {
		n := newNodeTree(t, rocky("9.3"), files)
		n.check(1, "--profile", "kubekey-3").has(report.RepoSources, report.Fail, setting)
		n.check(0)
	}
}

func TestAnOverrideOfDnf5DecidesWhatIsEnabled(t *testing.T) {
	tree := func(own, override string) *nodeTree {
		return newNodeTree(t, rocky("9.3"), map[string]string{
			"usr/bin/dnf5": "", "usr/share/dnf5/repos.d/a.repo": publicRepo + own, "etc/dnf/repos.override.d/99-config_manager.repo": "[base]\n" + override,
		})
	}
	tree("enabled=1\n", "enabled=0\n").check(0, "--profile", "kubekey-3").has(report.RepoSources, report.Pass, "No enabled source")
	tree("enabled=0\n", "enabled=1\n").changesNothing(1, "--profile", "kubekey-3", "--disable-online").has(report.RepoSources, report.Fail, "99-config_manager.repo:2 enables the internet source [base]")
}

func TestSubscriptionManagerWritesItsSourcesAgain(t *testing.T) {
	tree := func(enabled, rhsm string) *nodeTree {
		return newNodeTree(t, rocky("9.3"), map[string]string{
			"etc/yum.repos.d/redhat.repo":               "[baseos]\nbaseurl=https://cdn.redhat.com/content/\nenabled = " + enabled + "\n",
			"etc/dnf/plugins/subscription-manager.conf": "[main]\nenabled=1\n", "etc/pki/entitlement/1.pem": "", "etc/rhsm/rhsm.conf": "[rhsm]\n" + rhsm,
		})
	}
	tree("1", "").changesNothing(1, "--profile", "kubekey-3", "--disable-online").has(report.RepoSources, report.Fail, "--rhsm.manage_repos=0")
	tree("0", "").check(3, "--profile", "kubekey-3").has(report.RepoSources, report.Unknown, "writes /etc/yum.repos.d/redhat.repo again")
	tree("1", "manage_repos = 0\n").check(0, "--profile", "kubekey-3").has(report.RepoSources, report.Pass, "disables during the install")
}

func TestALockFileOfNULBytesStopsOnlyDnf4(t *testing.T) {
	const nuls = "\x00\x00\x00\x00"
	newNodeTree(t, rocky("9.3"), map[string]string{"var/lib/dnf/rpmdb_lock.pid": nuls}).check(1).has(report.PackageManager, report.Fail, "Malformed lock file")
	newNodeTree(t, rocky("9.3"), map[string]string{"var/lib/dnf/rpmdb_lock.pid": nuls, "usr/bin/dnf5": ""}).check(0)
	newNodeTree(t, centOS("7.9"), map[string]string{"run/yum.pid": nuls}).check(0)
}

func TestAStatusFileCutInALineIsNotReady(t *testing.T) {
	n := ubuntuTree(t, map[string]string{"var/lib/dpkg/status": dpkgStatus + "Package: b\nStatus: install ok installed\nVersion: 1\nArchitecture: all\nDescription: cu"})
	n.check(1).has(report.PackageManager, report.Fail, "status:10, so nothing can be installed: it is cut short")
	n.withImage(nobleISO, "socat 1 amd64").checkFacts(1).has(report.PackageManager, report.Fail, "cut short")
}

func TestAptsArchVariableIsExpanded(t *testing.T) {
	n := ubuntuTree(t, map[string]string{"etc/apt/sources.list": "deb [trusted=yes] file:/srv/$(ARCH) ./\n", "srv/amd64": "-> repo"})
	n.withOwnCopy(nobleISO, "socat 1 amd64").check(0).has(report.Mount, report.Pass, "own sources serve")
}

func TestOlderFactsLeaveTheSettingsUnchecked(t *testing.T) {
	w := newWorld(t)
	w.node("n", rocky("9.3"), "bash 5-1.el9 x86_64")
	w.image("rocky-9.3-amd64.iso", osdetect.RPM, "socat 1-1.el9 x86_64")
	data, err := os.ReadFile(w.facts + "/n.json")
	rig.Must(t, err)
	rig.Write(t, w.facts, map[string]string{"n.json": strings.NewReplacer(`"options_read":true`, `"x":0`, `"files_read":true`, `"x":0`).Replace(string(data))})
	o := w.check(0, "--package", "socat").has(report.RepoSources, report.Skip, "from an older gapready").has(report.PackageManager, report.Skip, "gapready facts")
	for _, finding := range o.Findings {
		if finding.Status == report.Pass && (finding.ID == report.RepoSources || finding.ID == report.PackageManager) {
			t.Errorf("older facts pass: %+v", finding)
		}
	}
}
