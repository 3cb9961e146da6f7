package check_test

import (
	"testing"

	"github.com/gapready/gapready/internal/check"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
	"github.com/gapready/gapready/osdetect"
)

// setup is soundInstall with the installer's own files: one host, one binary and one container image, in a packed artifact.
type setup struct {
	facts.Install
	bundle   *bundle
	onNode   *install
	manifest *manifests.Manifest
}

func soundSetup() *setup {
	b, i := soundInstall()
	b.Artifacts = []facts.Artifact{{Name: "a.tgz", Files: 2}}
	i.Manifest.Recognise.Program = "kk"
	i.Manifest.Install.Prerequisites = manifests.Prerequisites{
		Programs: []string{"sudo"}, CopiesTo: "/tmp", Systems: "allow.systems", AnySystem: "allow.any", Kernel: "allow.kernel",
		Moves: []manifests.Moved{{Family: "rpm", Path: "/etc/yum.repos.d"}},
	}
	i.Node.OS.Family = osdetect.RPM
	i.Node.System.Prerequisites = &facts.Prerequisites{
		Has: map[string]bool{"sudo": true, "/etc/yum.repos.d": true}, FreeMiB: map[string]int64{"/tmp": 9}, Kernel: "5.14.0-1.el9",
	}
	return &setup{bundle: b, onNode: i, manifest: i.Manifest, Install: facts.Install{
		Top:      "/b",
		Program:  facts.Program{Release: "v3", Kubernetes: []string{"v1.28.8"}, KubernetesKey: "version", ChecksSums: true, HasSums: true},
		Config:   facts.Config{Files: []string{"c.yaml"}, Hosts: []facts.ConfiguredHost{{Name: "h", Node: "n", Arch: "amd64"}}},
		Settings: manifests.Settings{"version": "v1.28.8"},
		Binaries: []facts.Binary{{Name: "etcd", Version: "v3", Arch: "amd64", Path: "etcd.tgz", Size: 2 << 20, SHA256: "aa", WantedSHA256: "aa"}},
		Wanted:   []facts.WantedImage{{Name: "docker.io/k/pause:3", PulledAs: "hub/k/pause:3", Arch: "amd64"}},
		Stored:   []facts.StoredImage{{Name: "docker.io/k/pause:3", PushedAs: "hub/k/pause:3", Arch: "amd64"}},
		Registry: facts.Registry{Address: "hub", Probe: facts.Probe{Outcome: facts.ProbeAnswered}},
	}}
}

// setupRows maps a pattern for the findings to what is changed of soundSetup.
type setupRows map[string]func(*setup)

func (table setupRows) run(t *testing.T, id report.ID, judge func(*setup) []report.Finding) {
	t.Helper()
	for want, edit := range table {
		rows{want: sound}.run(t, id, func(*bundle, *install) []report.Finding {
			s := soundSetup()
			edit(s)
			return judge(s)
		})
	}
}

func asItIs(*setup) {}

func cutShort(s *setup) {
	s.bundle.Artifacts[0].Fault = facts.Fault{State: facts.Truncated, Cause: "it is cut short"}
}

func TestInstallerConfig(t *testing.T) {
	setupRows{
		"pass c.yaml: 1 host, for kk v3.$":   asItIs,
		"fail .*cannot use c.yaml: why":      func(s *setup) { s.Config.Fault = facts.Fault{State: facts.Damaged, Cause: "why"} },
		"fail .*c.yaml, which is not UTF-8":  func(s *setup) { s.Config.Misencoded = s.Config.Files },
		"fail The password on line 6":        func(s *setup) { s.Config.Unquoted = []int{6} },
		"fail w is in the role worker":       func(s *setup) { s.Config.Strangers = []facts.RoleMember{{Role: "worker", Name: "w"}} },
		"fail .*Kubernetes v1.34.1.*v1.28.8": func(s *setup) { s.Settings["version"] = "v1.34.1" },
		"fail .*takes h for arm64":           func(s *setup) { s.Config.Hosts[0].Arch = "arm64" },
		"unknown i.yaml was not read":        func(s *setup) { s.Config.Unclear = []string{"i.yaml"} },
		"skip Only kk itself lists":          func(s *setup) { s.Program.Kubernetes = nil },
	}.run(t, report.Config, func(s *setup) []report.Finding {
		return check.InstallerConfig(s.manifest, &s.Install, []*facts.Node{s.onNode.Node})
	})
}

