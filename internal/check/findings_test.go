package check_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/check"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/fstab"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// soundInstall is a running node whose installer opens os.iso, a link to an image that installs.
func soundInstall() (*facts.Bundle, *choose.Install) {
	index := deps.NewIndex(osdetect.RPM, []*deps.Package{{Name: "socat"}, {Name: "jq"}}, deps.Modules{}, nil)
	image := &facts.Image{
		Name: "9.2.iso", Path: "/b/9.2.iso", Fingerprints: []string{"f"}, Info: facts.RepositoryInfo{Sources: []facts.RepositorySource{{Dir: "."}}},
		Contents: map[string]*facts.Contents{"amd64": {Hashed: true, Repository: &facts.Repository{Index: index}}},
	}
	entry := &facts.Entry{Name: "os.iso", Path: "/b/os.iso", Target: "9.2.iso", Image: image}
	option := &choose.Option{Image: image, Fit: identity.Fits, Verdict: deps.Installable}
	node := &facts.Node{
		Name: "n", OS: osdetect.Release{ID: "rocky", Name: "Rocky", Series: "9", Release: "9.3", Arch: "amd64", Supported: true},
		System: facts.System{Manager: deps.Dnf, Live: true, Root: "/", Mounts: facts.Mounts{Base: facts.MountBase}},
	}
	return &facts.Bundle{Path: "/b", Top: "/b", Recognised: true, Entries: []*facts.Entry{entry}}, &choose.Install{
		Manifest: &manifests.Manifest{Title: "Setup", Sources: "used", Images: manifests.Images{Rules: []manifests.Rule{{Path: "os.iso"}}}},
		Node:     node, Manager: deps.Dnf, Required: []string{"socat"}, Image: image,
		Choice: &choose.Choice{
			Nodes: []*facts.Node{node}, Name: "os.iso", Options: []*choose.Option{option},
			Reason: choose.Kept, Chosen: option, Current: option, Entry: entry,
		},
		Prediction: choose.Prediction{Result: deps.Result{Verdict: deps.Installable, Install: []deps.Step{{Name: "socat"}}, Files: []string{"socat.rpm"}}},
	}
}

// rows maps a pattern for the first finding to what is changed of soundInstall.
type rows map[string]func(*facts.Bundle, *choose.Install)

func sound(*facts.Bundle, *choose.Install) {}

func (table rows) run(t *testing.T, id report.ID, checkISO func(*facts.Bundle, *choose.Install) []report.Finding) {
	t.Helper()
	for want, edit := range table {
		bundle, install := soundInstall()
		edit(bundle, install)
		var got []string
		for _, finding := range checkISO(bundle, install) {
			if got = append(got, told(finding)); finding.ID != id {
				t.Errorf("%s: the ID is %q", want, finding.ID)
			}
		}
		if !regexp.MustCompile("^" + want).MatchString(strings.Join(got, "\n")) {
			t.Errorf("%s\n got %q\nwant %s", id, got, want)
		}
	}
}

func one(finding report.Finding) []report.Finding { return []report.Finding{finding} }

type (
	bundle  = facts.Bundle
	install = choose.Install
)

func TestOSRelease(t *testing.T) {
	rows{
		"pass Rocky 9.3 amd64$":           sound,
		"unknown Cannot identify .*empty": func(_ *bundle, i *install) { i.Node.OSError = "empty" },
	}.run(t, report.OSRelease, func(_ *bundle, i *install) []report.Finding { return one(check.OSRelease(i.Node)) })
}

func TestNodeReachable(t *testing.T) {
	rows{
		"$":                  sound,
		"pass":               func(_ *bundle, i *install) { i.Node.FromInventory = true },
		"unknown .*no route": func(_ *bundle, i *install) { i.Node.Unreachable = "no route" },
	}.run(t, report.NodeReachable, func(_ *bundle, i *install) []report.Finding { return check.NodeReachable(i.Node) })
}

