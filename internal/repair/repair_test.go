package repair_test

import (
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/fstab"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repair"
)

// told is a plan in one line: its changes and its refusals.
func told(cures repair.Plan) string {
	var parts []string
	for _, cure := range cures {
		for _, change := range cure.Changes {
			parts = append(parts, change.String())
		}
		if cure.Refusal != "" {
			parts = append(parts, "refused: "+cure.Refusal)
		}
	}
	return strings.Join(parts, "; ")
}

func expect(t *testing.T, name string, cures repair.Plan, want string) {
	t.Helper()
	if got := told(cures); got != want {
		t.Errorf("%s:\n got %s\nwant %s", name, got, want)
	}
}

func TestLinks(t *testing.T) {
	chosen := &choose.Option{Image: &facts.Image{Path: "/b/isos/7.7.iso"}}
	for name, c := range map[string]struct {
		reason choose.Reason
		entry  facts.Entry
		want   string
	}{
		"a free name":   {choose.Linked, facts.Entry{}, "link /b/Repos/7.8.iso to ../isos/7.7.iso"},
		"a wrong link":  {choose.Linked, facts.Entry{Target: "gone"}, "link /b/Repos/7.8.iso to ../isos/7.7.iso instead of gone"},
		"a file":        {choose.Linked, facts.Entry{Image: &facts.Image{}}, "set /b/Repos/7.8.iso aside; link /b/Repos/7.8.iso to ../isos/7.7.iso"},
		"a right link":  {choose.Kept, facts.Entry{Target: "7.7.iso"}, ""},
		"silent damage": {choose.SilentDamage, facts.Entry{}, ""},
		"a FAT disk":    {choose.CannotLink, facts.Entry{WhyNoLink: "FAT"}, "refused: FAT"},
	} {
		c.entry.Path = "/b/Repos/7.8.iso"
		expect(t, name, repair.Links([]*choose.Choice{{Reason: c.reason, Entry: &c.entry, Chosen: chosen}}), c.want)
	}
}

func liveSystem() facts.System {
	return facts.System{
		Manager: deps.Dnf, Live: true, Root: "/",
		Sources: facts.Sources{Ours: facts.Editable{Real: sources.OurRepoFile}},
		Mounts:  facts.Mounts{Base: facts.MountBase, Fstab: facts.Editable{Real: fstab.Path, Exists: true, Data: []byte("/k.iso /kk iso9660 loop 0 0\n")}},
	}
}

func TestMountAndExtract(t *testing.T) {
	const (
		mount   = "mount /b/os.iso on /mnt/gapready/os; "
		edit    = "edit /etc/fstab; "
		extract = "copy the files of /b/os.iso to /mnt/gapready/os.files; "
		write   = "write /etc/yum.repos.d/gapready.repo"
	)
	ours := facts.Mount{Target: "/mnt/gapready/os", Type: "iso9660", Image: "/b/os.iso"}
	for name, c := range map[string]struct {
		edit           func(*facts.System)
		mount, extract string
	}{
		"a clean node":         {func(*facts.System) {}, mount + edit + write, extract + write},
		"it is mounted":        {func(s *facts.System) { s.Mounts.Active = []facts.Mount{ours} }, edit + write, "unmount /b/os.iso from /mnt/gapready/os; " + extract + write},
		"an unreadable fstab":  {func(s *facts.System) { s.Mounts.Unread = []string{"cannot read /etc/fstab"} }, "refused: cannot read /etc/fstab", "refused: cannot read /etc/fstab"},
		"an unreadable source": {func(s *facts.System) { s.Sources.Unread = []string{"cannot read a.repo"} }, "refused: cannot read a.repo", "refused: cannot read a.repo"},
		"fstab in UTF-16": {func(s *facts.System) { s.Mounts.FstabFlaw = textfile.FlawUTF16 },
			"refused: /etc/fstab is saved as UTF-16, and gapready does not edit such a file", extract + write},
		"no iso9660": {func(s *facts.System) { s.Mounts.WhyNoISO9660 = "no module" },
			"refused: the kernel cannot mount an ISO: no module; --extract copies the files instead", extract + write},
		"someone's tmpfs in our folder": {func(s *facts.System) { s.Mounts.Active = []facts.Mount{{Target: ours.Target, Type: "tmpfs"}} },
			"refused: a filesystem of type tmpfs is mounted on /mnt/gapready/os, and undo can restore only the mount of an ISO file",
			"refused: a filesystem of type tmpfs is mounted on /mnt/gapready/os, and undo can restore only the mount of an ISO file"},
		"another folder of sources": {func(s *facts.System) { s.Sources.Diverted = &facts.Place{File: "/etc/dnf/dnf.conf", Line: 2} },
			"refused: /etc/dnf/dnf.conf:2 keeps dnf from reading /etc/yum.repos.d, where fix writes its source",
			"refused: /etc/dnf/dnf.conf:2 keeps dnf from reading /etc/yum.repos.d, where fix writes its source"},
	} {
		image := &facts.Image{Name: "os.iso", Path: "/b/os.iso", Fingerprints: []string{"f"}, Info: facts.RepositoryInfo{Sources: []facts.RepositorySource{{Dir: "."}}}}
		install := &choose.Install{Choice: &choose.Choice{}, Node: &facts.Node{System: liveSystem()}, Image: image}
		c.edit(&install.Node.System)
		expect(t, name+", mount", repair.Mount(install, facts.Serving{}), c.mount)
		expect(t, name+", extract", repair.Extract(install, facts.Serving{}), c.extract)
	}
}

