package cli_test

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

const (
	kubeKeyRepo = "[base-local]\nname=rpms-local\n\nbaseurl=file:///tmp/kubekey/iso\n\nenabled=1\n\ngpgcheck=0\n"
	kubeKeyList = "deb [trusted=yes]  file:///tmp/kubekey/iso   /\n"
	ownRepo     = "[own]\nbaseurl=http://mirror.corp/\n"
	laterRepo   = "[later]\nbaseurl=http://later.corp/\n"
	ownList     = "deb http://mirror.corp/ noble main\n"
)

func TestCleanRestoresTheOldestTrueBackup(t *testing.T) {
	const live, backup = "etc/yum.repos.d", "etc/yum.repos.d.kubekey.bak"
	own := map[string]string{live + "/own.repo": ownRepo}
	for name, c := range map[string]struct{ files, want map[string]string }{
		"interrupted":           {map[string]string{backup + "/own.repo": ownRepo, live + "/CentOS-local.repo": kubeKeyRepo}, own},
		"stopped after a move":  {map[string]string{backup + "/own.repo": ownRepo}, own},
		"stopped after a mkdir": {map[string]string{backup + "/own.repo": ownRepo, live + "/": ""}, own},
		"nested by a rerun": {map[string]string{
			backup + "/own.repo": ownRepo, backup + "/yum.repos.d/CentOS-local.repo": kubeKeyRepo, live + "/CentOS-local.repo": kubeKeyRepo,
		}, own},
		"the original is the nested one": {map[string]string{
			backup + "/CentOS-local.repo": kubeKeyRepo, backup + "/yum.repos.d/own.repo": ownRepo, live + "/CentOS-local.repo": kubeKeyRepo,
		}, own},
		"moved back into the folder": {map[string]string{
			live + "/yum.repos.d.kubekey.bak-20250101120000/own.repo": ownRepo, live + "/CentOS-local.repo": kubeKeyRepo,
		}, own},
		"several times": {map[string]string{
			backup + "-20250101120000/CentOS-local.repo": kubeKeyRepo, backup + "-20250102120000/own.repo": ownRepo,
			backup + "-20250103120000/later.repo": laterRepo, backup + "-20250104120000/": "", live + "/CentOS-local.repo": kubeKeyRepo,
		}, own},
		"two versions of the installer": {map[string]string{
			backup + "/own.repo": ownRepo, backup + "-20250103120000/later.repo": laterRepo, live + "/CentOS-local.repo": kubeKeyRepo,
		}, own},
		"mixed with the installer's": {map[string]string{backup + "/own.repo": ownRepo, backup + "/CentOS-local.repo": kubeKeyRepo}, own},
		"no true backup": {map[string]string{
			backup + "/CentOS-local.repo": kubeKeyRepo, live + "/CentOS-local.repo": kubeKeyRepo, live + "/own.repo": ownRepo,
		}, own},
		"the node's own file has the installer's name": {
			map[string]string{backup + "/CentOS-local.repo": ownRepo, live + "/CentOS-local.repo": kubeKeyRepo},
			map[string]string{live + "/CentOS-local.repo": ownRepo},
		},
		"no sources.list, only its backup": {
			map[string]string{"etc/apt/sources.list.kubekey.bak": ownList, "etc/apt/sources.list.d.kubekey.bak/": "", "etc/apt/sources.list.d/kubekey.list": kubeKeyList},
			map[string]string{"etc/apt/sources.list": ownList},
		},
		"apt, several times": {map[string]string{
			"etc/apt/sources.list.kubekey-20250101120000.bak": kubeKeyList, "etc/apt/sources.list.kubekey-20250102120000.bak": ownList,
			"etc/apt/sources.list.kubekey-20250103120000.bak": "# later\n", "etc/apt/sources.list": "",
			"etc/apt/sources.list.d.kubekey-20250102120000.bak/docker.list": ownList, "etc/apt/sources.list.d/kubekey.list": kubeKeyList,
			"etc/apt/sources.list.d.kubekey-20250103120000.bak/kubekey.list": kubeKeyList,
		}, map[string]string{"etc/apt/sources.list": ownList, "etc/apt/sources.list.d/docker.list": ownList}},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNodeTree(t, centOS("7.9"), c.files)
			if c.want["etc/apt/sources.list"] != "" {
				n = ubuntuTree(t, c.files)
			}
			before := n.files()
			n.check(1).has(report.Leftovers, report.Fail, "--clean")
			_, after := n.repairs("--clean")
			if diff := cmp.Diff(slices.Sorted(maps.Values(before)), slices.Sorted(maps.Values(after))); diff != "" {
				t.Errorf("something was deleted or altered:\n%s", diff)
			}
			maps.DeleteFunc(after, func(name, _ string) bool {
				setAside := strings.HasPrefix(path.Base(name), "gapready-") || strings.HasPrefix(name, "etc/apt/gapready-")
				return setAside || !strings.HasPrefix(name, "etc/yum") && !strings.HasPrefix(name, "etc/apt")
			})
			if diff := cmp.Diff(c.want, after); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestTheNodesOwnIsNoLeftover(t *testing.T) {
	n := newNodeTree(t, centOS("7.9"), map[string]string{
		"etc/yum.repos.d/CentOS-local.repo": ownRepo, "etc/yum.repos.d/bak/old.repo": ownRepo,
		"etc/fstab": "/dev/sdb1 /kubeinstaller xfs defaults 0 0\n/dev/sdc1 /tmp/kubekey2/x xfs defaults 0 0\n",
	})
	n.changesNothing(0, "--clean").has(report.Leftovers, report.Pass, "")
}

func TestCleanTakesAnInstallersLinesOutOfFstab(t *testing.T) {
	const theirs = "/data/Repos/k8s.iso /kubeinstaller/k8s_repo/iso iso9660 loop 0 0\n"
	const table = "/dev/sda1 / xfs defaults 0 0\n" + theirs
	want := rig.Forms(strings.Replace(table, theirs, "# "+theirs, 1))
	for form, data := range rig.Forms(table) {
		n := newNodeTree(t, centOS("7.9"), map[string]string{"etc/fstab": data})
		n.check(1).has(report.Leftovers, report.Fail, "line 2 mounts /kubeinstaller/k8s_repo/iso")
		if form == "utf-16" || form == "cr" {
			n.changesNothing(4, "--clean").has(report.Mount, report.Warn, "mount cannot read any of it").says("does not edit")
		} else if _, files := n.repairs("--clean"); files["etc/fstab"] != want[form] {
			t.Errorf("%s: fstab is %q", form, files["etc/fstab"])
		}
	}
}

func TestKubeSpheresSourceIsOnlyReported(t *testing.T) {
	for _, address := range []string{"file:///kubeinstaller/yum_repo/iso", "http://192.0.2.1:5080/yum_repo/iso"} {
		n := newNodeTree(t, centOS("7.9"), map[string]string{"etc/yum.repos.d/local.repo": "[bash]\nbaseurl=" + address + "\n"})
		n.changesNothing(0, "--clean", "--profile", "kubesphere-2").has(report.Leftovers, report.Warn, "local.repo:1")
		n.check(1, "--profile", "kubespray").has(report.Leftovers, report.Fail, "local.repo:1")
	}
}

func TestCleanRefusesWhileTheInstallerRuns(t *testing.T) {
	files := map[string]string{"etc/apt/sources.list.kubekey.bak": ownList, "proc/7/stat": "7 (kk) Z 1", "proc/8/stat": "8 (ansible-playboo) S 1"}
	ubuntuTree(t, files).repairs("--clean")
	files["proc/812/stat"], files["etc/apt/sources.list.d/a.list"] = "812 (kk) S 1", "deb http://archive.ubuntu.com/ noble main\n"
	ubuntuTree(t, files).changesNothing(4, "--clean", "--disable-online").says("the installer is running: kk (pid 812)")

	script := map[string]string{
		"etc/fstab": "/a.iso /kubeinstaller/iso iso9660 loop\n", "proc/9/stat": "9 (bash) S 1", "proc/9/cmdline": "bash\x00-x\x00./install.sh\x00",
	}
	ubuntuTree(t, script).changesNothing(4, "--clean").says("install.sh (pid 9)")
}

func TestEveryRepairInOneRun(t *testing.T) {
	n := ubuntuTree(t, map[string]string{
		"etc/apt/sources.list.d.kubekey.bak/a.list": "deb http://archive.ubuntu.com/ noble main\n", "etc/apt/sources.list.d/kubekey.list": kubeKeyList,
	}).withImage("ubuntu-24.04-amd64.iso", "socat 1 amd64")
	n.changesNothing(1, "--clean", "--disable-online", "--dry-run").says("wait for --clean")
	_, files := n.repairs("--clean", "--extract", "--disable-online")
	if !strings.HasPrefix(files["etc/apt/sources.list.d/a.list"], "# deb") || files["etc/apt/sources.list.d/gapready.list"] == "" {
		t.Errorf("files are %q", slices.Sorted(maps.Keys(files)))
	}
}

func TestLeftoversOfAnotherNode(t *testing.T) {
	n := ubuntuTree(t, map[string]string{"etc/apt/sources.list.kubekey.bak": ownList, "etc/apt/sources.list.mine": ownList})
	rig.Write(t, n.dir, map[string]string{
		"facts/n.json": runText(t, 0, "facts", "--root", n.root).Stdout,
		"own.yaml":     "schema: 1\nname: own\nleftovers:\n  backups: [{of: /etc/apt/sources.list, pattern: /etc/apt/sources.list.mine}]\n",
	})
	n.withImage("ubuntu-24.04-amd64.iso", "socat 1 amd64")
	n.world.check(1).has(report.Leftovers, report.Fail, "gapready fix --clean --node-only --profile generic")
	profile := path.Join(n.dir, "own.yaml")
	n.world.check(1, "--profile", profile).has(report.Leftovers, report.Unknown, "gathered without this profile")
	runText(t, 0, "facts", "--root", n.root, "--profile", profile, "-o", path.Join(n.facts, "n.json"))
	n.world.check(1, "--profile", profile).has(report.Leftovers, report.Fail, "sources.list.mine")
}