func TestBundleLayout(t *testing.T) {
	companion := func(state facts.State) func(*bundle, *install) {
		return func(b *bundle, _ *install) {
			b.Entries = []*facts.Entry{{Name: "k8s.iso", Path: "/b/k8s.iso", Companion: true, Fault: facts.Fault{State: state, Cause: "why"}}}
		}
	}
	rows{
		"pass .* 1 link ":                      sound,
		"warn os.iso: it is an absolute":       func(b *bundle, _ *install) { b.Entries[0].Target = "/b/9.2.iso" },
		"fail k8s.iso is missing":              companion(facts.Absent),
		`fail .*k8s.iso.*\$ sha256sum`:         companion(facts.Truncated),
		`unknown .*k8s.iso.*\$ ls -ld`:         companion(facts.Unreadable),
		`unknown .*the bundle /top.*\$ check$`: func(b *bundle, _ *install) { b.LikelyRoots = []string{"/top"} },
	}.run(t, report.BundleLayout, func(b *bundle, _ *install) []report.Finding { return check.BundleLayout(b) })
}

func TestImageName(t *testing.T) {
	absent := func(reason choose.Reason) func(*bundle, *install) {
		return func(_ *bundle, i *install) {
			i.Choice.Reason, i.Choice.Current = reason, nil
			i.Choice.Entry = &facts.Entry{Name: "os.iso", Fault: facts.Fault{State: facts.Absent}, WhyNoLink: "it is FAT"}
		}
	}
	rows{
		"pass os.iso links to 9.2.iso":                                      sound,
		"warn .*another distribution":                                       func(_ *bundle, i *install) { i.Choice.Chosen.Fit = identity.OtherDistribution },
		`fail .*does not exist. 9.2.iso fits this node. \$ fix$`:            absent(choose.Linked),
		"fail .*silently downgrade or remove packages to install from it.$": absent(choose.SilentDamage),
		`fail .*it is FAT.*\$ cp -RPT /b /var/tmp/gapready-b.*fix`:          absent(choose.CannotLink),
		"fail .*has no valid ISO for Rocky 9 amd64":                         absent(choose.NoCandidate),
		"unknown The installer will open":                                   absent(choose.NameUnreadable),
		"fail Setup does not use an ISO on Rocky":                           absent(choose.NoNameForSystem),
	}.run(t, report.ImageName, func(b *bundle, i *install) []report.Finding { return one(check.ImageName(b, i)) })
}

func TestImageIntegrity(t *testing.T) {
	absent := []facts.DamagedFile{{Path: "jq.rpm", Problem: "is missing"}}
	rows{
		"pass 9.2.iso: all 2 packages match": sound,
		"skip .*not verified":                func(_ *bundle, i *install) { i.Contents().Hashed = false },
		"warn .*needs none of them. jq.rpm":  func(_ *bundle, i *install) { i.Contents().Repository.Damaged = absent },
		"fail .*The install needs 1 of them": func(_ *bundle, i *install) { i.Contents().Repository.Damaged, i.Prediction.BadFiles = absent, absent },
		"fail .*the checksum is wrong for 1": func(_ *bundle, i *install) { i.Contents().Damaged = absent },
		"unknown .*could not be checked against SUMS": func(_ *bundle, i *install) {
			i.Image.Sum = &facts.Sum{File: "SUMS", Fault: facts.Fault{State: facts.Unreadable}}
		},
		"unknown 9.2.iso: permission denied": func(_ *bundle, i *install) {
			i.Image.Fault = facts.Fault{State: facts.Unreadable, Cause: "permission denied"}
			i.Choice.Broken, i.Image = i.Choice.Options, nil
		},
	}.run(t, report.ImageIntegrity, func(_ *bundle, i *install) []report.Finding { return check.ImageIntegrity(i) })
}

func TestPackages(t *testing.T) {
	predict := func(result deps.Result) func(*bundle, *install) {
		return func(_ *bundle, i *install) { i.Prediction.Result = result }
	}
	lib := []deps.Step{{Name: "lib", From: "2", Version: "1"}}
	rows{
		"pass 1 to install, 0 to upgrade":                   sound,
		"warn .*Optional, .*: jq":                           predict(deps.Result{Verdict: deps.Installable, AbsentOptional: []string{"jq"}}),
		"fail dnf cannot install .*Missing packages: lib 1": predict(deps.Result{Verdict: deps.Blocked, Missing: lib}),
		"fail .*would silently downgrade lib":               predict(deps.Result{Verdict: deps.Destructive, Downgrade: lib, Silent: true}),
		"fail .*will fail: .* conflict with the node's lib": predict(deps.Result{Verdict: deps.Destructive, Remove: lib}),
		"unknown .*too hard":                                predict(deps.Result{Verdict: deps.Unknown, Reason: "too hard"}),
		"skip There are no packages to install":             func(_ *bundle, i *install) { i.Required = nil },
		"pass .*\nfail .*recommended .*will then fail": func(_ *bundle, i *install) {
			i.Recommended = &choose.Prediction{Result: deps.Result{Verdict: deps.Blocked}}
		},
	}.run(t, report.Packages, check.Packages)
}