func TestArtifact(t *testing.T) {
	setupRows{
		"pass a.tgz is whole, with 2 files": asItIs,
		"pass a.tgz is unpacked":            func(s *setup) { s.bundle.Artifacts[0].Unpacked = true },
		"pass No artifact is needed":        func(s *setup) { s.bundle.Artifacts = nil },
		"fail .*cut short.*Copy it again":   cutShort,
		"fail .*the config demands abc":     func(s *setup) { s.bundle.Artifacts[0].WantedMD5 = "abc" },
		"fail .*replace the link os.iso":    func(s *setup) { s.bundle.Artifacts[0].Links = []facts.Link{{Path: "os.iso"}} },
		"fail .*end of the old index.json": func(s *setup) {
			s.manifest.Artifact.InPlace = true
			s.bundle.Artifacts[0].Longer = []string{"index.json"}
		},
		"pass .*\nunknown .*beside b.tgz": func(s *setup) { s.bundle.Artifacts = append(s.bundle.Artifacts, facts.Artifact{Name: "b.tgz"}) },
	}.run(t, report.Artifact, func(s *setup) []report.Finding { return check.Artifact(s.manifest, s.bundle, s.Settings) })
}

func TestBinaries(t *testing.T) {
	setupRows{
		"pass All 1 are there, with the checksums": asItIs,
		"fail .*etcd v3 amd64.*is bb, not aa":      func(s *setup) { s.Binaries[0].SHA256 = "bb" },
		"fail .*has no checksum for it":            func(s *setup) { s.Binaries[0].WantedSHA256 = "" },
		"fail .*a program for arm64":               func(s *setup) { s.Binaries[0].BuiltFor = "arm64" },
		`fail .*a.tgz has a sound copy.*\$ .*tar `: func(s *setup) {
			s.Binaries[0].Fault = facts.Fault{State: facts.Absent, Cause: "gone"}
			s.Binaries[0].WholeIn = "a.tgz"
		},
		"unknown .*etcd.tgz: denied":    func(s *setup) { s.Binaries[0].Fault = facts.Fault{State: facts.Unreadable, Cause: "denied"} },
		"skip .*a table of its own":     func(s *setup) { s.Program.HasSums = false },
		"skip .*a template for version": func(s *setup) { s.Computed = []string{"version"} },
		"skip a.tgz could not be read":  cutShort,
	}.run(t, report.Binaries, func(s *setup) []report.Finding { return check.Binaries(s.manifest, &s.Install, s.bundle) })
}

