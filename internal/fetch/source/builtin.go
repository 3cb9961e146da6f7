package source

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/osdetect"
)

// yumLayout is where a system publishes its repositories.
type yumLayout struct {
	id string
	// series is a list of words. If it is empty, the layout is for every series that no earlier row has.
	series string
	// address has {repo}, {series} and {arch} in it. It leads to a list of mirrors if it ends in ".list".
	address string
	// repos are the values of {repo}. One with a question mark after it is not published for every release and arch.
	repos string
}

// yumLayouts lacks RHEL, EulerOS, NeoKylin, UOS and Kylin's GFB edition, whose packages are only for customers.
var yumLayouts = []yumLayout{
	{"centos", "7", "https://vault.centos.org/{altarch}7.9.2009/{repo}/{arch}", "os updates extras"},
	{"centos", "8", "https://vault.centos.org/8.5.2111/{repo}/{arch}/os", "BaseOS AppStream"},
	{"centos", "8-stream", "https://vault.centos.org/8-stream/{repo}/{arch}/os", "BaseOS AppStream"},
	{"centos", "", "https://mirror.stream.centos.org/{series}-stream/{repo}/{arch}/os", "BaseOS AppStream"},
	{"rocky", "", "https://dl.rockylinux.org/pub/rocky/{series}/{repo}/{arch}/os", "BaseOS AppStream"},
	{"almalinux", "", "https://repo.almalinux.org/almalinux/{series}/{repo}/{arch}/os", "BaseOS AppStream"},
	{"ol", "7", "https://yum.oracle.com/repo/OracleLinux/OL7/{repo}/{arch}", "latest addons?"},
	{"ol", "", "https://yum.oracle.com/repo/OracleLinux/OL{series}/{repo}/{arch}", "baseos/latest appstream"},
	{"amzn", "2", "https://cdn.amazonlinux.com/2/{repo}/latest/{arch}/mirror.list", "core"},
	{"amzn", "2023", "https://cdn.amazonlinux.com/al2023/{repo}/mirrors/latest/{arch}/mirror.list", "core"},
	{"fedora", "", "https://dl.fedoraproject.org/pub/fedora/linux/{repo}", "releases/{series}/Everything/{arch}/os updates/{series}/Everything/{arch}"},
	{"anolis", "7", "https://mirrors.openanolis.cn/anolis/7.9/{repo}/{arch}/os", "os updates"},
	{"anolis", "8", "https://mirrors.openanolis.cn/anolis/8/{repo}/{arch}/os", "BaseOS AppStream"},
	{"anolis", "", "https://mirrors.openanolis.cn/anolis/{series}/{repo}/{arch}/os", "os updates"},
	{"alinux", "2", "https://mirrors.aliyun.com/alinux/2.1903/{repo}/{arch}", "os updates plus?"},
	{"alinux", "3", "https://mirrors.aliyun.com/alinux/3/{repo}/{arch}", "os updates module? plus?"},
	{"alinux", "", "https://mirrors.aliyun.com/alinux/{series}/{repo}/{arch}/os", "os updates plus?"},
	{"opencloudos", "", "https://mirrors.opencloudos.tech/opencloudos/{series}/{repo}/{arch}/os", "BaseOS AppStream"},
	{"tencentos", "2", "https://mirrors.tencent.com/tlinux/{release}/{repo}/{arch}", "os? updates? tlinux"},
	{"tencentos", "3", "https://mirrors.tencent.com/tlinux/{release}/{repo}", "BaseOS/{arch}/os AppStream/{arch}/os Updates/{arch}?"},
	{"tencentos", "", "https://mirrors.tencent.com/tlinux/{series}/{repo}/{arch}/os", "BaseOS AppStream"},
	{"bclinux", "8", "https://mirrors.cmecloud.cn/bclinux/el{release}/{repo}/{arch}/os", "BaseOS AppStream"},
	{"bclinux", "21.10 22.10", "https://mirrors.cmecloud.cn/bclinux/oe{release}/{repo}/{arch}", "OS everything? update?"},
	{"openEuler", "", "https://repo.openeuler.org/openEuler-{series}/{repo}/{arch}", "everything update?"},
	{"kylin", "V10SP1 V10SP2 V10SP3 V10SP3-2403", "https://update.cs2c.com.cn/NS/V10/{series}/os/adv/lic/{repo}/{arch}", "base updates"},
	{"kylin", "V11", "https://update.cs2c.com.cn/NS/V11/2503/os/adv/lic/{repo}/{arch}", "base updates"},
}

// inChina maps the start of an address to that of its mirror in China. The other systems are hosted there, or have no mirror.
var inChina = strings.NewReplacer(
	"https://vault.centos.org/", "https://mirrors.aliyun.com/centos-vault/",
	"https://mirror.stream.centos.org/", "https://mirrors.aliyun.com/centos-stream/",
	"https://dl.rockylinux.org/pub/rocky/", "https://mirrors.aliyun.com/rockylinux/",
	"https://repo.almalinux.org/", "https://mirrors.aliyun.com/",
	"https://dl.fedoraproject.org/pub/fedora/linux/", "https://mirrors.aliyun.com/fedora/",
	"https://archive.ubuntu.com/", "https://mirrors.aliyun.com/",
	"https://ports.ubuntu.com/", "https://mirrors.aliyun.com/",
	"https://deb.debian.org/", "https://mirrors.aliyun.com/",
	"https://archive.debian.org/", "https://mirrors.aliyun.com/debian-archive/",
)