func TestMount(t *testing.T) {
	source := func(folder facts.Folder) func(*bundle, *install) {
		return func(_ *bundle, i *install) {
			folder.Path, folder.Real = "/srv", "/srv"
			i.Node.System.Sources.Folders = []facts.Folder{folder}
		}
	}
	kernel := func(lack facts.KernelLack) func(*bundle, *install) {
		return func(_ *bundle, i *install) {
			i.Node.System.Mounts.WhyNoISO9660, i.Node.System.Mounts.KernelLack = "why", lack
		}
	}
	theirs, ours := facts.Place{File: "/etc/a.repo", Line: 1}, facts.Place{File: sources.OurRepoFile, Line: 1}
	rows{
		"pass No .* is mounted wrongly":                              sound,
		"pass The node's own sources serve":                          source(facts.Folder{Place: theirs, Fingerprint: "f"}),
		`fail .*is empty.*\$ vi \+1`:                                 source(facts.Folder{Place: theirs}),
		`fail .*is empty.*\$ fix Mount$`:                             source(facts.Folder{Place: ours}),
		"fail .*the install needs are missing or damaged: socat.rpm": source(facts.Folder{Place: theirs, Fingerprint: "f", MissingFiles: facts.MissingFiles{Lacks: []string{"socat.rpm"}}}),
		"warn .*but files are missing or damaged: jq.rpm":            source(facts.Folder{Place: theirs, Fingerprint: "f", MissingFiles: facts.MissingFiles{Lacks: []string{"jq.rpm"}}}),
		"unknown .*permission denied":                                source(facts.Folder{Place: theirs, Fingerprint: "f", MissingFiles: facts.MissingFiles{Unchecked: "permission denied"}}),
		"unknown Part of the node could not be read":                 func(_ *bundle, i *install) { i.Node.System.Mounts.Unread = []string{"cannot read /etc/fstab"} },
		"pass .*\nskip The node was not running":                     func(_ *bundle, i *install) { i.Node.System.Live = false },
		"fail .*emergency mode": func(_ *bundle, i *install) {
			i.Node.System.Mounts.Boot = []facts.BootMount{{Entry: fstab.Entry{Line: 1, Image: "/gone.iso", Target: "/mnt", Required: true}}}
		},
		`fail .*\$ modprobe --ignore-install isofs$`: kernel(facts.ModuleBarred),
		`fail .*Boot a kernel .*\$ find [^$]*$`:      kernel(facts.NoModule),
		`fail [^$]*In a container[^$]*$`:             kernel(facts.NoLoopDevices),
	}.run(t, report.Mount, func(_ *bundle, i *install) []report.Finding { return check.Mount(i, "") })
}

func TestRepoSources(t *testing.T) {
	source := func(treatment, text string) func(*bundle, *install) {
		return func(_ *bundle, i *install) {
			file := sources.Reader{Manager: deps.Dnf}.Parse("/etc/yum.repos.d/a.repo", []byte("[a]\n"+text+"\n"))
			i.Manifest.Sources, i.Node.System.Sources.Files = treatment, []facts.SourceFile{{File: file}}
		}
	}
	const public = "baseurl=http://mirror.centos.org/os"
	rows{
		"pass No enabled source":                        sound,
		`fail .*on the internet.*\$ fix DisableOnline$`: source("used", public),
		"warn .*on the internet.*will hang":             source("", public),
		"pass .*disables during the install":            source("replaced", public),
		"fail .*has no address":                         source("used", "name=a"),
		"unknown .*permission denied":                   func(_ *bundle, i *install) { i.Node.System.Sources.Unread = []string{"permission denied"} },
	}.run(t, report.RepoSources, func(_ *bundle, i *install) []report.Finding { return check.RepoSources(i, "") })
}