func TestContainerImages(t *testing.T) {
	otherTag := func(asked, inRegistry bool) func(*setup) {
		return func(s *setup) {
			s.Stored[0].Name = "docker.io/k/pause:2"
			s.Stored[0].PushedAs = "hub/k/pause:2"
			s.Wanted[0].Asked = asked
			s.Wanted[0].InRegistry = inRegistry
		}
	}
	outside := func(public, mirrored bool) func(*setup) {
		return func(s *setup) {
			s.Outside = []facts.OutsideImage{{PulledAs: "other/dns:1", RenamedBy: []string{"dns.registry"}, Public: public}}
			s.Registry.Mirrored = mirrored
		}
	}
	setupRows{
		"skip With dns.registry, .*another host":      outside(false, false),
		"skip With dns.registry":                      outside(true, true),
		"fail .*from the internet.*Take dns.registry": outside(true, false),
		"pass All 1 that the nodes will pull":         asItIs,
		"pass All 1":                                  otherTag(true, true),
		"fail .*neither the artifact nor":             otherTag(true, false),
		"unknown .*instead docker.io/k/pause:2":       otherTag(false, false),
		"fail .*it was built for arm64":               func(s *setup) { s.Stored[0].BuiltFor = "arm64" },
		"fail .*pause:3 for amd64: gone":              func(s *setup) { s.Stored[0].Fault = facts.Fault{State: facts.Absent, Cause: "gone"} },
		"fail .*cannot be used: why":                  func(s *setup) { s.Index = facts.Fault{State: facts.Damaged, Cause: "why"} },
		"skip The artifact has no container":          func(s *setup) { s.Stored = nil },
		"skip .*which tag of quay.io/a/operator":      func(s *setup) { s.Unnamed = []string{"quay.io/a/operator"} },
		"skip a.tgz could not be read":                cutShort,
	}.run(t, report.ContainerImages, func(s *setup) []report.Finding { return check.ContainerImages(s.manifest, &s.Install, s.bundle) })
}

func TestRegistry(t *testing.T) {
	probed := func(outcome facts.ProbeOutcome) func(*setup) {
		return func(s *setup) { s.Registry.Probe = facts.Probe{Outcome: outcome, Cause: "why"} }
	}
	setupRows{
		"pass hub answers":                     asItIs,
		"pass Setup will install hub":          func(s *setup) { s.Registry = facts.Registry{Address: "hub", Installed: true} },
		"fail The config names no registry":    func(s *setup) { s.Registry.Address = "" },
		"fail .*the nodes will ask it over":    func(s *setup) { s.Registry.PlainHTTP = true },
		"unknown .*Docker on the nodes will":   func(s *setup) { s.Registry.Unverified = true },
		"fail .*Pushed as hub/x/pause:3, pull": func(s *setup) { s.Stored[0].PushedAs = "hub/x/pause:3" },
		`skip hub was not asked.*\$ check`:     probed(facts.NotProbed),
		"fail .*on the internet":               probed(facts.ProbePublic),
		"fail hub speaks plain HTTP":           probed(facts.ProbePlainHTTP),
		"fail .*is not trusted: why":           probed(facts.ProbeUntrusted),
		"fail hub does not let Setup in":       probed(facts.ProbeDenied),
		"fail hub does not answer":             probed(facts.ProbeDown),
		"unknown Cannot ask hub: why":          probed(facts.ProbeUnclear),
	}.run(t, report.Registry, func(s *setup) []report.Finding { return check.Registry(s.manifest, &s.Install, s.bundle) })
}

func TestPrerequisites(t *testing.T) {
	lacks := func(name string) func(*setup) {
		return func(s *setup) { s.onNode.Node.System.Prerequisites.Has[name] = false }
	}
	isoOf := func(mebibytes int64) func(*setup) {
		return func(s *setup) { s.onNode.Image.Size = mebibytes << 20 }
	}
	setupRows{
		"pass The node meets":                   asItIs,
		"fail sudo is not installed":            lacks("sudo"),
		`fail /etc/yum.repos.d .*\$ fix Clean$`: lacks("/etc/yum.repos.d"),
		"fail /tmp has .* a file of":            isoOf(10),
		"warn /tmp has .* in all":               isoOf(8),
		"fail .*allows only ubuntu.*any: true":  func(s *setup) { s.Settings["allow.systems"] = "ubuntu" },
		"fail The kernel is 5.14.0, .* 6.1":     func(s *setup) { s.Settings["allow.kernel"] = "6.1" },
		"fail kk v3 never uses the ISO":         func(s *setup) { s.Program.IgnoresISO = true },
		"skip These facts are from an earlier":  func(s *setup) { s.onNode.Node.System.Prerequisites = nil },
	}.run(t, report.Prerequisites, func(s *setup) []report.Finding { return check.Prerequisites(s.onNode, &s.Install) })
}
