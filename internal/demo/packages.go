package demo

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/osdetect"
)

// sample is one package of the demo. Its files are empty.
type sample struct {
	name string
	// old is the version of CentOS 7.7, and updated that of 7.8 if it differs.
	old, updated string
	// needs is a package that it requires; with a leading "=", at its own exact version.
	needs     string
	installed bool
}

// pinned is the package that an updated node can no longer get from the old image.
var pinned = sample{"policycoreutils-python", "2.5-33.el7", "2.5-34.el7", "=policycoreutils", true}

// centOS is what KubeSphere 2 asks for on CentOS 7, and the chain that makes docker-ce depend on an exact version.
var centOS = []sample{
	{"yum", "3.4.3-163.el7.centos", "3.4.3-167.el7.centos", "", true},
	{"openssl", "1:1.0.2k-19.el7", "", "", true},
	{"curl", "7.29.0-54.el7_7.2", "7.29.0-57.el7", "=libcurl", true},
	{"libcurl", "7.29.0-54.el7_7.2", "7.29.0-57.el7", "", true},
	{"nss", "3.44.0-7.el7_7", "", "", true},
	{"rsync", "3.1.2-6.el7_6.1", "3.1.2-10.el7", "", true},
	{"e2fsprogs", "1.42.9-16.el7", "1.42.9-17.el7", "", true},
	{"xfsprogs", "4.5.0-20.el7", "", "", true},
	{"device-mapper-libs", "7:1.02.158-2.el7_7.2", "7:1.02.164-7.el7_8.1", "", true},
	{"libselinux-python", "2.5-14.1.el7", "2.5-15.el7", "", true},
	{"policycoreutils", "2.5-33.el7", "2.5-34.el7", "", true},
	pinned,
	{"nfs-utils", "1:1.3.0-0.65.el7", "1:1.3.0-0.66.el7", "", true},
	{"socat", "1.7.3.2-2.el7", "", "", false},
	{"unzip", "6.0-20.el7", "", "", false},
	{"ebtables", "2.0.10-16.el7", "", "", false},
	{"ipvsadm", "1.27-7.el7", "", "", false},
	{"ipset", "7.1-1.el7", "", "=ipset-libs", false},
	{"ipset-libs", "7.1-1.el7", "", "", false},
	{"docker-ce", "3:18.09.7-3.el7", "", "container-selinux", false},
	{"container-selinux", "2:2.107-3.el7", "", "policycoreutils-python", false},
	{"jq", "1.5-1.el7", "", "", false},
	{"sshpass", "1.06-2.el7", "", "", false},
	{"python-netaddr", "0.7.5-9.el7", "", "", false},
	{"ceph-common", "1:10.2.5-4.el7", "", "", false},
	{"glusterfs-client", "3.12.2-47.2.el7", "", "", false},
}

func (s sample) at(updated bool) pack.SamplePackage {
	p := pack.SamplePackage{Name: s.name, Version: s.old, Arch: "x86_64"}
	if updated && s.updated != "" {
		p.Version = s.updated
	}
	if name, exact := strings.CutPrefix(s.needs, "="); exact {
		p.Requires = []string{name + " = " + p.Version}
	} else if name != "" {
		p.Requires = []string{name}
	}
	return p
}

func centOSPackages(updated bool) []pack.SamplePackage {
	packages := make([]pack.SamplePackage, len(centOS))
	for i, s := range centOS {
		packages[i] = s.at(updated)
	}
	return packages
}

// ubuntuImage only has to be an intact repository of another family.
func ubuntuImage() []pack.SamplePackage {
	return []pack.SamplePackage{{Name: "socat", Version: "1.7.3.2-2ubuntu2", Arch: "amd64"}}
}

// installedSet is built in memory, since only rpm can write or read its database.
func installedSet(updated bool, without ...string) (*deps.Installed, error) {
	var packages []*deps.Package
	for _, s := range centOS {
		if !s.installed || slices.Contains(without, s.name) {
			continue
		}
		p := s.at(updated)
		requires := strings.Join(p.Requires, deps.ListSeparator)
		packages = append(packages, &deps.Package{Name: p.Name, Version: p.Version, Arch: p.Arch, Requires: requires})
	}
	return deps.NewInstalled(osdetect.RPM, packages, deps.Settings{})
}