func TestLeftovers(t *testing.T) {
	left := func(leftovers facts.Leftovers) func(*bundle, *install) {
		return func(_ *bundle, i *install) { i.Node.System.Leftovers = leftovers }
	}
	mounted := func(image string) facts.Leftovers {
		return facts.Leftovers{Folders: []facts.InstallerFolder{{Path: "/kk", Active: []facts.Mount{{Target: "/kk/iso", Type: "tmpfs", Image: image}}}}}
	}
	rows{
		"pass No installer":                         sound,
		`warn .*/k.iso mounted.*\$ fix Clean$`:      left(mounted("/k.iso")),
		`warn .*tmpfs.*\$ umount /kk/iso$`:          left(mounted("")),
		`fail /etc/a is missing.*\$ fix Clean$`:     left(facts.Leftovers{Swaps: []facts.Swap{{Path: "/etc/a", Backups: []facts.Backup{{Path: "/etc/a.bak", Own: true}}}}}),
		"unknown .*permission denied":               left(facts.Leftovers{Unread: []string{"permission denied"}}),
		`unknown .*without this profile.*\$ facts$`: func(_ *bundle, i *install) { i.Manifest.Leftovers.Mounts = []string{"/kk"} },
	}.run(t, report.Leftovers, func(_ *bundle, i *install) []report.Finding { return check.Leftovers(i) })
}

func TestPackageManager(t *testing.T) {
	state := func(state facts.PackageManager) func(*bundle, *install) {
		return func(_ *bundle, i *install) { i.Node.System.Packaging = state }
	}
	lock := []facts.Lock{{Path: "/run/dnf.pid", Holder: facts.Process{PID: 7, Command: "dnf"}}}
	rows{
		"pass The package manager is not locked": sound,
		`fail dnf \(pid 7\) holds [^\n]*$`:       state(facts.PackageManager{Locks: lock, Unfinished: []string{"t"}}),
		"fail .*yum-complete-transaction$":       state(facts.PackageManager{Unfinished: []string{"t"}}),
		"unknown .*permission denied":            state(facts.PackageManager{Unread: []string{"permission denied"}}),
	}.run(t, report.PackageManager, func(_ *bundle, i *install) []report.Finding { return check.PackageManager(i.Node.System) })
}

func TestOtherNodes(t *testing.T) {
	hosts := func(hosts ...facts.InventoryHost) func(*bundle, *install) {
		return func(b *bundle, _ *install) { b.Inventories = []facts.Inventory{{Path: "/b/hosts.ini", Hosts: hosts}} }
	}
	rows{
		"$":                                 sound,
		"()$":                               hosts(facts.InventoryHost{Name: "n"}, facts.InventoryHost{Name: "master", Local: true}),
		`skip hosts.ini also lists w1,.*\$`: hosts(facts.InventoryHost{Name: "n"}, facts.InventoryHost{Name: "w1"}),
		"skip .*cannot be read, .*: why":    func(b *bundle, _ *install) { b.Inventories = []facts.Inventory{{Path: "/b/hosts.ini", Error: "why"}} },
	}.run(t, report.OtherNodes, func(b *bundle, i *install) []report.Finding {
		return check.OtherNodes(facts.Survey{Bundle: b, Nodes: []*facts.Node{i.Node}})
	})
}

func TestANamedInventoryDoesNotHideTheHostsOfTheOneInUse(t *testing.T) {
	nodes := []*facts.Node{{Name: "192.0.2.1", FromInventory: true}}
	hosts := []facts.InventoryHost{{Name: "m1", Address: "192.0.2.1"}, {Name: "w1"}}
	b := &facts.Bundle{Inventories: []facts.Inventory{{Path: "/b/sample.ini", Hosts: hosts}, {Path: "/b/config.yaml", Hosts: hosts, InUse: true}}}
	got := check.OtherNodes(facts.Survey{Bundle: b, Nodes: nodes})
	if len(got) != 1 || !strings.Contains(got[0].Summary, "config.yaml also lists w1,") {
		t.Errorf("got %+v", got)
	}
}