func TestClean(t *testing.T) {
	swap := facts.Swap{Path: "/etc/repos", Exists: true, Backups: []facts.Backup{{Path: "/etc/repos.2", Stamp: "2", Written: []string{"/etc/repos.2/kk"}}, {Path: "/etc/repos.1", Stamp: "1", Own: true}}}
	mounted := func(holders ...facts.Process) []facts.InstallerFolder {
		return []facts.InstallerFolder{{Active: []facts.Mount{{Target: "/kk", Image: "/k.iso", Holders: holders}}}}
	}
	shell := facts.Process{PID: 7, Command: "sh"}
	for name, c := range map[string]struct {
		facts.Leftovers
		want string
	}{
		"nothing": {facts.Leftovers{}, ""},
		"backups": {facts.Leftovers{Swaps: []facts.Swap{swap}, Files: []facts.InstallerFile{{Path: "/etc/repos/kk", Real: "/etc/repos/kk"}}},
			"set /etc/repos aside; move /etc/repos.1 to /etc/repos; set /etc/repos.2 aside"},
		"an unreadable backup": {facts.Leftovers{Swaps: []facts.Swap{swap}, Unread: []string{"cannot read /etc/repos.0"}},
			"refused: cannot tell which backup is the original: cannot read /etc/repos.0"},
		"a source list":          {facts.Leftovers{Files: []facts.InstallerFile{{Path: "/etc/kk", Real: "/etc/kk"}}}, "set /etc/kk aside"},
		"a mount":                {facts.Leftovers{Folders: mounted()}, "unmount /k.iso from /kk"},
		"a busy mount":           {facts.Leftovers{Folders: mounted(shell)}, "refused: /kk is busy, held by sh (pid 7)"},
		"a line in fstab":        {facts.Leftovers{Folders: []facts.InstallerFolder{{Boot: []fstab.Entry{{Line: 1, Target: "/kk"}}}}}, "edit /etc/fstab"},
		"the installer is alive": {facts.Leftovers{Folders: mounted(), Running: []facts.Process{shell}}, "refused: the installer is running: sh (pid 7)"},
	} {
		system := liveSystem()
		system.Leftovers = c.Leftovers
		expect(t, name, repair.Clean(system), c.want)
	}
}

func TestDisableOnlineGoesOnPastAFileThatItCannotEdit(t *testing.T) {
	system := liveSystem()
	for _, source := range [][2]string{{"/a.repo", "mirror.centos.org"}, {"/b.repo", "mirror.centos.org"}, {"/c.repo", "10.0.0.1"}} {
		data := []byte("[base]\nbaseurl=http://" + source[1] + "/os\n")
		file := sources.Reader{Manager: deps.Dnf}.Parse(source[0], data)
		system.Sources.Files = append(system.Sources.Files, facts.SourceFile{File: file, Editable: facts.Editable{Real: source[0], Exists: true, Data: data}})
	}
	system.Sources.Files[0].Flaw = textfile.FlawUTF16
	expect(t, "three files", repair.DisableOnline(system), "edit /b.repo; refused: /a.repo is saved as UTF-16, and gapready does not edit such a file")
}

func TestNetaddr(t *testing.T) {
	wheel := &facts.Copy{Files: map[string][]byte{"netaddr/a.py": nil, "netaddr-0.7.19.dist-info/RECORD": nil}}
	for name, c := range map[string]struct {
		edit func(*facts.Controller)
		best *facts.Copy
		want string
	}{
		"over what is left of another": {func(c *facts.Controller) { c.InSite = []string{"/site/netaddr"} }, wheel,
			"set /site/netaddr aside; write /site/netaddr/a.py; write /site/netaddr-0.7.19.dist-info/RECORD"},
		"it works":       {func(c *facts.Controller) { c.Ansible.Python.Netaddr.Works = true }, wheel, ""},
		"no copy":        {func(*facts.Controller) {}, nil, ""},
		"an OS package":  {func(*facts.Controller) {}, &facts.Copy{Package: "python-netaddr"}, ""},
		"no site folder": {func(c *facts.Controller) { c.Site = "" }, wheel, "refused: that Python has no site-packages folder"},
		"no answer":      {func(c *facts.Controller) { c.Ansible.Error = "timeout" }, wheel, "refused: it is not known which Python Ansible runs on"},
		"under --root":   {func(c *facts.Controller) { c.Offline = true }, wheel, "refused: --netaddr has to run the node's Ansible, which cannot be done under --root"},
	} {
		controller := facts.Controller{Looked: true, Site: "/site", Ansible: &facts.Ansible{}}
		c.edit(&controller)
		expect(t, name, repair.Netaddr(controller, choose.Netaddr{Best: c.best}), c.want)
	}
}