var codenames = map[string]string{
	"ubuntu 16.04": "xenial", "ubuntu 18.04": "bionic", "ubuntu 20.04": "focal", "ubuntu 22.04": "jammy", "ubuntu 24.04": "noble",
	"ubuntu 26.04": "resolute", "debian 9": "stretch", "debian 10": "buster", "debian 11": "bullseye", "debian 12": "bookworm", "debian 13": "trixie",
}

// HasBuiltIn says whether fetch knows public sources for a system.
func HasBuiltIn(system osdetect.Release) bool { return len(builtIn(system, false)) > 0 }

// builtIn returns the public repositories of a system, all over HTTPS.
func builtIn(system osdetect.Release, china bool) []place {
	remotes := yumBuiltIn(system)
	if system.Family == osdetect.Debian {
		remotes = aptBuiltIn(system)
	}
	var places []place
	for _, remote := range remotes {
		for i, address := range remote.Addresses {
			if china {
				remote.Addresses[i] = inChina.Replace(address)
			}
		}
		label := slices.Concat(remote.Addresses, remote.MirrorLists)[0] + " " + remote.Suite
		places = append(places, place{Remote: remote, label: strings.TrimSpace(label)})
	}
	return places
}

func yumBuiltIn(system osdetect.Release) []sources.Remote {
	series := seriesInAddress(system)
	row := slices.IndexFunc(yumLayouts, func(layout yumLayout) bool {
		return layout.id == system.ID && (layout.series == "" || slices.Contains(strings.Fields(layout.series), series))
	})
	if row < 0 {
		return nil
	}
	named, _ := arch.Named(system.Arch)
	altarch := "altarch/"
	if system.Arch == "amd64" {
		altarch = ""
	}
	values := strings.NewReplacer("{series}", series, "{release}", system.Release, "{arch}", named.RPM, "{altarch}", altarch)
	var remotes []sources.Remote
	for _, name := range strings.Fields(yumLayouts[row].repos) {
		name, optional := strings.CutSuffix(name, "?")
		address := values.Replace(strings.Replace(yumLayouts[row].address, "{repo}", name, 1))
		remote := sources.Remote{Addresses: []string{address}, Optional: optional}
		switch {
		case strings.HasSuffix(address, ".list"):
			remote.Addresses, remote.MirrorLists = nil, remote.Addresses
		case system.ID == "fedora": // a release moves to the archive a year after it came out
			remote.Addresses = append(remote.Addresses, strings.Replace(address, "dl.fedoraproject.org/pub", "archives.fedoraproject.org/pub/archive", 1))
		}
		remotes = append(remotes, remote)
	}
	return remotes
}

// seriesInAddress spells a series as the system's servers do.
func seriesInAddress(system osdetect.Release) string {
	switch {
	case system.ID == "kylin":
		return strings.ReplaceAll(system.Series, " ", "")
	case system.ID == "openEuler":
		return eulerRelease(system.Series, "-LTS", "-")
	case system.ID == "centos" && system.Series == "8" && system.Release == "8": // only Stream has no minor release
		return "8-stream"
	}
	return system.Series
}

// eulerRelease spells "22.03 SP4" with the given mark of a long-term release, and separator before the service pack.
func eulerRelease(series, longTerm, separator string) string {
	release, pack, hasPack := strings.Cut(series, " ")
	year, month, _ := strings.Cut(release, ".")
	if number, _ := strconv.Atoi(year); number%2 == 0 && month == "03" {
		release += longTerm
	}
	if hasPack {
		release += separator + pack
	}
	return release
}

func aptBuiltIn(system osdetect.Release) []sources.Remote {
	codename := cmp.Or(codenames[system.ID+" "+system.Series], system.Codename)
	suite := func(name, components string, addresses ...string) sources.Remote {
		return sources.Remote{Addresses: addresses, Suite: name, Components: strings.Fields(components)}
	}
	switch {
	case codename == "":
	case system.ID == "ubuntu":
		address := "https://ports.ubuntu.com/ubuntu-ports"
		if system.Arch == "amd64" {
			address = "https://archive.ubuntu.com/ubuntu"
		}
		const components = "main universe"
		return []sources.Remote{
			suite(codename, components, address), suite(codename+"-updates", components, address), suite(codename+"-security", components, address),
		}
	case system.ID == "debian" && (system.Series == "9" || system.Series == "10"):
		return []sources.Remote{
			suite(codename, "main", "https://archive.debian.org/debian"), suite(codename+"/updates", "main", "https://archive.debian.org/debian-security"),
		}
	case system.ID == "debian": // a release moves to the archive when its support ends
		inEither := func(name, folder string) sources.Remote {
			return suite(name, "main", "https://deb.debian.org/"+folder, "https://archive.debian.org/"+folder)
		}
		updates := inEither(codename+"-updates", "debian")
		updates.Optional = true
		return []sources.Remote{inEither(codename, "debian"), updates, inEither(codename+"-security", "debian-security")}
	}
	return nil
}
