package identity

import (
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/osdetect"
)

func TestPublishedNames(t *testing.T) {
	for name, want := range map[string]string{
		"Repos/centos-7.7-amd64.iso":                            "centos|7|7.7|amd64",
		"centos7-rpms-amd64.iso":                                "centos|7|7|amd64",
		"centos-7-amd64-rpms.iso":                               "centos|7|7|amd64",
		"CentOS-7-x86_64-DVD-2009.ISO":                          "centos|7|7|amd64",
		"CentOS-8.5.2111-aarch64-dvd1.iso":                      "centos|8|8.5|arm64",
		"CentOS-Stream-9-latest-x86_64-dvd1.iso":                "centos|9|9|amd64",
		"centos-20240101.iso":                                   "centos|||",
		"rhel-server-7.9-x86_64-dvd.iso":                        "rhel|7|7.9|amd64",
		"almalinux-9.0-rpms-amd64.iso":                          "almalinux|9|9.0|amd64",
		"rockylinux-9.3.iso":                                    "rocky|9|9.3|",
		"OracleLinux-R8-U5-x86_64-dvd.iso":                      "ol|8|8.5|amd64",
		"ubuntu-18.04.3-server-amd64.iso":                       "ubuntu|18.04|18.04.3|amd64",
		"ubuntu-22.04-debs-arm64.iso":                           "ubuntu|22.04|22.04|arm64",
		"debian10-debs-amd64.iso":                               "debian|10|10|amd64",
		"debian-12.5.0-amd64-DVD-1.iso":                         "debian|12|12.5.0|amd64",
		"kylin-v10SP3-2403-rpms-arm64.iso":                      "kylin|V10 SP3-2403|V10 SP3-2403|arm64",
		"kylinv10-sp2.iso":                                      "kylin|V10 SP2|V10 SP2|",
		"Kylin-Server-V10-SP3-General-Release-2303-X86_64.iso":  "kylin|V10 SP3|V10 SP3|amd64",
		"kylin-V10-amd64.iso":                                   "kylin|V10|V10|amd64",
		"openEuler-22.03-LTS-SP1-everything-aarch64-dvd.iso":    "openeuler|22.03 SP1|22.03 SP1|arm64",
		"kubekey/repository/amd64/rocky/9/repo.iso":             "rocky|9|9|amd64",
		"kubekey/repository/amd64/rocky/9/centos-7-aarch64.iso": "centos|7|7|arm64",
		"../../home/ubuntu/debs.iso":                            "|||",
		"debian-k8s-debs.iso":                                   "debian|||",
		"ubuntu-k8s-22.04.iso":                                  "ubuntu|22.04|22.04|",
		"kylin-v11-rpms-amd64.iso":                              "kylin|V11|V11|amd64",
		"Kylin-Server-V10-GFB-Release-2207-arm64.iso":           "kylin|V10 GFB|V10 GFB|arm64",
		"BCLinux-for-Euler-21.10-dvd-x86_64.iso":                "bclinux|21.10|21.10|amd64",
		"bclinux-8.8-amd64.iso":                                 "bclinux|8|8.8|amd64",
		"OpenCloudOS-9.2-x86_64-everything.iso":                 "opencloudos|9|9.2|amd64",
		"alinux-3-amd64.iso":                                    "alinux|3|3|amd64",
		"EulerOS-V2.0SP10-aarch64-dvd.iso":                      "euleros|2.0 SP10|2.0 SP10|arm64",
		"neokylin-V7Update6-amd64.iso":                          "neokylin|7|7.6|amd64",
		"uos-server-20-1060a-amd64.iso":                         "uos|20a|20a|amd64",
		"uniontechos-server-20-1050u2e_arm64.iso":               "uos|20e|20e|arm64",
		"uos-20-amd64.iso":                                      "uos|20|20|amd64",
		"packages-el7.iso":                                      "|7|7|",
		"kubernetes-1.28.iso":                                   "|||",
	} {
		id := FromName(name)
		if got := strings.Join([]string{id.Distribution, id.Series, id.Release, id.Arch}, "|"); got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}

func TestFit(t *testing.T) {
	system := func(id, series string, family osdetect.Family) osdetect.Release {
		return osdetect.Release{ID: id, Series: series, Family: family, Arch: "amd64", Supported: true}
	}
	rpms := func(series string) Identity { return Identity{Family: osdetect.RPM, Series: series, Arch: "amd64"} }
	centOS7, lance, jammy := system("centos", "7", osdetect.RPM), system("kylin", "V10 SP3", osdetect.RPM), system("ubuntu", "22.04", osdetect.Debian)
	tencent := system("tencentos", "3", osdetect.RPM)
	tencent.Platform = "platform:el8"
	uos, uosA, uosE := system("uos", "20", osdetect.RPM), system("uos", "20", osdetect.RPM), system("uos", "20", osdetect.RPM)
	uosA.Platform, uosE.Platform = "platform:uelc20", "platform:uel20"
	bigCloud := system("bclinux", "21.10", osdetect.RPM)
	tagged := func(distribution, series string) Identity {
		return Identity{Distribution: distribution, Family: osdetect.RPM, Series: series}
	}
	untabled := func(id, version string) osdetect.Release {
		return osdetect.Release{ID: id, VersionID: version, Family: osdetect.RPM, Arch: "amd64"}
	}
	for _, c := range []struct {
		name           string
		contents       Identity
		node           osdetect.Release
		fit            Fit
		contradictions int
	}{
		{"repo.iso", rpms("7"), centOS7, Fits, 0},
		{"centos-7.7.iso", rpms("8"), centOS7, OtherSeries, 1},
		{"centos-8.2.iso", rpms("7"), centOS7, Fits, 1},
		{"ubuntu-22.04-amd64.iso", rpms("7"), jammy, Unusable, 1},
		{"centos-7-arm64.iso", rpms("7"), centOS7, Fits, 1},
		{"rhel-7.9.iso", rpms("7"), centOS7, OtherDistribution, 0},
		{"kylin-v10SP3.iso", rpms("V10"), lance, Fits, 0},
		{"kylin-v10SP2.iso", rpms("V10"), lance, OtherSeries, 0},
		{"kylin-v10.iso", rpms("V10"), lance, SeriesUnknown, 0},
		{"debs.iso", Identity{Family: osdetect.Debian}, jammy, SeriesUnknown, 0},
		{"debian.iso", Identity{Family: osdetect.Debian}, jammy, OtherSeries, 0},
		{"centos-8.iso", rpms("8"), tencent, OtherDistribution, 0},
		{"uos-20-amd64.iso", tagged("uos", "20e"), uosE, Fits, 0},
		{"uos-20-amd64.iso", tagged("uos", "20e"), uosA, OtherSeries, 0},
		{"uos-20-1060e-amd64.iso", tagged("uos", "20a"), uosE, OtherSeries, 1},
		{"uos-20-amd64.iso", rpms(""), uosA, SeriesUnknown, 0},
		{"uos-20-amd64.iso", tagged("uos", "20e"), uos, SeriesUnknown, 0},
		{"bclinux-21.10-amd64.iso", tagged("openeuler", ""), bigCloud, Fits, 0},
		{"bclinux-21.10-amd64.iso", rpms("8"), bigCloud, OtherSeries, 1},
		{"bclinux-8.8-amd64.iso", tagged("anolis", "8"), system("bclinux", "8", osdetect.RPM), Fits, 0},
		{"centos-8.iso", rpms("8"), system("alinux", "3", osdetect.RPM), OtherDistribution, 0},
		{"rocky-9.iso", rpms("9"), system("opencloudos", "9", osdetect.RPM), OtherDistribution, 0},
		{"euleros-2.0-amd64.iso", tagged("euleros", "2.0 SP9"), system("euleros", "2.0 SP10", osdetect.RPM), OtherSeries, 0},
		{"CTyunOS-2.0.1_x86_64.iso", tagged("openeuler", ""), untabled("ctyunos", "2.0.1"), Fits, 0},
		{"ctyunos-2.0.10-amd64.iso", rpms(""), untabled("ctyunos", "2.0.1"), OtherDistribution, 0},
		{"ctyunos-2.0.1-arm64.iso", Identity{}, untabled("ctyunos", "2.0.1"), Unusable, 0},
		{"kylin-v10-sp2.iso", rpms("V10"), untabled("kylin", "V10"), OtherDistribution, 0},
		{"alpine-3.iso", Identity{}, osdetect.Release{ID: "alpine", VersionID: "3", Arch: "amd64"}, Unusable, 0},
	} {
		id, contradictions := Combine(FromName(c.name), c.contents)
		if fit := id.Fit(c.node); fit != c.fit || len(contradictions) != c.contradictions {
			t.Errorf("%s holding %v on %s: fit %d, %q; want %d and %d contradictions", c.name, c.contents, c.node.ID, fit, contradictions, c.fit, c.contradictions)
		}
	}
}

func TestNearer(t *testing.T) {
	releases := []string{"", "7.4", "7.10", "7.7", "7.9", "7.8"}
	slices.SortFunc(releases, func(a, b string) int { return Nearer("7.8", a, b) })
	if want := []string{"7.8", "7.9", "7.10", "7.7", "7.4", ""}; !slices.Equal(releases, want) {
		t.Errorf("%q, want %q", releases, want)
	}
}
