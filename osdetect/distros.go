package osdetect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/optional"
)

// distro is a supported distribution.
type distro struct {
	id, name string
	// titles are how its own names begin, in NAME and in its *-release file.
	titles []string
	// family is empty where the distribution has a line of each.
	family Family
	// number returns the exact release and its series, which is empty if it cannot be told.
	number func(Release, optional.Files) (release, series string)
}

func distros() []distro {
	return []distro{
		{"centos", "CentOS", []string{"CentOS"}, RPM, enterpriseNumber},
		{"rhel", "RHEL", []string{"Red Hat Enterprise Linux", "RHEL"}, RPM, enterpriseNumber},
		{"rocky", "Rocky Linux", []string{"Rocky"}, RPM, enterpriseNumber},
		{"almalinux", "AlmaLinux", []string{"AlmaLinux"}, RPM, enterpriseNumber},
		{"ol", "Oracle Linux", []string{"Oracle Linux"}, RPM, enterpriseNumber},
		{"anolis", "Anolis OS", []string{"Anolis"}, RPM, enterpriseNumber},
		{"tencentos", "TencentOS", []string{"TencentOS"}, RPM, enterpriseNumber},
		{"opencloudos", "OpenCloudOS", []string{"OpenCloudOS"}, RPM, enterpriseNumber},
		{"alinux", "Alibaba Cloud Linux", []string{"Alibaba Cloud Linux", "Aliyun Linux"}, RPM, enterpriseNumber},
		{"bclinux", "BCLinux", []string{"BigCloud", "BCLinux"}, RPM, bigCloudNumber},
		{"amzn", "Amazon Linux", []string{"Amazon Linux"}, RPM, enterpriseNumber},
		{"fedora", "Fedora", []string{"Fedora"}, RPM, enterpriseNumber},
		{"kylin", "Kylin", []string{"Kylin"}, RPM, kylinNumber},
		{"openEuler", "openEuler", []string{"openEuler"}, RPM, eulerNumber},
		{"neokylin", "NeoKylin", []string{"NeoKylin"}, RPM, neoKylinNumber},
		{"euleros", "EulerOS", []string{"EulerOS"}, RPM, eulerNumber},
		{"uos", "UOS", []string{"UOS", "UnionTech"}, "", enterpriseNumber},
		{"ubuntu", "Ubuntu", []string{"Ubuntu"}, Debian, ubuntuNumber},
		{"debian", "Debian", []string{"Debian"}, Debian, debianNumber},
	}
}

func (d distro) isCalled(name string) bool {
	return slices.ContainsFunc(d.titles, func(title string) bool {
		return strings.HasPrefix(strings.ToLower(name)+" ", strings.ToLower(title)+" ")
	})
}

// idOf gives the ID of a system that has no os-release.
func idOf(name string) string {
	for _, d := range distros() {
		if d.isCalled(name) {
			return d.id
		}
	}
	first, _, _ := strings.Cut(name, " ")
	return strings.ToLower(first)
}

// classify completes what the system says of itself with what is known of its distribution.
func classify(r Release, files optional.Files) Release {
	r.Family = declaredFamily(r)
	// Some systems keep their parent's os-release (Linux Mint 17) or its ID (Scientific Linux 7).
	if r.ID == "ubuntu" {
		if own := fromLSB(files); own.ID != "" && own.ID != r.ID {
			r.Name = own.Name
			r.Release = own.Release
			return r
		}
	}
	d, known := distroOf(r)
	if !known {
		r.Release, _, _ = strings.Cut(r.Release, " (")
		if r.Family == "" {
			r.Family = managedFamily(files)
		}
		return r
	}
	r.Family = d.family
	if r.Family == "" {
		r.Family = databaseFamily(files)
	}
	release, series := d.number(r, files)
	r.Release = cmp.Or(release, r.Release)
	if r.Name != "CentOS Stream" {
		r.Name = d.name
	}
	if series != "" && r.Family != "" {
		r.Series = series
		r.Supported = true
	}
	return r
}

// distroOf finds the distribution whose ID, name and family the system has.
func distroOf(r Release) (distro, bool) {
	for _, d := range distros() {
		hasName := d.isCalled(r.Name) || r.Name == r.ID
		// Kylin's desktop has the ID of its server, and Debian's packages.
		otherFamily := d.family == RPM && r.Family == Debian
		if strings.EqualFold(d.id, r.ID) && hasName && !otherFamily {
			return d, true
		}
	}
	return distro{}, false
}

// declaredFamily is the family of the systems that this one says it is like.
func declaredFamily(r Release) Family {
	for id := range strings.FieldsSeq(r.IDLike + " " + r.ID) {
		for _, d := range distros() {
			if strings.EqualFold(d.id, id) && d.family != "" {
				return d.family
			}
		}
	}
	return ""
}

// managedFamily is the family of a system that has dpkg with apt, or rpm with yum or dnf.
func managedFamily(files optional.Files) Family {
	has := func(program string) bool {
		_, found := files.Stat("usr/bin/" + program)
		return found
	}
	hasRPMManager := has("yum") || has("dnf") || has("dnf5")
	family := databaseFamily(files)
	switch {
	case family == Debian && has("apt-get"), family == RPM && hasRPMManager:
		return family
	}
	return ""
}

// databaseFamily tells the family by the package database. dpkg's comes first,
// because it stays empty when dpkg is a guest on the system, and rpm's does not.
func databaseFamily(files optional.Files) Family {
	if files.HasContent("var/lib/dpkg/status") {
		return Debian
	}
	for _, dir := range []string{"var/lib/rpm/", "usr/lib/sysimage/rpm/"} {
		for _, name := range []string{"Packages", "Packages.db", "rpmdb.sqlite"} {
			if files.HasContent(dir + name) {
				return RPM
			}
		}
	}
	return ""
}
